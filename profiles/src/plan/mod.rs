//! From an intent to everything that its commit needs, without touching the profile.

mod agent;
mod change;
mod compose;
mod dependencies;
mod edit;
mod effect;
mod for_installer;
mod foreign;
mod gitignore;
mod host;
mod intent;
mod locking;
mod present;
mod releases;
mod rescue;
mod resolve;
mod review;
mod stage;
mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Remedy, Result, files, parallel, platform, problem};
use installer::{Fetcher, Host};
use resolver::Graph;

pub use self::agent::{AgentChange, agent_changes};
use self::change::Change;
pub use self::edit::overlay_name;
pub use self::effect::{Breakage, Effect, PackageChange, package_changes};
pub use self::intent::{Edit, Intent, Mode, Mount, Policy, TrialKind};
use self::present::Present;
use self::rescue::Rescued;
pub use self::trust::NewReach;
use crate::lockfile::Lock;
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use crate::stack::Stack;
use crate::state::State;
use crate::transaction::{Commit, Transaction};
use crate::view::View;
use crate::{pnpm, receipts};

pub struct Plan {
    /// The profile as it will be.
    pub view: View,
    pub host: Host,
    pub stack: Stack,
    pub graph: Graph,
    pub effect: Effect,
    /// The names of the packages that the intent added.
    pub added: Vec<String>,
    pub fetcher: Arc<Fetcher>,
    before: Snapshot,
    /// The files to write, where those are not yet the view's.
    interim: Option<Snapshot>,
    folders: Vec<String>,
    state: State,
    rescued: Rescued,
    build_link: Option<PathBuf>,
}

/// Plans a change. `stage` is an empty folder, which for a commit must be its transaction's.
pub fn make(profile: &Profile, intent: &Intent, policy: Policy, stage: &Path) -> Result<Plan> {
    let mut change = Change::read(profile, intent, policy, stage)?;
    let mut files = change.first_files();
    let lock = Lock::of(&files)?;
    locking::ensure_inputs_locked(&change, &files, lock.as_ref())?;
    let pins = pnpm::pins(&files, lock.as_ref(), change.is_frozen())?;

    let host = host::choose(&change, &files)?;
    let edited = edit::apply(&change, &host, &pins, &mut files)?;
    let staged = stage::own_files(&mut change, &files)?;
    let present = Present::new(&change, lock.as_ref());
    let resolved = resolve::graph(&present, &host, lock.as_ref(), &pins, &edited, &staged, &mut files)?;
    let staged = stage::packages(&present, &host, &resolved, &files, staged)?;
    let mut view = compose::view(&change, &host, &pins, &edited, &resolved.graph, &staged, files)?;
    let stack = Stack::of(&view, &[]);
    let (locked, reviewed) = parallel::join(
        || locking::lock(&change, &host, lock.as_ref(), &resolved, &view, &stack),
        || {
            review::effect(
                &change,
                &host,
                (lock.as_ref(), &pins),
                &resolved.graph,
                &staged.layout,
                &view,
                &stack,
            )
        },
    );
    locking::write(&change, locked?, &resolved, &mut view.files)?;

    let mut effect = Effect {
        created: change.is_new(),
        agent: agent_changes(&change.before, &view.files, policy.show_secrets),
        repairs: edited.repairs,
        files: change.before.changed_in(&view.files),
        ..reviewed?
    };
    if intent.has(&Edit::AskForBuilds) {
        for_installer::ask_for_builds(&mut effect, &staged.layout.unapproved, &pins, &view);
    }
    let mut interim = None;
    if intent.has(&Edit::LeaveListing) {
        interim = Some(for_installer::without_new_bundles(&change.before, &view.files)?);
    }
    let state = stage::state(&host, &view, &stack, &resolved, staged.layout.placed);
    let (graph, fetcher) = (resolved.graph, resolved.stage.fetcher.clone());
    let added = edited.added.into_iter().map(|(name, _)| name).collect();
    let plan = Plan {
        view,
        host,
        stack,
        graph,
        effect,
        added,
        fetcher,
        before: change.before,
        interim,
        folders: staged.folders,
        state,
        rescued: staged.rescued,
        build_link: staged.layout.build_link,
    };
    Ok(match change.state {
        Some(installed) if intent.has(&Edit::LockOnly) => plan.without_packages(installed),
        _ => plan,
    })
}

/// Plans a change only to look at it. It takes no lock, and stages in a temporary folder.
pub fn rehearse(profile: &Profile, intent: &Intent, policy: Policy) -> Result<Plan> {
    Transaction::finish_interrupted(profile)?;
    let (_store, aside) =
        (profile.context.hold_store()?, tempfile::Builder::new().prefix("dshpin-").tempdir()?);
    let mut plan = make(profile, intent, Policy { dry_run: true, ..policy }, aside.path())?;
    plan.view.aside = Some(Arc::new(aside));
    Ok(plan)
}

/// The host that a profile pins or would get. It is installed.
pub fn host_of(profile: &Profile) -> Result<Host> {
    let (_store, intent) = (profile.context.hold_store()?, Intent::new(Mode::Sync, []));
    let change = Change::read(profile, &intent, Policy::REPORT, Path::new(""))?;
    host::choose(&change, &change.before)
}

impl Plan {
    /// Leaves node_modules as it is `installed`. That state is then out of date, so the next command installs.
    fn without_packages(mut self, installed: State) -> Self {
        self.rescued = Rescued::default();
        self.rescued.receipts = receipts::read(&self.view.profile, &installed.placed);
        self.effect.installed = 0;
        Self { folders: Vec::new(), state: installed, build_link: None, ..self }
    }

    /// Refuses a plan with errors, unless it is forced. `action` is what the history will say.
    pub fn commit(mut self, transaction: Transaction, action: &str, policy: Policy) -> Result<Effect> {
        let mut rescued = std::mem::take(&mut self.rescued);
        let (View { profile, files: after, .. }, before) = (&self.view, &self.before);
        let (folders, state) = (&self.folders, &self.state);
        if !policy.force {
            profile.context.fail_on(self.effect.errors.clone())?;
        }
        for (name, tarball) in &self.fetcher.project.packed_commits {
            let record = profile.private("imported").join(name);
            if installer::recorded_tarball(&record).as_ref() != Some(tarball) {
                files::write_durable(&record, tarball.to_string().as_bytes())?;
            }
        }
        if let Some(link) = &self.build_link {
            files::remove(link)?;
            platform::link_folder(&profile.modules(), link)?;
        }
        // With no trial, the plan has only just looked.
        if policy.trial != TrialKind::Skipped {
            rescued.catch_up(profile)?;
        }
        let (after, kept, leaving) = (self.interim.as_ref().unwrap_or(after), after, &rescued.leaving);
        transaction.commit(&Commit { before, after, kept, folders, state, leaving, action })?;
        if profile.original.is_none() {
            state.flush_mark(profile).set();
            receipts::write(profile, rescued.receipts);
        }
        self.effect.warnings.extend(rescued.warnings);
        let reporter = &profile.context.reporter;
        for repair in &self.effect.repairs {
            reporter.advise(
                &problem!("repaired {repair}, and the history has the original").remedy(Remedy::SeeHistory),
            );
        }
        self.effect.errors.iter().chain(&self.effect.warnings).for_each(|problem| reporter.warn(problem));
        Ok(self.effect)
    }
}
