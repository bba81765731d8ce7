//! One module for each family of commands: its arguments, and what it does with them.

mod authoring;
mod change;
mod check;
mod config;
mod host;
mod init;
mod launch;
mod lock;
mod outcome;
mod plugin;
mod plugin_reports;
mod profile;
mod store;
mod trial;

use std::ffi::OsString;

use base::Result;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use installer::{Context, Network};
use profiles::Profile;
use tasks::manage::choose;

pub use self::change::{ChangeArgs, action};
pub use self::launch::{launch, version};
pub use self::store::sweep_in_background;
use crate::output;

const USAGE: &str = "dshpin COMMAND ...
       dshpin [--profile] NAME [LAUNCH OPTIONS] [APP ARGS]...";

/// The verbs of `plugin` that need no `plugin` before them.
const SHORT: [&str; 7] = ["add", "remove", "update", "install", "list", "why", "outdated"];

const PROFILE_HELP: &str = "A name or a path [default: $DSHPIN_PROFILE, the nearest .dsh/profile, or web]";

const LAUNCH_OPTIONS: &str = "\
Launch options:
      --patch FILE                 Apply one more layer (repeatable)
      --safe                       Boot without your bundles and patches
      --locked                     Fail if dshpin.lock is out of date
      --watch                      Restart when a linked plugin changes
      --from-default-profile NAME  Create the profile from a template first
      --dump-config                Print the composed tree
      --dump-default-config        Print the bundles' layers alone
      --dump-config-schema         Ask the host (0.1.7 or later) for its schema";

const EXAMPLES: &str = "\
Examples:
  dshpin web                                Boot the web profile
  dshpin init && dshpin run                 Give this project an agent, and boot it
  dshpin add NAME                           Add a bundle, if it will boot
  dshpin config diff web headless           Compare two profiles
  dshpin profile rollback web               Undo the last change
  dshpin new my-tool && dshpin try ./my-tool";

/// A package manager for DeepSeek Harness (dsh)
#[derive(Parser)]
#[command(name = "dshpin", version, override_usage = USAGE, max_term_width = 100)]
pub struct Cli {
    /// The command's `--profile`.
    #[arg(skip)]
    profile: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give the project in this folder a profile, in .dsh/profile
    Init(init::Init),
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
    /// Find bundles in the registry and the markets' catalogue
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
    /// A request for help is an error too, as clap has it.
    pub fn read(arguments: &[OsString]) -> Result<Self, clap::Error> {
        let mut arguments = arguments.to_vec();
        let at = if arguments.get(1).is_some_and(|word| word == "help") { 2 } else { 1 };
        if arguments.get(at).is_some_and(|word| SHORT.iter().any(|verb| word == verb)) {
            arguments.insert(at, "plugin".into());
        }
        let matches = Self::described().try_get_matches_from(arguments)?;
        let profile = matches.subcommand().and_then(|(_, command)| command.get_one("profile").cloned());
        Ok(Self { profile, ..Self::from_arg_matches(&matches)? })
    }

    pub fn has_command(word: &str) -> bool {
        word == "run" || SHORT.contains(&word) || Command::has_subcommand(word)
    }

    /// All commands, with those that clap only describes: `run` and the short ones.
    fn described() -> clap::Command {
        let run = clap::Command::new("run")
            .about("Install what is missing, and boot the profile")
            .override_usage("dshpin run [--profile NAME] [LAUNCH OPTIONS] [APP ARGS]...")
            .after_help(LAUNCH_OPTIONS);
        let short = plugin::verbs().into_iter().filter(|verb| SHORT.contains(&verb.get_name()));
        let short = short.map(|verb| verb.visible_alias(None).alias(None));
        let profile =
            clap::Arg::new("profile").long("profile").value_name("NAME").global(true).help(PROFILE_HELP);
        Self::command()
            // In these two, the flag has a meaning of its own.
            .mut_subcommands(
                |it| if ["check", "try"].contains(&it.get_name()) { it } else { it.arg(&profile) },
            )
            .subcommands([run].into_iter().chain(short).map(|command| command.display_order(0)))
            .after_help(format!("{LAUNCH_OPTIONS}\n\n{EXAMPLES}"))
    }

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
        let named = self.profile.as_deref();
        match self.command {
            Command::Init(command) => done(command.run(context, named)),
            Command::Plugin(command) => command.run(context, named),
            Command::Lock(command) => done(command.run(context, named)),
            Command::Host(command) => done(command.run(context, named)),
            Command::Config(command) => command.run(context, named),
            Command::Profile(command) => done(command.run(context, named)),
            Command::Check(command) => command.run(context),
            Command::Try(command) => command.run(context),
            Command::New(command) => done(command.run(&context)),
            Command::Pack(command) => done(command.run(&context)),
            Command::Publish(command) => done(command.run(context)),
            Command::Search(command) => done(command.run(context)),
            Command::Store(command) => command.run(&context),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::described(), "dshpin", &mut script);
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

    fn profile(&self, context: Context, name: Option<&str>) -> Result<Profile> {
        profile(&self.apply(context), name)
    }
}

/// The profile that a command is about, and that its hints name.
pub fn profile(context: &Context, name: Option<&str>) -> Result<Profile> {
    let profile = choose::chosen(context, name)?;
    let typed = name.map(str::to_owned);
    output::remedies::set_target(output::remedies::Target::Profile { name: profile.name.clone(), typed });
    Ok(profile)
}

/// `--patch` files, which are labelled by their absolute paths.
fn absolute(path: &str) -> std::io::Result<std::path::PathBuf> {
    base::files::absolute(path)
}
