//! Everything that a change needs, made ready without touching the profile.

use base::{Problem, Result, files, parallel};
use bundle::check::Files;
use resolver::{Graph, Source};

use super::commit::{Commit, create_stage};
use super::locking::lock_text;
use super::resolution::repair_staged_patches;
use super::review::Review;
use super::{Draft, Effect};
use crate::lockfile::Lock;
use crate::packages::{Layout, Stage};
use crate::profile::{PATCH, PNPM_LOCK, Placed, Snapshot, State, Workspace};
use crate::stack::Places;
use crate::{Host, Origin, Purpose, Stack, Trial};

pub struct Plan {
    pub host: Host,
    pub effect: Effect,
    /// Errors that the profile did not have before, which stop the commit unless it is forced.
    pub blockers: Vec<Problem>,
    /// The direct dependencies among them that do not accept the host.
    pub misfits: Vec<String>,
    pub(crate) stack: Stack,
    pub(crate) graph: Graph,
    layout: Layout,
    relink_bins: bool,
    state: State,
    /// Before the draft, whose guard removes the folder that this writes in.
    pub(crate) stage: Stage,
    draft: Draft,
}

impl Draft {
    pub fn plan(mut self) -> Result<Plan> {
        let profile = self.profile.clone();
        let old_lock = self.files.lock()?;
        if self.rules.frozen {
            self.ensure_inputs_locked(old_lock.as_ref())?;
        }
        let host = self.host()?;
        let repairs = if self.rules.repair && !self.rules.frozen { self.repair()? } else { Vec::new() };
        if !self.rules.frozen {
            self.edit_manifest(|manifest| manifest.modernize(&profile.name))?;
        }

        let (old_state, fetcher) = (State::read(&profile), self.fetcher()?);
        let patches = self.patch_digests(&fetcher.workspace, old_lock.as_ref())?;
        let mut installed = old_state.as_ref().map(|state| state.placed.clone()).unwrap_or_default();
        if self.rules.reinstall {
            installed.contents.values_mut().for_each(String::clear);
        }
        let stage = Stage::new(fetcher, &create_stage(&profile)?, &installed, "installing packages");
        let pins = self.pins_over(old_lock.as_ref())?;
        let graph = self.resolve(&host, &stage, old_lock.as_ref(), &pins)?;
        let mut layout = stage.lay_out(&graph, &installed, &profile.modules())?;
        repair_staged_patches(&stage, &layout.incoming, &graph, &host)?;
        if profile.dir.join(State::PNPM_MARKER).exists() {
            layout.outgoing.extend(left_by_pnpm(&profile.modules(), &layout.placed));
        }
        let packages = self.files_to_be(&stage, &layout)?;

        if !self.rules.frozen && !self.restores {
            self.update_bundle_list(&host, &pins, &graph, &packages)?;
            self.answer_builds(&graph, &layout, &packages)?;
        }
        let mut workspace = stage.fetcher().workspace.clone();
        workspace.kept_out = self.keep_host_packages_out(&graph, &host, &workspace.kept_out)?;
        let mut manifest = self.manifest()?;
        manifest.modernize(&profile.name);
        let places = Places {
            profile: &profile,
            host: Some(&host),
            dialect: host.dialect(),
            files: &self.files,
            packages: &packages,
        };
        let stack = Stack::of_bundles(&places, &manifest.bundles(), None).with_users(
            &places,
            &manifest.overlays(),
            &self.one_offs,
        );
        let lock = Lock { host: host.pin()?, graph, patches, conflicted: false };
        let review = Review {
            draft: &self,
            places: &places,
            manifest: &manifest,
            stack: &stack,
            lock: &lock,
            layout: &layout,
        };
        let (lock_text, reviewed) = parallel::join(
            || lock_text(&lock, &stack, &profile.dir),
            || review.run(&host, old_state.as_ref(), old_lock.as_ref(), &pins),
        );
        let (mut effect, blockers, misfits) = reviewed?;

        self.write_lock(lock_text, &stack)?;
        if !self.rules.frozen || self.files.get(PNPM_LOCK).is_none() {
            self.write_pnpm_lock(&lock, &workspace, stage.fetcher())?;
        }
        (effect.repairs, effect.files) = (repairs, self.changed_files());

        let state = self.state(&host, &stack, &workspace, &lock.graph, layout.placed.clone());
        let moves_bins = |path: &String| layout.incoming.iter().any(|folder| path.starts_with(folder));
        let relink_bins = old_state.is_none()
            || installed.with_bins != layout.placed.with_bins
            || installed.with_bins.iter().any(moves_bins);
        let mut plan = Plan {
            host,
            effect,
            blockers,
            misfits,
            stack,
            graph: lock.graph,
            layout,
            relink_bins,
            state,
            stage,
            draft: self,
        };
        if plan.draft.rules.boot && plan.blockers.is_empty() {
            plan.blockers = crate::trial::failures(
                &Trial::of_files(&profile, &plan.host, plan.files(), &[], Purpose::Check)?
                    .probe(&[], None)?,
            );
        }
        Ok(plan)
    }

