//! Knowing which installs may not have reached the disk, without waiting for it.
//!
//! An install's mark names the system boot in which it was written. While that boot lasts, its files
//! read as they were written, and after some minutes the system has flushed them. A mark from another
//! boot, or none, means that a crash may have come between, so the files must be compared.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::{files, platform};

use crate::context::Context;

/// Systems write their caches back within about half a minute.
const WRITTEN_BACK_AFTER: Duration = Duration::from_secs(300);
const ON_DISK: &str = "on disk";

pub struct FlushMark {
    file: PathBuf,
    /// Tells this install from earlier ones in the same place.
    install: String,
}

impl FlushMark {
    /// `record` is a file that each install in that place writes anew.
    pub fn of(context: &Context, record: &Path) -> Self {
        let name = &base::sha256(record.as_os_str().as_encoded_bytes())[..32];
        let written = record.metadata().and_then(|found| found.modified()).ok();
        Self { file: context.store.flush_marks().join(name), install: format!("{written:?} ") }
    }

    /// Whether the install's files can be taken to be as they were written.
    pub fn holds(&self) -> bool {
        let mark = std::fs::read_to_string(&self.file).unwrap_or_default();
        match mark.strip_prefix(&self.install) {
            Some(ON_DISK) => true,
            Some(boot) if boot == platform::boot_id() => {
                let age = self
                    .file
                    .metadata()
                    .and_then(|found| found.modified())
                    .ok()
                    .and_then(|time| time.elapsed().ok());
                if age > Some(WRITTEN_BACK_AFTER) {
                    self.write(ON_DISK);
                }
                true
            }
            _ => false,
        }
    }

    /// Says that the files have just been written or compared.
    pub fn set(&self) {
        self.write(&platform::boot_id());
    }

    /// Has the next command compare the files.
    pub fn clear(&self) {
        _ = std::fs::remove_file(&self.file);
    }

    /// Without its mark, an install is only compared again.
    fn write(&self, status: &str) {
        // Renaming over a file would wait for the disk.
        self.clear();
        _ = files::write_cache(&self.file, format!("{}{status}", self.install).as_bytes());
    }
}
