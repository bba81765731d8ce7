//! A node_modules that pnpm has filled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::files;
use bundle::manifest::Manifest;
use installer::Placed;
use resolver::{Graph, Source};

/// pnpm writes this and dshpin removes it, so it tells who was last in node_modules.
const MARKER: &str = ".modules.yaml";

pub fn has_run(profile: &Path) -> bool {
    profile.join("node_modules").join(MARKER).exists()
}

/// What pnpm put in node_modules that the new layout has no place for, its own records included.
pub fn leftovers(modules: &Path, placed: &Placed) -> Vec<String> {
    let mut names = entries(modules);
    names.retain(|name| {
        !name.starts_with('.') || name.starts_with(".pnpm") || [MARKER, ".bin"].contains(&name.as_str())
    });
    names.retain(|name| !placed.contents.contains_key(name));
    names
}

/// The folder in which each pinned package is installed, by its key.
pub fn copies(profile: &Path, pins: &Graph) -> BTreeMap<String, PathBuf> {
    let (mut copies, mut pending) = (BTreeMap::new(), vec![profile.join("node_modules")]);
    while let Some(modules) = pending.pop() {
        for folder in
            entries(&modules).iter().map(|name| modules.join(name)).filter(|folder| !folder.is_symlink())
        {
            let Ok(manifest) = Manifest::read(&folder) else { continue };
            for (key, package) in
                pins.packages.iter().filter(|(_, package)| manifest.name() == Some(&package.name))
            {
                // Only pnpm's lockfile vouches for the commit or tarball that a folder came from.
                let is_it = match package.source {
                    Source::Registry => manifest.version() == Some(&package.version.to_string()),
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

/// The names in a node_modules, with each scope's packages in place of the scope.
fn entries(modules: &Path) -> Vec<String> {
    let is_scope =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let paths = files::children(modules)
        .into_iter()
        .flat_map(|path| if is_scope(&path) { files::children(&path) } else { vec![path] });
    paths.filter_map(|path| path.strip_prefix(modules).ok().map(files::slashed)).collect()
}
