//! A node_modules that pnpm has filled.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use bundle::manifest::{Manifest, is_host_package};
use installer::Placed;
use resolver::{Graph, Source};

use crate::strays::names_in;

/// pnpm writes this and dshpin removes it, so it tells who was last in node_modules.
const MARKER: &str = ".modules.yaml";

pub fn has_run(profile: &Path) -> bool {
    profile.join("node_modules").join(MARKER).exists()
}

/// What pnpm put in node_modules that the new layout has no place for: its own records, the packages of
/// `pins`, and second copies of the host's.
pub fn leftovers(modules: &Path, pins: &Graph, placed: &Placed) -> Vec<String> {
    let edges = pins.packages.values().flat_map(|package| &package.edges).chain(&pins.roots);
    let pinned: HashSet<_> =
        edges.map(|(alias, _)| alias).chain(pins.packages.values().map(|package| &package.name)).collect();
    let is_pnpms = |name: &String| {
        name.starts_with(".pnpm")
            || [MARKER, ".bin"].contains(&name.as_str())
            || pinned.contains(name)
            || is_host_package(name)
    };
    names_in(modules)
        .into_iter()
        .filter(|name| is_pnpms(name) && !placed.contents.contains_key(name))
        .collect()
}

/// The folder in which each pinned package is installed, by its key.
pub fn copies(profile: &Path, pins: &Graph) -> BTreeMap<String, PathBuf> {
    let (mut copies, mut pending) = (BTreeMap::new(), vec![profile.join("node_modules")]);
    while let Some(modules) = pending.pop() {
        for folder in
            names_in(&modules).iter().map(|name| modules.join(name)).filter(|folder| !folder.is_symlink())
        {
            let Ok(manifest) = Manifest::read(&folder) else { continue };
            for (key, package) in
                pins.packages.iter().filter(|(_, package)| manifest.name() == Some(&package.name))
            {
                // Only pnpm's lockfile vouches for the commit or tarball that a folder came from.
                let is_it = match package.source {
                    Source::Registry => package.has_version(manifest.version()),
                    _ => has_run(profile),
                };
                if is_it {
                    copies.entry(key.clone()).or_insert(folder.clone());
                }
            }
            pending.push(folder.join("node_modules"));
        }
    }
    copies
}
