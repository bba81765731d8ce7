//! The one way in which a profile is written.
//!
//! All that can fail for lack of space is written into a stage and flushed first. The change happens
//! when its journal gets its name. Only renames follow, and if one fails, the others are undone.

mod guard;
mod journal;

use std::io::{self, Write};
use std::path::PathBuf;

use base::{Code, Problem, Result, files, parallel, platform, problem};
use installer::trash;

use self::guard::Guard;
use self::journal::{Journal, NEW, STAGE, Step};
use crate::history::{History, Leaving};
use crate::names::{EXEMPTIONS, PATCH};
use crate::profile::Profile;
use crate::snapshot::Snapshot;
use crate::state::State;

/// The journal's name in the stage says what is to be done with it.
const UNCOMMITTED: &str = "draft.json";
const TO_CARRY_OUT: &str = "journal.json";
const TO_UNDO: &str = "undo.json";

pub struct Transaction {
    profile: Profile,
    _guard: Guard,
}

/// What a commit makes real.
pub(crate) struct Commit<'a> {
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    /// What the history keeps: `after`, or what the caller is about to make of it.
    pub kept: &'a Snapshot,
    /// Paths in the profile to replace with the stage's, or to remove if it has none.
    pub folders: &'a [String],
    pub state: &'a State,
    /// Folders that the history must keep.
    pub leaving: &'a [Leaving],
    /// What the history will say.
    pub action: &'a str,
}

impl Transaction {
    /// Waits for its turn, and finishes a commit that was interrupted.
    pub fn begin(profile: &Profile) -> Result<Self> {
        let transaction = Self { profile: profile.clone(), _guard: Guard::acquire(profile)? };
        if is_interrupted(profile) {
            profile.context.reporter.note(&format!("finishing an interrupted change to profile {profile}"));
            match transaction.finish() {
                Err(problem) if is_interrupted(profile) => return Err(problem),
                Err(problem) => profile.context.reporter.warn(&problem.context("it was undone")),
                Ok(()) => {}
            }
        }
        files::remove(&profile.dir.join(STAGE))?;
        Ok(transaction)
    }

    /// What every command does before it looks at a profile.
    pub fn finish_interrupted(profile: &Profile) -> Result<()> {
        if is_interrupted(profile) { Self::begin(profile).map(drop) } else { Ok(()) }
    }

    /// Makes the folder in which a plan puts what is to come into the profile.
    pub fn stage(&self) -> Result<PathBuf> {
        // Node follows it, and then finds packages in other places than the checks would.
        if self.profile.modules().is_symlink() {
            let link =
                problem!("this is a link, and a profile needs a folder of its own").code(Code::InvalidFile);
            return Err(link
                .in_file(self.profile.modules())
                .hint("delete the link; dshpin installs the packages again"));
        }
        files::create_private(&self.in_stage(""))?;
        Ok(self.in_stage(NEW))
    }

    pub(crate) fn commit(&self, commit: &Commit) -> Result<()> {
        let profile = &self.profile;
        let (journal, mut written) = self.prepare(commit)?;
        // A throwaway copy needs neither a history nor the disk.
        let is_lasting = profile.original.is_none();
        let is_news = !commit.before.changed_in(commit.after).is_empty() || !commit.leaving.is_empty();
        let history = (is_lasting && is_news).then(|| History::of(profile));
        if let Some(history) = &history {
            history.save_edits(commit.before)?;
            written.push(history.prepare(commit.kept, commit.action, commit.leaving)?);
        }
        if is_lasting {
            profile.context.store.register_home(&profile.context.home)?;
            // Some drives have no links. Only a boot cannot do without this one, and it says so.
            _ = profile.register();
            // Together they wait for the disk about once.
            parallel::map_on(written.len(), &written, fs_err::File::sync_all)
                .into_iter()
                .collect::<io::Result<()>>()?;
        }
        drop(written);

        files::rename(&self.in_stage(UNCOMMITTED), &self.in_stage(TO_CARRY_OUT))?;
        let flushed = if is_lasting { platform::sync_folder(&self.in_stage("")) } else { Ok(()) };
        self.conclude(&journal, flushed.and_then(|()| journal.carry_out(&profile.dir)))?;
        // The change has happened; a state that history misses is saved ahead of the next one.
        if let Some(Err(problem)) = history.map(|history| history.keep_prepared()) {
            profile.context.reporter.warn(&problem.context("the change is not in the history"));
        }
        Ok(())
    }

