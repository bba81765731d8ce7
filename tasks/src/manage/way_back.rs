//! A profile's history with the states that booted, and where a bare rollback goes.

use base::{Finding, Result};
use profiles::{Entry, History, Profile, Snapshot, TrialKind, read_files};
use serde::Serialize;

use crate::check;
use crate::trial::{self, has_booted};

#[derive(Serialize)]
pub struct PastState {
    #[serde(flatten)]
    pub entry: Entry,
    pub booted: bool,
}

/// Oldest first.
pub fn history(profile: &Profile) -> Result<Vec<PastState>> {
    let history = History::of(profile);
    let describe = |entry: &Entry| {
        let booted = history.snapshot(entry.number).is_ok_and(|state| has_booted(profile, &state));
        PastState { entry: entry.clone(), booted }
    };
    Ok(base::parallel::map(&history.entries()?, describe))
}

/// The entry before the profile's `files`, or if those do not boot, the newest that did.
pub(super) fn entry(profile: &Profile, files: &Snapshot) -> Option<u32> {
    let history = History::of(profile);
    let previous = previous(&history, files)?;
    let is_another_that_booted = |number: &u32| {
        history.snapshot(*number).is_ok_and(|state| has_booted(profile, &state) && !files.is_kept_in(&state))
    };
    // Whether the profile is broken is found out only where that decides.
    match history.numbers().into_iter().rfind(is_another_that_booted) {
        Some(booted) if booted != previous && is_broken(profile) => Some(booted),
        _ => Some(previous),
    }
}

/// Whether a bare rollback has anywhere to go. Unlike [`entry`], this runs no code.
pub fn can_roll_back(profile: &Profile) -> bool {
    read_files(&profile.dir).is_ok_and(|files| previous(&History::of(profile), &files).is_some())
}

fn previous(history: &History, files: &Snapshot) -> Option<u32> {
    let current = history.current(files);
    history.numbers().into_iter().rfind(|number| Some(*number) != current)
}

fn is_broken(profile: &Profile) -> bool {
    let can_start = check::check(profile, &[]).is_ok_and(|diagnosis| diagnosis.can_start);
    let trial = || trial::check(profile, &[], TrialKind::Quiet);
    !can_start || trial().is_ok_and(|(_, findings)| findings.iter().any(Finding::is_error))
}
