//! What every command that changes a profile has in common: its flags, and its ending.

use base::Result;
use clap::Args;
use installer::Context;
use profiles::{Edit, Effect, Intent, Policy, Profile, TrialKind, open};
use tasks::change::change;
use tasks::share::leaks;

use super::NetworkArgs;
use crate::output::{self, PLAIN, count};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Changes")]
pub struct ChangeArgs {
    /// Show what would change, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    #[command(flatten)]
    pub trial: TrialArgs,
    /// Commit even if the checks find errors
    #[arg(long, global = true)]
    pub force: bool,
    /// Run no build script, approved or not
    #[arg(long, global = true)]
    pub ignore_scripts: bool,
    /// Do not mask secret values
    #[arg(long, global = true)]
    pub show_secrets: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    pub network: NetworkArgs,
}

#[derive(Args, Clone, Default)]
pub struct TrialArgs {
    /// Give the trial boot the network and your secrets, and hold it in any case
    #[arg(long, global = true)]
    pub boot: bool,
    /// Skip the trial boot
    #[arg(long, global = true, conflicts_with = "boot")]
    pub no_boot: bool,
}

impl TrialArgs {
    /// `is_skipped` if another flag asks for no trial; `--boot` outranks that.
    pub fn kind(&self, is_skipped: bool) -> TrialKind {
        let is_turned_off = std::env::var_os("DSHPIN_NO_BOOT").is_some_and(|value| !value.is_empty());
        match self.boot {
            true => TrialKind::Full,
            false if self.no_boot || is_skipped || is_turned_off => TrialKind::Skipped,
            false => TrialKind::Quiet,
        }
    }
}

impl ChangeArgs {
    pub fn policy(&self) -> Policy {
        let Self { dry_run, force, ignore_scripts, show_secrets, .. } = *self;
        let trial = self.trial.kind(dry_run || force || ignore_scripts);
        Policy { dry_run, force, trial, show_secrets, run_scripts: !ignore_scripts && !dry_run }
    }

    /// The profile to change. It says which, unless the user has.
    pub fn profile(&self, context: Context, named: Option<&str>) -> Result<Profile> {
        let profile = self.network.profile(context, named)?;
        if named.is_none() {
            profile.context.reporter.note(&format!("using profile {profile}"));
        }
        Ok(profile)
    }

    /// Edits a profile, and creates it if need be.
    pub fn apply(
        &self,
        profile: &Profile,
        action: &str,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<()> {
        self.finish(profile, change(profile, &Intent::edit(edits), action, self.policy())?)
    }

    /// Edits a profile that must exist, or be one that dsh creates on first use.
    pub fn edit(&self, profile: &Profile, action: &str, edits: impl IntoIterator<Item = Edit>) -> Result<()> {
        open::ensure_known(profile)?;
        self.apply(profile, action, edits)
    }

    /// Shows a change's effect. A dry run then fails as the real one would.
    pub fn finish(&self, profile: &Profile, effect: Effect) -> Result<()> {
        let reporter = &profile.context.reporter;
        if !self.dry_run && !effect.files.is_empty() {
            leaks::in_project(profile).unwrap_or_default().iter().for_each(|secret| reporter.warn(secret));
        }
        self.show(profile, &effect)?;
        if effect.created {
            reporter.note(&format!(
                "{} profile {profile}",
                if self.dry_run { "would create" } else { "created" }
            ));
        }
        if self.dry_run {
            effect.repairs.iter().for_each(|repair| reporter.note(&format!("would repair {repair}")));
            effect.warnings.iter().for_each(|warning| reporter.warn(warning));
            if !self.force {
                profile.context.fail_on(effect.errors)?;
            }
            reporter.note("this was a dry run, so nothing has changed");
        } else if profile.is_running() && effect.needs_restart(has_live_bundles(profile)) {
            reporter.note(&format!("profile {profile} is running; restart it to get this change"));
        }
        Ok(())
    }

    pub fn show(&self, profile: &Profile, effect: &Effect) -> Result<()> {
        output::show(effect, self.json, |text, effect| {
            if let Some((old, new)) = &effect.host {
                text.host_change(old.as_deref(), new);
            }
            text.package_changes(&effect.packages).row_changes(&effect.rows, false, &profile.context.home);
            text.agent_changes(&effect.agent);
            let (wrote, installed) =
                if self.dry_run { ("would write", "would install") } else { ("wrote", "installed") };
            let text = match effect.installed {
                _ if !text.is_empty() => text,
                0 if effect.files.is_empty() => text.line(PLAIN, "nothing to change"),
                0 => text.line(PLAIN, format!("{wrote} {}", effect.files.join(", "))),
                number => text.line(PLAIN, format!("{installed} {}", count(number, "package"))),
            };
            text.new_reach(&effect.reach);
        })
    }
}

fn has_live_bundles(profile: &Profile) -> bool {
    profiles::State::read(profile)
        .is_some_and(|state| state.host.is_dsh() && state.host.behaviour().live_bundles)
}

/// A command as the history shows it, without the credentials that a spec may hold.
pub fn action(verb: &str, arguments: &[String]) -> String {
    arguments
        .iter()
        .fold(verb.to_owned(), |line, argument| format!("{line} {}", layers::secrets::strip_url(argument)))
}
