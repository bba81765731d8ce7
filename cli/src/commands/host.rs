//! `dshpin host`.

use base::{Result, files};
use clap::Subcommand;
use installer::{Context, HostChoice};
use profiles::Edit;
use tasks::change::use_host;
use tasks::manage;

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
    pub fn run(self, context: Context, named: Option<&str>) -> Result<()> {
        match self {
            Self::Use { host, update, refresh, change } => {
                let profile = change.profile(context, named)?;
                let choice = HostChoice::parse(&host, &files::absolute(".")?)?;
                let (edit, action) = (Edit::UseHost { choice, refresh }, format!("host use {host}"));
                change.finish(&profile, use_host(&profile, edit, update, &action, change.policy())?)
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
