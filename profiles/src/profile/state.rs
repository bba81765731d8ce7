//! What dshpin last put in node_modules, and from which inputs. While those are the same, a
//! command needs neither the lockfile's content nor a plan.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::platform;
use serde::{Deserialize, Serialize};

use super::{LOCK, MANIFEST, PNPM_LOCK, Profile, Snapshot, WORKSPACE};
use crate::host::Host;

#[derive(Debug, Deserialize, Serialize)]
pub struct State {
    pub host: Host,
    pub inputs: String,
    /// Files beyond the fixed ones that the installation depends on.
    pub extra_inputs: Vec<PathBuf>,
    /// The layers that the lockfile has digests of, and their digest as files.
    pub layer_files: Vec<PathBuf>,
    pub layers: String,
    /// Some dependency is copied from a path, whose content may have changed.
    pub copies_local: bool,
    pub placed: Placed,
}

/// The folders of a node_modules by path.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Placed {
    /// What each holds: a digest of the package, its patch and whether it was built.
    pub contents: BTreeMap<String, String>,
    /// Those that have commands, in the order in which they claim a name.
    pub with_bins: Vec<String>,
}

impl Placed {
    /// In place of a digest: approved scripts were left out, as by `--ignore-scripts`.
    pub const UNBUILT: &str = "unbuilt";
}

impl State {
    pub const FILE: &str = "node_modules/.dshpin-state.json";
    /// pnpm writes this, and dshpin removes it: whoever has it was last in node_modules.
    pub const PNPM_MARKER: &str = "node_modules/.modules.yaml";

    pub fn read(profile: &Profile) -> Option<Self> {
        if profile.dir.join(Self::PNPM_MARKER).exists() {
            return None;
        }
        serde_json::from_slice(&std::fs::read(profile.dir.join(Self::FILE)).ok()?).ok()
    }

    /// The state, if it still describes the profile.
    pub fn current(profile: &Profile) -> Option<Self> {
        let on_disk = Snapshot::empty(&profile.dir);
        Self::read(profile).filter(|state| {
            state.host.is_installed()
                && state.inputs == Self::digest_inputs(profile, &on_disk, &state.extra_inputs)
        })
    }

    /// Whether no package's folder has been deleted.
    pub fn is_complete(&self, profile: &Profile) -> bool {
        let modules = profile.modules();
        self.placed.contents.keys().all(|path| modules.join(path).join(MANIFEST).exists())
    }

    /// Whether no layer has been edited since the lockfile took their digests.
    pub fn layers_are_locked(&self, profile: &Profile) -> bool {
        self.layers == Self::digest_files(&Snapshot::empty(&profile.dir), &self.layer_files)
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
                file.strip_prefix(&pending.dir).ok().and_then(|name| pending.get(&super::slashed(name)));
            held.map(base::sha256)
                .or_else(|| std::fs::File::open(file).and_then(base::sha256_of).ok())
                .unwrap_or("none".to_owned())
        };
        base::sha256(files.into_iter().map(digest).collect::<String>())
    }
}
