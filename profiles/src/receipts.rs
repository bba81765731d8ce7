//! When and how each folder of a node_modules was installed. A file that is newer than that is not
//! dshpin's to delete. Receipts are a cache: a folder that has none is compared with its tarball.

use std::collections::BTreeMap;
use std::time::SystemTime;

use base::files;
use installer::Placed;
use serde::{Deserialize, Serialize};

use crate::history::History;
use crate::profile::Profile;

#[derive(Clone, Deserialize, Serialize)]
pub struct Receipt {
    /// The content id that the state had for the folder.
    pub content: String,
    /// By the file system's clock.
    pub time: SystemTime,
    /// The first history entry that has the folder.
    pub entry: u32,
    /// It was built or copied, so no tarball can give it again.
    pub is_only_copy: bool,
}

/// By the folder's path.
pub type Receipts = BTreeMap<String, Receipt>;

/// Those that are for what is `placed` now.
pub fn read(profile: &Profile, placed: &Placed) -> Receipts {
    let saved = std::fs::read(profile.private("receipts")).unwrap_or_default();
    let mut receipts: Receipts = serde_json::from_slice(&saved).unwrap_or_default();
    receipts.retain(|path, receipt| placed.contents.get(path) == Some(&receipt.content));
    receipts
}

/// Those that have no entry yet get the history's last.
pub fn write(profile: &Profile, mut receipts: Receipts) {
    let entry = History::of(profile).numbers().pop().unwrap_or_default();
    receipts.values_mut().filter(|receipt| receipt.entry == 0).for_each(|receipt| receipt.entry = entry);
    // Renaming over a file would wait for the disk.
    _ = std::fs::remove_file(profile.private("receipts"));
    _ = files::write_cache(&profile.private("receipts"), &serde_json::to_vec(&receipts).unwrap_or_default());
}
