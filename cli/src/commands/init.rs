//! `dshpin init`.

use base::{Result, files};
use clap::Args;
use installer::{Context, HostChoice};
use profiles::names::IN_PROJECT;

use super::change::ChangeArgs;

#[derive(Args)]
#[command(after_help = "Example:\n  dshpin init && dshpin add some-bundle && dshpin run")]
pub struct Init {
    /// Start with the bundles of web (the default), headless, acp, sdk or sdk-minimal
    #[arg(long)]
    template: Option<String>,
    /// A dsh version, `minimal` or a folder
    #[arg(long)]
    host: Option<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Init {
    pub fn run(self, context: Context, named: Option<&str>) -> Result<()> {
        let profile = self.change.profile(context, named.or(Some(IN_PROJECT)))?;
        let host = self.host.map(|host| HostChoice::parse(&host, &files::absolute(".")?)).transpose()?;
        self.change.finish(&profile, tasks::agent::init(&profile, self.template, host, self.change.policy())?)
    }
}
