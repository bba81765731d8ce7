//! What dshpin last put in node_modules, and from which inputs. While those are the same, a
//! command needs neither the lockfile's content nor a plan.

use std::path::PathBuf;

use base::{Result, files, platform};
use installer::{FlushMark, Host, Placed};
use serde::{Deserialize, Serialize};

use crate::lockfile::Lock;
use crate::names::{LOCK, MANIFEST, PNPM_LOCK, WORKSPACE};
use crate::pnpm;
use crate::profile::Profile;
use crate::snapshot::Snapshot;

#[derive(Debug, Deserialize, Serialize)]
pub struct State {
    pub host: Host,
    pub inputs: String,
    /// Files beyond the fixed ones that the installation depends on.
    pub extra_inputs: Vec<PathBuf>,
    /// The layers that the lockfile has digests of, and their digest as files.
    pub layer_files: Vec<PathBuf>,
    pub layers: String,
    /// The installed bundles' patches. Every command reads them, and none is ever empty.
    #[serde(default)]
    pub bundle_patches: Vec<PathBuf>,
    /// Some dependency is copied from a path, whose content may have changed.
    pub copies_local: bool,
    pub placed: Placed,
}

impl State {
    pub const FILE: &str = "node_modules/.dshpin-state.json";

    pub fn read(profile: &Profile) -> Option<Self> {
        if pnpm::has_run(&profile.dir) {
            return None;
        }
        serde_json::from_slice(&std::fs::read(profile.dir.join(Self::FILE)).ok()?).ok()
    }

    /// The state, if it still describes the profile.
    pub fn current(profile: &Profile) -> Option<Self> {
        let on_disk = Snapshot::empty(&profile.dir);
        Self::read(profile).filter(|state| {
            state.notice_damage(profile);
            state.host.is_sound(&profile.context)
                && state.is_flushed(profile)
                && state.inputs == Self::digest_inputs(profile, &on_disk, &state.extra_inputs)
        })
    }

    pub(crate) fn flush_mark(&self, profile: &Profile) -> FlushMark {
        FlushMark::of(&profile.context, &profile.dir.join(Self::FILE))
    }

    /// Whether no crash can have damaged the packages.
    pub(crate) fn is_flushed(&self, profile: &Profile) -> bool {
        profile.original.is_some() || self.flush_mark(profile).holds()
    }

    pub(crate) fn notice_damage(&self, profile: &Profile) {
        if self.bundle_patches.iter().any(|patch| patch.metadata().is_ok_and(|found| found.len() == 0)) {
            self.suspect_damage(profile);
        }
    }

    /// Has the next plan compare the packages and the host with their tarballs, and mend them.
    pub fn suspect_damage(&self, profile: &Profile) {
        self.flush_mark(profile).clear();
        self.host.flush_mark(&profile.context).clear();
    }

    /// The state, if nothing needs installing and, where it must be `locked`, no layer has been edited.
    pub fn in_step(profile: &Profile, locked: bool) -> Option<Self> {
        Self::current(profile)
            .filter(|state| state.is_complete(profile) && (!locked || state.layers_are_locked(profile)))
    }

    /// Whether no package's folder has been deleted.
    fn is_complete(&self, profile: &Profile) -> bool {
        self.placed.missing_from(&profile.modules()).is_empty()
    }

    /// Whether `install` has nothing to do.
    pub fn is_final(&self, profile: &Profile) -> bool {
        let is_built = self.placed.contents.values().all(|content| content != Placed::UNBUILT);
        is_built && !self.copies_local && self.layers_are_locked(profile) && self.is_complete(profile)
    }

    /// Whether no layer and no file of the agent has been edited since the lockfile took their digests.
    pub fn layers_are_locked(&self, profile: &Profile) -> bool {
        self.layers == Self::digest_files(&Snapshot::empty(&profile.dir), &self.layer_files)
            && agent_is_locked(profile).unwrap_or(false)
    }

    pub fn digest_inputs(profile: &Profile, pending: &Snapshot, extra: &[PathBuf]) -> String {
        let fixed = [MANIFEST, LOCK, WORKSPACE, PNPM_LOCK].map(|name| profile.dir.join(name));
        let place = (&profile.dir, &profile.context.store_root, platform::os(), platform::cpu());
        base::sha256(format!("{place:?} {}", Self::digest_files(pending, fixed.iter().chain(extra))))
    }

    /// Files as they are in `pending`, or else on the disk.
    pub fn digest_files<'a>(pending: &Snapshot, files: impl IntoIterator<Item = &'a PathBuf>) -> String {
        let digest = |file: &PathBuf| {
            let held =
                file.strip_prefix(&pending.dir).ok().and_then(|name| pending.get(&files::slashed(name)));
            held.map(base::sha256)
                .or_else(|| std::fs::File::open(file).and_then(base::sha256_of).ok())
                .unwrap_or("none".to_owned())
        };
        base::sha256(files.into_iter().map(digest).collect::<String>())
    }
}

fn agent_is_locked(profile: &Profile) -> Result<bool> {
    let mut files = Snapshot::of(&profile.dir, &[MANIFEST])?;
    if files.agent_folder().is_none() {
        return Ok(true);
    }
    files.load_agent()?;
    files.load(LOCK)?;
    // The first comparison needs no git.
    Ok(Lock::of(&files)?
        .is_some_and(|lock| lock.files == files.agent_digests() || lock.files == files.shared_digests()))
}
