//! From a draft's package.json to its graph, and what follows from that for its other files.

use std::collections::BTreeMap;

use base::{Result, files, problem};
use bundle::check::Files;
use bundle::manifest::Manifest;
use layers::{Layer, edit};
use resolver::{Edge, Graph, Overrides, Platform, Policy, Request, Source, Version};

use super::Draft;
use super::dependencies::list_once;
use crate::lockfile::{Lock, pnpm};
use crate::packages::{Fetcher, Resolving, Stage};
use crate::profile::{PATCH, PNPM_LOCK, State};
use crate::{History, Host};

impl Draft {
    /// The versions to keep: those of dshpin.lock, unless pnpm has chosen since.
    pub(super) fn pins(&self) -> Result<Graph> {
        self.pins_over(self.files.lock()?.as_ref())
    }

    pub(super) fn pins_over(&self, lock: Option<&Lock>) -> Result<Graph> {
        let locked = lock.map(|lock| lock.graph.clone()).unwrap_or_default();
        let Some(text) = self.files.text(PNPM_LOCK)?.filter(|text| !pnpm::is_ours(text)) else {
            return Ok(locked);
        };
        let mut pins = match pnpm::read(&text, &self.profile.dir.join(PNPM_LOCK)) {
            Err(_) if lock.is_some() => return Ok(locked),
            read => read?,
        };
        // pnpm records no version for a folder.
        pins.packages.retain(|key, package| {
            package.source == Source::Registry
                || package.integrity.is_some()
                || !locked.packages.contains_key(key)
        });
        pins.absorb(locked);
        Ok(pins)
    }

    /// The dependencies and overrides as a lockfile may hold them.
    pub(super) fn requirements(&mut self, fetcher: &Fetcher) -> Result<(BTreeMap<String, Edge>, Overrides)> {
        let (mut roots, mut overrides) =
            (self.manifest()?.dependencies(), fetcher.workspace.overrides.clone());
        for spec in roots.values_mut().map(|edge| &mut edge.spec).chain(overrides.0.values_mut()) {
            *spec = fetcher.without_credentials(spec);
        }
        Ok((roots, overrides))
    }

    pub(super) fn resolve(
        &mut self,
        host: &Host,
        stage: &Stage,
        lock: Option<&Lock>,
        pins: &Graph,
    ) -> Result<Graph> {
        let fetcher = stage.fetcher();
        let (roots, overrides) = self.requirements(fetcher)?;
        let (exemptions, provided) = (self.files.exemptions().unwrap_or_default(), host.shared()?);
        let misfit = |name: &str, version: &Version, manifest: &resolver::Manifest| {
            host.mismatch(manifest).filter(|_| !exemptions.allows(name, version, &host.version))
        };
        let request = Request {
            roots,
            overrides,
            pins,
            unlock: &self.unlock,
            provided: &provided,
            install_peers: false,
            policy: Policy {
                minimum_age: fetcher.workspace.minimum_age.clone(),
                misfit: Some(&misfit),
                as_of: None,
            },
            platform: Platform::current(),
        };
        let nothing = BTreeMap::new();
        let mut sources = Resolving::new(stage, lock.map_or(&nothing, |lock| &lock.graph.packages));
        // pnpm takes in what a path holds whenever it runs, and that must not be undone.
        let pnpm_has_run = self.profile.dir.join(State::PNPM_MARKER).exists();
        sources.reread_files = self.rules.reread_files || (pnpm_has_run && !self.rules.frozen);
        let resolver::Resolution { mut graph, passed_over } = resolver::resolve(&request, &sources)?;
        for skipped in passed_over {
            let resolver::PassedOver { name, version, chosen, reason } = skipped;
            self.profile.context.reporter.note(&format!("chose {name} {chosen}, since {version} {reason}"));
        }
        if !self.rules.frozen {
            self.list_fresh_releases(&graph, &sources)?;
        }
        // Some registries give no digest; then the first download's is the one to hold them to.
        for package in
            graph.packages.values_mut().filter(|p| p.source == Source::Registry && p.integrity.is_none())
        {
            package.integrity = Some(fetcher.tarball(package)?.to_string());
        }

        if pnpm_has_run {
            self.save_edited_files(&graph, pins, fetcher)?;
        }
        for (alias, prefix) in std::mem::take(&mut self.save) {
            let Some(package) = graph.root(&alias).filter(|package| package.source == Source::Registry)
            else {
                continue;
            };
            let spec = format!("{prefix}{}", package.version);
            self.edit_manifest(|manifest| manifest.set_dependency(&alias, &spec))?;
            graph.roots.entry(alias).and_modify(|edge| edge.spec = spec);
        }
        Ok(graph)
    }

