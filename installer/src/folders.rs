//! Reading and copying an installed package's folder exactly as it is.

use std::io;
use std::path::Path;

use base::{files, platform};
use walkdir::{DirEntry, WalkDir};

/// A package's own files, links and folders, each by its path inside. `nested` are the paths of the
/// other packages in there.
pub fn entries<'a>(
    folder: &'a Path,
    nested: &'a [String],
) -> impl Iterator<Item = io::Result<(String, DirEntry)>> + 'a {
    let path_of =
        move |entry: &DirEntry| files::slashed(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
    let is_own = move |entry: &DirEntry| {
        !(entry.file_type().is_dir() && is_of_another_package(&path_of(entry), nested))
    };
    let walk = WalkDir::new(folder).into_iter().filter_entry(is_own);
    walk.map(move |entry| Ok(entry.map(|entry| (path_of(&entry), entry))?))
}

/// Whether a folder inside a package holds one of the `nested` packages, or their commands.
pub fn is_of_another_package(path: &str, nested: &[String]) -> bool {
    Path::new(path).ends_with("node_modules/.bin") || nested.iter().any(|package| package == path)
}

/// Copies those entries. Unlike `files::copy_folder`, it leaves every link as it is.
pub fn copy(from: &Path, to: &Path, nested: &[String]) -> io::Result<()> {
    entries(from, nested)
        .try_for_each(|entry| entry.and_then(|(path, entry)| copy_entry(entry.path(), &to.join(path))))
}

/// Copies a file, a link as a link, or a folder without what is in it.
pub fn copy_entry(from: &Path, to: &Path) -> io::Result<()> {
    match fs_err::symlink_metadata(from)?.file_type() {
        kind if kind.is_dir() => fs_err::create_dir_all(to),
        kind if kind.is_file() => fs_err::copy(from, to).map(drop),
        kind if kind.is_symlink() && from.is_dir() => platform::link_folder(&fs_err::read_link(from)?, to),
        kind if kind.is_symlink() => platform::link_file(&fs_err::read_link(from)?, to),
        // A socket or a pipe holds nothing.
        _ => Ok(()),
    }
}

/// Moves a folder, also to another file system.
pub(crate) fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    match files::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            for entry in WalkDir::new(from) {
                let path = entry?.into_path();
                copy_entry(&path, &to.join(path.strip_prefix(from).unwrap_or(&path)))?;
            }
            files::remove(from)
        }
        outcome => outcome,
    }
}

/// Whether a file is as a power cut leaves one whose content never reached the disk: empty, or all zeros.
pub fn is_blank(file: &Path) -> bool {
    std::fs::read(file).is_ok_and(|content| content.iter().all(|byte| *byte == 0))
}

/// Whether a file exists and is not empty. It is cheap enough to ask at every command.
pub fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.len() > 0)
}
