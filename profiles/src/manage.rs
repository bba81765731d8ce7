//! Whole profiles: listing, copying, removing and bringing back.

use base::{Result, files, problem};
use serde::Serialize;

use crate::change::Guard;
use crate::context::create_private;
use crate::profile::{LOCK, Snapshot};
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

/// Plans `copy` as a new profile with the files of `original`.
pub fn copy(original: &Profile, copy: &Profile, rules: Rules) -> Result<Plan> {
    original.ensure_known()?;
    let mut draft = Draft::open(copy, rules)?;
    ensure_new(&draft, copy)?;
    let mut files = crate::archive::read_folder(&original.dir)?;
    if files.manifest()?.is_none() {
        return Err(original.missing());
    }
    // Its .npmrc, .env and plugin files come too.
    let mut folders = vec![original.dir.clone()];
    while let Some(folder) = folders.pop() {
        for path in files::children(&folder) {
            let name = crate::profile::slashed(path.strip_prefix(&original.dir).unwrap_or(&path));
            let is_generated = ["node_modules", ".git", "cordis.yml", "package.json.lock"]
                .iter()
                .any(|skip| path.ends_with(skip))
                || name.starts_with(".dshpin");
            match path.is_dir() {
                _ if is_generated || files.get(&name).is_some() => {}
                true if !path.is_symlink() => folders.push(path),
                true => {}
                false => files.load(&name)?,
            }
        }
    }
    draft.read_settings_from(&original.dir);
    draft.replace_files(files)?;
    draft.edit_manifest(|manifest| manifest.rename(&copy.name))?;
    draft.plan()
}

/// Moves the profile's folder aside, from where `rollback` brings it back.
pub fn remove(profile: &Profile) -> Result<()> {
    let _guard = Guard::acquire(profile)?;
    if !profile.exists() {
        return Err(profile.missing());
    }
    History::of(profile).save_edits(&Snapshot::read(&profile.dir)?)?;
    let shelf = profile.private("removed");
    create_private(&shelf)?;
    let place = shelf.join((files::children(&shelf).len()).to_string());
    fs_err::rename(&profile.dir, &place)?;
    // The folder that a linked profile leads to is the user's, and stays whole.
    if place.is_symlink() {
        files::remove(
            &profile
                .dir
                .parent()
                .unwrap_or(&place)
                .join(fs_err::read_link(&place)?)
                .join("package.json.lock"),
        )?;
    } else {
        ["node_modules", "package.json.lock"].iter().try_for_each(|name| files::remove(&place.join(name)))?;
    }
    Ok(())
}

/// Brings back the folder of a removed profile. False if there is none.
pub fn bring_back(profile: &Profile) -> Result<bool> {
    let shelf = profile.private("removed");
    let place = shelf.join(files::children(&shelf).len().saturating_sub(1).to_string());
    if profile.exists() || place.symlink_metadata().is_err() {
        return Ok(false);
    }
    _ = std::fs::remove_dir(&profile.dir);
    fs_err::rename(place, &profile.dir)?;
    Ok(true)
}
