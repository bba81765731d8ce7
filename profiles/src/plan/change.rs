//! What every step of a plan may read.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use base::{Code, Result, problem};
use bundle::check::Files;
use installer::{Fetcher, Hosts, PackagePatch, Project};
use registry_client::Registry;
use resolver::{Edge, Graph, Overrides};

use super::intent::{Intent, Mode, Policy};
use crate::definition::read_files;
use crate::names::MANIFEST;
use crate::pnpm::{self, Workspace};
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use crate::state::State;

pub struct Change<'a> {
    pub profile: &'a Profile,
    pub intent: &'a Intent,
    pub policy: Policy,
    /// The folder in which what is new is put together, each under its path in the profile.
    pub stage: &'a Path,
    pub registry: Arc<Registry>,
    /// The profile's files as they are.
    pub before: Snapshot,
    /// What is installed, if dshpin was the last to install.
    pub state: Option<State>,
}

impl<'a> Change<'a> {
    pub fn read(profile: &'a Profile, intent: &'a Intent, policy: Policy, stage: &'a Path) -> Result<Self> {
        let registry = profile.context.registry(intent.folder.as_deref().unwrap_or(profile.origin()));
        let (before, state) = (read_files(&profile.dir)?, State::read(profile));
        state.iter().for_each(|state| state.notice_damage(profile));
        Ok(Self { profile, intent, policy, stage, registry, before, state })
    }

    /// The files that the edits start from.
    pub fn first_files(&self) -> Snapshot {
        self.intent.files.as_ref().map_or_else(|| self.before.clone(), |files| self.before.replaced_by(files))
    }

    pub fn is_new(&self) -> bool {
        !self.before.has(MANIFEST)
    }

    pub fn is_frozen(&self) -> bool {
        self.intent.mode == Mode::Frozen
    }

    pub fn hosts(&self) -> Hosts<'_> {
        Hosts { context: &self.profile.context, registry: &self.registry }
    }

    pub fn note(&self, message: &str) {
        self.profile.context.reporter.note(message);
    }

    /// A fetcher for the packages of `files`. `disk` has the files that are not in their places yet.
    pub fn fetcher(&self, files: &Snapshot, disk: Files, pins: &Graph) -> Result<Arc<Fetcher>> {
        let workspace = Workspace::of(files)?;
        let minimum_age = workspace.minimum_age(&self.profile.context);
        let Workspace { approvals, patches, members, .. } = workspace;
        let patch = |(selector, name): (String, String)| {
            let text = files.text(&name)?.ok_or_else(|| missing(&files.dir.join(&name)))?.into_owned();
            Ok(PackagePatch { selector, file: self.profile.origin().join(name), text })
        };
        let mut packed_commits = self.profile.packed_commits();
        packed_commits.extend(self.intent.packed_commits.clone());
        let project = Project {
            is_slim: false,
            dir: self.profile.origin().to_owned(),
            files: disk,
            members,
            patches: patches.into_iter().map(patch).collect::<Result<_>>()?,
            minimum_age,
            approval: Some(Arc::new(move |package| approvals.verdict(package))),
            runs_scripts: self.policy.run_scripts,
            packed_commits,
            restored: self
                .intent
                .restored
                .iter()
                .map(|(key, kept)| (key.clone(), kept.folder.clone()))
                .collect(),
            build_root: Some(self.profile.private("builds")),
            copies: if self.state.is_none() {
                pnpm::copies(&self.profile.dir, pins)
            } else {
                BTreeMap::new()
            },
        };
        Ok(installer::fetcher(&self.profile.context, self.registry.clone(), project))
    }
}

/// The dependencies and overrides, with each spec as `public` gives it.
pub fn requirements(
    files: &Snapshot,
    public: impl Fn(&str) -> String,
) -> Result<(BTreeMap<String, Edge>, Overrides)> {
    let (mut roots, mut overrides) = (files.manifest()?.dependencies(), Workspace::of(files)?.overrides);
    for spec in roots.values_mut().map(|edge| &mut edge.spec).chain(overrides.0.values_mut()) {
        *spec = public(spec);
    }
    Ok((roots, overrides))
}

pub fn missing(file: &Path) -> base::Problem {
    let missing = problem!("the profile needs this file, and it is missing").code(Code::InvalidFile);
    missing.in_file(file).hint("copy it here with the rest of the profile")
}
