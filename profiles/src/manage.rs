//! Whole profiles: listing, copying, removing and bringing back.

use std::path::{Path, PathBuf};

use base::{Result, files, platform, problem};
use serde::Serialize;

use crate::archive::{Provisional, is_generated};
use crate::change::{Guard, finish_interrupted};
use crate::context::create_private;
use crate::profile::{LOCK, PATCH, Snapshot};
use crate::{Context, Draft, History, Host, Hosts, Plan, Profile, Rules};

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
    _ = finish_interrupted(profile);
    let mut files = Snapshot::empty(&profile.dir);
    _ = [crate::profile::MANIFEST, LOCK].map(|name| files.load(name));
    let pin = files
        .text(LOCK)
        .ok()
        .flatten()
        .and_then(|text| crate::lockfile::Lock::host_of(&text, &profile.dir).ok());
    Summary {
        name: profile.name.clone(),
        host: pin.map(|pin| pin.to_string()),
        bundles: files.manifest().ok().flatten().map(|manifest| manifest.bundles()).unwrap_or_default(),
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

pub fn ensure_new(draft: &Draft, profile: &Profile) -> Result<()> {
    let taken =
        problem!("profile {} already exists", profile.name).hint("choose another name, or remove it first");
    if draft.is_new() { Ok(()) } else { Err(taken) }
}

/// Files with no package.json beside them are in no history, so nothing may replace them.
pub(crate) fn ensure_no_strays(draft: &Draft, profile: &Profile) -> Result<()> {
    let Some(stray) = draft.files.files.keys().next().filter(|_| draft.is_new()) else { return Ok(()) };
    Err(problem!("this file is in the way")
        .in_file(profile.dir.join(stray))
        .hint("move it, or choose another name"))
}

/// Plans `copy` as a new profile with all the files of `original`, its .npmrc and .env too.
pub fn copy(original: &Profile, copy: &Profile, rules: Rules) -> Result<(Plan, Provisional)> {
    original.ensure_known()?;
    if !original.exists() {
        return Err(original.missing());
    }
    let mut provisional = Provisional::within(&copy.dir);
    let mut draft = Draft::open(copy, rules)?;
    ensure_new(&draft, copy)?;
    ensure_no_strays(&draft, copy)?;
    // The patch too, since it may hold secrets and so a mode to keep.
    let is_wanted = |name: &str| name == PATCH || !is_generated(name);
    for (from, to) in [(&original.dir, &copy.dir), (&original.private("imported"), &copy.private("imported"))]
    {
        for path in files::children(from) {
            let name = path.file_name().unwrap_or_default();
            if is_wanted(&name.to_string_lossy()) && to.join(name).symlink_metadata().is_err() {
                provisional.claim(&to.join(name));
                copy_entry(&path, &to.join(name))?;
            }
        }
    }
    draft.read_settings_from(&original.dir);
    draft.replace_files(Snapshot::read(&original.dir)?)?;
    draft.edit_manifest(|manifest| manifest.rename(&copy.name))?;
    Ok((draft.plan()?, provisional))
}

/// A link to a folder stays a link.
fn copy_entry(from: &Path, to: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(to.parent().unwrap_or(to))?;
    match (from.is_dir(), from.is_symlink()) {
        (true, true) => platform::link_folder(&fs_err::canonicalize(from)?, to),
        (true, false) => files::copy_folder(from, to, &|name| name != ".git"),
        _ if from.is_file() => fs_err::copy(from, to).map(drop),
        _ => Ok(()),
    }
}

/// Moves the profile's folder aside whole, from where `rollback` brings it back. Returns that place.
pub fn remove(profile: &Profile) -> Result<PathBuf> {
    if !profile.exists() {
        return Err(profile.missing());
    }
    let _guard = Guard::acquire(profile)?;
    History::of(profile).save_edits(&Snapshot::read(&profile.dir)?)?;
    create_private(&profile.private("removed"))?;
    let place = profile.private("removed").join((last_removed(profile) + 1).to_string());
    // The guard will not find its lock once the folder, or the link to it, has moved.
    let linked = profile.dir.is_symlink().then(|| fs_err::canonicalize(&profile.dir)).transpose()?;
    fs_err::rename(&profile.dir, &place)?;
    files::remove(&linked.as_ref().unwrap_or(&place).join("package.json.lock"))?;
    Ok(place)
}

/// Brings back the folder of a removed profile. False if there is none.
pub fn bring_back(profile: &Profile) -> Result<bool> {
    let number = last_removed(profile);
    if profile.exists() || number == 0 {
        return Ok(false);
    }
    _ = std::fs::remove_dir(&profile.dir);
    fs_err::rename(profile.private("removed").join(number.to_string()), &profile.dir)?;
    Ok(true)
}

/// Removed folders are numbered from 1.
fn last_removed(profile: &Profile) -> u32 {
    let folders = files::children(&profile.private("removed"));
    folders.iter().filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).max().unwrap_or(0)
}
