//! What a change asks the user to trust: what new code can touch, and what others' layers set.

use std::collections::BTreeSet;

use base::{Problem, parallel};
use bundle::check::Files;
use bundle::reach::Reach;
use bundle::sensitive;
use installer::{Host, Layout};
use layers::Tree;
use resolver::Graph;
use serde::Serialize;

use super::change::Change;
use super::intent::Mode;
use crate::stack::{Origin, Stack};
use crate::view::View;

/// What a dependency can do after a change, and could not before.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewReach {
    pub name: String,
    /// Whether an earlier version was read, so that this is only the difference.
    pub is_update: bool,
    pub abilities: Reach,
}

/// For each dependency that comes in, or has a package below it that does.
pub fn new_reach(change: &Change, host: &Host, graph: &Graph, layout: &Layout, view: &View) -> Vec<NewReach> {
    let (profile, host_modules) = (change.profile, host.modules());
    let incoming: BTreeSet<_> =
        layout.incoming.iter().filter_map(|path| path.split("/node_modules/").next()).collect();
    let names: Vec<_> = graph.roots.keys().filter(|name| needs_any(graph, name, &incoming)).collect();
    let read = |files: &Files, name: &str| Reach::of(files, Some(&host_modules), &profile.dir, name);
    let mut found = parallel::map(&names, |name| {
        let was_direct = change.before.manifest().is_ok_and(|old| old.dependencies().contains_key(*name));
        let is_update = was_direct && profile.modules().join(name).exists();
        let mut abilities = read(&view.disk, name);
        if is_update && !abilities.is_empty() {
            abilities = abilities.since(&read(&Files::default(), name));
        }
        NewReach { name: name.to_string(), is_update, abilities }
    });
    found.retain(|reach| !reach.abilities.is_empty());
    found
}

/// Whether the dependency `root`, or a package at any depth below it, is installed under one of `names`.
fn needs_any(graph: &Graph, root: &str, names: &BTreeSet<&str>) -> bool {
    let (mut pending, mut seen) = (vec![(root, &graph.roots[root])], BTreeSet::new());
    while let Some((name, edge)) = pending.pop() {
        if names.contains(name) {
            return true;
        }
        if let Some(package) = graph.target(edge)
            && seen.insert(&edge.target)
        {
            pending.extend(package.edges.iter().map(|(name, edge)| (name.as_str(), edge)));
        }
    }
    false
}

/// Warns of the sensitive settings that bundles change. In an import, the profile's own layers are
/// someone else's too.
pub fn sensitive_settings(change: &Change, stack: &Stack, old: &Tree, new: &Tree) -> Vec<Problem> {
    let intent = change.intent;
    let is_import = intent.mode == Mode::Edit && intent.files.is_some() && intent.folder.is_none();
    let is_foreign = |origin: Origin| match origin {
        Origin::Bundle => true,
        Origin::Profile | Origin::Overlay => is_import,
        _ => false,
    };
    let foreign: BTreeSet<_> =
        stack.iter().filter(|(origin, _)| is_foreign(*origin)).map(|(_, layer)| &*layer.label).collect();
    sensitive::changes(old, new, &|layer| foreign.contains(new.label(layer)))
}