    /// Lets the checks see the profile's folder as it will be.
    fn files_to_be(&self, stage: &Stage, layout: &Layout) -> Result<Files> {
        let (mut view, modules) = (Files::default(), self.profile.modules());
        layout.outgoing.iter().for_each(|path| view.mount(modules.join(path), None));
        layout
            .incoming
            .iter()
            .for_each(|path| view.mount(modules.join(path), Some(stage.modules().join(path))));
        for name in self.changed_files().iter().filter(|name| !Snapshot::FIXED_NAMES.contains(&name.as_str()))
        {
            let Some(content) = self.files.get(name) else { continue };
            let staged = stage.modules().with_file_name("files").join(name);
            files::write_cache(&staged, content)?;
            view.mount(self.profile.dir.join(name), Some(staged));
        }
        Ok(view)
    }

    fn changed_files(&self) -> Vec<String> {
        let Self { before, files: after, .. } = self;
        let names = after.files.keys().chain(before.files.keys().filter(|name| after.get(name).is_none()));
        names.filter(|name| after.get(name) != before.get(name)).cloned().collect()
    }

    fn state(
        &self,
        host: &Host,
        stack: &Stack,
        workspace: &Workspace,
        graph: &Graph,
        placed: Placed,
    ) -> State {
        let dir = &self.profile.dir;
        let extra_inputs: Vec<_> =
            workspace.patches.values().map(|name| dir.join(name)).chain(host.changes_with()).collect();
        let editable = stack.iter().filter_map(|(origin, layer)| {
            match graph.root(&layer.label).map(|package| &package.source) {
                Some(Source::Link(path)) => Some(
                    self.profile
                        .local_path(path)
                        .join(layer.file.strip_prefix(self.profile.modules().join(&layer.label)).ok()?),
                ),
                _ => (origin == Origin::Overlay).then(|| layer.file.clone()),
            }
        });
        let layer_files: Vec<_> = editable.chain([dir.join(PATCH)]).collect();
        State {
            host: host.clone(),
            inputs: State::digest_inputs(&self.profile, &self.files, &extra_inputs),
            extra_inputs,
            layers: State::digest_files(&self.files, &layer_files),
            layer_files,
            copies_local: graph.packages.values().any(|package| matches!(package.source, Source::File(_))),
            placed,
        }
    }
}

impl Plan {
    pub(crate) fn files(&self) -> &Snapshot {
        &self.draft.files
    }

    /// A lockfile is only right if every layer could be read.
    pub fn ensure_layers_readable(&self) -> Result<()> {
        self.stack.ensure_whole()
    }

    /// Fails with what the checks found, unless the change is forced.
    pub fn ensure_sound(&self) -> Result<()> {
        self.draft.profile.context.fail_on(self.blockers.iter().filter(|_| !self.draft.rules.force).cloned())
    }

    /// `action` is what the history will say.
    pub fn commit(self, action: &str) -> Result<Effect> {
        self.ensure_sound()?;
        let Draft { profile, before, files: after, .. } = &self.draft;
        let (layout, state, relink_bins) = (&self.layout, &self.state, self.relink_bins);
        Commit { profile, before, after, layout, relink_bins, state, action }.run()?;
        let reporter = &profile.context.reporter;
        for repair in &self.effect.repairs {
            reporter.note(&format!(
                "repaired {repair}; `dshpin profile history {}` has the original",
                profile.name
            ));
        }
        self.blockers.iter().chain(&self.effect.warnings).for_each(|problem| reporter.warn(problem));
        Ok(self.effect)
    }
}

/// What pnpm put in node_modules that the new layout has no place for, its own records included.
fn left_by_pnpm(modules: &std::path::Path, placed: &Placed) -> Vec<String> {
    let name_of = |path: &std::path::Path| Some(crate::profile::slashed(path.strip_prefix(modules).ok()?));
    let is_scope = |path: &std::path::Path| name_of(path).is_some_and(|name| name.starts_with('@'));
    let entries = files::children(modules)
        .into_iter()
        .flat_map(|path| if is_scope(&path) { files::children(&path) } else { vec![path] });
    let is_pnpms =
        |name: &String| !name.starts_with('.') || name.starts_with(".pnpm") || name == ".modules.yaml";
    entries
        .filter_map(|path| name_of(&path))
        .filter(|name| is_pnpms(name) && !placed.contents.contains_key(name))
        .collect()
}
