//! The temporary folder that a trial lives in.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base::{Result, files};
use installer::Context;
use profiles::Profile;
use runtime::interrupt::Tidy;
use tempfile::TempDir;

use super::reporter::TrialReporter;

/// It is removed when dropped, and on a signal.
pub struct Folder {
    pub root: PathBuf,
    _removal: Tidy<Removal>,
}

struct Removal(TempDir);

impl Drop for Removal {
    fn drop(&mut self) {
        // After a signal, an install may still be writing there.
        _ = (0..50).any(|_| files::remove(self.0.path()).is_ok());
    }
}

impl Folder {
    pub fn new() -> Result<Self> {
        let removal = Tidy::new(|| Ok(Removal(tempfile::Builder::new().prefix("dshpin-").tempdir()?)))?;
        let root = removal.with(|folder| folder.0.path().to_owned());
        base::platform::set_mode(&root, 0o700)?;
        Ok(Self { root, _removal: removal })
    }

    /// Makes the place in here of a real folder. It lies as deep, so that relative paths lead to the same.
    pub fn mirror(&self, real: &Path) -> Result<PathBuf> {
        let names = real.components().filter(|part| matches!(part, Component::Normal(_)));
        let mirror: PathBuf = self.root.components().chain(names).collect();
        fs_err::create_dir_all(&mirror)?;
        Ok(mirror)
    }

    /// A profile in a home in here, with no files yet. Its relative paths start at `original`.
    pub fn profile(&self, context: &Context, name: &str, original: PathBuf) -> Result<Profile> {
        let home = self.mirror(&context.home)?;
        let reporter = Arc::new(TrialReporter { users: context.reporter.clone(), home: home.clone() });
        let profile = Profile::new(&Context { home, reporter, ..context.clone() }, name)?;
        Ok(Profile { original: Some(original), ..profile })
    }
}
