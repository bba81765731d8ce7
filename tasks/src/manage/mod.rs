//! Whole profiles: choosing, listing, copying, removing and rolling back.

pub mod choose;
mod moved;
pub mod naming;
mod way_back;

use std::path::PathBuf;

use base::{Code, Remedy, Result, files, problem};
use installer::{Context, Host, Hosts};
use profiles::names::{LOCK, MANIFEST, is_inside};
use profiles::{
    Edit, Effect, History, Intent, Lock, Mode, Policy, Profile, Snapshot, Transaction, open, read_files,
};
use serde::Serialize;

pub use self::way_back::{PastState, can_roll_back, history};
use crate::change::change;
use crate::share::local::Local;

#[derive(Serialize)]
pub struct Summary {
    pub name: String,
    /// None until dshpin has pinned one.
    pub host: Option<String>,
    pub bundles: Vec<String>,
    pub running: bool,
}

/// Reads what it can; a broken profile is still listed.
pub fn summary(profile: &Profile) -> Summary {
    _ = Transaction::finish_interrupted(profile);
    let files = Snapshot::of(&profile.dir, &[MANIFEST, LOCK]).unwrap_or(Snapshot::empty(&profile.dir));
    Summary {
        name: profile.to_string(),
        host: Lock::host_of(&files).unwrap_or_default().map(|pin| pin.to_string()),
        bundles: files.manifest().map(|manifest| manifest.bundles()).unwrap_or_default(),
        running: profile.is_running(),
    }
}

#[derive(Serialize)]
pub struct HostSummary {
    pub host: String,
    pub installed: bool,
    pub tags: Vec<String>,
    pub profiles: Vec<String>,
}

/// The hosts that profiles pin, that the store has and that the registry offers.
pub fn hosts(context: &Context) -> Vec<HostSummary> {
    let pinned: Vec<_> = Profile::all(context).iter().map(summary).collect();
    let installed: Vec<_> =
        Host::installed(context).iter().filter_map(|host| Some(host.pin().ok()?.to_string())).collect();
    let releases = Hosts { context, registry: &context.registry(&context.home) }.releases();
    let releases = releases.inspect_err(|problem| context.reporter.warn(problem)).ok();
    let offered = releases.iter().flat_map(|releases| releases.versions().rev().map(ToString::to_string));
    let mut names: Vec<_> =
        offered.chain(installed.clone()).chain(pinned.iter().filter_map(|p| p.host.clone())).collect();
    names.push("minimal".to_owned());
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let describe = |host: String| HostSummary {
        installed: installed.contains(&host),
        tags: releases
            .iter()
            .flat_map(|r| &r.tags)
            .filter(|(_, version)| version.to_string() == host)
            .map(|(tag, _)| tag.clone())
            .collect(),
        profiles: pinned
            .iter()
            .filter(|profile| profile.host.as_ref() == Some(&host))
            .map(|profile| profile.name.clone())
            .collect(),
        host,
    };
    names.into_iter().map(describe).collect()
}

/// Makes `copy` a new profile with all the files of `original`, its .npmrc and .env too.
pub fn copy(original: &Profile, copy: &Profile, policy: Policy) -> Result<Effect> {
    open::ensure_known(original)?;
    if !original.exists() {
        return Err(original.missing());
    }
    let mut files = read_files(&original.dir)?;
    // A fault is named here, while the files still have their own folder.
    Lock::of(&files)?;
    files.edit_manifest(|manifest| manifest.rename(&copy.title()))?;
    Local::keep_in_reach(&mut files, copy, is_inside)?;
    let intent = Intent {
        files: Some(files),
        folder: Some(original.dir.clone()),
        packed_commits: original.packed_commits(),
        ..Intent::edit([Edit::Create])
    };
    change(copy, &intent, &format!("copy of {original}"), policy)
}

/// Moves the profile's folder aside whole, from where `roll_back` brings it back. Returns that place.
pub fn remove(profile: &Profile, dry_run: bool) -> Result<PathBuf> {
    if profile.is_running() {
        return Err(problem!("profile {profile} is running").code(Code::Busy).hint("stop it first"));
    } else if !profile.exists() {
        return Err(profile.missing());
    } else if !profile.is_in_home() {
        let outside = problem!("profile {profile} is not in the home").code(Code::InvalidArgument);
        return Err(outside.hint("delete its folder as you would any other"));
    }
    let next_place = || profile.private("removed").join((last_removed(profile) + 1).to_string());
    if dry_run {
        return Ok(next_place());
    }
    let (_transaction, place) = (Transaction::begin(profile)?, next_place());
    History::of(profile).save_edits(&read_files(&profile.dir)?)?;
    files::create_private(&profile.private("removed"))?;
    // The transaction will not find its lock once the folder, or the link to it, has moved.
    let linked = profile.dir.is_symlink().then(|| files::real(&profile.dir)).transpose()?;
    files::rename(&profile.dir, &place)?;
    files::remove(&linked.as_ref().unwrap_or(&place).join("package.json.lock"))?;
    Ok(place)
}

/// Goes back to a history entry: by default, to the state before the last change, edit or removal, and
/// from a broken state to the last that booted.
pub fn roll_back(profile: &Profile, number: Option<u32>, policy: Policy) -> Result<Effect> {
    Transaction::finish_interrupted(profile)?;
    let removed = last_removed(profile);
    if !policy.dry_run && !profile.exists() && removed > 0 {
        _ = std::fs::remove_dir(&profile.dir);
        files::rename(&profile.private("removed").join(removed.to_string()), &profile.dir)?;
        if number.is_none() {
            return change(profile, &Intent::new(Mode::Restore, []), "bring back", policy);
        }
    }
    let history = History::of(profile);
    if !profile.exists() && history.numbers().is_empty() {
        return Err(profile.missing());
    }
    let files = read_files(&profile.dir)?;
    let Some(number) = number.or_else(|| way_back::entry(profile, &files)) else {
        let nothing = problem!("profile {profile} has no earlier state").code(Code::NotInProfile);
        return Err(nothing.remedy(Remedy::SeeHistory));
    };
    change(profile, &Intent::restore(&history, number)?, &format!("rollback to {number}"), policy)
}

/// Removed folders are numbered from 1.
fn last_removed(profile: &Profile) -> u32 {
    let folders = files::children(&profile.private("removed"));
    folders.iter().filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).max().unwrap_or(0)
}
