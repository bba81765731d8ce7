//! What pnpm-workspace.yaml must say, so that pnpm can go on from what dshpin has installed.

use std::collections::BTreeSet;
use std::path::Path;

use base::Result;
use bundle::check::Files;
use bundle::manifest::Manifest;
use installer::{Layout, PackageSources, waiting_scripts};
use jiff::{SignedDuration, Timestamp};
use layers::Value;
use resolver::{Graph, Overrides, Package, Platform, Source};

use super::approvals::Approvals;
use super::settings::{self, decide_build};
use super::workspace::Workspace;
use crate::names::WORKSPACE;
use crate::snapshot::Snapshot;

/// pnpm's own `minimumReleaseAge`, where none is set.
const DEFAULT_AGE: SignedDuration = SignedDuration::from_hours(24);

/// Tells pnpm to leave out the `provided` packages of the host, or it would install second copies.
pub fn keep_host_packages_out(
    files: &mut Snapshot,
    graph: &Graph,
    provided: &BTreeSet<String>,
) -> Result<()> {
    files.files.entry(WORKSPACE.to_owned()).or_insert(Workspace::TEMPLATE.into());
    let kept_out = Workspace::of(files)?.kept_out;
    let edges = graph.packages.values().flat_map(|package| &package.edges).chain(&graph.roots);
    let needed = edges.filter(|(name, edge)| !edge.kind.is_peer() && provided.contains(*name));
    for name in BTreeSet::from_iter(needed.map(|(name, _)| name)) {
        if !kept_out.contains(name) && !graph.overrides.0.contains_key(name) {
            set_kept_out(files, name, true)?;
        }
    }
    // An earlier host had these, and this one does not.
    for name in kept_out.iter().filter(|name| graph.packages.values().any(|package| package.name == **name)) {
        set_kept_out(files, name, false)?;
    }
    Ok(())
}

fn set_kept_out(files: &mut Snapshot, name: &str, is_out: bool) -> Result<()> {
    // Where package.json has overrides, pnpm 10 reads no others.
    files.edit_manifest(|manifest| {
        match manifest.json.pointer_mut("/pnpm/overrides").and_then(|map| map.as_object_mut()) {
            Some(overrides) if is_out => _ = overrides.insert(name.to_owned(), Overrides::DROP.into()),
            Some(overrides) => _ = overrides.shift_remove(name),
            None => {}
        }
    })?;
    settings::set(files, &["overrides", name], is_out.then(|| Overrides::DROP.into()).as_ref())
}

/// pnpm refuses a lockfile with a version of the last day, unless that is listed, as it lists its own.
pub fn list_fresh_releases(files: &mut Snapshot, graph: &Graph, sources: &PackageSources) -> Result<()> {
    let fresh = sources.newer_than(graph, Timestamp::now() - DEFAULT_AGE);
    if fresh.is_empty() || settings::get(files, "minimumReleaseAge")?.is_some() {
        return Ok(());
    }
    let listed = settings::get(files, "minimumReleaseAgeExclude")?.unwrap_or_default();
    let unlisted: Vec<_> = fresh
        .iter()
        .map(|package| Value::from(package.key()))
        .filter(|key| !listed.items().contains(key))
        .collect();
    if unlisted.is_empty() {
        return Ok(());
    }
    settings::set(files, &["minimumReleaseAgeExclude"], Some(&[listed.items(), &unlisted].concat().into()))
}

/// pnpm fails on a build script that it has no answer for, and for a package from elsewhere than a
/// registry takes only an answer that names the exact source.
pub fn answer_builds(
    files: &mut Snapshot,
    graph: &Graph,
    layout: &Layout,
    disk: &Files,
    modules: &Path,
) -> Result<()> {
    let mut is_unanswered = !layout.unapproved.is_empty();
    let is_foreign = |package: &Package| !matches!(package.source, Source::Registry | Source::Link(_));
    let has_foreign = graph.packages.values().any(is_foreign);
    let placements = if has_foreign { resolver::hoist(graph, &Platform::current())? } else { Vec::new() };
    for placement in placements {
        let package = &graph.packages[&placement.key];
        let first_script = || {
            let folder = disk.locate(&modules.join(&placement.path))?;
            waiting_scripts(package, &folder, &Manifest::read(&folder).ok()?.json).pop()
        };
        if !is_foreign(package) || first_script().is_none() {
            continue;
        }
        let approvals = Workspace::of(files)?.approvals;
        match (&package.source, approvals.verdict(package)) {
            // pnpm names a path by the way there from the profile, which a copy does not share.
            (Source::File(_), _) => is_unanswered = true,
            _ if approvals.everything || approvals.rules.contains_key(&placement.key) => {}
            (_, Some(verdict)) => decide_build(files, &placement.key, verdict)?,
            (Source::Git { .. }, None) => hold_build(files, &placement.key)?,
            (_, None) => {}
        }
    }
    if is_unanswered && settings::get(files, "strictDepBuilds")?.is_none() {
        settings::set(files, &["strictDepBuilds"], Some(&false.into()))?;
    }
    Ok(())
}

/// Tells pnpm no, with a comment by which dshpin knows that the user has yet to decide.
fn hold_build(files: &mut Snapshot, key: &str) -> Result<()> {
    settings::set(files, &["allowBuilds", key], Some(&false.into()))?;
    let line = settings::get(files, "allowBuilds")?.and_then(|rules| rules.line_of(key));
    let mark = |(number, text): (usize, &str)| match text.trim_end() {
        entry if Some(number) == line && entry.ends_with(": false") => {
            format!("{entry} {}{}", Approvals::UNDECIDED, &text[entry.len()..])
        }
        _ => text.to_owned(),
    };
    let marked: String = (1..).zip(settings::text(files)?.split_inclusive('\n')).map(mark).collect();
    files.set(WORKSPACE, marked);
    Ok(())
}
