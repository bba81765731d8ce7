//! `dshpin plugin`, with pnpm's verbs and aliases.

use base::{Code, Result, problem, text};
use clap::{ArgGroup, Args, Subcommand};
use installer::Context;
use profiles::{Edit, Intent, Mode, Mount, Profile};
use resolver::Version;
use tasks::inspect;

use super::change::{ChangeArgs, action};
use super::plugin_reports as reports;
use crate::output;

const EXAMPLES: &str = "\
Examples:
  dshpin add some-bundle
  dshpin plugin --profile web add github:user/repo#v1.2.0 ./my-plugin
  dshpin plugin --profile web update --latest --dry-run
  dshpin plugin --profile web install --frozen-lockfile";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Plugin {
    /// Print no notes or progress
    #[arg(short, long, global = true)]
    silent: bool,
    /// pnpm needs these; they change nothing here
    #[arg(short = 'w', long, global = true, hide = true, short_alias = 'P', aliases = ["save-prod", "save", "no-frozen-lockfile", "ignore-workspace-root-check"], action = clap::ArgAction::Count)]
    workspace_root: u8,
    #[arg(long, global = true, hide = true, alias = "loglevel")]
    reporter: Vec<String>,
    /// pnpm's flags for what a profile does not have
    #[arg(short = 'D', long, global = true, hide = true, short_aliases = ['O', 'g', 'r'], aliases = ["save-optional", "save-peer", "global", "recursive"], action = clap::ArgAction::Count)]
    save_dev: u8,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Args)]
