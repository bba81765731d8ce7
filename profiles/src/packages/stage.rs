//! A folder in which packages are unpacked as soon as they are chosen, before their place is known.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base::parallel::{self, Memo, Pool};
use base::{Result, files};
use resolver::{Package, Source};
use store::Integrity;

use super::{Fetcher, patches};
use crate::profile::{Placed, local_path};

pub struct Stage(Arc<Shared>);

struct Shared {
    fetcher: Fetcher,
    dir: PathBuf,
    activity: String,
    /// What the destination already holds, and so is not worth unpacking early.
    present: HashSet<String>,
    unpacked: Memo<String, Result<PathBuf>>,
    pool: Pool,
    folders: AtomicUsize,
    started: AtomicUsize,
}

impl Stage {
    /// `dir` must be on the destination's file system, and is the caller's to remove.
    pub fn new(fetcher: Fetcher, dir: &Path, present: &Placed, activity: &str) -> Self {
        Self(Arc::new(Shared {
            fetcher,
            dir: dir.to_owned(),
            activity: activity.to_owned(),
            present: present.contents.values().cloned().collect(),
            unpacked: Memo::default(),
            pool: Pool::new(parallel::cores()),
            folders: AtomicUsize::new(0),
            started: AtomicUsize::new(0),
        }))
    }

    pub fn fetcher(&self) -> &Fetcher {
        &self.0.fetcher
    }

    pub fn modules(&self) -> PathBuf {
        self.0.dir.join("node_modules")
    }

    /// Tells apart everything that would make an installed folder differ.
    pub(super) fn content_id(&self, package: &Package) -> String {
        let fetcher = self.fetcher();
        let origin = match &package.source {
            Source::Link(path) => format!("link:{}", local_path(&fetcher.dir, path).display()),
            _ => package.integrity.clone().unwrap_or_else(|| package.key()),
        };
        let patch = fetcher.patch_for(package).map(|(_, patch)| base::sha256(patch));
        let approved = fetcher.workspace.approvals.verdict(package) == Some(true);
        base::sha256(format!("{origin} {patch:?} {approved}"))[..20].to_owned()
    }

    /// Starts to download and unpack a package, unless the destination has it.
    pub fn prefetch(&self, package: &Package) {
        if !self.0.present.contains(&self.content_id(package)) {
            self.start(package);
        }
    }

    pub(super) fn start(&self, package: &Package) {
        if matches!(package.source, Source::Link(_)) || !self.0.unpacked.claim(package.key()) {
            return;
        }
        self.0.started.fetch_add(1, Relaxed);
        let (shared, package) = (self.0.clone(), package.clone());
        let integrity = package.integrity.as_deref().and_then(|text| Integrity::parse(text).ok());
        match integrity.and_then(|integrity| shared.stored_size(&integrity)) {
            Some(size) => shared.unpack_later(package, size),
            None => self.fetcher().registry.pool.run(0, move || {
                let size =
                    shared.fetcher.tarball(&package).ok().and_then(|tarball| shared.stored_size(&tarball));
                shared.unpack_later(package, size.unwrap_or(0));
            }),
        }
    }

    /// A folder with a package's files, for the caller to move. `again` asks for another copy.
    pub(super) fn take(&self, package: &Package, again: bool) -> Result<PathBuf> {
        if again {
            self.0.started.fetch_add(1, Relaxed);
            self.0.unpack(package)
        } else {
            self.0.unpacked.get(package.key(), || self.0.unpack(package))
        }
    }
}

/// Nothing may still be writing when the folder is removed.
impl Drop for Stage {
    fn drop(&mut self) {
        self.0.pool.close();
    }
}

impl Shared {
    fn stored_size(&self, tarball: &Integrity) -> Option<u64> {
        Some(self.fetcher.context.store.tarball_path(tarball).metadata().ok()?.len())
    }

    /// Largest first, so that no core is left alone with a big package at the end.
    fn unpack_later(self: &Arc<Self>, package: Package, size: u64) {
        let shared = self.clone();
        self.pool.run(size, move || _ = shared.unpacked.get(package.key(), || shared.unpack(&package)));
    }

    fn unpack(&self, package: &Package) -> Result<PathBuf> {
        let tarball = self.fetcher.context.store.tarball_path(&self.fetcher.tarball(package)?);
        let number = self.folders.fetch_add(1, Relaxed);
        self.fetcher.context.reporter.progress(&self.activity, number, self.started.load(Relaxed));
        let folder = self.dir.join(format!("package-{number}"));
        files::remove(&folder)?;
        store::unpack(&tarball, &folder).map_err(|problem| problem.context(package))?;
        if let Some((file, patch)) = self.fetcher.patch_for(package) {
            patches::apply(patch, &folder)
                .map_err(|problem| problem.context(package).in_file(self.fetcher.dir.join(file)))?;
        }
        Ok(folder)
    }
}
