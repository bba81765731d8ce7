//! The renames that are left of a commit. Whoever finds a journal carries them out.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base::{Result, files, platform};
use serde::{Deserialize, Serialize};

use super::Guard;
use crate::Profile;
use crate::packages::link_bins;
use crate::profile::{EXEMPTIONS, State};

/// Inside the profile, since a rename cannot leave its file system.
pub(super) const STAGE: &str = ".dshpin-change";
pub(super) const JOURNAL: &str = "journal.json";
pub(super) const NEW_STATE: &str = "state.json";

#[derive(Deserialize, Serialize)]
pub(super) struct Journal {
    /// Folders of node_modules that make way, and those that then come from the stage.
    pub outgoing: Vec<String>,
    pub incoming: Vec<String>,
    /// Set when the `.bin` folders must be made again.
    pub with_bins: Option<Vec<String>>,
    pub files: Vec<FileStep>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct FileStep {
    pub name: String,
    /// The digest of the file that this replaces. A file that has since been edited is left alone.
    pub replaces: Option<String>,
    pub removes: bool,
}

/// What every command does before it looks at a profile.
pub fn finish_interrupted(profile: &Profile) -> Result<()> {
    if profile.dir.join(STAGE).join(JOURNAL).exists() { Guard::acquire(profile).map(drop) } else { Ok(()) }
}

pub(super) fn recover(profile: &Profile) -> Result<()> {
    let stage = profile.dir.join(STAGE);
    if let Some(bytes) = files::read_optional(&stage.join(JOURNAL))? {
        profile
            .context
            .reporter
            .note(&format!("finishing an interrupted change to profile {}", profile.name));
        // One that cannot be read was cut short before anything had moved.
        match serde_json::from_slice::<Journal>(&bytes) {
            Ok(journal) if journal.stays_inside() => journal.apply(profile)?,
            _ => {}
        }
    }
    Ok(files::remove(&stage)?)
}

impl Journal {
    /// Can be run again from any point at which it was stopped.
    pub fn apply(&self, profile: &Profile) -> Result<()> {
        let (stage, modules) = (profile.dir.join(STAGE), profile.modules());
        fs_err::create_dir_all(&modules)?;
        let old = |index: usize| stage.join("old").join(index.to_string());
        let outgoing = self.outgoing.iter().enumerate().map(|(index, path)| (modules.join(path), old(index)));
        let incoming =
            self.incoming.iter().map(|path| (stage.join("node_modules").join(path), modules.join(path)));
        let moves: Vec<_> = outgoing.chain(incoming).collect();
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = move_once(from, to) {
                // As when Windows will not let go of a folder in use. No file has changed yet.
                moves[..done].iter().rev().try_for_each(|(from, to)| move_once(to, from))?;
                fs_err::remove_file(stage.join(JOURNAL))?;
                let hint = match error.kind() {
                    io::ErrorKind::CrossesDevices => "mount the profile's whole folder, not its node_modules",
                    io::ErrorKind::StorageFull => return Err(error.into()),
                    _ => "stop what is using the profile, and run the command again",
                };
                return Err(base::Problem::from(error).hint(hint));
            }
        }
        for scope in
            self.outgoing.iter().filter_map(|path| Path::new(path).parent()).filter(|parent| *parent != "")
        {
            _ = std::fs::remove_dir(modules.join(scope));
        }
        if let Some(with_bins) = &self.with_bins {
            link_bins(&modules, with_bins)?;
        }
        for (index, step) in self.files.iter().enumerate() {
            step.apply(profile, index)?;
        }
        if stage.join(NEW_STATE).exists() {
            // Renaming over a file would wait for the disk, and this one can be rebuilt.
            files::remove(&profile.dir.join(State::FILE))?;
            fs_err::rename(stage.join(NEW_STATE), profile.dir.join(State::FILE))?;
        }
        Ok(fs_err::remove_file(stage.join(JOURNAL))?)
    }

    fn stays_inside(&self) -> bool {
        let is_plain = |path: &String| {
            Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)))
        };
        let folders = self.outgoing.iter().chain(&self.incoming).chain(self.with_bins.iter().flatten());
        folders.chain(self.files.iter().map(|step| &step.name)).all(is_plain)
    }
}

/// Does nothing if the move has already happened.
fn move_once(from: &Path, to: &Path) -> io::Result<()> {
    if from.symlink_metadata().is_err() || to.symlink_metadata().is_ok() {
        return Ok(());
    }
    std::fs::rename(from, to).or_else(|_| {
        fs_err::create_dir_all(to.parent().unwrap_or(to))?;
        fs_err::rename(from, to)
    })
}

impl FileStep {
    /// Where the new content waits and where it goes. A symlink is written through, and its
    /// target may be on another file system.
    fn paths(&self, profile: &Profile, index: usize) -> (PathBuf, PathBuf) {
        let target = profile.dir.join(&self.name);
        match target.is_symlink().then(|| target.canonicalize().ok()).flatten() {
            Some(real) => (real.with_added_extension("dshpin-new"), real),
            None => (profile.dir.join(STAGE).join(format!("file-{index}")), target),
        }
    }

    pub fn write(&self, profile: &Profile, index: usize, bytes: &[u8]) -> io::Result<fs_err::File> {
        let (staged, target) = self.paths(profile, index);
        let mut file = fs_err::File::create(&staged)?;
        match target.metadata() {
            Ok(existing) => file.set_permissions(existing.permissions())?,
            Err(_) if self.name == EXEMPTIONS || self.name.starts_with('.') => {
                platform::set_mode(&staged, 0o600)?
            }
            Err(_) => {}
        }
        file.write_all(bytes).map(|()| file)
    }

    pub fn is_overtaken(&self, profile: &Profile) -> bool {
        std::fs::File::open(profile.dir.join(&self.name)).and_then(base::sha256_of).ok() != self.replaces
    }

    fn apply(&self, profile: &Profile, index: usize) -> io::Result<()> {
        let (staged, target) = self.paths(profile, index);
        if self.is_overtaken(profile) {
            return files::remove(&staged);
        }
        if self.removes {
            return files::remove(&profile.dir.join(&self.name));
        }
        fs_err::create_dir_all(target.parent().unwrap_or(&target))?;
        if staged.exists() { fs_err::rename(staged, target) } else { Ok(()) }
    }
}
