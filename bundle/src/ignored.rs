//! Asking git which files a clone would lack.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

const MANIFEST: &str = "package.json";

/// Those of `paths`, which start at `dir` and have slashes, that git ignores. There are none outside a
/// repository, and none if git ignores package.json, since the folder is then not meant to be cloned.
pub fn by_git(dir: &Path, paths: &[String]) -> Vec<String> {
    if paths.is_empty() || !dir.ancestors().any(|folder| folder.join(".git").exists()) {
        return Vec::new();
    }
    let tops: HashSet<_> = paths.iter().filter_map(|path| path.split('/').next()).collect();
    let mut git = Command::new("git");
    // A repository's monitor is a program, and a report runs none of a checkout's.
    git.args(["-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored"]);
    git.args(["--exclude-standard", "--", MANIFEST]).args(tops).current_dir(dir);
    let listing = git.output().map(|output| output.stdout).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let ignored: HashSet<_> = listing.split_terminator('\0').map(Path::new).collect();
    if ignored.contains(Path::new(MANIFEST)) {
        return Vec::new();
    }
    // git names a linked folder, and not the files in it.
    paths
        .iter()
        .filter(|path| Path::new(path).ancestors().any(|above| ignored.contains(above)))
        .cloned()
        .collect()
}
