//! What pnpm-lock.yaml and pnpm-workspace.yaml must say, so that pnpm can go on from what dshpin has installed.

use std::collections::BTreeSet;

use base::Result;
use bundle::check::Files;
use bundle::manifest::Manifest;
use jiff::{SignedDuration, Timestamp};
use layers::{Value, yaml};
use resolver::{Graph, Overrides, Package, Platform, Source, split_name};

use super::Draft;
use crate::Host;
use crate::lockfile::{Lock, pnpm};
use crate::packages::{Fetcher, Layout, Resolving, waiting_scripts};
use crate::profile::{Approvals, PNPM_LOCK, WORKSPACE, Workspace};

/// pnpm's own `minimumReleaseAge`, where none is set.
const DEFAULT_AGE: SignedDuration = SignedDuration::from_hours(24);

impl Draft {
    pub(super) fn write_pnpm_lock(
        &mut self,
        lock: &Lock,
        workspace: &Workspace,
        fetcher: &Fetcher,
    ) -> Result<()> {
        let mut urls = pnpm::tarball_urls(&self.files.text(PNPM_LOCK)?.unwrap_or_default());
        urls.append(&mut base::parallel::lock(&fetcher.tarball_urls));
        let text = pnpm::render(lock, &self.manifest()?, workspace, &urls);
        self.files.set(PNPM_LOCK, text);
        Ok(())
    }

    /// Tells pnpm to leave out the host's packages too, or it would install second copies.
    pub(super) fn keep_host_packages_out(
        &mut self,
        graph: &Graph,
        host: &Host,
        kept_out: &BTreeSet<String>,
    ) -> Result<BTreeSet<String>> {
        let provided = host.shared()?;
        let edges = graph.packages.values().flat_map(|package| &package.edges).chain(&graph.roots);
        let needed = edges
            .filter(|(alias, edge)| !edge.kind.is_peer() && provided.contains(*alias))
            .map(|(alias, _)| alias.clone());
        let mut needed: BTreeSet<_> = needed.filter(|name| !graph.overrides.0.contains_key(name)).collect();
        self.files.files.entry(WORKSPACE.to_owned()).or_insert(Workspace::TEMPLATE.into());
        // A frozen install may only write the file where there was none.
        if self.rules.frozen && self.before.get(WORKSPACE).is_some() {
            return Ok(kept_out.clone());
        }
        for name in needed.difference(kept_out) {
            self.set_kept_out(name, true)?;
        }
        for name in kept_out {
            // An earlier host had it, and this one does not.
            if graph.packages.values().any(|package| package.name == *name) {
                self.set_kept_out(name, false)?;
            } else {
                needed.insert(name.clone());
            }
        }
        Ok(needed)
    }

    fn set_kept_out(&mut self, name: &str, is_out: bool) -> Result<()> {
        // Where package.json has overrides, pnpm 10 reads no others.
        self.edit_manifest(|manifest| {
            match manifest.json.pointer_mut("/pnpm/overrides").and_then(|map| map.as_object_mut()) {
                Some(overrides) if is_out => _ = overrides.insert(name.to_owned(), Overrides::DROP.into()),
                Some(overrides) => _ = overrides.shift_remove(name),
                None => {}
            }
        })?;
        self.set_in_workspace(&["overrides", name], is_out.then(|| Overrides::DROP.into()).as_ref())
    }

    /// pnpm refuses a lockfile with a version of the last day, unless that is listed, as it lists its own.
    pub(super) fn list_fresh_releases(&mut self, graph: &Graph, sources: &Resolving) -> Result<()> {
        let fresh = sources.newer_than(graph, Timestamp::now() - DEFAULT_AGE);
        let fresh: Vec<_> = fresh.iter().map(|package| Value::from(package.key())).collect();
        if fresh.is_empty() {
            return Ok(());
        }
        let settings = self.workspace_settings()?;
        let listed = settings.get("minimumReleaseAgeExclude").map_or(&[][..], Value::items);
        let all: Vec<_> =
            listed.iter().chain(fresh.iter().filter(|key| !listed.contains(key))).cloned().collect();
        if settings.get("minimumReleaseAge").is_some() || all.len() == listed.len() {
            return Ok(());
        }
        self.set_in_workspace(&["minimumReleaseAgeExclude"], Some(&all.into()))
    }

    /// pnpm fails on a build script that it has no answer for, and for a package from elsewhere than a
    /// registry takes only an answer that names the exact source.
    pub(super) fn answer_builds(&mut self, graph: &Graph, layout: &Layout, packages: &Files) -> Result<()> {
        let mut is_unanswered = !layout.unapproved.is_empty();
        let is_foreign = |package: &Package| !matches!(package.source, Source::Registry | Source::Link(_));
        let has_foreign = graph.packages.values().any(is_foreign);
        let placements = if has_foreign { resolver::hoist(graph, &Platform::current())? } else { Vec::new() };
        for placement in placements {
            let package = &graph.packages[&placement.key];
            let has_scripts = || {
                let folder = packages.locate(&self.profile.modules().join(&placement.path))?;
                waiting_scripts(package, &folder, &Manifest::read(&folder).ok()?.json).pop()
            };
            if !is_foreign(package) || has_scripts().is_none() {
                continue;
            }
            let manifest = self.manifest()?;
            let approvals = self.files.workspace(&manifest)?.approvals;
            match (&package.source, approvals.verdict(package)) {
                // pnpm names a path by the way there from the profile, which a copy does not share.
                (Source::File(_), _) => is_unanswered = true,
                _ if approvals.everything || approvals.rules.contains_key(&placement.key) => {}
                (_, Some(verdict)) => self.decide_build_anew(&placement.key, verdict)?,
                (Source::Git { .. }, None) => self.hold_build(&placement.key)?,
                (_, None) => {}
            }
        }
        if is_unanswered && self.workspace_settings()?.get("strictDepBuilds").is_none() {
            self.set_in_workspace(&["strictDepBuilds"], Some(&false.into()))?;
        }
        Ok(())
    }

    /// Records a decision in place of the earlier ones that it covers.
    pub fn decide_build_anew(&mut self, selector: &str, allowed: bool) -> Result<()> {
        let settings = self.workspace_settings()?;
        for (key, _) in settings.get("allowBuilds").into_iter().flat_map(Value::entries) {
            if split_name(key).1.is_some() && (key == selector || split_name(key).0 == selector) {
                self.set_in_workspace(&["allowBuilds", key], None)?;
            }
        }
        self.decide_build(selector, allowed)
    }

    /// Tells pnpm no, with a comment by which dshpin knows that the user has yet to decide.
    fn hold_build(&mut self, key: &str) -> Result<()> {
        self.set_in_workspace(&["allowBuilds", key], Some(&false.into()))?;
        let line = self.workspace_settings()?.get("allowBuilds").and_then(|rules| rules.line_of(key));
        let mark = |(number, text): (usize, &str)| match text.trim_end() {
            entry if Some(number) == line && entry.ends_with(": false") => {
                format!("{entry} {}{}", Approvals::UNDECIDED, &text[entry.len()..])
            }
            _ => text.to_owned(),
        };
        let marked: String = (1..).zip(self.workspace_text()?.split_inclusive('\n')).map(mark).collect();
        self.files.set(WORKSPACE, marked);
        Ok(())
    }

    fn workspace_settings(&self) -> Result<Value> {
        yaml::parse(&self.workspace_text()?, &self.profile.dir.join(WORKSPACE))
    }
}
