//! The secrets among a package's files.

use std::path::Path;

use base::{Finding, Problem, files, parallel};
use layers::secrets;

use crate::manifest::Manifest;

/// `packed` is relative to `dir`, with slashes.
pub fn find(dir: &Path, packed: &[String]) -> Vec<Finding> {
    let manifest = Manifest::read(dir).ok();
    let patches: Vec<_> =
        manifest.iter().flat_map(Manifest::patches).map(|patch| files::clean(dir.join(patch))).collect();
    // What a bundled dependency holds is already public.
    let own: Vec<_> = packed.iter().filter(|file| !file.starts_with("node_modules/")).collect();
    let found = parallel::map(&own, |name| {
        let file = files::clean(dir.join(name));
        let scan = if patches.contains(&file) { secrets::in_patch } else { secrets::in_file };
        files::read(&file).map(|bytes| scan(&file, &bytes)).unwrap_or_default()
    });
    found.into_iter().flatten().map(Problem::error).collect()
}
