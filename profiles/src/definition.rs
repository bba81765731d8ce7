//! Which files define a profile.

use std::path::Path;

use base::Result;
use resolver::Spec;

use crate::names::{FIXED, MANIFEST, PATCH, is_inside};
use crate::pnpm::Workspace;
use crate::snapshot::Snapshot;

/// The fixed files, the agent's, and the overlays, package patches and tarballs inside the folder.
/// Files that do not parse are still read, so that a rollback can save them.
pub fn read_files(dir: &Path) -> Result<Snapshot> {
    let mut files = Snapshot::of(dir, &FIXED)?;
    let Ok(manifest) = files.manifest() else { return Ok(files) };
    let patches = Workspace::of(&files).unwrap_or_default().patches.into_values();
    let tarballs = manifest.dependencies().into_values().filter_map(|edge| match Spec::parse(&edge.spec) {
        Ok(Spec::File(path)) if path.ends_with(".tgz") => Some(path.trim_start_matches("./").to_owned()),
        _ => None,
    });
    for name in manifest.overlays().into_iter().chain(patches).chain(tarballs).filter(|name| is_inside(name))
    {
        files.load(&name)?;
    }
    files.load_agent()?;
    Ok(files)
}

/// Only what composing the layers and checking the agent need.
pub fn read_layers(dir: &Path) -> Result<Snapshot> {
    let mut files = Snapshot::of(dir, &[MANIFEST, PATCH])?;
    files.manifest()?.overlays().iter().try_for_each(|name| files.load(name))?;
    files.load_agent()?;
    Ok(files)
}
