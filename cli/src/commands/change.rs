//! What every command that changes a profile has in common: its flags, and its ending.

use base::Result;
use clap::Args;
use profiles::{Draft, Effect, Plan, Profile, Rules};

use super::NetworkArgs;
use crate::output::{self, PLAIN, count};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Changes")]
pub struct ChangeArgs {
    /// Show what would change, and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Commit only if a throwaway copy really boots
    #[arg(long, global = true)]
    pub boot: bool,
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

impl ChangeArgs {
    pub fn rules(&self) -> Rules {
        let Self { force, boot, show_secrets, .. } = *self;
        Rules {
            force,
            boot,
            show_secrets,
            run_scripts: !self.ignore_scripts && !self.dry_run,
            ..Rules::default()
        }
    }

    /// Edits a profile that must exist, or be one that dsh creates on first use.
    pub fn edit(
        &self,
        profile: &Profile,
        action: &str,
        edit: impl FnOnce(&mut Draft) -> Result<()>,
    ) -> Result<()> {
        profile.ensure_known()?;
        let mut draft = Draft::open(profile, self.rules())?;
        edit(&mut draft)?;
        self.finish(profile, draft.plan()?, action)
    }

    /// For an edit that reads the bundles' layers.
    pub fn install_first(&self, profile: &Profile) -> Result<()> {
        if self.dry_run { Ok(()) } else { profile.open().map(drop) }
    }

    /// Commits a plan, or for a dry run does not, and shows its effect.
    pub fn finish(&self, profile: &Profile, plan: Plan, action: &str) -> Result<()> {
        let reporter = &profile.context.reporter;
        if self.dry_run {
            self.show(profile, &plan.effect)?;
            plan.effect.repairs.iter().for_each(|repair| reporter.note(&format!("would repair {repair}")));
            plan.effect.warnings.iter().for_each(|warning| reporter.warn(warning));
            plan.ensure_sound()?;
            reporter.note("this was a dry run, so nothing has changed");
            return Ok(());
        }
        let effect = plan.commit(action)?;
        self.show(profile, &effect)?;
        if profile.is_running() && effect.needs_restart() {
            reporter.note(&format!("profile {} is running; restart it to get this change", profile.name));
        }
        Ok(())
    }

    pub fn show(&self, profile: &Profile, effect: &Effect) -> Result<()> {
        output::show(effect, self.json, |text, effect| {
            if let Some((old, new)) = &effect.host {
                text.host_change(old.as_deref(), new);
            }
            text.package_changes(&effect.packages).row_changes(&effect.rows, false, &profile.context.home);
            if text.is_empty() {
                text.line(
                    PLAIN,
                    match (effect.installed, effect.files.is_empty()) {
                        (0, true) => "nothing to change".to_owned(),
                        (0, false) => format!(
                            "{} {}",
                            if self.dry_run { "would write" } else { "wrote" },
                            effect.files.join(", ")
                        ),
                        (installed, _) => format!(
                            "{} {}",
                            if self.dry_run { "would install" } else { "installed" },
                            count(installed, "package")
                        ),
                    },
                );
            }
        })
    }
}

/// A command as the history shows it, without the credentials that a spec may hold.
pub fn action(verb: &str, arguments: &[String]) -> String {
    arguments
        .iter()
        .fold(verb.to_owned(), |line, argument| format!("{line} {}", layers::secrets::strip_url(argument)))
}