    /// Writes the journal and the new files into the stage. Returns them open, to be flushed.
    fn prepare(&self, commit: &Commit) -> Result<(Journal, Vec<fs_err::File>)> {
        let (dir, Commit { before, after, .. }) = (&self.profile.dir, commit);
        files::write_cache(
            &self.in_stage(NEW).join(State::FILE),
            &serde_json::to_vec(commit.state).map_err(io::Error::from)?,
        )?;
        // The state goes first: if node_modules is another file system, it fails before any folder has moved.
        let folders = [State::FILE].into_iter().chain(commit.folders.iter().map(String::as_str));
        let arrives = |path| files::is_taken(&self.in_stage(NEW).join(path));
        let mut steps: Vec<_> =
            folders.map(|path| Step::Folder { path: path.to_owned(), arrives: arrives(path) }).collect();

        let (mut names, mut written) = (before.changed_in(after), Vec::new());
        // A running host reloads the patch at once, so the rest must be in place by then.
        names.sort_by_key(|name| name == PATCH);
        for name in names {
            let [old, new] = [before, after].map(|files| files.get(&name).map(base::sha256));
            if journal::digest(&dir.join(&name)) != old {
                let overtaken = problem!("this file was saved while dshpin was working").code(Code::Busy);
                return Err(overtaken.in_file(dir.join(name)).hint("run the command again"));
            }
            if platform::is_write_protected(&dir.join(&name)) {
                let protected = problem!("this file is read-only").code(Code::Io);
                return Err(protected.in_file(dir.join(name)).hint("clear that mark in its properties"));
            }
            let mode = if name == EXEMPTIONS { Some(0o600) } else { after.modes.get(&name).copied() };
            let step = Step::File { path: name, before: old, after: new };
            if let Some(content) = after.get(step.path()) {
                written.push(step.stage(dir, steps.len(), content, mode)?);
            }
            steps.push(step);
        }
        let (journal, mut record) = (Journal(steps), fs_err::File::create(self.in_stage(UNCOMMITTED))?);
        record.write_all(&serde_json::to_vec(&journal).map_err(io::Error::from)?)?;
        written.push(record);
        Ok((journal, written))
    }

    /// Takes up a journal that an earlier command left. One that cannot be read was cut short before
    /// anything had moved.
    fn finish(&self) -> Result<()> {
        let read = |name| {
            let journal = serde_json::from_slice::<Journal>(&std::fs::read(self.in_stage(name)).ok()?).ok();
            journal.filter(Journal::stays_inside)
        };
        match (read(TO_CARRY_OUT), read(TO_UNDO)) {
            (Some(journal), _) => self.conclude(&journal, journal.carry_out(&self.profile.dir)),
            (_, Some(journal)) => Ok(self.undo(&journal)?),
            _ => Ok(()),
        }
    }

    /// Closes a journal whose renames were made, or undoes it if one failed.
    fn conclude(&self, journal: &Journal, renames: io::Result<()>) -> Result<()> {
        let Err(error) = renames else {
            journal.clear_up(&self.profile.dir);
            // If it stays, the next command finds nothing left to do.
            _ = std::fs::remove_file(self.in_stage(TO_CARRY_OUT));
            return Ok(());
        };
        files::rename(&self.in_stage(TO_CARRY_OUT), &self.in_stage(TO_UNDO))?;
        self.undo(journal)?;
        Err(match error.kind() {
            io::ErrorKind::StorageFull => error.into(),
            io::ErrorKind::CrossesDevices => {
                Problem::from(error).hint("mount the profile's whole folder, not its node_modules")
            }
            _ => Problem::from(error).hint("stop what is using the profile, and run the command again"),
        })
    }

    fn undo(&self, journal: &Journal) -> io::Result<()> {
        journal.undo(&self.profile.dir)?;
        journal.clear_up(&self.profile.dir);
        fs_err::remove_file(self.in_stage(TO_UNDO))
    }

    fn in_stage(&self, name: &str) -> PathBuf {
        self.profile.dir.join(STAGE).join(name)
    }
}

/// Removes the stage, unless a journal still needs it.
impl Drop for Transaction {
    fn drop(&mut self) {
        if !is_interrupted(&self.profile) {
            _ = trash::discard(&self.profile.context, &self.profile.dir.join(STAGE));
        }
    }
}

fn is_interrupted(profile: &Profile) -> bool {
    let stage = profile.dir.join(STAGE);
    stage.exists() && [TO_CARRY_OUT, TO_UNDO].iter().any(|name| stage.join(name).exists())
}
