//! Folders that have left a profile. Deleting thousands of files takes longer than all the rest of
//! a change, and nothing depends on it, so it is left to a process that nobody waits for.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use base::{files, parallel};
use walkdir::WalkDir;

use crate::context::Context;

/// So few files and folders are not worth a process.
const DELETED_AT_ONCE: usize = 100;
const DELETERS: usize = 16;

fn folder(context: &Context) -> PathBuf {
    context.private().join("trash")
}

pub fn discard(context: &Context, path: &Path) -> io::Result<()> {
    let move_away = || {
        files::rename(path, &folder(context).join(base::sha256(format!("{path:?} {:?}", SystemTime::now()))))
    };
    let is_large = WalkDir::new(path).into_iter().nth(DELETED_AT_ONCE).is_some();
    if is_large && move_away().is_ok() { Ok(()) } else { files::remove(path) }
}

pub fn is_empty(context: &Context) -> bool {
    files::children(&folder(context)).is_empty()
}

/// What cannot be deleted now, as when two are at it, waits for the next time.
pub fn empty(context: &Context) {
    let below = |folders: Vec<PathBuf>| -> Vec<_> {
        let real = folders.iter().filter(|folder| !folder.is_symlink());
        real.flat_map(|folder| files::children(folder)).collect()
    };
    let discarded = files::children(&folder(context));
    // Two levels down are the packages, and deleting them mostly waits for the disk.
    parallel::map_on(DELETERS, &below(below(discarded.clone())), |path| files::remove(path));
    discarded.iter().for_each(|path| _ = files::remove(path));
}
