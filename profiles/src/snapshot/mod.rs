//! A profile's files, in memory. A change edits a copy, and history keeps them.

mod agent;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base::{Code, Result, files, platform, problem, text};
use layers::{Dialect, Layer, Repair};
use resolver::is_tarball;

use crate::exemptions::Exemptions;
use crate::manifest::ProfileManifest;
use crate::names::{EXEMPTIONS, FIXED, MANIFEST, PATCH, is_inside};

const MAX_TOTAL_BYTES: u64 = 512 << 20;
const PLAIN_MODE: u32 = 0o644;

#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The folder that the files are, or will be, in.
    pub dir: PathBuf,
    /// By path inside the folder, with slashes.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The modes of the files that are private or can be run.
    pub modes: BTreeMap<String, u32>,
}

impl Snapshot {
    pub const PATCH_TEMPLATE: &str = "\
# This profile's own layer, applied after its bundles: a YAML list of entries that
# change a row by its id or insert new rows. Values may be `!!js` expressions.
[]
";

    pub fn empty(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), files: BTreeMap::new(), modes: BTreeMap::new() }
    }

    /// Those of the named files that exist.
    pub fn of(dir: &Path, names: &[&str]) -> Result<Self> {
        let mut snapshot = Self::empty(dir);
        names.iter().try_for_each(|name| snapshot.load(name))?;
        Ok(snapshot)
    }

    /// Takes in one of the folder's files, if it is there.
    pub fn load(&mut self, name: &str) -> Result<()> {
        self.load_as(name, &self.dir.join(name))
    }

    /// Takes in any file under a name, if it is there.
    pub fn load_as(&mut self, name: &str, file: &Path) -> Result<()> {
        let content = match file.metadata() {
            // The store would refuse it, so all that can happen to it is that it is removed.
            Ok(found) if is_tarball(name) && found.len() > store::MAX_TARBALL_BYTES => None,
            Ok(found) if is_tarball(name) && found.is_file() => Some(fs_err::read(file)?),
            _ => files::read_optional(file)?,
        };
        if let Some(bytes) = content {
            self.set(name, bytes);
            self.set_mode(name, platform::mode(&file.metadata()?));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.files.get(name).map(Vec::as_slice)
    }

    pub fn text(&self, name: &str) -> Result<Option<Cow<'_, str>>> {
        self.get(name).map(|bytes| text::decode(bytes, &self.dir.join(name))).transpose()
    }

    pub fn set(&mut self, name: &str, content: impl Into<Vec<u8>>) {
        self.files.insert(name.to_owned(), content.into());
    }

    /// Keeps only what does not depend on the machine's umask.
    fn set_mode(&mut self, name: &str, mode: u32) {
        let runnable = if mode & 0o100 == 0 { PLAIN_MODE } else { 0o755 };
        let mode = if mode & 0o044 == 0 { runnable & 0o700 } else { runnable };
        if mode != PLAIN_MODE {
            self.modes.insert(name.to_owned(), mode);
        }
    }

    /// These files with another set in their place. A file that nothing refers to any more stays,
    /// unless it is the agent's.
    pub fn replaced_by(&self, other: &Self) -> Self {
        let mut replaced = self.clone();
        let agent = self.agent_folder();
        let is_agents = |name: &str| agent.as_ref().is_some_and(|folder| Path::new(name).starts_with(folder));
        replaced.files.retain(|name, _| !FIXED.contains(&name.as_str()) && !is_agents(name));
        replaced.files.extend(other.files.clone());
        replaced.modes.extend(other.modes.clone());
        replaced
    }

    /// The names of the files that `after` adds, changes or lacks.
    pub fn changed_in(&self, after: &Self) -> Vec<String> {
        let names = after.files.keys().chain(self.files.keys().filter(|name| !after.has(name)));
        names.filter(|name| after.get(name) != self.get(name)).cloned().collect()
    }

    /// Whether `saved` has all of this; it may also have files that nothing refers to any more.
    pub fn is_kept_in(&self, saved: &Self) -> bool {
        self.files.keys().map(String::as_str).chain(FIXED).all(|name| self.get(name) == saved.get(name))
            && self.agent_files().len() == saved.agent_files().len()
    }

    pub fn manifest(&self) -> Result<ProfileManifest> {
        let file = self.dir.join(MANIFEST);
        let missing = || {
            problem!("there is no such file").code(Code::NoSuchProfile).in_file(&file).hint("check the path")
        };
        ProfileManifest::parse(self.get(MANIFEST).ok_or_else(missing)?, &file)
    }

    /// Rewrites package.json only if its content changes.
    pub fn edit_manifest<T>(&mut self, edit: impl FnOnce(&mut ProfileManifest) -> T) -> Result<T> {
        let original = self.manifest()?;
        let mut edited = original.clone();
        let outcome = edit(&mut edited);
        if edited != original {
            self.set(MANIFEST, edited.to_bytes());
        }
        Ok(outcome)
    }

    /// `edit` gets the profile's patch as the host can read it.
    pub fn edit_patch(
        &mut self,
        dialect: Dialect,
        edit: impl FnOnce(&str, &Path) -> Result<String>,
    ) -> Result<()> {
        let (file, bytes) =
            (self.dir.join(PATCH), self.get(PATCH).unwrap_or(Self::PATCH_TEMPLATE.as_bytes()));
        let readable = match Layer::parse("", &file, bytes, dialect)?.repair {
            Some(repair) => repair.text,
            None => text::decode(bytes, &file)?.into_owned(),
        };
        let edited = edit(&readable, &file)?;
        if edited != readable {
            self.set(PATCH, edited);
        }
        Ok(())
    }

    /// The names of the profile's own layers.
    pub fn layer_names(&self) -> Result<Vec<String>> {
        Ok(self.manifest()?.overlays().into_iter().chain([PATCH.to_owned()]).collect())
    }

    /// The files that dshpin can read and the host cannot, by name.
    pub fn repairs(&self, dialect: Dialect) -> Result<Vec<(String, Repair)>> {
        let marked = self.text(MANIFEST)?.filter(|text| self.get(MANIFEST) != Some(text.as_bytes()));
        let reason = "it starts with a byte-order mark".to_owned();
        let manifest = marked.map(|text| (MANIFEST.to_owned(), Repair { reason, text: text.into_owned() }));
        let repair = |name: String| Repair::of(self.get(&name)?, dialect).map(|repair| (name, repair));
        Ok(manifest.into_iter().chain(self.layer_names()?.into_iter().filter_map(repair)).collect())
    }

    pub fn exemptions(&self) -> Result<Exemptions> {
        Exemptions::parse(self.get(EXEMPTIONS), &self.dir.join(EXEMPTIONS))
    }

    pub fn append_to(&self, archive: &mut tar::Builder<impl Write>) -> io::Result<()> {
        for (name, bytes) in &self.files {
            append(archive, &format!("profile/{name}"), bytes, self.modes.get(name).copied())?;
        }
        Ok(())
    }

    /// Takes an archive's entry if it is one of a snapshot's files.
    pub fn take_entry(&mut self, entry: &mut store::Entry) -> Result<()> {
        let path = entry.path.clone();
        let Some(name) = path.strip_prefix("profile/") else { return Ok(()) };
        let held: u64 = self.files.values().map(|bytes| bytes.len() as u64).sum();
        let limit = if is_tarball(name) { store::MAX_TARBALL_BYTES } else { files::MAX_FILE_BYTES };
        if !is_inside(name) || entry.size > limit.min(MAX_TOTAL_BYTES - held) {
            let invalid = problem!("the archive's `{name}` is too large or leads outside the profile");
            return Err(invalid.code(Code::InvalidFile).hint("export it again"));
        }
        let mut bytes = vec![0; entry.size as usize];
        entry.read_exact(&mut bytes)?;
        self.set(name, bytes);
        self.set_mode(name, entry.mode.unwrap_or(PLAIN_MODE));
        Ok(())
    }
}

/// Adds a file with nothing of this machine in its header.
pub fn append(
    archive: &mut tar::Builder<impl Write>,
    path: &str,
    bytes: &[u8],
    mode: Option<u32>,
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(bytes.len() as u64);
    header.set_mode(mode.unwrap_or(PLAIN_MODE));
    archive.append_data(&mut header, path, bytes)
}
