//! Noticing that files have changed, by their size and time.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Stamps(Vec<(PathBuf, Option<(u64, SystemTime)>)>);

impl Stamps {
    pub fn of(files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self(files.into_iter().map(|file| (stamp(&file), file)).map(|(stamp, file)| (file, stamp)).collect())
    }

    pub fn have_changed(&self) -> bool {
        self.changed().next().is_some()
    }

    pub fn changed(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter(|(file, known)| stamp(file) != *known).map(|(file, _)| file)
    }

    /// Takes the files as they are now.
    pub fn refresh(&mut self) {
        self.0.iter_mut().for_each(|(file, known)| *known = stamp(file));
    }
}

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
