//! Files that a plan must find on the disk, and that stay only if it is committed.

use std::path::{Path, PathBuf};

use base::{Result, files};

#[must_use = "dropping it takes the files away again"]
pub struct Provisional {
    /// Each with the content that it had, if any.
    paths: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// Removed if they end up empty.
    folders: Vec<PathBuf>,
}

impl Provisional {
    /// For the folder of a profile that may never come to exist.
    pub(crate) fn within(dir: &Path) -> Self {
        Self { paths: Vec::new(), folders: vec![dir.to_owned()] }
    }

    /// Answers for a path that the caller is about to create.
    pub(crate) fn claim(&mut self, path: &Path) {
        self.folders.extend(path.ancestors().skip(1).take_while(|above| !above.exists()).map(Path::to_owned));
        self.paths.push((path.to_owned(), None));
    }

    pub(crate) fn write(&mut self, file: &Path, content: &[u8]) -> Result<()> {
        match files::read_optional(file)? {
            None => self.claim(file),
            original => self.paths.push((file.to_owned(), original)),
        }
        Ok(files::write_cache(file, content)?)
    }

    pub fn keep(&mut self) {
        self.paths.clear();
    }
}

impl Drop for Provisional {
    fn drop(&mut self) {
        for (path, original) in &self.paths {
            _ = original
                .as_ref()
                .map_or_else(|| files::remove(path), |bytes| files::write_cache(path, bytes));
        }
        // Deepest first.
        self.folders.sort();
        self.folders.iter().rev().for_each(|folder| _ = std::fs::remove_dir(folder));
    }
}
