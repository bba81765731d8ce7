//! `dshpin lock`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::{Code, Result, problem};
use clap::Args;
use installer::Context;
use profiles::{Edit, Intent, Mode, Policy, Profile, open, plan};
use serde_json::json;
use tasks::change::change;

use super::change::ChangeArgs;
use crate::output;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  dshpin lock --profile web\n  dshpin lock --profile web --patch team.yml\n  dshpin lock --profile web --check"
)]
pub struct Lock {
    /// Copy this layer into the profile, to apply at every boot (repeatable)
    #[arg(long, value_name = "FILE", value_parser = super::absolute)]
    patch: Vec<PathBuf>,
    /// Write nothing, and fail if the lockfile is out of date or a project's profile holds a secret
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Lock {
    pub fn run(self, context: Context, named: Option<&str>) -> Result<()> {
        let profile = if self.check {
            self.change.network.profile(context, named)?
        } else {
            self.change.profile(context, named)?
        };
        open::ensure_known(&profile)?;
        let mut copies = BTreeMap::new();
        for file in &self.patch {
            let name = plan::overlay_name(&profile, file);
            if let Some(other) = copies.insert(name.clone(), file).filter(|other| *other != file) {
                return Err(problem!("{} and {} would both become {name}", other.display(), file.display())
                    .hint("rename one of them"));
            }
        }
        let edits = self.patch.iter().cloned().map(Edit::AddOverlay).chain([Edit::Lock]);
        if self.check {
            return self.check(&profile, &Intent::new(Mode::Frozen, edits));
        }
        let effect = change(&profile, &Intent::edit(edits), "lock", self.change.policy())?;
        copies.retain(|name, _| !self.change.dry_run && effect.files.contains(name));
        self.change.finish(&profile, effect)?;
        for name in copies.keys() {
            profile
                .context
                .reporter
                .note(&format!("the profile's {name} is a copy, and applies at every boot"));
        }
        Ok(())
    }

    fn check(&self, profile: &Profile, intent: &Intent) -> Result<()> {
        // Ahead of drift, whose remedy is to commit.
        profile.context.fail_on(tasks::share::leaks::in_project(profile)?)?;
        if let Err(problem) = plan::rehearse(profile, intent, Policy::REPORT) {
            if self.change.json && problem.code == Code::LockOutOfDate {
                output::print_json(&json!({ "upToDate": false, "problem": problem, "errors": [problem] }))?;
            }
            return Err(problem);
        }
        let unpinned = tasks::check::unpinned(profile)?;
        output::show(&json!({ "upToDate": true, "unpinned": unpinned }), self.change.json, |text, _| {
            text.line(output::PLAIN, "dshpin.lock is up to date");
        })?;
        unpinned.iter().for_each(|what| profile.context.reporter.note(&format!("no lockfile pins {what}")));
        Ok(())
    }
}
