//! The plugin files that lie loose in a profile's folder, and the files that they import.

use std::path::Path;

use base::{Result, files};
use bundle::check::{Checker, Files};
use layers::{Dialect, Layer, Value, yaml};
use profiles::Snapshot;
use profiles::names::{is_inside, is_managed};

/// Takes them into `files`, which were read from the disk. Returns what rows name and cannot
/// come along, and the other files of the folder, which a plugin might read.
pub fn load(files: &mut Snapshot) -> Result<Vec<String>> {
    let (dir, mut left) = (files.dir.clone(), Vec::new());
    let inside =
        |path: &Path| path.strip_prefix(&dir).map(files::slashed).ok().filter(|name| is_inside(name));
    let mut found = Vec::new();
    for name in files.layer_names()? {
        let file = dir.join(&name);
        let Some(Ok(layer)) =
            files.get(&name).map(|bytes| Layer::parse("", &file, bytes, Dialect::default()))
        else {
            continue;
        };
        for module in paths_in(layer.entries()) {
            // Hosts differ in the folder that a relative name starts from.
            let bases =
                if module.starts_with('.') { vec![&*dir, file.parent().unwrap_or(&dir)] } else { Vec::new() };
            let paths = bases.iter().map(|base| files::clean(base.join(module))).filter(|path| path.exists());
            let here: Vec<_> = paths.filter_map(|path| inside(&path)).collect();
            left.extend(here.is_empty().then(|| format!("the plugin file {module}")));
            found.extend(here);
        }
    }
    if found.is_empty() {
        return Ok(left);
    }

    // As rows of their own, so that disabled ones count too.
    let rows: String =
        found.iter().map(|name| format!("  - name: {}\n", yaml::inline(&format!("./{name}")))).collect();
    let layer = Layer::parse("", &dir, format!("- insert:\n{rows}").as_bytes(), Dialect::default())?;
    let mut checker = Checker::new(&Files::default(), None, &dir, true);
    checker.tree(&layers::compose(&[layer], Dialect::default()), &|_| false);
    for name in checker.inputs().iter().filter_map(|file| inside(file)).chain(found) {
        if files.get(&name).is_none() && dir.join(&name).is_file() {
            files.load(&name)?;
        }
    }

    let mut pending = files::children(&dir);
    while let Some(path) = pending.pop() {
        let Some(name) = inside(&path).filter(|name| !is_managed(name) && files.get(name).is_none()) else {
            continue;
        };
        if files.files.keys().any(|held| Path::new(held).starts_with(&name)) {
            pending.extend(files::children(&path));
        } else if !path.join("package.json").exists() {
            left.push(format!("{name}, which no plugin imports"));
        }
    }
    Ok(left)
}

/// The `name`s that are paths, among rows and the rows inside them.
fn paths_in(rows: &[Value]) -> Vec<&str> {
    let is_path = |name: &&str| {
        name.starts_with(['.', '/']) || name.starts_with("file:") || Path::new(name).is_absolute()
    };
    let mut paths = Vec::new();
    for row in rows {
        paths.extend(row.get("name").and_then(Value::as_str).filter(is_path));
        paths.extend(
            ["insert", "config"]
                .iter()
                .filter_map(|key| row.get(key))
                .flat_map(|inner| paths_in(inner.items())),
        );
    }
    paths
}
