//! The states that a profile has had: one numbered tar file each, private to the user.

mod kept;

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;

use base::{Code, Remedy, Result, files, platform, problem, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::kept::SHARED;
pub use self::kept::{Kept, Leaving};
use crate::names::{MANIFEST, is_inside};
use crate::profile::Profile;
use crate::snapshot::{Snapshot, append};

const FORMAT: u32 = 2;
/// A larger file is stored once, beside the entries that have it.
const LARGE_BYTES: usize = 1 << 20;
const ENTRIES_KEPT: usize = 100;
const ABOUT: &str = "entry.json";
const PREPARED: &str = "prepared";

pub struct History {
    profile: Profile,
    dir: PathBuf,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Entry {
    pub format: u32,
    pub number: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    /// What led to this state.
    pub action: String,
    /// The package folders that left node_modules with it, and that no tarball has.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    kept: Vec<Kept>,
    /// Where its large files are, inside the history's folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    large: BTreeMap<String, String>,
}

impl History {
    pub fn of(profile: &Profile) -> Self {
        Self { profile: profile.clone(), dir: profile.private("history") }
    }

    /// Oldest first.
    pub fn numbers(&self) -> Vec<u32> {
        let files = files::children(&self.dir);
        let mut numbers: Vec<_> = files
            .iter()
            .filter_map(|file| file.file_name()?.to_str()?.strip_suffix(".tar")?.parse().ok())
            .collect();
        numbers.sort_unstable();
        numbers
    }

    /// Oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.numbers().into_iter().map(|number| Ok(self.read(number, false)?.0)).collect()
    }

    pub fn snapshot(&self, number: u32) -> Result<Snapshot> {
        Ok(self.read(number, true)?.1)
    }

    /// By package key, the folders that an entry's state had and that have left since.
    pub(crate) fn folders_of(&self, number: u32) -> Result<BTreeMap<String, Kept>> {
        let mut found = BTreeMap::new();
        for later in self.numbers().into_iter().filter(|later| *later > number) {
            for kept in self.read(later, false)?.0.kept {
                let folder = self.dir.join(&kept.folder);
                if kept.since <= number && files::stays_inside(&kept.folder) && folder.exists() {
                    found.entry(kept.key.clone()).or_insert(Kept { folder, ..kept });
                }
            }
        }
        Ok(found)
    }

    pub fn file(&self, number: u32) -> PathBuf {
        self.dir.join(format!("{number}.tar"))
    }

    fn read(&self, number: u32, with_files: bool) -> Result<(Entry, Snapshot)> {
        let (file, name) = (self.file(number), &self.profile.name);
        if !file.exists() {
            return Err(problem!("the history of {} has no entry {number}", self.profile)
                .code(Code::NotInProfile)
                .in_profile(name)
                .remedy(Remedy::SeeHistory));
        }
        let damaged = |cause: &dyn std::fmt::Display| {
            problem!("this history entry is damaged: {cause}")
                .code(Code::InvalidFile)
                .in_file(&file)
                .hint("delete it")
        };
        let mut archive = store::Archive::new(std::io::BufReader::new(fs_err::File::open(&file)?));
        let mut about = Vec::new();
        std::io::copy(
            &mut archive.next_entry().map_err(|e| damaged(&e))?.ok_or_else(|| damaged(&"it is empty"))?,
            &mut about,
        )?;
        let entry: Entry = text::parse_json(&about, &file)?;
        if entry.format > FORMAT {
            return Err(problem!("a newer dshpin wrote this history entry")
                .code(Code::NewerFormat)
                .in_file(&file)
                .hint("upgrade dshpin"));
        }
        let mut snapshot = Snapshot::empty(&self.profile.dir);
        if !with_files {
            return Ok((entry, snapshot));
        }
        for (name, stored) in
            entry.large.iter().filter(|(name, stored)| is_inside(name) && files::stays_inside(stored))
        {
            snapshot.set(name, fs_err::read(self.dir.join(stored)).map_err(|error| damaged(&error))?);
        }
        while let Some(mut member) = archive.next_entry().map_err(|error| damaged(&error))? {
            snapshot.take_entry(&mut member)?;
        }
        Ok((entry, snapshot))
    }

    /// The newest entry's number, if the profile's files are still as it has them.
    pub fn current(&self, files: &Snapshot) -> Option<u32> {
        self.numbers().pop().filter(|&last| self.snapshot(last).is_ok_and(|saved| files.is_kept_in(&saved)))
    }

    /// Saves files that were edited since the last entry, so that no change can lose them.
    pub fn save_edits(&self, files: &Snapshot) -> Result<()> {
        if !files.has(MANIFEST) || self.current(files).is_some() {
            return Ok(());
        }
        let action = if self.numbers().is_empty() { "as dshpin found it" } else { "edited outside dshpin" };
        self.prepare(files, action, &[])?.sync_all()?;
        self.keep_prepared()
    }

    fn next_number(&self) -> u32 {
        self.numbers().last().map_or(1, |last| last.saturating_add(1))
    }

    /// Writes the next entry under a name that does not count yet, for the caller to flush.
    pub fn prepare(&self, files: &Snapshot, action: &str, leaving: &[Leaving]) -> Result<fs_err::File> {
        let number = self.next_number();
        if number == 1 {
            files::create_private(&self.dir)?;
        }
        let time = Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        leaving.iter().try_for_each(Leaving::keep)?;
        let (large, small): (Vec<_>, Vec<_>) =
            files.files.iter().partition(|(_, content)| content.len() > LARGE_BYTES);
        let entry = Entry {
            format: FORMAT,
            number,
            time,
            action: action.to_owned(),
            kept: leaving.iter().map(|leaving| leaving.kept.clone()).collect(),
            large: large
                .into_iter()
                .map(|(name, content)| Ok((name.clone(), self.store_once(content)?)))
                .collect::<Result<_>>()?,
        };
        let mut archive = tar::Builder::new(Vec::new());
        append(&mut archive, ABOUT, serde_json::json!(entry).to_string().as_bytes(), None)?;
        for (name, content) in small {
            append(&mut archive, &format!("profile/{name}"), content, files.modes.get(name).copied())?;
        }
        let mut file = fs_err::File::create(self.dir.join(PREPARED))?;
        platform::set_mode(file.path(), 0o600)?;
        file.write_all(&archive.into_inner()?)?;
        Ok(file)
    }

    fn store_once(&self, content: &[u8]) -> Result<String> {
        let name = format!("{SHARED}/{}", base::sha256(content));
        if !self.dir.join(&name).exists() {
            files::write_private(&self.dir.join(&name), content)?;
        }
        Ok(name)
    }

    /// Deletes what no entry names any more.
    pub fn prune(&self) -> Result<()> {
        let stored = files::children(&self.dir.join(SHARED));
        let mut named = HashSet::new();
        for entry in if stored.is_empty() { Vec::new() } else { self.entries()? } {
            named.extend(entry.large.values().map(|name| self.dir.join(name)));
            named.extend(entry.kept.iter().map(|kept| self.dir.join(&kept.folder)));
        }
        Ok(stored.iter().filter(|path| !named.contains(*path)).try_for_each(|path| files::remove(path))?)
    }

    pub fn keep_prepared(&self) -> Result<()> {
        files::rename(&self.dir.join(PREPARED), &self.file(self.next_number()))?;
        let numbers = self.numbers();
        let expired = &numbers[..numbers.len().saturating_sub(ENTRIES_KEPT)];
        expired.iter().try_for_each(|&old| files::remove(&self.file(old)))?;
        if expired.is_empty() { Ok(()) } else { self.prune() }
    }

    /// Keeps a file from outside the profile as it was before a repair.
    pub fn keep_original(&self, file: &std::path::Path) -> Result<PathBuf> {
        let bytes = files::read(file)?;
        files::create_private(&self.dir)?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let copy = self.dir.join(format!("original-{}-{name}", &base::sha256(&bytes)[..8]));
        files::write_private(&copy, &bytes)?;
        Ok(copy)
    }
}
