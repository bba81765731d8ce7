//! One module for each family of commands: its arguments, and what it does with them.

mod authoring;
mod change;
mod check;
mod config;
mod host;
mod launch;
mod lock;
mod plugin;
mod plugin_reports;
mod profile;
mod store;
mod trial;

use base::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use installer::{Context, Network};
use profiles::Profile;

pub use self::launch::{launch, version};
use crate::output;

const USAGE: &str = "dshpin [--profile] NAME [LAUNCH OPTIONS] [APP ARGS]...
       dshpin COMMAND ...";

const AFTER_HELP: &str = "\
Launch options:
      --patch FILE                 Apply one more layer (repeatable)
      --locked                     Fail if dshpin.lock is out of date
      --watch                      Restart when a linked plugin changes
      --from-default-profile NAME  Create the profile from a template first
      --dump-config                Print the composed tree
      --dump-default-config        Print the bundles' layers alone
      --dump-config-schema         Ask the host (0.1.7 or later) for its schema

Examples:
  dshpin web                                Boot the web profile
  dshpin plugin --profile web add NAME      Add a bundle, if it will boot
  dshpin config diff web headless           Compare two profiles
  dshpin profile rollback web               Undo the last change
  dshpin new my-tool && dshpin try ./my-tool";

/// A package manager for DeepSeek Harness (dsh)
#[derive(Parser)]
#[command(name = "dshpin", version, override_usage = USAGE, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Add, remove, update and inspect a profile's packages
    Plugin(plugin::Plugin),
    /// Bring dshpin.lock up to date, or check that it is
    Lock(lock::Lock),
    /// Pin a profile's host, or list hosts
    #[command(subcommand)]
    Host(host::Host),
    /// Compare, explain and edit the plugin tree
    #[command(subcommand)]
    Config(config::Config),
    /// List, copy, move and roll back profiles
    #[command(subcommand)]
    Profile(profile::Profiles),
    /// Find what is wrong with a profile or a package
    Check(check::Check),
    /// Run packages in a throwaway profile
    Try(trial::Try),
    /// Start a new bundle
    New(authoring::New),
    /// Check a package and write its tarball
    Pack(authoring::Pack),
    /// Check a package and upload it
    Publish(authoring::Publish),
    /// Find bundles in the registry
    Search(authoring::Search),
    /// Look after the shared store
    #[command(subcommand)]
    Store(store::Store),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  dshpin completions bash > ~/.local/share/bash-completion/completions/dshpin"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub fn run(self, context: Context) -> Result<i32> {
        let is_upkeep = matches!(self.command, Command::Store(_));
        let outcome = self.dispatch(context.clone());
        if !is_upkeep {
            store::sweep_in_background(&context);
        }
        outcome
    }

    fn dispatch(self, context: Context) -> Result<i32> {
        let done = |outcome: Result<()>| outcome.map(|()| 0);
        match self.command {
            Command::Plugin(command) => command.run(context),
            Command::Lock(command) => done(command.run(context)),
            Command::Host(command) => done(command.run(context)),
            Command::Config(command) => command.run(context),
            Command::Profile(command) => done(command.run(context)),
            Command::Check(command) => command.run(context),
            Command::Try(command) => command.run(context),
            Command::New(command) => done(command.run(&context)),
            Command::Pack(command) => done(command.run(&context)),
            Command::Publish(command) => done(command.run(context)),
            Command::Search(command) => done(command.run(context)),
            Command::Store(command) => command.run(&context),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "dshpin", &mut script);
                done(output::print_exact(&String::from_utf8_lossy(&script)))
            }
        }
    }
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Network")]
pub struct NetworkArgs {
    /// Use this registry for packages whose scope names none
    #[arg(long, global = true, value_name = "URL")]
    registry: Option<String>,
    /// Use only what the store has
    #[arg(long, global = true)]
    offline: bool,
    /// Use cached metadata however old it is
    #[arg(long, global = true)]
    prefer_offline: bool,
}

impl NetworkArgs {
    fn apply(&self, mut context: Context) -> Context {
        context.registry_url = self.registry.clone();
        context.network = match (self.offline, self.prefer_offline) {
            (true, _) => Network::Offline,
            (_, true) => Network::PreferOffline,
            _ => Network::Online,
        };
        context
    }

    fn profile(&self, context: Context, name: &str) -> Result<Profile> {
        profile(&self.apply(context), name)
    }
}

/// The profile that a command is about, and that its hints name.
fn profile(context: &Context, name: &str) -> Result<Profile> {
    output::remedies::set_target(output::remedies::Target::Profile(name.to_owned()));
    Profile::new(context, name)
}

/// `--patch` files, which are labelled by their absolute paths.
fn absolute(path: &str) -> std::io::Result<std::path::PathBuf> {
    base::files::absolute(path)
}
