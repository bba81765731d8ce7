//! The files of linked folders that an edit loop watches.

use std::path::PathBuf;

use base::Result;
use profiles::{Lock, Profile, read_files};
use resolver::Source;
use walkdir::{DirEntry, WalkDir};

/// Each file that is found is looked at many times a second.
const MAX_ENTRIES: usize = 2000;

/// Their JavaScript. The checks do not see what a plugin loads while it runs.
pub fn scripts(profile: &Profile) -> Result<Vec<PathBuf>> {
    let is_own = |entry: &DirEntry| {
        entry.depth() == 0
            || !(entry.file_name() == "node_modules"
                || entry.file_name().as_encoded_bytes().starts_with(b"."))
    };
    let mut found = Vec::new();
    for package in Lock::graph_of(&read_files(&profile.dir)?)?.packages.values() {
        let Source::Link(path) = &package.source else { continue };
        let walk = WalkDir::new(profile.local_path(path)).sort_by_key(|entry| entry.file_type().is_dir());
        found.extend(
            walk.into_iter().filter_entry(is_own).flatten().take(MAX_ENTRIES).map(DirEntry::into_path),
        );
    }
    found.retain(|path| path.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs"));
    Ok(found)
}
