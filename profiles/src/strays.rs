//! Folders in node_modules that no lockfile has. They stay where they are, but count only if the
//! user's own files name them, as they do for a plugin that was copied in by hand.

use std::collections::BTreeSet;
use std::path::Path;

use base::files;
use bundle::check::Files;
use bundle::manifest::Manifest;
use installer::Placed;

use crate::profile::Profile;
use crate::snapshot::Snapshot;

/// The strays that count, and the others.
pub fn find(profile: &Profile, own: &Snapshot, placed: &Placed) -> (Vec<String>, BTreeSet<String>) {
    let modules = profile.modules();
    let is_stray = |name: &String| !name.starts_with('.') && !placed.contents.contains_key(name);
    let mut unused: BTreeSet<_> = names_in(&modules).into_iter().filter(is_stray).collect();
    if unused.is_empty() {
        return Default::default();
    }
    let home_patch = std::fs::read(profile.context.home_patch()).unwrap_or_default();
    let layers = own.layer_names().unwrap_or_default();
    let layers = layers.iter().filter_map(|name| own.get(name)).chain([home_patch.as_slice()]);
    let text: String = layers.map(String::from_utf8_lossy).collect();
    let bundles = own.manifest().map(|manifest| manifest.bundles()).unwrap_or_default();

    let mut pending: Vec<_> =
        unused.iter().filter(|name| bundles.contains(name) || text.contains(*name)).cloned().collect();
    let mut used = Vec::new();
    while let Some(name) = pending.pop() {
        if unused.remove(&name) {
            let manifest = Manifest::read(&modules.join(&name));
            pending.extend(
                manifest
                    .iter()
                    .flat_map(|it| it.dependencies("dependencies"))
                    .map(|(name, _)| name.to_owned()),
            );
            used.push(name);
        }
    }
    (used, unused)
}

/// Takes the strays that do not count out of what the checks and a trial see.
pub fn hide(profile: &Profile, own: &Snapshot, placed: &Placed, disk: &mut Files) {
    for name in find(profile, own, placed).1 {
        disk.mount(profile.modules().join(name), None);
    }
}

/// The names in a node_modules, with each scope's packages in place of the scope.
pub(crate) fn names_in(modules: &Path) -> Vec<String> {
    let is_scope =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let paths = files::children(modules)
        .into_iter()
        .flat_map(|path| if is_scope(&path) { files::children(&path) } else { vec![path] });
    paths.filter_map(|path| path.strip_prefix(modules).ok().map(files::slashed)).collect()
}