struct Adding {
    /// Save the version itself, not a range
    #[arg(short = 'E', long)]
    save_exact: bool,
    /// Mount a plain plugin package under this row id
    #[arg(long, value_name = "ID")]
    row: Option<String>,
    /// Let a package run its build scripts (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow_build: Vec<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Verb {
    /// Install packages, and list those that are bundles
    Add {
        /// NAME[@RANGE], a path, a tarball URL or a git repository
        #[arg(required = true)]
        specs: Vec<String>,
        #[command(flatten)]
        adding: Adding,
    },
    /// Take packages out
    #[command(visible_aliases = ["rm", "uninstall"], aliases = ["un", "uni"])]
    Remove {
        /// Dependencies or bundles of the profile
        #[arg(required = true)]
        names: Vec<String>,
        /// Also delete the rows that the profile's patch inserts for them
        #[arg(long)]
        rows: bool,
    },
    /// Move packages, or all of them, to newer versions that fit the host
    #[command(visible_aliases = ["up", "upgrade"])]
    Update {
        /// NAME, a pattern such as '@scope/*', or NAME@RANGE to move it there
        names: Vec<String>,
        /// Go beyond the ranges in package.json
        #[arg(short = 'L', long)]
        latest: bool,
    },
    /// Install what package.json lists, moving no locked version
    #[command(visible_alias = "i", after_help = "As in pnpm, --force also unpacks every package again.")]
    Install {
        /// With specs, the same as add
        #[arg(hide = true, conflicts_with = "frozen_lockfile")]
        specs: Vec<String>,
        /// Fail if dshpin.lock is out of date
        #[arg(long, alias = "locked")]
        frozen_lockfile: bool,
        #[command(flatten)]
        adding: Adding,
    },
    /// Show the bundles in order, and the other dependencies
    #[command(visible_alias = "ls", aliases = ["ll", "la"])]
    List {
        /// Only names that contain one of these
        patterns: Vec<String>,
        /// Also the packages that these need
        #[arg(long)]
        all: bool,
        #[arg(long, hide = true)]
        depth: Option<String>,
    },
    /// Show what needs a package
    Why {
        /// A package at any depth
        name: String,
    },
    /// Show the dependencies that have newer versions
    Outdated {
        /// Only these
        names: Vec<String>,
    },
    /// Show a package's versions, scripts, reach and rows before adding it
    #[command(aliases = ["info", "show"])]
    View {
        /// A package, as `add` takes it
        spec: String,
    },
    /// Show the files that an update would change in a package
    Diff {
        /// A dependency of the profile
        name: String,
        /// A version, range or tag; by default, what `update` would choose
        version: Option<String>,
    },
    /// Turn installed bundles on
    Enable {
        /// The bundles
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Turn bundles off, and keep them installed
    Disable {
        /// The bundles
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Change a bundle's place in the order of layers
    #[command(group = ArgGroup::new("place").required(true))]
    Move {
        /// The bundle
        name: String,
        /// Apply it just before this one
        #[arg(long, group = "place", value_name = "BUNDLE")]
        before: Option<String>,
        /// Apply it just after this one
        #[arg(long, group = "place", value_name = "BUNDLE")]
        after: Option<String>,
        /// Apply it before all others
        #[arg(long, group = "place")]
        first: bool,
        /// Apply it after all others, so that it wins
        #[arg(long, group = "place")]
        last: bool,
    },
    /// Let packages run their build scripts; with no name, list those that wait
    #[command(alias = "approve")]
    ApproveBuilds {
        /// NAME or NAME@VERSION; !NAME declines
        names: Vec<String>,
        /// Approve all that wait
        #[arg(long)]
        all: bool,
    },
    /// Let a package version run on a host that it does not accept
    AllowVersion {
        /// The package, at an exact version
        #[arg(value_name = "NAME@VERSION")]
        package: String,
        /// The host's exact version
        #[arg(long, value_name = "VERSION")]
        dsh_version: Version,
        /// Confirm that it may break the profile
        #[arg(long, required = true)]
        accept_risk: bool,
    },
    /// Take such an exemption back
    RevokeVersion {
        /// The package, at an exact version
        #[arg(value_name = "NAME@VERSION")]
        package: String,
        /// Only for this host
        #[arg(long, value_name = "VERSION")]
        dsh_version: Option<Version>,
    },
    /// List the exemptions
    VersionExemptions,
    #[command(external_subcommand)]
    Other(Vec<String>),
}

impl Verb {
    /// The arguments that name one of the profile's packages, which a row's id may do too.
    fn packages(&mut self) -> Vec<&mut String> {
        match self {
            Self::Remove { names, .. }
            | Self::Update { names, .. }
            | Self::Outdated { names }
            | Self::Enable { names }
            | Self::Disable { names } => names.iter_mut().collect(),
            Self::Why { name } => vec![name],
            Self::Move { name, before, after, .. } => [name].into_iter().chain(before).chain(after).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn verbs() -> Vec<clap::Command> {
    Verb::augment_subcommands(clap::Command::new("plugin")).get_subcommands().cloned().collect()
}

impl Plugin {
    pub fn run(mut self, context: Context, named: Option<&str>) -> Result<i32> {
        let usage = |problem: base::Problem| Err(problem.code(Code::Usage));
        if let Verb::Other(words) = &self.verb {
            return usage(unknown_verb(words.first().map_or("", String::as_str)));
        }
        if self.save_dev > 0 {
            let problem = problem!("dshpin changes only the plain dependencies of one profile");
            return usage(problem.hint("leave out -D, -O, -g, -r and --save-peer"));
        }
        if self.silent {
            output::silence_notes();
        }
        let profile = match self.verb {
            Verb::List { .. }
            | Verb::Why { .. }
            | Verb::Outdated { .. }
            | Verb::View { .. }
            | Verb::VersionExemptions => self.change.network.profile(context, named)?,
            _ => self.change.profile(context, named)?,
        };
        for name in self.verb.packages() {
            *name = tasks::manage::naming::package_named(&profile, name)?;
        }
        self.perform(&profile).map(|()| 0)
    }

    fn perform(&self, profile: &Profile) -> Result<()> {
        let (change, json) = (&self.change, self.change.json);
        match &self.verb {
            Verb::Add { specs, adding } => self.add(profile, specs, adding),
            Verb::Install { specs, adding, .. } if !specs.is_empty() => self.add(profile, specs, adding),
            Verb::Install { frozen_lockfile, adding, .. } => self.install(profile, *frozen_lockfile, adding),
            Verb::Remove { names, rows } => change.edit(
                profile,
                &action("remove", names),
                [Edit::Remove { names: names.clone(), rows: *rows }],
            ),
            Verb::Update { names, latest } => change.edit(
                profile,
                &action("update", names),
                [Edit::Update { names: names.clone(), latest: *latest }],
            ),
            Verb::Enable { names } => {
                change.edit(profile, &action("enable", names), names.iter().cloned().map(Edit::Enable))
            }
            Verb::Disable { names } => {
                change.edit(profile, &action("disable", names), names.iter().cloned().map(Edit::Disable))
            }
            Verb::Move { name, before, after, last, .. } => {
                let (other, after) = (before.clone().or(after.clone()), *last || after.is_some());
                change.edit(
                    profile,
                    &format!("move {name}"),
                    [Edit::Move { name: name.clone(), other, after }],
                )
            }
            Verb::ApproveBuilds { names, all: false } if names.is_empty() => {
                reports::waiting_builds(profile, json)
            }
            Verb::ApproveBuilds { names, all } => self.approve_builds(profile, names, *all),
            Verb::AllowVersion { package, dsh_version, .. } => {
                let edit =
                    Edit::Exempt { package: package.clone(), host: Some(dsh_version.clone()), allowed: true };
                change.apply(profile, &format!("allow-version {package}"), [edit])
            }
            Verb::RevokeVersion { package, dsh_version } => {
                let edit =
                    Edit::Exempt { package: package.clone(), host: dsh_version.clone(), allowed: false };
                // The user has decided, so the mismatch that comes back is no reason to refuse.
                ChangeArgs { force: true, ..change.clone() }.edit(
                    profile,
                    &format!("revoke-version {package}"),
                    [edit],
                )
            }
            Verb::VersionExemptions => reports::exemptions(profile, json),
            Verb::List { patterns, all, depth } => reports::list(
                profile,
                patterns,
                *all || depth.as_ref().is_some_and(|depth| depth != "0"),
                json,
            ),
            Verb::Why { name } => reports::why(profile, name, json),
            Verb::Outdated { names } => reports::outdated(profile, names, json),
            Verb::View { spec } => reports::view(profile, spec, json),
            Verb::Diff { name, version } => reports::diff(profile, name, version.as_deref(), json),
            Verb::Other(_) => Ok(()),
        }
    }

    fn add(&self, profile: &Profile, specs: &[String], adding: &Adding) -> Result<()> {
        if adding.row.is_some() && specs.len() > 1 {
            return Err(problem!("--row takes one package").hint("add them one at a time"));
        }
        let mount = adding.row.clone().map_or(Mount::AsBundle, Mount::AsRow);
        let add =
            |spec: &String| Edit::Add { spec: spec.clone(), exact: adding.save_exact, mount: mount.clone() };
        let edits = adding.allow_build.iter().map(|name| decision(name)).chain(specs.iter().map(add));
        self.change.apply(profile, &action("add", specs), edits)
    }

    fn install(&self, profile: &Profile, frozen: bool, adding: &Adding) -> Result<()> {
        let edits = adding.allow_build.iter().map(|name| decision(name)).chain([Edit::Install]);
        let edits = edits.chain(self.change.force.then_some(Edit::Reinstall));
        let intent = Intent::new(if frozen { Mode::Frozen } else { Mode::Edit }, edits);
        self.change.finish(profile, tasks::change::install(profile, &intent, self.change.policy())?)
    }

    fn approve_builds(&self, profile: &Profile, names: &[String], all: bool) -> Result<()> {
        for name in names {
            if let Err(unknown) = inspect::why(profile, resolver::split_name(name.trim_start_matches('!')).0)
            {
                profile.context.reporter.warn(&unknown);
            }
        }
        let waiting = if all { inspect::waiting_builds(profile)? } else { Vec::new() };
        let names: Vec<_> =
            waiting.into_iter().map(|waiting| waiting.selector).chain(names.to_vec()).collect();
        self.change.edit(profile, &action("approve-builds", &names), names.iter().map(|name| decision(name)))
    }
}

/// `NAME` approves a package's build scripts, and `!NAME` declines them.
fn decision(name: &str) -> Edit {
    Edit::DecideBuild { selector: name.trim_start_matches('!').to_owned(), allowed: !name.starts_with('!') }
}

fn unknown_verb(verb: &str) -> base::Problem {
    let known = verbs();
    let hint = match (verb, text::closest(verb, known.iter().map(clap::Command::get_name))) {
        ("link" | "ln", _) => "write `add link:DIR`".to_owned(),
        ("unlink", _) => "write `remove NAME`".to_owned(),
        (_, Some(meant)) => format!("did you mean {meant}?"),
        (_, None) => {
            "see `dshpin plugin --help`; for any other pnpm verb, run pnpm in the profile's folder, \
                      and dshpin takes the result in"
                .to_owned()
        }
    };
    problem!("`{verb}` is not one of dshpin's plugin commands").hint(hint)
}
