//! The loose files that a profile's rows refer to: plugins with what they import, and paths in a config.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use base::{Result, files};
use bundle::check::{Checker, Files};
use layers::{Dialect, Layer, Value, yaml};
use profiles::Snapshot;
use profiles::names::{is_inside, is_managed};

/// Where the files go that a row names outside the profile.
const OUTSIDE: &str = "vendor/files";

/// Takes those in the profile into `files`, which were read from the disk. Returns what rows name and
/// cannot come along, and the other files of the folder, which a plugin might read.
pub fn load(files: &mut Snapshot) -> Result<Vec<String>> {
    let (dir, mut left) = (files.dir.clone(), Vec::new());
    let inside = |path: &Path| {
        let name = path.strip_prefix(&dir).map(files::slashed).ok()?;
        (is_inside(&name) && !is_managed(&name)).then_some(name)
    };
    let (mut plugins, mut others) = (Vec::new(), Vec::new());
    for reference in references(files)? {
        let here: Vec<_> = reference.paths.iter().filter(|path| inside(path).is_some()).cloned().collect();
        if here.is_empty() && reference.is_plugin {
            left.push(format!("the plugin file {}", reference.written));
        }
        if reference.is_plugin { plugins.extend(here) } else { others.extend(here) }
    }
    if plugins.is_empty() && others.is_empty() {
        return Ok(left);
    }
    for path in with_imports(&plugins, &dir)?.into_iter().chain(others) {
        match inside(&path) {
            Some(name) if path.is_dir() => files.load_folder(&name, &path)?,
            Some(name) if !files.has(&name) => files.load(&name)?,
            _ => {}
        }
    }

    let mut pending = files::children(&dir);
    while let Some(path) = pending.pop() {
        let Some(name) = inside(&path).filter(|name| !files.has(name)) else { continue };
        if files.files.keys().any(|held| Path::new(held).starts_with(&name)) {
            pending.extend(files::children(&path));
        } else if path.is_file() || !(path.join("package.json").exists() || files::children(&path).is_empty())
        {
            left.push(format!("{name}, which nothing refers to"));
        }
    }
    Ok(left)
}

/// Copies in what rows reach with `../`, as a project's do, and points the rows at the copies.
pub fn bring_in(files: &mut Snapshot) -> Result<()> {
    let dir = files.dir.clone();
    let mut outside = references(files)?;
    outside.retain(|it| {
        it.written.starts_with("../")
            && it.paths.iter().any(|path| !path.starts_with(&dir) && !dir.starts_with(path))
    });
    let paths_of = |is_plugin| {
        Vec::from_iter(outside.iter().filter(|it| it.is_plugin == is_plugin).map(|it| it.paths[0].clone()))
    };
    let mut paths = with_imports(&paths_of(true), &dir)?;
    paths.retain(|path| !path.starts_with(&dir) && !path.iter().any(|part| part == "node_modules"));
    paths.extend(paths_of(false));
    // They keep their places beside each other, so that their imports hold.
    let top = dir.ancestors().find(|top| paths.iter().all(|path| path.starts_with(top))).unwrap_or(&dir);
    let copy_of = |path: &Path| {
        let parts = path.strip_prefix(top).unwrap_or(path).components();
        let parts = parts.filter(|part| matches!(part, Component::Normal(_)));
        parts.fold(OUTSIDE.to_owned(), |name, part| {
            format!("{name}/{}", part.as_os_str().to_string_lossy().trim_start_matches('.'))
        })
    };
    for path in &paths {
        if path.is_dir() {
            files.load_folder(&copy_of(path), path)?
        } else {
            files.load_as(&copy_of(path), path)?
        }
    }
    // The longest first, since one may be part of another.
    outside.sort_by_key(|reference| std::cmp::Reverse(reference.written.len()));
    for Reference { holder, written, paths, .. } in &outside {
        let depth = if is_preset(holder) { holder.matches('/').count() } else { 0 };
        let ending = if written.ends_with('/') { "/" } else { "" };
        let moved = format!("./{}{}{ending}", "../".repeat(depth), copy_of(&paths[0]));
        let text = files.text(holder)?.unwrap_or_default().replace(written, &moved);
        files.set(holder, text);
    }
    Ok(())
}

