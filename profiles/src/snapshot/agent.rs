//! The agent's files: the skills, presets, settings and instructions in the folder `dshpin.agent`.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Code, Problem, Result, files, problem, text};
use bundle::ignored;
use layers::{LockFormat, yaml};
use walkdir::{DirEntry, WalkDir};

use super::Snapshot;
use crate::names::is_inside;

/// Each change saves them all, so a link to some large folder is refused before it is read.
const MAX_FILES: usize = 5_000;
const MAX_BYTES: u64 = files::MAX_FILE_BYTES;

impl Snapshot {
    /// Takes in the files of any folder, under the name `folder`. Links are followed, as dsh follows them.
    pub fn load_folder(&mut self, folder: &str, from: &Path) -> Result<()> {
        let (mut count, mut bytes) = (0, 0);
        let walk = WalkDir::new(from).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_litter(entry)) {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                Err(error) if error.io_error().is_none_or(|it| it.kind() != std::io::ErrorKind::NotFound) => {
                    return Err(std::io::Error::from(error).into());
                }
                _ => continue,
            };
            let name =
                files::slashed(&Path::new(folder).join(entry.path().strip_prefix(from).unwrap_or(from)));
            let refused = |problem: Problem, file: &Path| Err(problem.code(Code::InvalidFile).in_file(file));
            if entry.path().to_str().is_none() || !is_inside(&name) {
                return refused(
                    problem!("not every system can hold this name").hint("rename it"),
                    entry.path(),
                );
            }
            (count, bytes) = (count + 1, bytes + entry.metadata().map_or(0, |about| about.len()));
            if count > MAX_FILES || bytes > MAX_BYTES {
                let large =
                    problem!("the folder holds more than {MAX_FILES} files or {} MiB", MAX_BYTES >> 20);
                return refused(
                    large.hint("keep large data in a package, or elsewhere in the project"),
                    from,
                );
            }
            self.load_as(&name, entry.path())?;
        }
        Ok(())
    }

    /// Takes in the agent's files, if package.json names their folder.
    pub fn load_agent(&mut self) -> Result<()> {
        let Some(folder) = self.agent_folder() else { return Ok(()) };
        self.load_folder(&folder, &self.dir.join(&folder))
    }

    /// None also where package.json cannot be read.
    pub fn agent_folder(&self) -> Option<String> {
        self.manifest().ok()?.agent().map(str::to_owned)
    }

    /// By their paths in the agent's folder.
    pub fn agent_files(&self) -> BTreeMap<&str, &[u8]> {
        let Some(folder) = self.agent_folder().map(|folder| folder + "/") else { return BTreeMap::new() };
        self.files
            .iter()
            .filter_map(|(name, bytes)| Some((name.strip_prefix(&folder)?, &bytes[..])))
            .collect()
    }

    /// What a lockfile has of them: the digests of those that a clone has too.
    pub fn shared_digests(&self) -> BTreeMap<String, String> {
        let mut digests = self.agent_digests();
        for name in ignored::by_git(&self.dir, &Vec::from_iter(digests.keys().cloned())) {
            digests.remove(&name);
        }
        digests
    }

    /// Drops the agent's files that git ignores, since they are one person's own.
    pub fn drop_ignored(&mut self) {
        for name in ignored::by_git(&self.dir, &Vec::from_iter(self.agent_digests().into_keys())) {
            self.files.remove(&name);
        }
    }

    /// The digests of them all, by their paths in the profile.
    pub fn agent_digests(&self) -> BTreeMap<String, String> {
        let folder = self.agent_folder().unwrap_or_default();
        let entry = |(name, bytes)| (format!("{folder}/{name}"), format!("sha256-{}", digest(name, bytes)));
        self.agent_files().into_iter().map(entry).collect()
    }
}

/// What editors, systems and running programs leave in a folder. It differs between two checkouts.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.')
        || name.ends_with('~')
        || name.starts_with("settings.yaml.")
        || ["node_modules", "__pycache__", "Thumbs.db", "desktop.ini"].contains(&&*name)
}

/// Settings and presets are digested as layers are. Other text counts whole, but for its line ends.
fn digest(name: &str, bytes: &[u8]) -> String {
    let is_config =
        name == "settings.yaml" || (name.starts_with("presets/") && name.ends_with("/agent.cordis.yml"));
    if is_config && let Ok(value) = yaml::parse(&text::decode_lossy(bytes), Path::new(name)) {
        return LockFormat::Two.digest(&value);
    }
    match str::from_utf8(bytes) {
        Ok(text) => base::sha256(text.replace("\r\n", "\n")),
        Err(_) => base::sha256(bytes),
    }
}
