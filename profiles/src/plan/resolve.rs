//! From package.json to a graph. Each package starts to download and unpack as soon as it is chosen.

use std::collections::BTreeMap;

use base::Result;
use installer::{Host, PackageSources, Placed, Stage};
use resolver::{Graph, PassedOver, Platform, Request, Resolution, Source, Version};

use super::change::requirements;
use super::dependencies::Edited;
use super::intent::Edit;
use super::present::Present;
use super::releases;
use crate::lockfile::Lock;
use crate::pnpm;
use crate::snapshot::Snapshot;

pub struct Resolved {
    pub graph: Graph,
    pub stage: Stage,
    /// The folders that count as installed.
    pub installed: Placed,
    /// By package key, the tarballs that a registry keeps at an unusual address, which pnpm must be told.
    pub tarball_urls: BTreeMap<String, String>,
}

/// Saves the versions that it chose into `files`, where the edits ask for that.
pub fn graph(
    present: &Present,
    host: &Host,
    lock: Option<&Lock>,
    pins: &Graph,
    edited: &Edited,
    disk: &bundle::check::Files,
    files: &mut Snapshot,
) -> Result<Resolved> {
    let change = present.change;
    let (intent, fetcher) = (change.intent, change.fetcher(files, disk.clone(), pins)?);
    let installed = present.usable(&fetcher)?;
    let contents = installed.contents.values().cloned().collect();
    let stage = Stage::new(fetcher.clone(), change.stage, contents, "installing packages");

    let (roots, overrides) = requirements(files, |spec| fetcher.without_credentials(spec))?;
    let exemptions = files.exemptions().unwrap_or_default();
    let mismatch = |name: &str, version: &Version, manifest: &resolver::Manifest| {
        if exemptions.allows(name, version, &host.version) { None } else { host.misfit(manifest) }
    };
    let request = Request {
        roots,
        overrides,
        pins,
        unlock: &edited.unlock,
        provided: &host.shared()?,
        install_peers: false,
        policy: resolver::Policy {
            minimum_age: fetcher.project.minimum_age.clone(),
            misfit: Some(&mismatch),
            as_of: None,
        },
        platform: Platform::current(),
    };
    // pnpm takes in what a path holds whenever it runs, and that must not be undone.
    let follows_pnpm = pnpm::has_run(&change.profile.dir) && !change.is_frozen();
    let rereads_local = intent.has(&Edit::Install) || intent.has(&Edit::Lock) || follows_pnpm;
    let nothing = BTreeMap::new();
    let sources =
        PackageSources::new(&stage, lock.map_or(&nothing, |lock| &lock.graph.packages), rereads_local);
    let Resolution { mut graph, passed_over, missing } = resolver::resolve(&request, &sources)?;
    for PassedOver { name, version, chosen, reason } in passed_over {
        change.note(&format!("chose {name} {chosen}, since {version} {reason}"));
    }
    for note in releases::fitting_versions(pins, &graph, host, &sources) {
        change.note(&note);
    }
    for warning in releases::missing(missing).chain(releases::lapsed_patches(&fetcher.project, pins, &graph))
    {
        change.profile.context.reporter.warn(&warning);
    }

    // Some registries give no digest; then the first download's is the one to hold them to.
    for package in
        graph.packages.values_mut().filter(|it| it.source == Source::Registry && it.integrity.is_none())
    {
        package.integrity = Some(fetcher.tarball(package)?.to_string());
    }
    for (alias, prefix) in &edited.save {
        let Some(package) = graph.root(alias).filter(|package| package.source == Source::Registry) else {
            continue;
        };
        let spec = format!("{prefix}{}", package.version);
        files.edit_manifest(|manifest| manifest.set_dependency(alias, &spec))?;
        graph.roots.entry(alias.clone()).and_modify(|edge| edge.spec = spec);
    }
    if !change.is_frozen() {
        pnpm::list_fresh_releases(files, &graph, &sources)?;
    }
    let urls =
        graph.packages.iter().filter_map(|(key, package)| Some((key.clone(), sources.unusual_url(package)?)));
    Ok(Resolved { tarball_urls: urls.collect(), graph, stage, installed })
}
