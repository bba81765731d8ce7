//! `dshpin lock`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::{Result, problem};
use clap::Args;
use profiles::{Context, Draft, Rules, diagnose};

use super::change::ChangeArgs;
use crate::output;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  dshpin lock --profile web\n  dshpin lock --profile web --patch team.yml\n  dshpin lock --profile web --check"
)]
pub struct Lock {
    /// The profile to lock
    #[arg(long, value_name = "NAME")]
    profile: String,
    /// Copy this layer into the profile, to apply at every boot (repeatable)
    #[arg(long, value_name = "FILE", value_parser = super::absolute)]
    patch: Vec<PathBuf>,
    /// Write nothing, and fail if the lockfile is out of date
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Lock {
    pub fn run(self, context: Context) -> Result<()> {
        let profile = self.change.network.profile(context, &self.profile)?;
        profile.ensure_known()?;
        let rules = self.change.rules();
        let mut draft = Draft::open(
            &profile,
            Rules {
                frozen: self.check,
                reread_files: true,
                run_scripts: rules.run_scripts && !self.check,
                ..rules
            },
        )?;
        let mut copies = BTreeMap::new();
        for file in &self.patch {
            let name = draft.add_overlay(file)?;
            if let Some(other) = copies.insert(name.clone(), file).filter(|other| *other != file) {
                return Err(problem!("{} and {} would both become {name}", other.display(), file.display())
                    .hint("rename one of them"));
            }
        }
        let plan = draft.plan().inspect_err(|problem| {
            if self.check && self.change.json && problem.file == Some(profile.dir.join("dshpin.lock")) {
                _ = output::print_json(&serde_json::json!({ "upToDate": false, "problem": problem }));
            }
        })?;
        plan.ensure_layers_readable()?;
        if !self.check {
            copies.retain(|name, _| !self.change.dry_run && plan.effect.files.contains(name));
            self.change.finish(&profile, plan, "lock")?;
            for name in copies.keys() {
                profile
                    .context
                    .reporter
                    .note(&format!("the profile's {name} is a copy, and applies at every boot"));
            }
            return Ok(());
        }
        let unpinned = diagnose::unpinned(&profile)?;
        output::show(
            &serde_json::json!({ "upToDate": true, "unpinned": unpinned }),
            self.change.json,
            |text, _| {
                text.line(output::PLAIN, "dshpin.lock is up to date");
            },
        )?;
        unpinned.iter().for_each(|what| profile.context.reporter.note(&format!("no lockfile pins {what}")));
        Ok(())
    }
}
