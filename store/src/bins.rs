//! The `.bin` folder of a node_modules.

use std::io;
use std::path::{Component, Path};

use base::files;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    name: Value,
    bin: Value,
    directories: Value,
}

/// Gives each command of the package `modules/alias` an entry in `modules/.bin`, unless another
/// package already has that name.
pub fn link_bins(modules: &Path, alias: &str) -> io::Result<()> {
    let package = modules.join(alias);
    for (name, script) in commands(&package) {
        let name = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
        let script = files::clean(script.replace('\\', "/"));
        let stays_inside = script.components().all(|part| matches!(part, Component::Normal(_)));
        if !name.trim_matches('.').is_empty() && stays_inside && package.join(&script).is_file() {
            fs_err::create_dir_all(modules.join(".bin"))?;
            link(&modules.join(".bin").join(name), &Path::new("..").join(alias).join(script), &package)?;
        }
    }
    Ok(())
}

fn commands(package: &Path) -> Vec<(String, String)> {
    let declared: Declared = base::text::read_json(&package.join("package.json")).unwrap_or_default();
    match (declared.bin, declared.directories["bin"].as_str()) {
        (Value::String(script), _) => vec![(declared.name.as_str().unwrap_or_default().to_owned(), script)],
        (Value::Object(scripts), _) => scripts
            .into_iter()
            .filter_map(|(name, script)| Some((name, script.as_str()?.to_owned())))
            .collect(),
        (_, Some(folder)) => {
            let scripts = files::children(&package.join(folder));
            let names = scripts.iter().filter_map(|script| script.file_name()?.to_str());
            names.map(|name| (name.to_owned(), format!("{folder}/{name}"))).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(unix)]
fn link(command: &Path, script: &Path, package: &Path) -> io::Result<()> {
    if command.exists() {
        return Ok(());
    }
    files::remove(command)?;
    fs_err::os::unix::fs::symlink(script, command)?;
    // A linked folder is the user's own.
    if package.is_symlink() { Ok(()) } else { base::platform::set_mode(command, 0o755) }
}

#[cfg(windows)]
fn link(command: &Path, script: &Path, _: &Path) -> io::Result<()> {
    let shim = command.with_added_extension("cmd");
    if shim.exists() {
        return Ok(());
    }
    let is_native =
        script.extension().is_some_and(|ending| ["exe", "cmd", "bat"].iter().any(|native| ending == *native));
    let script = script.to_string_lossy().replace('/', "\\").replace('%', "%%");
    fs_err::write(shim, format!("@{}\"%~dp0{script}\" %*\r\n", if is_native { "" } else { "node " }))
}
