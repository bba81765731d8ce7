//! The file system as it will be once a plan is committed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The real file system, with some paths replaced or removed.
#[derive(Clone, Debug, Default)]
pub struct Files {
    mounts: HashMap<PathBuf, Option<PathBuf>>,
    /// Folders that will exist even if they do not now, such as those above a mount.
    folders: HashSet<PathBuf>,
}

impl Files {
    /// What will be at `logical` is now at `physical`; with `None`, it will be removed.
    pub fn mount(&mut self, logical: PathBuf, physical: Option<PathBuf>) {
        if let (Some(parent), Some(_)) = (logical.parent(), &physical) {
            self.create_folder(parent);
        }
        self.mounts.insert(logical, physical);
    }

    /// Where to read `logical` now, by the longest mount above it. `None` when it will be removed.
    pub fn locate(&self, logical: &Path) -> Option<PathBuf> {
        match logical.ancestors().find_map(|above| self.mounts.get_key_value(above)) {
            Some((mount, physical)) => rebase(logical, mount, physical.as_ref()?),
            None => Some(logical.to_owned()),
        }
    }

    /// Each path that is replaced, with where its new content is now, or removed.
    pub fn mounts(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        self.mounts.iter().map(|(logical, physical)| (&**logical, physical.as_deref()))
    }

    pub(super) fn create_folder(&mut self, folder: &Path) {
        for folder in folder.ancestors() {
            if !self.folders.insert(folder.to_owned()) {
                break;
            }
        }
    }

    pub(super) fn creates_folder(&self, folder: &Path) -> bool {
        self.folders.contains(folder)
    }

    /// The same mounts, with those under `from` named as under `to`.
    pub(super) fn rebased(&self, from: &Path, to: &Path) -> Self {
        if from == to {
            return self.clone();
        }
        let mut files = Self::default();
        for (logical, physical) in &self.mounts {
            files.mount(rebase(logical, from, to).unwrap_or_else(|| logical.clone()), physical.clone());
        }
        files
    }
}

/// `path` with its prefix `from` replaced by `to`.
pub(super) fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    // `join` would end an exact match with a slash, which makes the system follow a link.
    Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
}
