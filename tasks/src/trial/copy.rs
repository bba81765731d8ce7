//! Copying a profile into a trial, without ever writing to the original.

use std::path::{Path, PathBuf};

use base::{Result, files};
use installer::Host;
use layers::{Dialect, Layer, secrets};
use profiles::{Profile, View, names};

use super::reporter::Purpose;
use super::surroundings;

pub fn profile(
    view: &View,
    host: &Host,
    one_offs: &[PathBuf],
    purpose: Purpose,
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

    let blank = |bytes: &[u8], file: &Path| -> Result<Vec<u8>> {
        Ok(match purpose {
            Purpose::Try => secrets::blank(&Layer::parse("", file, bytes, Dialect::default())?).into(),
            Purpose::Check => bytes.to_vec(),
        })
    };
    let layers = view.files.layer_names()?;
    for (name, bytes) in &view.files.files {
        let bytes = if layers.contains(name) { &blank(bytes, &original.dir.join(name))? } else { bytes };
        unlink_folders(dir, name, &is_wanted)?;
        files::write_cache(&dir.join(name), bytes)?;
    }
    let home_patch = original.context.home_patch();
    if let Some(bytes) = files::read_optional(&home_patch)? {
        files::write_cache(&context.home_patch(), &blank(&bytes, &home_patch)?)?;
    }
    if purpose == Purpose::Check {
        copy_variables(&original.context.home, &context.home)?;
    }
    Ok(())
}

/// dsh reads the home's .env and, over it, that of the folder it runs in. A trial runs in its home.
fn copy_variables(home: &Path, trial_home: &Path) -> Result<()> {
    // A Python project's .env is often a folder.
    let sources = [home.join(".env"), ".env".into()].into_iter().filter(|file| file.is_file());
    let contents: Vec<_> = sources.map(|file| files::read(&file)).collect::<Result<_>>()?;
    Ok(files::write_cache(&trial_home.join(".env"), &contents.join(&b'\n'))?)
}

/// Makes copies of the linked folders on the way to `name`, since a write would go through them.
fn unlink_folders(dir: &Path, name: &str, is_wanted: &dyn Fn(&str) -> bool) -> Result<()> {
    for folder in name.match_indices('/').map(|(at, _)| dir.join(&name[..at])).filter(|it| it.is_symlink()) {
        let target = fs_err::canonicalize(&folder)?;
        files::remove(&folder)?;
        files::copy_folder(&target, &folder, is_wanted)?;
    }
    Ok(())
}
