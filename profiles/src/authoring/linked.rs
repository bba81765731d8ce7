//! The files of linked folders that an edit loop watches.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use base::{Result, files};
use resolver::Source;

use crate::Profile;
use crate::profile::Snapshot;

/// Each file that is found is looked at many times a second.
const MAX_ENTRIES: usize = 2000;

/// Their JavaScript, nearest first. The checks do not see what a plugin loads while it runs.
pub fn linked_scripts(profile: &Profile) -> Result<Vec<PathBuf>> {
    let graph = Snapshot::read(&profile.dir)?.lock()?.map(|lock| lock.graph).unwrap_or_default();
    let linked = graph.packages.values().filter_map(|package| match &package.source {
        Source::Link(path) => Some(profile.local_path(path)),
        _ => None,
    });
    let mut pending: VecDeque<_> = linked.flat_map(|folder| files::children(&folder)).collect();
    let walk = std::iter::from_fn(|| {
        let path = pending.pop_front()?;
        if !is_foreign(&path) {
            pending.extend(files::children(&path));
        }
        Some(path)
    });
    let is_script =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs");
    Ok(walk.take(MAX_ENTRIES).filter(is_script).collect())
}

fn is_foreign(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == "node_modules" || name.starts_with('.')
}
