//! Making a plan real. All that can fail for lack of space is written into a stage and flushed
//! first. The change happens when its journal gets its name.

use std::io::{self, Write};
use std::path::PathBuf;

use base::{Result, parallel, platform, problem};

use super::journal::{FileStep, JOURNAL, Journal, NEW_STATE, STAGE};
use crate::context::create_private;
use crate::packages::Layout;
use crate::profile::{PATCH, Snapshot, State};
use crate::{History, Profile, trash};

const NEW_JOURNAL: &str = "journal.new";

pub(super) struct Commit<'a> {
    pub profile: &'a Profile,
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    pub layout: &'a Layout,
    pub relink_bins: bool,
    pub state: &'a State,
    pub action: &'a str,
}

pub(super) fn create_stage(profile: &Profile) -> Result<PathBuf> {
    // Node follows it, and then finds packages in other places than the checks would.
    if profile.modules().is_symlink() {
        let link =
            problem!("this is a link, and a profile needs a folder of its own").in_file(profile.modules());
        return Err(link.hint("delete the link; dshpin installs the packages again"));
    }
    let stage = profile.dir.join(STAGE);
    create_private(&stage)?;
    Ok(stage)
}

/// Removes the stage, unless a commit still needs it.
pub(super) fn discard_stage(profile: &Profile) {
    let stage = profile.dir.join(STAGE);
    if !stage.join(JOURNAL).exists() {
        _ = trash::discard(&profile.context, &stage);
    }
}

impl Commit<'_> {
    pub fn run(&self) -> Result<()> {
        let Self { profile, before, after, .. } = *self;
        let (journal, stage) = (self.journal(), profile.dir.join(STAGE));
        if let Some(edited) = journal.files.iter().find(|step| step.is_overtaken(profile)) {
            let problem = problem!("this file was saved while dshpin was working");
            return Err(problem.in_file(profile.dir.join(&edited.name)).hint("run the command again"));
        }

        let mut written = self.stage_files(&journal)?;
        let durable = profile.context.stands_in_for.is_none();
        let history = (durable && !journal.files.is_empty()).then(|| History::of(profile));
        if let Some(history) = &history {
            history.save_edits(before)?;
            profile.context.store.register_home(&profile.context.home)?;
            written.push(history.prepare(after, self.action)?);
        }
        if durable {
            // Together they wait for the disk about once.
            let flushed = parallel::map_on(written.len(), &written, fs_err::File::sync_all);
            flushed.into_iter().collect::<io::Result<()>>()?;
        }
        drop(written);

        fs_err::rename(stage.join(NEW_JOURNAL), stage.join(JOURNAL))?;
        if durable {
            platform::sync_folder(&stage)?;
        }
        journal.apply(profile)?;
        // The change has happened; a state that history misses is saved ahead of the next one.
        if let Some(Err(problem)) = history.map(|history| history.keep_prepared()) {
            profile.context.reporter.warn(&problem.context("the change is not in the history"));
        }
        Ok(())
    }

    fn journal(&self) -> Journal {
        let Self { profile, before, after, layout, .. } = *self;
        let mut names: Vec<_> = after.files.keys().map(String::as_str).chain(Snapshot::FIXED_NAMES).collect();
        // A running host reloads the patch at once, so the rest must be in place by then.
        names.sort_by_key(|&name| (name == PATCH, name));
        names.dedup();
        names.retain(|name| before.get(name) != after.get(name));
        let step = |&name: &&str| FileStep {
            name: name.to_owned(),
            replaces: before.get(name).map(base::sha256),
            removes: after.get(name).is_none(),
        };
        let occupied =
            layout.incoming.iter().filter(|path| profile.modules().join(path).symlink_metadata().is_ok());
        Journal {
            outgoing: layout.outgoing.iter().chain(occupied).cloned().collect(),
            incoming: layout.incoming.clone(),
            with_bins: self.relink_bins.then(|| layout.placed.with_bins.clone()),
            files: names.iter().map(step).collect(),
        }
    }

    /// Returns the files that must reach the disk before the commit.
    fn stage_files(&self, journal: &Journal) -> io::Result<Vec<fs_err::File>> {
        let stage = self.profile.dir.join(STAGE);
        fs_err::write(stage.join(NEW_STATE), serde_json::to_vec(self.state)?)?;
        let mut record = fs_err::File::create(stage.join(NEW_JOURNAL))?;
        record.write_all(&serde_json::to_vec(journal)?)?;
        let steps = journal.files.iter().enumerate();
        let contents = steps
            .filter_map(|(index, step)| Some(step.write(self.profile, index, self.after.get(&step.name)?)));
        contents.chain([Ok(record)]).collect()
    }
}
