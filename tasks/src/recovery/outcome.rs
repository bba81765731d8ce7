//! What follows a real boot. dshpin has become the host by then, so the host starts it again to say how it went.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use base::{Code, Finding, Problem, Result, files, problem};
use profiles::names::FIXED;
use profiles::{History, Profile, Snapshot, State, Transaction, TrialKind, open, read_files};
use runtime::{BootFailure, BootWatch};

use crate::boot::{Boot, BootOptions};
use crate::trial::{self, Request};

pub struct Diagnosis {
    pub errors: Vec<Problem>,
    /// Whether the profile is to blame, and not another program that has its port.
    pub is_profiles_fault: bool,
    /// The file with the host's own words, and the stack.
    pub log: PathBuf,
}

/// The command that boots the dsh host. `report` gives the command line that hears of a boot of the state
/// with some digest, or with none of a failure.
pub fn watched_command(
    profile: &Profile,
    options: &BootOptions,
    boot: &Boot,
    report: impl Fn(Option<&str>) -> Result<Vec<OsString>>,
) -> Result<Command> {
    let mut state = Snapshot::of(&profile.dir, &FIXED)?;
    state.layer_names()?.iter().try_for_each(|name| state.load(name))?;
    // A boot with `--patch` files says nothing of the profile without them.
    let is_news = options.patches.is_empty() && !trial::has_booted(profile, &state);
    let on_boot = if is_news { Some(report(Some(&trial::state_digest(&state)))?) } else { None };
    boot.launch.watched_command(&BootWatch { on_boot, on_failure: report(None)? })
}

/// Has the history know that the profile booted, if its files are still those of that boot.
pub fn note_boot(profile: &Profile, digest: &str) -> Result<()> {
    let (history, state) = (History::of(profile), read_files(&profile.dir)?);
    if trial::state_digest(&state) != digest {
        return Ok(());
    }
    if history.current(&state).is_none() {
        let _turn = Transaction::begin(profile)?;
        history.save_edits(&state)?;
    }
    trial::mark_booted(profile, &state);
    Ok(())
}

/// Boots a quiet copy, which tells more than the host's first error does.
pub fn diagnose(profile: &Profile, one_offs: &[PathBuf], failure: &BootFailure) -> Result<Diagnosis> {
    let state = State::read(profile).ok_or_else(|| profile.missing())?;
    let view = open::on(profile, &state.host)?;
    let request =
        Request { wants_page: false, ..Request::whole(&view, &state.host, one_offs, TrialKind::Quiet) };
    let masker = trial::masker(&view, one_offs);
    let log = profile.private("logs").join("boot.log");
    files::write_private(&log, masker.mask(&failure.log).as_bytes())?;

    let cause = trial::shortened(&masker.mask(&failure.cause));
    let own = match &failure.row {
        Some(row) => problem!("row {row} failed: {cause}").of_row(row),
        None => problem!("the host did not come up: {cause}"),
    };
    if cause.contains("EADDRINUSE") {
        let taken =
            own.code(Code::Busy).hint("stop the program that has the port, or name another with --port");
        return Ok(Diagnosis { errors: vec![taken], is_profiles_fault: false, log });
    }
    let found = request.run().findings().into_iter().filter(Finding::is_error);
    let mut errors: Vec<_> = found.map(|error| error.problem).collect();
    if errors.is_empty() {
        errors.push(own.code(Code::BootFailed).hint("correct the cause, or disable the plugin"));
    }
    Ok(Diagnosis { errors, is_profiles_fault: true, log })
}
