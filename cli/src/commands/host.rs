//! `dshpin host`.

use base::{Result, files, problem};
use clap::Subcommand;
use profiles::{Context, Draft, HostChoice, Plan, Profile, Rules, manage};

use super::NetworkArgs;
use super::change::ChangeArgs;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  dshpin host use 0.1.0-rc.8 --profile web
  dshpin host use latest --profile web --dry-run
  dshpin host use minimal --profile sandbox
  dshpin host use ~/src/deepseek-harness --profile dev";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Host {
    /// Pin a profile to a host, creating the profile if need be
    #[command(after_help = EXAMPLES)]
    Use {
        /// A dsh version or tag, `minimal`, or the folder of a built checkout
        host: String,
        /// The profile
        #[arg(long, value_name = "NAME")]
        profile: String,
        /// Also move the plugins that would break to versions that fit the host
        #[arg(long)]
        update: bool,
        /// Resolve the host's packages again, even if the store has this version
        #[arg(long)]
        refresh: bool,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Show the hosts that the registry and the store have, and who uses them
    #[command(alias = "ls")]
    List {
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        network: NetworkArgs,
    },
}

impl Host {
    pub fn run(self, context: Context) -> Result<()> {
        match self {
            Self::Use { host, profile, update, refresh, change } => {
                let profile = change.network.profile(context, &profile)?;
                let choice = HostChoice::parse(&host, &files::absolute(".")?)?;
                let plan = plan_move(&profile, &choice, refresh, update, change.rules())?;
                change.finish(&profile, plan, &format!("host use {host}"))
            }
            Self::List { json, network } => {
                output::show(&manage::hosts(&network.apply(context)), json, |text, hosts| {
                    text.table(hosts.iter().map(|host| {
                        let users = if host.profiles.is_empty() {
                            String::new()
                        } else {
                            format!("used by {}", host.profiles.join(", "))
                        };
                        [
                            host.host.clone(),
                            host.tags.join(", "),
                            if host.installed { "installed" } else { "" }.to_owned(),
                            users,
                        ]
                    }));
                })
            }
        }
    }
}

/// Plans the move, and says which plugins it breaks. An update fits if a plan with it passes the checks.
fn plan_move(
    profile: &Profile,
    host: &HostChoice,
    refresh: bool,
    update: bool,
    rules: Rules,
) -> Result<Plan> {
    let plan_with = |rules, refresh, updates: &[String]| {
        let mut draft = Draft::open(profile, rules)?;
        draft.use_host(host, refresh)?;
        if !updates.is_empty() {
            draft.update(updates, true)?;
        }
        draft.plan()
    };
    let plan = plan_with(rules, refresh, &[])?;
    let mut breaks = plan.breakages(profile);
    if breaks.is_empty() {
        return Ok(plan);
    }
    // It holds the profile's lock.
    drop(plan);
    for broken in &mut breaks {
        let tried = plan_with(
            Rules { boot: false, run_scripts: false, ..rules },
            refresh,
            std::slice::from_ref(&broken.name),
        )
        .ok();
        let fitting =
            tried.filter(|plan| plan.breakages(profile).iter().all(|still| still.name != broken.name));
        broken.update = fitting.and_then(|plan| plan.version_of(&broken.name));
    }

    let updates: Vec<_> =
        breaks.extract_if(.., |broken| update && broken.update.is_some()).map(|broken| broken.name).collect();
    let mut plan = plan_with(rules, refresh, &updates)?;
    for broken in &breaks {
        let problem = problem!("{} {} would break on {}", broken.name, broken.version, plan.host);
        profile.context.reporter.warn(&problem.hint(match &broken.update {
            Some(version) => format!("{version} fits; add --update to take it"),
            None => "no other version fits; disable or remove it first".to_owned(),
        }));
    }
    plan.effect.breaks = breaks;
    Ok(plan)
}
