//! Telling a package's files from those that were written into its folder later, and taking those along.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use base::{Result, files, platform};
use installer::folders;

use crate::receipts::Receipt;

/// The step of the coarsest file system clock, FAT's.
const AHEAD: Duration = Duration::from_secs(2);

/// A folder's files that are not the package's, by their paths inside it.
#[derive(Default)]
pub struct Foreign {
    pub added: Vec<String>,
    pub edited: Vec<String>,
    /// Some of the package's own files are blank.
    pub is_damaged: bool,
}

/// Files by their paths in a folder, each with its date and size.
pub type Dated = BTreeMap<String, (SystemTime, u64)>;

/// The files and links that have changed since the install: all of them, if its time is unknown.
pub fn newer_files(folder: &Path, nested: &[String], receipt: Option<&Receipt>) -> io::Result<Dated> {
    files_where(folder, nested, |file| match receipt {
        // Here nothing else can tell a build's files from the user's, so a mere chown must not count.
        Some(receipt) if receipt.is_only_copy => file.modified().is_ok_and(|time| time > receipt.time),
        Some(receipt) => platform::changed_at(file) > receipt.time,
        None => true,
    })
}

/// A package's own files and links that pass a test. The standard library asks about each through its open
/// folder, which takes half the time that its whole path would.
pub fn files_where(folder: &Path, nested: &[String], test: impl Fn(&Metadata) -> bool) -> io::Result<Dated> {
    let (mut found, mut pending) = (Dated::new(), vec![String::new()]);
    while let Some(inner) = pending.pop() {
        for entry in fs_err::read_dir(folder.join(&inner))? {
            let entry = entry?;
            let path = || format!("{inner}{}", entry.file_name().display());
            if !entry.file_type()?.is_dir() {
                let file = entry.metadata()?;
                if test(&file) {
                    found.insert(path(), (platform::changed_at(&file), file.len()));
                }
            } else if !folders::is_of_another_package(&path(), nested) {
                pending.push(path() + "/");
            }
        }
    }
    Ok(found)
}

/// Those of the `newer` files that are neither as the tarball has them nor as the `staged` successor does.
pub fn foreign(
    folder: &Path,
    newer: Vec<String>,
    tarball: Option<&Path>,
    staged: Option<&Path>,
) -> Result<Foreign> {
    let packed = tarball.map(|tarball| store::compare(tarball, folder)).transpose()?.unwrap_or_default();
    let mut foreign = Foreign::default();
    for path in newer {
        let (file, twin) =
            (folder.join(&path), staged.map(|staged| staged.join(&path)).filter(|twin| twin.is_file()));
        let is_packages = packed.contains_key(&file) || (tarball.is_none() && twin.is_some());
        let is_same = packed.get(&file) == Some(&true)
            || twin.is_some_and(|twin| std::fs::read(twin).ok() == std::fs::read(&file).ok());
        let is_blank = !is_same && is_packages && folders::is_blank(&file);
        foreign.is_damaged |= is_blank;
        if is_same || is_blank {
            continue;
        }
        if is_packages { foreign.edited.push(path) } else { foreign.added.push(path) }
    }
    Ok(foreign)
}

/// Copies into the `staged` successor the files that it has room for. Returns those, and the others.
pub fn carry_over(
    folder: &Path,
    added: Vec<String>,
    staged: Option<&Path>,
    now: SystemTime,
) -> io::Result<(Vec<String>, Vec<String>)> {
    let Some(staged) = staged else { return Ok((Vec::new(), added)) };
    // A package that was put inside by hand could hide one that the new version needs.
    let has_room = |path: &String| {
        !path.starts_with("node_modules/")
            && staged
                .join(path)
                .symlink_metadata()
                .is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    };
    let (carried, left): (Vec<_>, Vec<_>) = added.into_iter().partition(has_room);
    for path in &carried {
        let target = staged.join(path);
        fs_err::create_dir_all(target.parent().unwrap_or(staged))?;
        folders::copy_entry(&folder.join(path), &target)?;
        mark_as_users(&target, now);
    }
    Ok((carried, left))
}

/// Dates a file after its package's install, however coarse the file system's clock is.
pub fn mark_as_users(file: &Path, installed: SystemTime) {
    if !file.is_symlink() {
        _ = files::open_for_upkeep(file).and_then(|opened| opened.set_modified(installed + AHEAD));
    }
}

/// The time by the clock that dates files, which may differ from the system's.
pub fn clock(stage: &Path) -> io::Result<SystemTime> {
    files::write_cache(&stage.join(".dshpin-clock"), b"")?;
    Ok(platform::changed_at(&stage.join(".dshpin-clock").metadata()?))
}
