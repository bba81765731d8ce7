//! The `.bin` folder of a node_modules.

use std::io;
use std::path::Path;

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

/// Gives each command of the package at `package` an entry in `bins`, unless that name is taken. The
/// entries lead to `../alias`, so they work once the package and `bins` are side by side.
pub fn link_bins(bins: &Path, alias: &str, package: &Path) -> io::Result<()> {
    for (name, script) in commands(package) {
        let name = name.rsplit(['/', '\\', ':']).next().unwrap_or_default();
        let script = files::clean(script.replace('\\', "/"));
        if !name.trim_matches('.').is_empty()
            && files::stays_inside(&script)
            && package.join(&script).is_file()
        {
            fs_err::create_dir_all(bins)?;
            link(&bins.join(name), &Path::new("..").join(alias).join(&script), package, &script)?;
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
        (Value::Array(scripts), _) => scripts
            .iter()
            .filter_map(Value::as_str)
            .map(|script| (script.to_owned(), script.to_owned()))
            .collect(),
        (_, Some(folder)) if files::stays_inside(files::clean(folder)) => scripts_below(package, folder),
        _ => Vec::new(),
    }
}

fn scripts_below(package: &Path, folder: &str) -> Vec<(String, String)> {
    let children = files::children(&package.join(folder));
    let names =
        children.iter().filter(|child| !child.is_symlink()).filter_map(|child| child.file_name()?.to_str());
    let paths = names.filter(|name| !name.starts_with('.')).map(|name| format!("{folder}/{name}"));
    paths
        .flat_map(|path| {
            if package.join(&path).is_dir() {
                scripts_below(package, &path)
            } else {
                vec![(path.clone(), path)]
            }
        })
        .collect()
}

#[cfg(unix)]
fn link(command: &Path, target: &Path, package: &Path, script: &Path) -> io::Result<()> {
    if files::is_taken(command) {
        return Ok(());
    }
    fs_err::os::unix::fs::symlink(target, command)?;
    // A linked folder is the user's own.
    if package.is_symlink() {
        return Ok(());
    }
    let script = package.join(script);
    end_shebang_plainly(&script)?;
    if !base::platform::is_executable(&script.metadata()?) {
        base::platform::set_mode(&script, 0o755)?;
    }
    Ok(())
}

/// In a script written on Windows, the kernel would take the CR for part of the interpreter's name.
#[cfg(unix)]
fn end_shebang_plainly(script: &Path) -> io::Result<()> {
    use io::BufRead;
    let mut first = Vec::new();
    io::BufReader::new(io::Read::take(fs_err::File::open(script)?, 256)).read_until(b'\n', &mut first)?;
    if first.starts_with(b"#!") && first.ends_with(b"\r\n") {
        let mut content = fs_err::read(script)?;
        content.remove(first.len() - 2);
        fs_err::write(script, content)?;
    }
    Ok(())
}

#[cfg(windows)]
fn link(command: &Path, target: &Path, package: &Path, script: &Path) -> io::Result<()> {
    crate::shim::write(command, target, &package.join(script))
}
