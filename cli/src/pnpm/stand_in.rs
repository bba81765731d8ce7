//! A call from inside a booted host. dshpin answers for the profile, and passes all else to the real pnpm.

use std::ffi::OsString;
use std::path::Path;

use base::{Code, Result, problem};
use installer::Context;
use profiles::Profile;
use runtime::{CallBack, StandIn};

use super::answers::{Call, VERSION};
use super::command_line::CommandLine;
use super::{failure, settings};
use crate::commands::{self, Cli};
use crate::output::{self, PLAIN, Text};

/// What a shell exits with for a program that it cannot find.
const NOT_FOUND: i32 = 127;
/// The verbs that dshpin's own `plugin` command has, and that need nothing of pnpm's shape.
const OWN_VERBS: [&str; 5] =
    ["why", "approve-builds", "allow-version", "revoke-version", "version-exemptions"];

/// `folder` holds the stand-in. `as_pnpm` is false for the host's own `plugin` command, which is
/// always about the profile.
pub fn run(context: Context, folder: &Path, as_pnpm: bool, arguments: &[OsString]) -> Result<i32> {
    let line = CommandLine::parse(arguments);
    let StandIn { home, store, profile_dir } = StandIn::read(folder)?;
    if as_pnpm && !line.is_for(&profile_dir) {
        return elsewhere(folder, &line, arguments);
    }
    let real = StandIn::real_pnpm(folder, arguments);
    if as_pnpm && let Some(start) = line.folder() {
        // Paths in specs start there.
        std::env::set_current_dir(start)?;
    }
    let context = Context {
        settings: settings::overrides(&line.flags)?,
        is_called_by_host: true,
        ..context.at(home, store)
    };
    if OWN_VERBS.contains(&line.verb.as_str()) {
        let plugin = ["dshpin".into(), "plugin".into(), "--profile".into(), profile_dir.into()];
        return Cli::read(&[&plugin, arguments].concat()).unwrap_or_else(|error| error.exit()).run(context);
    }
    let profile = commands::profile(&context, Some(&profile_dir.to_string_lossy()))?;
    let mut call = Call { profile, line, caller_lists_bundles: as_pnpm };
    let outcome = call.answer().unwrap_or_else(|| pass_on(&call.profile, &call.line, real));
    commands::sweep_in_background(&context);
    outcome.or_else(|problem| failure::report(&problem, &call.line).map(|()| crate::FAILURE))
}

/// The user's pnpm is as present or as absent as it is without dshpin.
fn elsewhere(folder: &Path, line: &CommandLine, arguments: &[OsString]) -> Result<i32> {
    if let Some(real) = StandIn::real_pnpm(folder, arguments) {
        return runtime::hand_over(real);
    }
    // A market asks this before it offers to install anything.
    if line.verb.is_empty() && line.is_on("version") && CallBack::is_from_plugin() {
        return output::print_line(VERSION).map(|()| 0);
    }
    Text::default().line(PLAIN, "pnpm: command not found").print_aside();
    Ok(NOT_FOUND)
}

/// A verb such as `run` or `audit`. dshpin's next command takes in whatever pnpm changes.
fn pass_on(profile: &Profile, line: &CommandLine, real: Option<std::process::Command>) -> Result<i32> {
    let Some(mut real) = real else {
        let unknown = problem!("dshpin stands in for pnpm in this profile, and has no `{}`", line.verb);
        return Err(unknown.code(Code::Usage).hint("install pnpm for that"));
    };
    real.current_dir(&profile.dir);
    runtime::hand_over(real)
}
