//! Reads through [`Files`], following links as Node will, and remembers what was read.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base::{Problem, Result, problem, text};
use oxc_resolver::{FileMetadata, FileSystem, ResolveError};

use super::Files;
use crate::manifest::Manifest;

/// Linux gives up on a path after as many.
const MAX_LINKS: usize = 40;

#[derive(Clone)]
pub struct Entry {
    /// The logical path with no link in it.
    pub real: PathBuf,
    pub is_dir: bool,
    pub size: u64,
}

/// Clones share one cache.
#[derive(Clone, Default)]
pub struct Disk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Files,
    entries: HashMap<PathBuf, Option<Entry>>,
    used: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
}

impl Disk {
    pub fn over(files: Files) -> Self {
        Self(Arc::new(Mutex::new(State { files, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn entry(&self, path: &Path) -> Option<Entry> {
        self.state().entry(&base::files::clean(path), 0)
    }

    /// The real path of a folder.
    pub fn folder(&self, path: &Path) -> Option<PathBuf> {
        self.entry(path).filter(|entry| entry.is_dir).map(|entry| entry.real)
    }

    /// The real path of a file, which becomes an input of the checks.
    pub fn file(&self, path: &Path) -> Option<PathBuf> {
        let real = self.entry(path).filter(|entry| !entry.is_dir)?.real;
        self.state().used.insert(real.clone());
        Some(real)
    }

    /// Where what has the real path `real` is now.
    pub fn physical(&self, real: &Path) -> Option<PathBuf> {
        self.state().files.locate(real)
    }

    pub fn bytes(&self, file: &Path) -> Result<Vec<u8>> {
        let physical = self.file(file).and_then(|real| self.physical(&real));
        let physical = physical.ok_or_else(|| problem!("there is no such file").hint("restore the file"));
        physical.and_then(|physical| base::files::read(&physical)).map_err(|problem| problem.in_file(file))
    }

    pub fn manifest(&self, dir: &Path) -> Result<Manifest> {
        let file = dir.join("package.json");
        Manifest::parse(&self.bytes(&file)?, file)
    }

    pub fn used(&self) -> Vec<PathBuf> {
        self.state().used.iter().cloned().collect()
    }

    pub fn links(&self) -> Vec<PathBuf> {
        self.state().links.iter().cloned().collect()
    }
}

impl State {
    fn entry(&mut self, path: &Path, links: usize) -> Option<Entry> {
        let unknown: Vec<_> =
            path.ancestors().take_while(|above| !self.entries.contains_key(*above)).collect();
        for path in unknown.into_iter().rev() {
            let entry = self.look_up(path, links);
            self.entries.insert(path.to_owned(), entry.clone());
            entry?;
        }
        self.entries.get(path)?.clone()
    }

    /// Looks at a path whose parent is known.
    fn look_up(&mut self, path: &Path, links: usize) -> Option<Entry> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Some(Entry { real: path.to_owned(), is_dir: true, size: 0 });
        };
        let parent = self.entries.get(parent)?.as_ref().filter(|parent| parent.is_dir)?.real.clone();
        let real = parent.join(name);
        let found = self.files.locate(&real).and_then(|at| Some((at.symlink_metadata().ok()?, at)));
        match found {
            None => self.files.creates_folder(&real).then_some(Entry { real, is_dir: true, size: 0 }),
            Some((metadata, physical)) if metadata.is_symlink() => {
                let target = base::files::clean(parent.join(physical.read_link().ok()?));
                self.links.insert(real);
                (links < MAX_LINKS).then(|| self.entry(&target, links + 1))?
            }
            // Reading a pipe or a device could wait forever.
            Some((metadata, _)) => (metadata.is_dir() || metadata.is_file()).then(|| Entry {
                real,
                is_dir: metadata.is_dir(),
                size: metadata.len(),
            }),
        }
    }
}

/// The resolver sees no links: they are followed here, where the mounts are known.
impl FileSystem for Disk {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.file(path).ok_or(io::ErrorKind::NotFound)?;
        let decoded = self
            .bytes(path)
            .and_then(|bytes| Ok(text::without_lone_surrogates(&text::decode(&bytes, path)?).into_owned()));
        let text = decoded.map_err(|problem: Problem| io::Error::other(problem))?;
        // Of two equal keys Node takes the last, and the resolver would take the first.
        Ok(serde_json::from_str::<serde_json::Value>(&text).map_or(text, |json| json.to_string()))
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let entry = self.entry(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(FileMetadata::new(!entry.is_dir, entry.is_dir, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.entry(path).ok_or(io::ErrorKind::NotFound)?.real)
    }
}
