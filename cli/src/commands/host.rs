//! `dshpin host`.

use base::{Result, files, problem};
use clap::Subcommand;
use profiles::{Context, Draft, HostChoice, Plan, Profile, inspect, manage};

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
pub enum Host {
    /// Pin a profile to a host, creating the profile if need be
    #[command(after_help = EXAMPLES)]
    Use {
        /// A dsh version or tag, `minimal`, or the folder of a built checkout
        host: String,
        #[arg(long, value_name = "NAME")]
        profile: String,
        /// Also move the plugins that reject the host to versions that accept it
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
                let plan_with = |refresh, updates: &[String]| {
                    let mut draft = Draft::open(&profile, change.rules())?;
                    draft.use_host(&choice, refresh)?;
                    if !updates.is_empty() {
                        draft.update(updates, true)?;
                    }
                    draft.plan()
                };
                let mut plan = plan_with(refresh, &[])?;
                if update && !plan.misfits.is_empty() {
                    let misfits = std::mem::take(&mut plan.misfits);
                    // It holds the profile's lock.
                    drop(plan);
                    plan = plan_with(refresh, &misfits)?;
                }
                point_at_updates(&profile, &plan);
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

fn point_at_updates(profile: &Profile, plan: &Plan) {
    for name in &plan.misfits {
        match inspect::fitting_update(plan, name) {
            Some(version) => profile.context.reporter.warn(
                &problem!("{name} has an update that fits this host: {version}")
                    .hint("add --update to take it"),
            ),
            None => profile.context.reporter.note(&format!("{name} has no version that fits this host")),
        }
    }
}
