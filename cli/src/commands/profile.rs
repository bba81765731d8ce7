//! `dshpin profile`.

use std::path::PathBuf;

use base::{Result, files, problem};
use clap::Subcommand;
use profiles::archive::{self, ExportOptions, Packages, Provisional};
use profiles::{Context, Draft, History, HostChoice, Plan, Profile, manage};

use super::NetworkArgs;
use super::change::ChangeArgs;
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
        name: String,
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
        name: String,
        /// Say what would be removed, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show the states that a profile has had
    History {
        /// The profile
        name: String,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Go back to an earlier state, with no network
    #[command(after_help = "Examples:\n  dshpin profile rollback web\n  dshpin profile rollback web 3")]
    Rollback {
        /// The profile
        name: String,
        /// An entry of `profile history`; by default, the state before the last change
        number: Option<u32>,
        #[command(flatten)]
        change: ChangeArgs,
    },
    /// Write a profile into one file
    #[command(after_help = "Example:\n  dshpin profile export web --with-packages -o web.tgz")]
    Export {
        /// The profile
        name: String,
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
        name: String,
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
    pub fn run(self, context: Context) -> Result<()> {
        match self {
            Self::List { json } => list(&context, json),
            Self::Init { name, template, host, change } => {
                let profile = change.network.profile(context, &name)?;
                let mut draft = Draft::open(&profile, change.rules())?;
                manage::ensure_new(&draft, &profile)?;
                host.iter().try_for_each(|host| {
                    draft.use_host(&HostChoice::parse(host, &files::absolute(".")?)?, false)
                })?;
                template.iter().try_for_each(|template| draft.start_from(template))?;
                change.finish(&profile, draft.plan()?, "init")
            }
            Self::Copy { from, to, change } => {
                let copy = change.network.profile(context, &to)?;
                let planned = manage::copy(&Profile::new(&copy.context, &from)?, &copy, change.rules())?;
                finish(&change, &copy, planned, &format!("copy of {from}"))
            }
            Self::Remove { name, dry_run } => remove(&Profile::new(&context, &name)?, dry_run),
            Self::History { name, json } => history(&Profile::new(&context, &name)?, json),
            Self::Rollback { name, number, change } => {
                roll_back(&change.network.profile(context, &name)?, number, &change)
            }
            Self::Export { name, output, with_packages, all_platforms, allow_secrets, dry_run, network } => {
                let profile = network.profile(context, &name)?;
                let packages = match (with_packages, all_platforms) {
                    (false, _) => Packages::None,
                    (true, false) => Packages::ThisPlatform,
                    (true, true) => Packages::AllPlatforms,
                };
                for what in archive::export(
                    &profile,
                    ExportOptions { packages, allow_secrets, dry_run },
                    &files::absolute(&output)?,
                )? {
                    profile.context.reporter.note(&format!("the export does not hold {what}"));
                }
                print_line(format!("{}{}", if dry_run { "would write " } else { "" }, output.display()))
            }
            Self::Import { source, name, update, allow_builds, change } => {
                let profile = change.network.profile(context, &name)?;
                let draft = Draft::open(&profile, change.rules())?;
                if !update {
                    manage::ensure_new(&draft, &profile).map_err(|problem| {
                        problem.hint("add --update to change it, or choose another name")
                    })?;
                }
                let action = format!("import {}", source.file_name().unwrap_or_default().display());
                finish(&change, &profile, archive::import(draft, &profile, &source, allow_builds)?, &action)
            }
        }
    }
}

fn finish(
    change: &ChangeArgs,
    profile: &Profile,
    (plan, mut files): (Plan, Provisional),
    action: &str,
) -> Result<()> {
    if !change.dry_run && (change.force || plan.blockers.is_empty()) {
        files.keep();
    }
    change.finish(profile, plan, action)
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
    let name = &profile.name;
    if profile.is_running() {
        return Err(problem!("profile {name} is running").hint("stop it first"));
    }
    if dry_run {
        return if profile.exists() {
            print_line(format!("would remove profile {name}"))
        } else {
            Err(profile.missing())
        };
    }
    let place = manage::remove(profile)?;
    print_line(format!("removed profile {name}"))?;
    profile.context.reporter.note(&format!("its folder is now {}", place.display()));
    profile.context.reporter.note(&format!("`dshpin profile rollback {name}` brings it back"));
    Ok(())
}

fn history(profile: &Profile, json: bool) -> Result<()> {
    let entries = History::of(profile).entries()?;
    if entries.is_empty() && !profile.exists() {
        return Err(profile.missing());
    }
    output::show(&entries, json, |text, entries| {
        text.table(
            entries.iter().map(|entry| [entry.number.to_string(), entry.time.clone(), entry.action.clone()]),
        );
    })
}

fn roll_back(profile: &Profile, number: Option<u32>, change: &ChangeArgs) -> Result<()> {
    let was_removed = !change.dry_run && manage::bring_back(profile)?;
    if !profile.exists() && History::of(profile).entries()?.is_empty() {
        return Err(profile.missing());
    }
    let mut draft = Draft::open(profile, change.rules())?;
    let number = if was_removed && number.is_none() { None } else { Some(draft.roll_back(number)?) };
    change.finish(
        profile,
        draft.plan()?,
        &number.map_or("bring back".to_owned(), |number| format!("rollback to {number}")),
    )
}
