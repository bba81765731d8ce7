//! Copying a profile into a trial, without ever writing to the original.

use std::path::{Path, PathBuf};

use base::{Result, files};
use layers::{Dialect, Layer, secrets};

use super::{Purpose, Trial, surroundings};
use crate::profile::{LOCK, PATCH, Snapshot};
use crate::{Draft, Host, Profile, Rules};

impl Trial {
    /// A copy of a profile, in a home with no .credentials.yaml.
    pub fn of(original: &Profile, one_offs: &[PathBuf], purpose: Purpose) -> Result<Self> {
        original.ensure_known()?;
        let mut draft = Draft::open(original, Rules::default())?;
        // The copy's home cannot tell which host this one's would take.
        let host = draft.host()?;
        draft.manifest()?;
        if draft.files.get(LOCK).is_none() {
            let name = host.pin()?.to_string();
            draft.edit_manifest(|manifest| manifest.set_host(&name))?;
        }
        Self::of_files(original, &host, &draft.files, one_offs, purpose)
    }

    pub(crate) fn of_files(
        original: &Profile,
        host: &Host,
        snapshot: &Snapshot,
        one_offs: &[PathBuf],
        purpose: Purpose,
    ) -> Result<Self> {
        let trial = Self::empty(&original.context, &original.name, original.origin().to_owned(), purpose)?;
        let Profile { dir, context, .. } = &trial.profile;
        // Rows may name plugin files that lie in the profile. Backups of the patch hold its secrets.
        let unwanted = [".", "package.json.lock", "cordis.patch", "cordis.yml"];
        let is_wanted =
            |name: &str| name != "node_modules" && !unwanted.iter().any(|it| name.starts_with(it));
        files::copy_folder(&original.dir, dir, &is_wanted)?;
        surroundings::bring(original, &trial.profile, host, snapshot, one_offs)?;
        Snapshot::FIXED_NAMES.iter().try_for_each(|name| files::remove(&dir.join(name)))?;

        let blank = |bytes: &[u8], file: &Path| -> Result<Vec<u8>> {
            Ok(match purpose {
                Purpose::Try => secrets::blank(&Layer::parse("", file, bytes, Dialect::default())?).into(),
                Purpose::Check => bytes.to_vec(),
            })
        };
        let overlays = snapshot.manifest()?.map(|manifest| manifest.overlays()).unwrap_or_default();
        for (name, bytes) in &snapshot.files {
            let is_layer = name == PATCH || overlays.contains(name);
            let bytes = if is_layer { &blank(bytes, &original.dir.join(name))? } else { bytes };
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
        Ok(trial)
    }

    /// A `--patch` file, or its repaired copy if a boot would rewrite it.
    pub(super) fn readable(&self, number: usize, file: &Path) -> Result<PathBuf> {
        let Some(repair) = Layer::parse("", file, &files::read(file)?, Dialect::default())?.repair else {
            return Ok(file.to_owned());
        };
        let copy = self.profile.context.home.join(format!("patch-{number}.yml"));
        files::write_cache(&copy, repair.text.as_bytes())?;
        Ok(copy)
    }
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
