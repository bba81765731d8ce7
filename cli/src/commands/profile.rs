//! `dshpin profile`.

use std::path::PathBuf;

use base::{Code, Result, files, problem};
use clap::Subcommand;
use installer::{Context, HostChoice};
use profiles::{Edit, Profile};
use tasks::manage::{self, choose};
use tasks::share::{self, ExportOptions, ImportOptions, Packages};

use super::NetworkArgs;
use super::change::ChangeArgs;
use crate::output::remedies::quoted;
use crate::output::{self, print_line};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Profiles {
    /// Show each profile and its host
    #[command(alias = "ls")]
    List {
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Create a profile
    #[command(after_help = "Example:\n  dshpin profile init work --template web")]
    Init {
        /// The new profile
        name: Option<String>,
        /// Start with the bundles of web, headless, acp, sdk or sdk-minimal
        #[arg(long, alias = "from")]
        template: Option<String>,
        /// A dsh version, `minimal` or a folder
        #[arg(long)]
        host: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Make a second profile like the first
    #[command(alias = "cp")]
    Copy {
        /// The profile to copy
        from: String,
        /// The new profile
        to: String,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Remove a profile; `rollback` brings it back
    #[command(alias = "rm")]
    Remove {
        /// The profile
        name: Option<String>,
        /// Say what would be removed, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show the states that a profile has had
    History {
        /// The profile
        name: Option<String>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Go back to an earlier state, with no network
    #[command(after_help = "Examples:\n  dshpin profile rollback web\n  dshpin profile rollback web 3")]
    Rollback {
        /// The profile
        name: Option<String>,
        /// An entry of `profile history`; by default, the state before the last change
        number: Option<u32>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Copy the home's skills, presets, settings and AGENTS.md into a profile
    Capture {
        /// The profile
        name: Option<String>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Write a profile into one file
    #[command(after_help = "Example:\n  dshpin profile export web --with-packages -o web.tgz")]
    Export {
        /// The profile
        name: Option<String>,
        /// The archive to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Add every package and the host, for a machine with no registry
        #[arg(long)]
        with_packages: bool,
        /// Add the optional packages of other platforms too
        #[arg(long, requires = "with_packages")]
        all_platforms: bool,
        /// Export values that look like secrets, instead of refusing
        #[arg(long)]
        allow_secrets: bool,
        /// Say what would be refused or left out, and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        network: NetworkArgs,
    },
    /// Make a profile from an export or from a checked-out folder
    #[command(
        after_help = "Examples:\n  dshpin profile import web.tgz web\n  dshpin profile import ./team-profile team --update"
    )]
    Import {
        /// An export, or a profile's folder
        #[arg(value_name = "FILE|DIR", value_parser = super::absolute)]
        source: PathBuf,
        /// The profile to make
        name: Option<String>,
        /// Change the profile if it exists
        #[arg(long)]
        update: bool,
        /// Take over its approvals of build scripts
        #[arg(long)]
        allow_builds: bool,
        #[command(flatten)]
        change: ChangeArgs,
    },
}

impl Profiles {
    pub fn run(self, context: Context, named: Option<&str>) -> Result<()> {
        // Nothing is created or removed only because of where the command is typed.
        let required = |name: Option<String>| {
            let unnamed = || problem!("no profile is named").code(Code::Usage).hint("add its name or path");
            name.or(named.map(str::to_owned)).ok_or_else(unnamed)
        };
        match self {
            Self::List { json } => list(&context, json),
            Self::Init { name, template, host, change } => {
                let profile = change.profile(context, Some(&required(name)?))?;
                let choice = host.map(|host| HostChoice::parse(&host, &files::absolute(".")?)).transpose()?;
                let host = choice.map(|choice| Edit::UseHost { choice, refresh: false });
                change.apply(
                    &profile,
                    "init",
                    [Edit::Create].into_iter().chain(host).chain(template.map(Edit::Template)),
                )
            }
            Self::Copy { from, to, change } => {
                let copy = change.profile(context, Some(&to))?;
                change.finish(
                    &copy,
                    manage::copy(&choose::named(&copy.context, &from)?, &copy, change.policy())?,
                )
            }
            Self::Remove { name, dry_run } => {
                remove(&super::profile(&context, Some(&required(name)?))?, dry_run)
            }
            Self::History { name, json } => {
                history(&super::profile(&context, name.as_deref().or(named))?, json)
            }
            Self::Rollback { name, number, change } => {
                // `rollback 3` is about the chosen profile, unless one is named 3.
                let is_profile = |name: &str| Profile::new(&context, name).is_ok_and(|it| it.exists());
                let (name, number) = match name.as_deref().map(|word| (word, word.parse())) {
                    Some((word, Ok(entry))) if number.is_none() && !is_profile(word) => (None, Some(entry)),
                    _ => (name, number),
                };
                let profile = change.profile(context, name.as_deref().or(named))?;
                change.finish(&profile, manage::roll_back(&profile, number, change.policy())?)
            }
            Self::Capture { name, change } => {
                let profile = change.profile(context, name.as_deref().or(named))?;
                change.finish(&profile, tasks::agent::capture(&profile, change.policy())?)
            }
            Self::Export { name, output, with_packages, all_platforms, allow_secrets, dry_run, network } => {
                let profile = network.profile(context, name.as_deref().or(named))?;
                let packages = match (with_packages, all_platforms) {
                    (false, _) => Packages::None,
                    (true, false) => Packages::ThisPlatform,
                    (true, true) => Packages::AllPlatforms,
                };
                let options = ExportOptions { packages, allow_secrets, dry_run };
                for what in share::export(&profile, options, &files::absolute(&output)?)? {
                    profile.context.reporter.note(&format!("the export does not hold {what}"));
                }
                print_line(format!("{}{}", if dry_run { "would write " } else { "" }, output.display()))
            }
            Self::Import { source, name, update, allow_builds, change } => {
                let profile = change.profile(context, name.as_deref().or(named))?;
                let options = ImportOptions { update, allow_builds };
                change.finish(&profile, share::import(&profile, &source, options, change.policy())?)
            }
        }
    }
}

fn list(context: &Context, json: bool) -> Result<()> {
    let profiles: Vec<_> = Profile::all(context).iter().map(manage::summary).collect();
    if profiles.is_empty() {
        context.reporter.note("there is no profile yet; `dshpin web` creates the first");
    }
    output::show(&profiles, json, |text, profiles| {
        text.table(profiles.iter().map(|profile| {
            let (host, running) = (
                profile.host.clone().unwrap_or("no host pinned".into()),
                if profile.running { "running" } else { "" },
            );
            [profile.name.clone(), host, output::count(profile.bundles.len(), "bundle"), running.to_owned()]
        }));
    })
}

fn remove(profile: &Profile, dry_run: bool) -> Result<()> {
    let (name, place) = (&profile.name, manage::remove(profile, dry_run)?);
    if dry_run {
        return print_line(format!("would remove profile {name}"));
    }
    print_line(format!("removed profile {name}"))?;
    profile.context.reporter.note(&format!("its folder is now {}", place.display()));
    profile.context.reporter.note(&format!("`dshpin profile rollback {}` brings it back", quoted(name)));
    Ok(())
}

fn history(profile: &Profile, json: bool) -> Result<()> {
    let entries = manage::history(profile)?;
    if entries.is_empty() && !profile.exists() {
        return Err(profile.missing());
    }
    output::show(&entries, json, |text, entries| {
        text.table(entries.iter().map(|manage::PastState { entry, booted }| {
            let action = if *booted { format!("{} (booted)", entry.action) } else { entry.action.clone() };
            [entry.number.to_string(), entry.time.clone(), action]
        }));
    })
}