/// Text in a layer or a preset that may be a path.
struct Reference {
    /// The file that it is written in.
    holder: String,
    written: String,
    is_plugin: bool,
    /// What exists of the places that it may mean. Hosts differ in the folder that it starts from.
    paths: Vec<PathBuf>,
}

fn is_preset(name: &str) -> bool {
    name.ends_with("/agent.cordis.yml")
}

fn references(files: &Snapshot) -> Result<Vec<Reference>> {
    let presets = files.files.keys().filter(|name| is_preset(name)).cloned();
    let is_held = |path: &Path| files.files.keys().any(|name| files.dir.join(name) == path);
    let mut found = Vec::new();
    for holder in files.layer_names()?.into_iter().chain(presets) {
        let (file, bytes) = (files::clean(files.dir.join(&holder)), files.get(&holder).unwrap_or_default());
        let Ok(layer) = Layer::parse("", &file, bytes, Dialect::default()) else { continue };
        let beside = file.parent().unwrap_or(&files.dir);
        let bases = if is_preset(&holder) { vec![beside] } else { vec![&files.dir, beside] };
        let mut texts = BTreeSet::new();
        collect_rows(layer.entries(), &mut texts);
        for (written, is_plugin) in texts {
            let mut paths: Vec<_> = bases.iter().map(|base| files::clean(base.join(written))).collect();
            paths.retain(|path| Path::new(written).is_relative() && (path.exists() || is_held(path)));
            found.push(Reference { holder: holder.clone(), written: written.to_owned(), is_plugin, paths });
        }
    }
    Ok(found)
}

/// Each text comes with whether it is a row's module.
fn collect_rows<'a>(rows: &'a [Value], texts: &mut BTreeSet<(&'a str, bool)>) {
    let is_path = |name: &&str| {
        name.starts_with(['.', '/']) || name.starts_with("file:") || Path::new(name).is_absolute()
    };
    for row in rows {
        texts.extend(row.get("name").and_then(Value::as_str).filter(is_path).map(|name| (name, true)));
        for inner in ["insert", "config"].iter().filter_map(|key| row.get(key)) {
            match inner {
                Value::List(rows) => collect_rows(rows, texts),
                config => collect_config(config, texts),
            }
        }
    }
}

/// A word such as `prompts` may name a folder only by chance, so a path has a slash or a dot. Of an
/// expression, whatever is in quotes counts.
fn collect_config<'a>(value: &'a Value, texts: &mut BTreeSet<(&'a str, bool)>) {
    match value {
        Value::String(text) if text.contains(['/', '.']) => _ = texts.insert((text, false)),
        Value::Js(source) => {
            texts.extend(source.split(['"', '\'', '`']).skip(1).step_by(2).map(|it| (it, false)))
        }
        _ => {}
    }
    let inner = value.items().iter().chain(value.entries().map(|(_, inner)| inner));
    inner.for_each(|inner| collect_config(inner, texts));
}

/// Plugin files, and the files that they load.
fn with_imports(plugins: &[PathBuf], dir: &Path) -> Result<Vec<PathBuf>> {
    if plugins.is_empty() {
        return Ok(Vec::new());
    }
    // As rows of their own, so that disabled ones count too.
    let row = |file: &PathBuf| {
        format!(
            "  - name: {}\n",
            yaml::inline(&format!(
                "./{}",
                files::slashed(&pathdiff::diff_paths(file, dir).unwrap_or_default())
            ))
        )
    };
    let rows: String = plugins.iter().map(row).collect();
    let layer = Layer::parse("", dir, format!("- insert:\n{rows}").as_bytes(), Dialect::default())?;
    let mut checker = Checker::new(&Files::default(), None, dir, true);
    checker.tree(&layers::compose(&[layer], Dialect::default()), &|_| false);
    Ok([checker.inputs(), plugins.to_vec()].concat())
}
