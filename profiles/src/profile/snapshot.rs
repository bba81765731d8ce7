//! The files that define a profile, in memory. A change edits one, and history keeps them.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::{Result, files, problem, text};
use resolver::Spec;

use super::{
    EXEMPTIONS, Exemptions, LOCK, MANIFEST, PATCH, PNPM_LOCK, ProfileManifest, WORKSPACE, Workspace,
};
use crate::lockfile::Lock;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The folder that the files are, or will be, in.
    pub dir: PathBuf,
    /// By path inside the folder, with slashes.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Snapshot {
    pub const FIXED_NAMES: [&str; 6] = [MANIFEST, PATCH, LOCK, WORKSPACE, PNPM_LOCK, EXEMPTIONS];

    pub fn empty(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), files: BTreeMap::new() }
    }

    pub fn read(dir: &Path) -> Result<Self> {
        let mut snapshot = Self::empty(dir);
        Self::FIXED_NAMES.into_iter().try_for_each(|name| snapshot.load(name))?;
        snapshot.referenced().iter().try_for_each(|name| snapshot.load(name))?;
        Ok(snapshot)
    }

    /// Only what composing the layers needs.
    pub fn read_layers(dir: &Path) -> Result<Self> {
        let mut snapshot = Self::empty(dir);
        [MANIFEST, PATCH].into_iter().try_for_each(|name| snapshot.load(name))?;
        snapshot
            .manifest()?
            .iter()
            .flat_map(ProfileManifest::overlays)
            .try_for_each(|name| snapshot.load(&name))?;
        Ok(snapshot)
    }

    /// Takes in a file from the disk, if it is there.
    pub fn load(&mut self, name: &str) -> Result<()> {
        self.files.extend(files::read_optional(&self.dir.join(name))?.map(|bytes| (name.to_owned(), bytes)));
        Ok(())
    }

    /// Overlays, package patches, and tarballs kept inside the profile.
    fn referenced(&self) -> Vec<String> {
        let Ok(Some(manifest)) = self.manifest() else { return Vec::new() };
        let patches = self.workspace(&manifest).unwrap_or_default().patches.into_values();
        let tarballs =
            manifest.dependencies().into_values().filter_map(|edge| match Spec::parse(&edge.spec) {
                Ok(Spec::File(path)) if path.ends_with(".tgz") => {
                    Some(path.trim_start_matches("./").to_owned())
                }
                _ => None,
            });
        manifest
            .overlays()
            .into_iter()
            .chain(patches)
            .chain(tarballs)
            .filter(|path| is_inside(path))
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.files.get(name).map(Vec::as_slice)
    }

    pub fn text(&self, name: &str) -> Result<Option<std::borrow::Cow<'_, str>>> {
        self.get(name).map(|bytes| text::decode(bytes, &self.dir.join(name))).transpose()
    }

    /// Whether a file has a byte-order mark, on which dsh's JSON reader fails.
    pub fn has_mark(&self, name: &str) -> bool {
        self.text(name).ok().flatten().is_some_and(|text| self.get(name) != Some(text.as_bytes()))
    }

    pub fn set(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(name.to_owned(), content.into());
    }

    pub fn manifest(&self) -> Result<Option<ProfileManifest>> {
        self.get(MANIFEST).map(|bytes| ProfileManifest::parse(bytes, &self.dir.join(MANIFEST))).transpose()
    }

    pub fn workspace(&self, manifest: &ProfileManifest) -> Result<Workspace> {
        Workspace::parse(self.get(WORKSPACE), &self.dir, manifest)
    }

    pub fn exemptions(&self) -> Result<Exemptions> {
        Exemptions::parse(self.get(EXEMPTIONS), &self.dir.join(EXEMPTIONS))
    }

    pub fn lock(&self) -> Result<Option<Lock>> {
        self.text(LOCK)?.map(|text| Lock::parse(&text, &self.dir.join(LOCK))).transpose()
    }

    /// Whether `saved` has all of this; it may also have files that nothing refers to any more.
    pub fn is_kept_in(&self, saved: &Self) -> bool {
        let names = self.files.keys().map(String::as_str).chain(Self::FIXED_NAMES);
        names.into_iter().all(|name| self.get(name) == saved.get(name))
    }

    pub fn append_to(&self, archive: &mut tar::Builder<impl Write>) -> io::Result<()> {
        // A copy brings .npmrc and .env along, and those go into no archive.
        self.files
            .iter()
            .filter(|(name, _)| is_inside(name))
            .try_for_each(|(name, bytes)| append(archive, &format!("profile/{name}"), bytes))
    }

    /// Takes an archive's entry if it is one of a snapshot's files.
    pub fn take_entry(&mut self, path: &str, content: &mut dyn Read) -> Result<()> {
        let Some(name) = path.strip_prefix("profile/") else { return Ok(()) };
        let mut bytes = Vec::new();
        let room =
            8 * files::MAX_FILE_BYTES - self.files.values().map(|bytes| bytes.len() as u64).sum::<u64>();
        let limit = room.min(files::MAX_FILE_BYTES);
        if !is_inside(name) || content.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            return Err(problem!("the archive's `{name}` is too large or leads outside the profile")
                .hint("export it again"));
        }
        self.set(name, bytes);
        Ok(())
    }
}

/// Adds a file with nothing of this machine in its header.
pub fn append(archive: &mut tar::Builder<impl Write>, path: &str, bytes: &[u8]) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, path, bytes)
}

/// Whether a path with slashes names an ordinary file inside the profile, on every platform.
pub fn is_inside(path: &str) -> bool {
    let is_ordinary = |part: &str| !part.is_empty() && !part.starts_with('.') && part != "node_modules";
    !path.contains(['\\', ':']) && path.split('/').all(is_ordinary)
}
