//! A project that has moved. Its profile is named after its path, so what dshpin keeps under the old
//! name must follow it.

use base::{Result, files};
use profiles::names::PATCH;
use profiles::{Profile, State};

/// The folders of [`Profile::private`] that last. The history goes last, as the sign that all have moved.
const RECORDS: [&str; 6] = ["booted", "imported", "keys", "receipts", "registered", "history"];

pub fn bring_records(profile: &Profile) -> Result<()> {
    if profile.is_in_home() || profile.private("history").exists() {
        return Ok(());
    }
    let Some(old) = former_self(profile) else { return Ok(()) };
    for kind in RECORDS.into_iter().filter(|kind| old.private(kind).exists()) {
        files::rename(&old.private(kind), &profile.private(kind))?;
    }
    let link = profile.context.home.join("profiles").join(&old.name);
    if link.is_symlink() {
        files::remove(&link)?;
    }
    Ok(())
}

/// The profile that node_modules was installed for, if it is gone. A copy starts a history of its own.
fn former_self(profile: &Profile) -> Option<Profile> {
    let patch = State::read(profile)?.layer_files.into_iter().rfind(|file| file.ends_with(PATCH))?;
    let old = Profile::at(&profile.context, patch.parent()?);
    (!old.exists() && !old.is_in_home()).then_some(old)
}
