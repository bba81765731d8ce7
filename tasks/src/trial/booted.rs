//! The record of which states of a profile have booted, in a trial or for real. A state is known by its
//! files, so the record also holds for a later entry of the history that has the same.

use std::path::PathBuf;

use base::files;
use profiles::{Profile, Snapshot, names};

pub fn has_booted(profile: &Profile, state: &Snapshot) -> bool {
    mark(profile, state).exists()
}

/// Without the mark a bare rollback only goes one step back, so a failure to make it is no error.
pub fn mark_booted(profile: &Profile, state: &Snapshot) {
    _ = files::write_cache(&mark(profile, state), b"");
}

fn mark(profile: &Profile, state: &Snapshot) -> PathBuf {
    profile.private("booted").join(state_digest(state))
}

pub fn state_digest(state: &Snapshot) -> String {
    let layers = state.layer_names().unwrap_or_default();
    let names = names::FIXED.into_iter().chain(layers.iter().map(String::as_str));
    let digests: Vec<_> = names.map(|name| state.get(name).map(base::sha256)).collect();
    base::sha256(format!("{digests:?}"))[..16].to_owned()
}
