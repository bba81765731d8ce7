//! Learning a program's Node version, without running it each time.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Result, files, problem};
use js_semver::Version;

use super::Node;

pub fn identify(program: &Path, cache: &Path) -> Result<Node> {
    let real = files::real(program)?;
    let metadata = std::fs::metadata(&real)?;
    let stamp = format!("{} {:?} ", metadata.len(), metadata.modified()?);
    let memo = cache.join("node-versions").join(base::sha256(real.as_os_str().as_encoded_bytes()));
    let remembered = std::fs::read_to_string(&memo).unwrap_or_default();
    if let Some(version) = remembered.strip_prefix(&stamp).and_then(|text| Version::parse(text).ok()) {
        return Ok(Node { path: real, version });
    }

    let (version, binary) = ask(program)?;
    // A version manager's shim runs another file, which may differ next time or in another folder.
    if binary.as_ref().is_some_and(|binary| files::real(binary).is_ok_and(|binary| binary == real)) {
        // A read-only store costs only time.
        files::write_cache(&memo, format!("{stamp}{version}").as_bytes()).ok();
    }
    Ok(Node { path: binary.unwrap_or_else(|| program.to_owned()), version })
}

/// The version that `program` reports, and the binary that really ran.
pub fn ask(program: &Path) -> Result<(Version, Option<PathBuf>)> {
    let mut command = Command::new(program);
    command.args(["-p", r"process.version + '\n' + process.execPath"]);
    let output = command.env_remove("NODE_OPTIONS").stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut lines = printed.lines();
    let version = lines.find_map(|line| Version::parse(line.strip_prefix('v')?).ok()).ok_or_else(|| {
        let complaint = String::from_utf8_lossy(&output.stderr);
        problem!("{}", complaint.lines().next().unwrap_or("it printed no version"))
    })?;
    Ok((version, lines.next().map(PathBuf::from).filter(|binary| binary.is_file())))
}
