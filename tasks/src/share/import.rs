//! `profile import`.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Code, Result, problem};
use installer::commit_record;
use profiles::names::{LOCK, MANIFEST, PNPM_LOCK, WORKSPACE, is_inside};
use profiles::{Edit, Effect, Intent, Lock, Mode, Policy, Profile, Snapshot, plan, pnpm, read_files};
use store::Integrity;

use super::local::Local;
use super::{format, referenced};
use crate::change::change;

#[derive(Clone, Copy)]
pub struct ImportOptions {
    /// Change the profile if it exists.
    pub update: bool,
    /// Take over the approvals of build scripts.
    pub allow_builds: bool,
}

/// Gives a profile the files of an archive or of a folder.
pub fn import(profile: &Profile, source: &Path, options: ImportOptions, policy: Policy) -> Result<Effect> {
    if profile.exists() && !options.update {
        let taken = problem!("profile {profile} already exists").code(Code::ProfileExists);
        return Err(taken.hint("add --update to change it, or choose another name"));
    }
    let (mut files, commits) = if source.is_dir() {
        (read_files(source)?, BTreeMap::new())
    } else {
        format::read(source, &profile.context.store)?
    };
    if !files.has(MANIFEST) {
        let empty = problem!("{} holds no profile: it has no package.json", source.display());
        return Err(empty.code(Code::NoSuchProfile).hint("name a profile's folder, or an export"));
    }
    // It is written again from dshpin.lock, and a stale one must not outvote that.
    if files.has(LOCK) {
        files.files.remove(PNPM_LOCK);
    }
    let keeps_paths = !source.is_dir() || source == profile.dir || load_from_folder(&mut files, profile)?;
    files.edit_manifest(|manifest| manifest.rename(&profile.title()))?;
    keep_own_settings(&mut files, profile, options)?;

    // Nothing proves that a packed commit is that commit, so it stays this profile's own affair.
    let mut packed_commits = BTreeMap::new();
    for package in Lock::graph_of(&files)?.packages.values() {
        if let Some(tarball) = commits.get(&package.reference()) {
            packed_commits.insert(commit_record(package, false), Integrity::parse(tarball)?);
        }
    }
    let intent = Intent {
        files: Some(files),
        packed_commits,
        ..Intent::edit((!options.update).then_some(Edit::Create))
    };
    let effect = change(
        profile,
        &intent,
        &format!("import {}", source.file_name().unwrap_or_default().display()),
        policy,
    )?;
    if source.is_dir() && keeps_paths {
        warn_if_stale(profile, source, intent);
    }
    Ok(effect)
}

/// Takes in a folder's plugin files and tarballs. Local packages that stay where they are get
/// other paths; true if none needs one.
fn load_from_folder(files: &mut Snapshot, profile: &Profile) -> Result<bool> {
    let dir = files.dir.clone();
    for Local { path, .. } in Local::all(files)? {
        let name = path.trim_start_matches("./");
        if is_inside(name) && dir.join(name).is_file() {
            files.load(name)?;
        }
    }
    let keeps_paths =
        Local::keep_in_reach(files, profile, |name| is_inside(name) && dir.join(name).is_file())?;
    if !Profile::at(&profile.context, &dir).is_in_home() {
        referenced::bring_in(files)?;
    }
    let private = [".npmrc", ".env"].into_iter().filter(|name| dir.join(name).exists()).map(str::to_owned);
    for what in referenced::load(files)?.into_iter().chain(private) {
        profile.context.reporter.note(&format!("the import does not copy {what}"));
    }
    Ok(keeps_paths)
}

fn keep_own_settings(files: &mut Snapshot, profile: &Profile, options: ImportOptions) -> Result<()> {
    let (own, reporter) = (Snapshot::of(&profile.dir, &[WORKSPACE])?, &profile.context.reporter);
    for key in pnpm::keep_own_registries(files, &own)? {
        reporter.note(&format!("the import does not copy `{key}` from {WORKSPACE}"));
    }
    let left_out = if options.allow_builds { Vec::new() } else { pnpm::keep_own_approvals(files, &own)? };
    if !left_out.is_empty() {
        reporter.note(&format!(
            "left out the build approvals for {}; --allow-builds takes them over",
            left_out.join(", ")
        ));
    }
    Ok(())
}

fn warn_if_stale(profile: &Profile, source: &Path, intent: Intent) {
    let frozen =
        plan::rehearse(profile, &Intent { mode: Mode::Frozen, edits: Vec::new(), ..intent }, Policy::REPORT);
    if frozen.is_err_and(|problem| problem.code == Code::LockOutOfDate) {
        let file = source.join(LOCK);
        let stale = if file.exists() { "does not fit the folder's other files" } else { "is missing" };
        let problem = problem!("this lockfile {stale}, so the profile may differ from others made from it");
        let hint = "lock the profile where it is maintained, and commit the result";
        profile.context.reporter.warn(&problem.code(Code::LockOutOfDate).in_file(file).hint(hint));
    }
}
