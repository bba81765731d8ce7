//! `profile import`.

use std::path::Path;

use base::{Result, problem};
use layers::{Value, yaml};

use super::local::Local;
use super::{Provisional, format, plugin_files};
use crate::packages::git_record_name;
use crate::profile::{LOCK, PNPM_LOCK, Snapshot, WORKSPACE, Workspace, is_inside, local_path, slashed};
use crate::{Draft, Plan, Profile};

/// Plans a draft with the files of an archive or of a folder. Build approvals come only if `trusted`.
pub fn import(
    mut draft: Draft,
    profile: &Profile,
    source: &Path,
    trusted: bool,
) -> Result<(Plan, Provisional)> {
    crate::manage::ensure_no_strays(&draft, profile)?;
    let mut provisional = Provisional::within(&profile.dir);
    let (mut files, elsewhere) = if source.is_dir() {
        read_folder(source, profile)?
    } else {
        (read_archive(source, profile, &mut provisional)?, Vec::new())
    };
    if files.manifest()?.is_none() {
        return Err(problem!("{} holds no profile: it has no package.json", source.display())
            .hint("name a profile's folder, or a file made by `dshpin profile export`"));
    }
    let their_lock = files.text(LOCK)?.map(|text| text.replace("\r\n", "\n"));
    // It is written again from dshpin.lock, and a stale one must not outvote that.
    if their_lock.is_some() {
        files.files.remove(PNPM_LOCK);
    }
    // The checks read plugin files from the disk.
    for (name, content) in
        files.files.iter().filter(|(name, _)| !Snapshot::FIXED_NAMES.contains(&name.as_str()))
    {
        if profile.dir.join(name).symlink_metadata().is_err() {
            provisional.write(&profile.dir.join(name), content)?;
        }
    }

    let own_settings = workspace_settings(&draft.files)?;
    draft.replace_files(files)?;
    draft.edit_manifest(|manifest| manifest.rename(&profile.name))?;
    for Local { slot, path, is_link } in &elsewhere {
        let scheme = if *is_link { "link" } else { "file" };
        slot.set(&mut draft, &format!("{scheme}:{}", slashed(&local_path(source, path))))?;
    }
    let settings = Settings { own: own_settings, theirs: workspace_settings(&draft.files)? };
    // Like an .npmrc, these could send this machine's tokens and variables anywhere.
    for key in settings.restore(&mut draft, registry_client::workspace_keys())? {
        profile.context.reporter.note(&format!("the import does not copy `{key}` from {WORKSPACE}"));
    }
    if !trusted {
        restore_approvals(&mut draft, &settings, profile)?;
    }
    let plan = draft.plan()?;
    let our_lock = plan.files().text(LOCK)?.map(|text| text.replace("\r\n", "\n"));
    if source.is_dir() && elsewhere.is_empty() && our_lock != their_lock {
        let stale = if their_lock.is_some() { "does not fit the folder's other files" } else { "is missing" };
        profile.context.reporter.warn(
            &problem!("this lockfile {stale}, so the profile may differ from others made from it")
                .in_file(source.join(LOCK))
                .hint("run `dshpin lock` where the profile is maintained, and commit the result"),
        );
    }
    Ok((plan, provisional))
}

/// Also returns the local packages that stay where they are, and so need their absolute paths.
fn read_folder(dir: &Path, profile: &Profile) -> Result<(Snapshot, Vec<Local>)> {
    let mut files = Snapshot::read(dir)?;
    let mut elsewhere = Vec::new();
    if dir == profile.dir {
        return Ok((files, elsewhere));
    }
    for local in Local::all(&files)? {
        let name = local.path.trim_start_matches("./");
        if is_inside(name) && dir.join(name).is_file() {
            files.load(name)?;
        } else if local_path(dir, &local.path) != profile.local_path(&local.path) {
            elsewhere.push(local);
        }
    }
    let private = [".npmrc", ".env"].into_iter().filter(|name| dir.join(name).exists()).map(str::to_owned);
    for what in plugin_files::load(&mut files)?.into_iter().chain(private) {
        profile.context.reporter.note(&format!("the import does not copy {what}"));
    }
    Ok((files, elsewhere))
}

fn read_archive(file: &Path, profile: &Profile, provisional: &mut Provisional) -> Result<Snapshot> {
    let (files, commits) = format::read(file, &profile.context.store)?;
    // Nothing proves that a packed commit is that commit, so it stays this profile's own affair.
    for package in files.lock()?.iter().flat_map(|lock| lock.graph.packages.values()) {
        if let Some(tarball) = commits.get(&package.reference()) {
            let record = profile.private("imported").join(git_record_name(package, false));
            provisional.write(&record, tarball.as_bytes())?;
        }
    }
    Ok(files)
}

fn workspace_settings(files: &Snapshot) -> Result<Value> {
    yaml::parse(&files.text(WORKSPACE)?.unwrap_or_default(), &files.dir.join(WORKSPACE))
}

/// pnpm-workspace.yaml as the profile had it, and as it came.
struct Settings {
    own: Value,
    theirs: Value,
}

impl Settings {
    /// Gives keys the profile's own values again, and returns those that came with another.
    fn restore<'k>(
        &self,
        draft: &mut Draft,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Result<Vec<&'k str>> {
        let mut left_out = Vec::new();
        for key in keys.into_iter().filter(|key| self.theirs.get(key) != self.own.get(key)) {
            draft.set_in_workspace(&[key], self.own.get(key))?;
            left_out.extend(self.theirs.get(key).map(|_| key));
        }
        Ok(left_out)
    }
}

/// Puts the profile's own approvals in place of those that came, and names the ones left out.
fn restore_approvals(draft: &mut Draft, settings: &Settings, profile: &Profile) -> Result<()> {
    let manifest = draft.manifest()?;
    let offered = draft.files.workspace(&manifest)?.approvals.rules;
    settings.restore(draft, Workspace::APPROVAL_KEYS)?;
    for key in Workspace::APPROVAL_KEYS {
        draft.edit_manifest(|manifest| manifest.json.get_mut("pnpm")?.as_object_mut()?.shift_remove(key))?;
    }

    let manifest_now = draft.manifest()?;
    let kept = draft.files.workspace(&manifest_now)?.approvals.rules;
    let mut left_out: Vec<_> = offered
        .iter()
        .filter(|(name, allowed)| **allowed && kept.get(*name) != Some(&true))
        .map(|(name, _)| &**name)
        .collect();
    let allows_all =
        |settings: &Value| settings.get("dangerouslyAllowAllBuilds").and_then(Value::as_bool) == Some(true);
    left_out.extend((allows_all(&settings.theirs) && !allows_all(&settings.own)).then_some("all packages"));
    if !left_out.is_empty() {
        profile.context.reporter.note(&format!(
            "left out the build approvals for {}; --allow-builds takes them over",
            left_out.join(", ")
        ));
    }
    Ok(())
}
