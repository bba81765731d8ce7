//! Copying a profile into a trial, without ever writing to the original.

use std::path::{Path, PathBuf};

use base::{Result, files, platform};
use installer::Host;
use layers::Dialect;
use profiles::{Profile, View, names};

use super::secrets::{Secrets, setting_files};
use super::surroundings;

pub fn profile(
    view: &View,
    host: &Host,
    one_offs: &[PathBuf],
    secrets: &mut Secrets,
    copy: &Profile,
) -> Result<()> {
    let (original, Profile { dir, context, .. }) = (&view.profile, copy);
    // Rows may name plugin files that lie in the profile. Backups of the patch hold its secrets.
    let unwanted = [".", "package.json.lock", "cordis.patch", "cordis.yml"];
    let is_wanted = |name: &str| name != "node_modules" && !unwanted.iter().any(|it| name.starts_with(it));
    if original.dir.exists() {
        files::copy_folder(&original.dir, dir, &is_wanted)?;
    }
    surroundings::bring(view, host, one_offs, copy)?;
    names::FIXED.iter().try_for_each(|name| files::remove(&dir.join(name)))?;

    let layers = view.files.layer_names()?;
    for (name, bytes) in &view.files.files {
        let file = original.dir.join(name);
        let bytes = if layers.contains(name) {
            &secrets.layer(bytes, &file, view.dialect)?
        } else if file.ends_with("settings.yaml") || file.ends_with("agent.cordis.yml") {
            &secrets.settings(bytes, &file)
        } else {
            bytes
        };
        unlink_folders(dir, name, &is_wanted)?;
        files::write_cache(&dir.join(name), bytes)?;
    }
    let home_patch = original.context.home_patch();
    if !view.manifest.is_isolated()
        && let Some(bytes) = files::read_optional(&home_patch)?
    {
        files::write_cache(&context.home_patch(), &secrets.layer(&bytes, &home_patch, view.dialect)?)?;
    }
    Ok(())
}

/// The `--patch` files to boot with: each itself, or a copy if the trial is to see it otherwise.
pub fn one_offs(
    one_offs: &[PathBuf],
    dialect: Dialect,
    secrets: &mut Secrets,
    copy: &Profile,
) -> Result<Vec<PathBuf>> {
    let mut patches = Vec::new();
    for (number, file) in one_offs.iter().enumerate() {
        let bytes = files::read(file)?;
        let (seen, twin) =
            (secrets.layer(&bytes, file, dialect)?, copy.context.home.join(format!("patch-{number}.yml")));
        if seen != bytes {
            files::write_cache(&twin, &seen)?;
        }
        patches.push(if seen == bytes { file.clone() } else { twin });
    }
    Ok(patches)
}

/// Copies the user's settings, credentials and .env files. Returns the folder below `root` to run in.
pub fn settings(original: &Profile, secrets: &mut Secrets, copy: &Profile, root: &Path) -> Result<PathBuf> {
    let (own_home, current_dir) = (&copy.context.home, root.join("current folder"));
    fs_err::create_dir_all(&current_dir)?;
    for from in setting_files(original) {
        let to = from
            .strip_prefix(&original.context.home)
            .map_or(current_dir.join(&from), |name| own_home.join(name));
        files::write_cache(&to, &secrets.setting_file(&files::read(&from)?, &from))?;
        // The host refuses credentials that others can read.
        platform::set_mode(&to, platform::mode(&from.metadata()?))?;
    }
    Ok(current_dir)
}

/// Makes copies of the linked folders on the way to `name`, since a write would go through them.
fn unlink_folders(dir: &Path, name: &str, is_wanted: &dyn Fn(&str) -> bool) -> Result<()> {
    for folder in name.match_indices('/').map(|(at, _)| dir.join(&name[..at])).filter(|it| it.is_symlink()) {
        let target = files::real(&folder)?;
        files::remove(&folder)?;
        files::copy_folder(&target, &folder, is_wanted)?;
    }
    Ok(())
}
