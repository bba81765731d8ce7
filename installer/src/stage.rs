//! A folder in which packages are unpacked as soon as they are chosen, before their place is known.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base::parallel::{self, Memo, Pool};
use base::{Code, Problem, Result, files};
use resolver::{Package, Source};
use store::Integrity;

use crate::fetch::Fetcher;
use crate::slim::host_needs;
use crate::{folders, patches};

pub struct Stage {
    pub fetcher: Arc<Fetcher>,
    /// The content ids that the destination already holds, which are not worth unpacking early.
    present: HashSet<String>,
    unpacker: Arc<Unpacker>,
}

/// The part that other threads share.
struct Unpacker {
    fetcher: Arc<Fetcher>,
    dir: PathBuf,
    activity: String,
    unpacked: Memo<String, Result<PathBuf>>,
    pool: Pool,
    folders: AtomicUsize,
    started: AtomicUsize,
}

impl Stage {
    /// `dir` must be on the destination's file system, and is the caller's to remove.
    pub fn new(fetcher: Arc<Fetcher>, dir: &Path, present: HashSet<String>, activity: &str) -> Self {
        let unpacker = Arc::new(Unpacker {
            fetcher: fetcher.clone(),
            dir: dir.to_owned(),
            activity: activity.to_owned(),
            unpacked: Memo::default(),
            pool: Pool::new(parallel::cores()),
            folders: AtomicUsize::new(0),
            started: AtomicUsize::new(0),
        });
        Self { fetcher, present, unpacker }
    }

    pub fn modules(&self) -> PathBuf {
        self.unpacker.dir.join("node_modules")
    }

    /// A digest of everything that would make a package's installed folder differ.
    pub(crate) fn content_id(&self, package: &Package) -> String {
        let project = &self.fetcher.project;
        let origin = match &package.source {
            Source::Link(path) => format!("link:{}", files::resolve(&project.dir, path).display()),
            _ => package.integrity.clone().unwrap_or_else(|| package.key()),
        };
        let patch = project.patch_for(package).map(|patch| base::sha256(&patch.text));
        let approved = project.verdict(package) == Some(true);
        base::sha256(format!("{origin} {patch:?} {approved}"))[..20].to_owned()
    }

    /// Starts to download and unpack a package, unless the destination has it.
    pub fn prefetch(&self, package: &Package) {
        if !self.present.contains(&self.content_id(package)) {
            self.start(package);
        }
    }

    pub(crate) fn start(&self, package: &Package) {
        let is_restored = self.fetcher.project.restored.contains_key(&package.key());
        if is_restored
            || matches!(package.source, Source::Link(_))
            || !self.unpacker.unpacked.claim(package.key())
        {
            return;
        }
        self.unpacker.started.fetch_add(1, Relaxed);
        let (unpacker, package) = (self.unpacker.clone(), package.clone());
        let integrity = package.integrity.as_deref().and_then(|text| Integrity::parse(text).ok());
        match integrity.and_then(|integrity| unpacker.stored_size(&integrity)) {
            Some(size) => unpacker.unpack_later(package, size),
            None => self.fetcher.registry.pool.run(0, move || {
                let size = unpacker
                    .fetcher
                    .tarball(&package)
                    .ok()
                    .and_then(|tarball| unpacker.stored_size(&tarball));
                unpacker.unpack_later(package, size.unwrap_or(0));
            }),
        }
    }

    /// A folder with a package's files, for the caller to move. `again` asks for another copy.
    pub(crate) fn take(&self, package: &Package, again: bool) -> Result<PathBuf> {
        if again {
            self.unpacker.started.fetch_add(1, Relaxed);
            self.unpacker.unpack(package)
        } else {
            self.unpacker.unpacked.get(package.key(), || self.unpacker.unpack(package))
        }
    }
}

/// Nothing may still be writing when the folder is removed.
impl Drop for Stage {
    fn drop(&mut self) {
        self.unpacker.pool.close();
    }
}

impl Unpacker {
    fn stored_size(&self, tarball: &Integrity) -> Option<u64> {
        Some(self.fetcher.context.store.tarball_path(tarball).metadata().ok()?.len())
    }

    /// Largest first, so that no core is left alone with a big package at the end.
    fn unpack_later(self: &Arc<Self>, package: Package, size: u64) {
        let unpacker = self.clone();
        self.pool.run(size, move || _ = unpacker.unpacked.get(package.key(), || unpacker.unpack(&package)));
    }

    fn unpack(&self, package: &Package) -> Result<PathBuf> {
        let Fetcher { context, project, .. } = &*self.fetcher;
        let number = self.folders.fetch_add(1, Relaxed);
        context.reporter.progress(&self.activity, number, self.started.load(Relaxed));
        let folder = self.dir.join(format!("package-{number}"));
        if let Some(kept) = project.restored.get(&package.key()) {
            folders::copy(kept, &folder, &[])?;
            return Ok(folder);
        }
        let tarball = self.fetcher.tarball(package);
        if let (Err(problem), Some(copy)) = (&tarball, project.copies.get(&package.key()))
            && is_gone(package, problem)
        {
            files::copy_folder(copy, &folder, &|name| name != "node_modules")?;
            return Ok(folder);
        }
        let about = |problem: Problem| problem.context(package).of_package(&package.name);
        let is_wanted = |path: &str| !project.is_slim || host_needs(&package.name, path);
        store::unpack_only(&context.store.tarball_path(&tarball?), &folder, is_wanted).map_err(about)?;
        if let Some(patch) = project.patch_for(package) {
            patches::apply(&patch.text, &folder).map_err(|problem| about(problem).in_file(&patch.file))?;
        }
        Ok(folder)
    }
}

/// Whether a failure to fetch means that the package's source no longer exists. A registry says so
/// itself; a repository or a URL just stops answering.
fn is_gone(package: &Package, problem: &Problem) -> bool {
    let is_unreachable = matches!(problem.code, Code::Git | Code::Network | Code::Unauthorized);
    problem.code == Code::NotFound || (is_unreachable && package.source != Source::Registry)
}
