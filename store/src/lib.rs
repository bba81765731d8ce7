//! Verified tarballs, unpacked hosts and the layout of node_modules.

mod archive;
mod bins;
mod integrity;
#[cfg(windows)]
mod shim;
mod tarballs;
mod unpack;

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use base::{Result, files, platform};

pub use crate::archive::{Archive, Entry};
pub use crate::bins::link_bins;
pub use crate::integrity::Integrity;
pub use crate::tarballs::MAX_TARBALL_BYTES;
pub use crate::unpack::{compare, differences, read_manifest, unpack, unpack_only};

/// The folder that every profile shares. Everything in it appears by one rename, or not at all.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn new(root: &Path) -> Self {
        Self { root: root.join("v1") }
    }

    pub fn metadata(&self) -> PathBuf {
        self.root.join("metadata")
    }

    pub fn git(&self) -> PathBuf {
        self.root.join("git")
    }

    /// Downloaded Node builds, dshpin's own scripts, and Node's compile cache.
    pub fn runtime(&self) -> PathBuf {
        self.root.join("runtime")
    }

    /// Each host is a folder in here, named by the digest of its packages.
    pub fn hosts(&self) -> PathBuf {
        self.root.join("hosts")
    }

    /// Exists for a host whose packages were chosen here, and not by someone's lockfile.
    pub fn resolved_mark(&self, host: &Path) -> PathBuf {
        self.root.join("resolved").join(host.file_name().unwrap_or_default())
    }

    /// Says of each install whether it is known to have reached the disk.
    pub fn flush_marks(&self) -> PathBuf {
        self.root.join("flushed")
    }

    pub fn scratch(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub fn scratch_folder(&self) -> io::Result<tempfile::TempDir> {
        fs_err::create_dir_all(self.scratch())?;
        tempfile::tempdir_in(self.scratch())
    }

    /// Shared by commands that add to the store; pruning holds it alone.
    pub fn lock_file(&self) -> PathBuf {
        self.root.join("lock")
    }

    /// Records a home whose profiles use this store, so that pruning spares what they need.
    pub fn register_home(&self, home: &Path) -> io::Result<()> {
        let path = home.to_string_lossy();
        let record = self.root.join("homes").join(&base::sha256(&*path)[..32]);
        if record.exists() { Ok(()) } else { files::write_durable(&record, path.as_bytes()) }
    }

    pub fn homes(&self) -> Result<Vec<PathBuf>> {
        files::children(&self.root.join("homes"))
            .iter()
            .map(|record| Ok(base::text::read(record)?.into()))
            .collect()
    }
}

/// An operating-system lock, which ends with the process however it ends.
pub struct FileLock(File);

impl FileLock {
    /// `on_wait` is called if another process is in the way.
    pub fn exclusive(path: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        Self::take(path, File::try_lock, File::lock, on_wait)
    }

    pub fn shared(path: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        Self::take(path, File::try_lock_shared, File::lock_shared, on_wait)
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Leaves the lock with the program that this process is about to become.
    pub fn keep_across_exec(&self) -> io::Result<()> {
        platform::keep_across_exec(&self.0)
    }

    fn take(
        path: &Path,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> io::Result<()>,
        on_wait: impl FnOnce(),
    ) -> io::Result<Self> {
        // Opening to read first lets a read-only store be used.
        let file = File::open(path).or_else(|_| {
            fs_err::create_dir_all(path.parent().unwrap_or(path))?;
            fs_err::File::options().read(true).append(true).create(true).open(path).map(File::from)
        })?;
        if attempt(&file).is_err() {
            on_wait();
            wait(&file)?;
        }
        Ok(Self(file))
    }
}
