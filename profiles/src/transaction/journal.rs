//! The renames that make a staged change real. They can be carried on, or undone, from any point at
//! which they were stopped.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use base::{files, platform};
use serde::{Deserialize, Serialize};

/// Inside the profile, since a rename cannot leave its file system.
pub const STAGE: &str = ".dshpin-change";
/// In the stage: what comes into the profile, each under its path there.
pub const NEW: &str = "new";
/// In the stage: what has left the profile, each under the number of its step.
const OLD: &str = "old";

#[derive(Deserialize, Serialize)]
pub struct Journal(pub Vec<Step>);

/// Each has a path inside the profile.
#[derive(Deserialize, Serialize)]
pub enum Step {
    /// What is there makes way and, if something `arrives`, the stage's takes its place.
    Folder { path: String, arrives: bool },
    /// A user's file is replaced in one rename, unless it no longer has the digest `before`.
    File { path: String, before: Option<String>, after: Option<String> },
}

/// Where a step's subject is, where its successor waits, and where it goes.
struct Paths {
    target: PathBuf,
    new: PathBuf,
    old: PathBuf,
}

impl Journal {
    pub fn carry_out(&self, dir: &Path) -> io::Result<()> {
        self.0.iter().enumerate().try_for_each(|(number, step)| step.carry_out(&step.paths(dir, number)))
    }

    pub fn undo(&self, dir: &Path) -> io::Result<()> {
        self.0.iter().enumerate().rev().try_for_each(|(number, step)| step.undo(&step.paths(dir, number)))
    }

    /// Removes what the steps leave outside the stage: spare files beside a link's target, and empty folders.
    pub fn clear_up(&self, dir: &Path) {
        for (number, step) in self.0.iter().enumerate() {
            let Paths { target, new, old } = step.paths(dir, number);
            if target != dir.join(step.path()) {
                _ = [new, old].map(std::fs::remove_file);
            } else if !files::is_taken(&target) {
                let mut parents = target.ancestors().skip(1).take_while(|parent| *parent != dir);
                _ = parents.try_for_each(std::fs::remove_dir);
            }
        }
    }

    pub fn stays_inside(&self) -> bool {
        self.0.iter().all(|step| files::stays_inside(step.path()))
    }
}

impl Step {
    pub fn path(&self) -> &str {
        let (Self::Folder { path, .. } | Self::File { path, .. }) = self;
        path
    }

    /// A file that is a link is written through, and its target may be on another file system.
    fn paths(&self, dir: &Path, number: usize) -> Paths {
        let (target, stage) = (dir.join(self.path()), dir.join(STAGE));
        if matches!(self, Self::File { after: Some(_), .. }) && target.is_symlink() {
            let target = link_target(target);
            let [new, old] = ["dshpin-new", "dshpin-old"].map(|ending| target.with_added_extension(ending));
            return Paths { target, new, old };
        }
        Paths {
            target,
            new: stage.join(NEW).join(self.path()),
            old: stage.join(OLD).join(number.to_string()),
        }
    }

    /// Writes a file's new content, and keeps the old for an undo. `mode` is for a file that is new.
    pub fn stage(
        &self,
        dir: &Path,
        number: usize,
        content: &[u8],
        mode: Option<u32>,
    ) -> io::Result<fs_err::File> {
        let Paths { target, new, old } = self.paths(dir, number);
        for file in [&new, &old] {
            files::remove(file)?;
            fs_err::create_dir_all(file.parent().unwrap_or(file))?;
        }
        let mut file = fs_err::File::create(&new)?;
        if let Ok(existing) = target.metadata() {
            // Some file systems have no hard links, and Windows would hold one for as long as the file.
            if cfg!(windows) || std::fs::hard_link(&target, &old).is_err() {
                fs_err::copy(&target, &old)?;
            }
            file.set_permissions(existing.permissions())?;
        } else if let Some(mode) = mode {
            platform::set_mode(&new, mode)?;
        }
        file.write_all(content).map(|()| file)
    }

    fn carry_out(&self, Paths { target, new, old }: &Paths) -> io::Result<()> {
        match self {
            Self::Folder { arrives: true, .. } if !files::is_taken(new) => Ok(()),
            Self::Folder { arrives, .. } => {
                move_all(target, old)?;
                if *arrives { files::rename(new, target) } else { Ok(()) }
            }
            Self::File { before, .. } if digest(target) != *before => Ok(()),
            Self::File { after: None, .. } => files::rename(target, old),
            Self::File { .. } => move_all(new, target),
        }
    }

    fn undo(&self, Paths { target, new, old }: &Paths) -> io::Result<()> {
        match self {
            Self::Folder { arrives, .. } => {
                if *arrives && !files::is_taken(new) {
                    move_all(target, new)?;
                }
                move_all(old, target)
            }
            Self::File { after, .. } if digest(target) != *after => Ok(()),
            Self::File { before: None, .. } => files::rename(target, new),
            Self::File { .. } => move_all(old, target),
        }
    }
}

pub fn digest(file: &Path) -> Option<String> {
    std::fs::File::open(file).and_then(base::sha256_of).ok()
}

/// Moves what is at `from`, if anything is. A folder that cannot be renamed, as one from a lower layer of
/// a container's image, moves piece by piece.
fn move_all(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(found) = from.symlink_metadata() else { return Ok(()) };
    if !(found.is_dir() && to.is_dir()) {
        match files::rename(from, to) {
            Err(error) if found.is_dir() && error.kind() == ErrorKind::CrossesDevices => {
                fs_err::create_dir_all(to)?
            }
            outcome => return outcome,
        }
    }
    for child in files::children(from) {
        move_all(&child, &to.join(child.file_name().unwrap_or_default()))?;
    }
    fs_err::remove_dir(from)
}

/// Where a chain of links ends, even if nothing is there yet.
fn link_target(link: PathBuf) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(std::fs::read_link(link).ok()?));
    std::iter::successors(Some(link.clone()), follow).take(MAX_LINKS).last().unwrap_or(link)
}
