//! Package folders that the history keeps whole, since no tarball has what was in them.

use std::io;
use std::path::{Path, PathBuf};

use base::files;
use installer::folders;
use serde::{Deserialize, Serialize};

use crate::profile::Profile;

/// In a history's folder: those with files of the user's, which dshpin never deletes.
const USERS: &str = "kept";
/// In a history's folder: what only a rollback needs, and goes with the last entry that names it.
pub const SHARED: &str = "shared";

/// What an entry says of a folder that left node_modules with it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Kept {
    /// The package's key, or empty for a folder that no rollback is to take.
    pub key: String,
    /// The first entry that had the folder, or 0 if that is unknown.
    pub since: u32,
    /// Inside the history's folder.
    pub folder: PathBuf,
    /// The files in it that are not the package's.
    pub own: Vec<String>,
}

/// A folder that a commit must keep first.
pub struct Leaving {
    source: PathBuf,
    nested: Vec<String>,
    pub destination: PathBuf,
    pub kept: Kept,
}

impl Leaving {
    /// Its place is named by its content, so that the same folder is stored once.
    pub fn new(
        profile: &Profile,
        source: &Path,
        nested: &[String],
        key: String,
        own: Vec<String>,
        since: u32,
        is_users: bool,
    ) -> io::Result<Self> {
        let mut lines = Vec::new();
        for entry in folders::entries(source, nested) {
            let (path, entry) = entry?;
            let content =
                entry.file_type().is_file().then(|| base::sha256_of(fs_err::File::open(entry.path())?));
            lines.push(format!(
                "{path:?} {:?} {:?}",
                content.transpose()?,
                std::fs::read_link(entry.path()).ok()
            ));
        }
        lines.sort();
        let name = format!(
            "{}-{}",
            source.file_name().unwrap_or_default().display(),
            &base::sha256(lines.join("\n"))[..12]
        );
        let folder = PathBuf::from(format!("{}/{name}", if is_users { USERS } else { SHARED }));
        let destination = files::clean(profile.private("history").join(&folder));
        Ok(Self {
            source: source.to_owned(),
            nested: nested.to_vec(),
            destination,
            kept: Kept { key, since, folder, own },
        })
    }

    /// Copies the folder and flushes the copy, which gets its name only once it is whole.
    pub fn keep(&self) -> io::Result<()> {
        if self.destination.exists() {
            return Ok(());
        }
        let unfinished = self.destination.with_file_name("unfinished");
        files::remove(&unfinished)?;
        folders::copy(&self.source, &unfinished, &self.nested)?;
        files::flush_folder(&unfinished)?;
        files::rename(&unfinished, &self.destination)
    }
}