    /// People edit plugins where pnpm has put them, and dshpin is about to install its own copies there.
    fn save_edited_files(&self, graph: &Graph, pins: &Graph, fetcher: &Fetcher) -> Result<()> {
        let Fetcher { context, workspace, .. } = fetcher;
        for (alias, package) in graph.roots.keys().filter_map(|alias| Some((alias, graph.root(alias)?))) {
            let should_match = pins.root(alias).is_some_and(|old| old.key() == package.key())
                && !matches!(package.source, Source::Link(_) | Source::File(_))
                && workspace.patch_for(package).is_none()
                && workspace.approvals.verdict(package) != Some(true);
            let Some(Ok(tarball)) = should_match.then(|| fetcher.tarball(package)) else { continue };
            let differing = store::differences(
                &context.store.tarball_path(&tarball),
                &self.profile.modules().join(alias),
            )?;
            for file in differing.iter().filter(|file| file.is_file()) {
                let copy = History::of(&self.profile).keep_original(file)?;
                let edited = problem!("this file was edited, and installing {package} again undoes that");
                context.reporter.warn(
                    &edited.in_file(file).hint(format!("the edited one is kept as {}", copy.display())),
                );
            }
        }
        Ok(())
    }

    /// New bundles join the list, and what is gone or no longer a bundle leaves it.
    pub(super) fn update_bundle_list(
        &mut self,
        host: &Host,
        old: &Graph,
        new: &Graph,
        packages: &Files,
    ) -> Result<()> {
        let (modules, reporter) = (self.profile.modules(), self.profile.context.reporter.clone());
        let is_bundle = |dir: Option<std::path::PathBuf>| Some(Manifest::read(&dir?).ok()?.is_bundle());
        let mut bundles = self.manifest()?.bundles();
        bundles.retain(|name| {
            !old.roots.contains_key(name)
                || new.roots.contains_key(name)
                || host.modules().join(name).exists()
        });
        for name in
            new.roots.keys().filter(|name| old.root(name).is_some() && old.root(name) != new.root(name))
        {
            match (is_bundle(Some(modules.join(name))), is_bundle(packages.locate(&modules.join(name)))) {
                (Some(false), Some(true)) => list_once(&mut bundles, name),
                (Some(true), Some(false)) => {
                    reporter.note(&format!("{name} is no longer a bundle, so it leaves the list"));
                    bundles.retain(|bundle| bundle != name);
                }
                _ => {}
            }
        }

        let had =
            self.before.manifest().ok().flatten().map(|manifest| manifest.dependencies()).unwrap_or_default();
        for name in std::mem::take(&mut self.added) {
            let dir = if new.root(&name).is_some() {
                packages.locate(&modules.join(&name))
            } else {
                Some(host.modules().join(&name))
            };
            match (is_bundle(dir) == Some(true), self.row.take()) {
                (true, Some(_)) => return Err(problem!("{name} is a bundle, and brings its own rows").hint("add it without --row")),
                (true, None) if had.contains_key(&name) && old.roots.contains_key(&name) && !bundles.contains(&name) => {
                    reporter.note(&format!("{name} stays off; turn it on with {}", self.profile.plugin_command(&format!("enable {name}"))));
                }
                (true, None) => list_once(&mut bundles, &name),
                (false, Some(id)) => self.insert_row(&id, &name)?,
                (false, None) if self.profile.context.stands_in_for.is_some() => self.insert_row(row_id(&name), &name)?,
                (false, None) if had.contains_key(&name) || new.root(&name).is_none() => {}
                (false, None) => reporter.warn(&problem!("{name} is not a bundle, so nothing mounts it yet").hint(format!(
                    "if it is a plugin, add it again with `--row {id}`, which puts this in {PATCH}:\n- insert:\n    - id: {id}\n      name: {}",
                    layers::yaml::inline(&name),
                    id = row_id(&name),
                ))),
            }
        }
        self.edit_manifest(|manifest| manifest.edit_bundles(|listed| *listed = bundles))
    }

    /// Inserts a row in the profile's patch, unless that has one for the package already.
    fn insert_row(&mut self, id: &str, name: &str) -> Result<()> {
        let (file, dialect) = (self.profile.dir.join(PATCH), self.host()?.dialect());
        let is_trial = self.profile.context.stands_in_for.is_some();
        self.edit_patch(|text| {
            let tree = layers::compose(&[Layer::parse("", &file, text.as_bytes(), dialect)?], dialect);
            let has_it = tree
                .rows()
                .iter()
                .any(|row| row.name == Some(name) && (is_trial || row.id.as_deref() == Some(id)));
            if has_it { Ok(text.to_owned()) } else { edit::insert_row(text, &file, id, name) }
        })
    }
}

fn row_id(package: &str) -> &str {
    package.rsplit('/').next().unwrap_or(package)
}

/// A profile's copies are its own, so a patch that only the host would misread is put right there.
pub(super) fn repair_staged_patches(
    stage: &Stage,
    incoming: &[String],
    graph: &Graph,
    host: &Host,
) -> Result<()> {
    let is_copy =
        |alias: &&String| graph.root(alias).is_some_and(|package| !matches!(package.source, Source::Link(_)));
    for dir in incoming.iter().filter(is_copy).map(|alias| stage.modules().join(alias)) {
        let Ok(manifest) = Manifest::read(&dir) else { continue };
        for file in manifest
            .patches()
            .iter()
            .map(|patch| files::clean(dir.join(patch)))
            .filter(|file| file.starts_with(&dir))
        {
            let layer = files::read(&file).and_then(|bytes| Layer::parse("", &file, &bytes, host.dialect()));
            if let Some(repair) = layer.ok().and_then(|layer| layer.repair) {
                fs_err::write(file, repair.text)?;
            }
        }
    }
    Ok(())
}
