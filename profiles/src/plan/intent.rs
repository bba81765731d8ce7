//! What a change asks for, as values.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::path::PathBuf;

use base::Result;
use installer::HostChoice;
use layers::Value;
use resolver::Version;
use store::Integrity;

use crate::history::{History, Kept};
use crate::snapshot::Snapshot;

#[derive(Clone)]
pub struct Intent {
    pub mode: Mode,
    pub edits: Vec<Edit>,
    /// Files to take in place of the profile's, before the edits.
    pub files: Option<Snapshot>,
    /// Another profile's folder, whose other files and folders come along.
    pub folder: Option<PathBuf>,
    /// The tarballs of git packages that came with `files`, by record name.
    pub packed_commits: BTreeMap<String, Integrity>,
    /// By package key, the folders that the history kept of the state that `files` are.
    pub restored: BTreeMap<String, Kept>,
}

impl Intent {
    pub fn new(mode: Mode, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self {
            mode,
            edits: Vec::from_iter(edits),
            files: None,
            folder: None,
            packed_commits: BTreeMap::new(),
            restored: BTreeMap::new(),
        }
    }

    pub fn edit(edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::new(Mode::Edit, edits)
    }

    /// Goes back to an entry of the history.
    pub fn restore(history: &History, number: u32) -> Result<Self> {
        let (files, restored) = (Some(history.snapshot(number)?), history.folders_of(number)?);
        Ok(Self { files, restored, ..Self::new(Mode::Restore, []) })
    }

    /// Whether it has an edit of that kind.
    pub fn has(&self, kind: &Edit) -> bool {
        self.edits.iter().any(|edit| discriminant(edit) == discriminant(kind))
    }
}

/// What a change may do to the profile's files beyond its edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Bring the lockfile in step, and repair the files that the host would misread.
    Edit,
    /// Bring the lockfile in step.
    Sync,
    /// Nothing: fail if the lockfile is out of date.
    Frozen,
    /// The files are a state that the profile has had, so they stay as they are and their faults are not new.
    Restore,
}

#[derive(Clone)]
pub enum Edit {
    /// Fails if the profile exists.
    Create,
    /// Lists the bundles of one of the host's templates.
    Template(String),
    /// `refresh` resolves the host's own packages again.
    UseHost {
        choice: HostChoice,
        refresh: bool,
    },

    /// One `[NAME@]SPEC`, with a path relative to the current folder. `exact` saves a version, not a range.
    Add {
        spec: String,
        exact: bool,
        mount: Mount,
    },
    /// With `rows`, the rows that the profile's own patch inserts for them go too.
    Remove {
        names: Vec<String>,
        rows: bool,
    },
    /// Moves packages, or all with no names, as far as their ranges allow or with `latest` beyond.
    Update {
        names: Vec<String>,
        latest: bool,
    },
    /// Takes in what local packages hold now, and adds the dependencies that were written in by hand.
    Install,
    /// Unpacks every package again.
    Reinstall,
    /// Takes in what local packages hold now, and fails if any layer cannot be read.
    Lock,
    /// Installs what linked folders need and lack beside them, where dshpin's hook will find it.
    SupplyLinks,

    Enable(String),
    Disable(String),
    /// Puts a bundle before or `after` another; with no other, first or last.
    Move {
        name: String,
        other: Option<String>,
        after: bool,
    },
    /// Replaces the whole list of bundles.
    Bundles(Vec<String>),

    Set {
        row: String,
        key: String,
        value: Value,
    },
    Unset {
        row: String,
        key: Option<String>,
    },
    /// Copies a patch file into the profile, to apply at every boot.
    AddOverlay(PathBuf),
    DecideBuild {
        selector: String,
        allowed: bool,
    },
    /// Writes pnpm's placeholder for a decision on a build, which the host's page then asks for.
    OfferBuild(String),
    /// Refuses new packages whose build scripts are neither approved nor declined.
    AskForBuilds,
    /// Checks and locks new bundles as listed, and leaves it to the caller to list them.
    LeaveListing,
    /// Writes the profile's files, and leaves node_modules to the next install.
    LockOnly,
    /// Lets `NAME@VERSION` run on a host version that it does not accept, or takes that back.
    Exempt {
        package: String,
        host: Option<Version>,
        allowed: bool,
    },
}

/// How an added package comes into the tree.
#[derive(Clone)]
pub enum Mount {
    /// A new bundle is listed, and a plain package only installed.
    AsBundle,
    /// A plain plugin gets a row with this id.
    AsRow(String),
    /// A bundle is listed even if it was off, and a plain plugin gets a row named after it.
    Either,
}

/// What the user allows one command to do. It has no default, so that no caller runs scripts by accident.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Plan, and commit nothing.
    pub dry_run: bool,
    /// Run the build scripts that are approved.
    pub run_scripts: bool,
    pub trial: TrialKind,
    /// Commit even if the checks find errors.
    pub force: bool,
    pub show_secrets: bool,
}

/// How a change is proven before it commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrialKind {
    Skipped,
    /// With no network and no secrets, and only if the change alters what mounts.
    Quiet,
    /// With the user's variables and the network.
    Full,
}

impl Policy {
    /// For a command that only looks.
    pub const REPORT: Self = Self {
        dry_run: true,
        run_scripts: false,
        trial: TrialKind::Skipped,
        force: false,
        show_secrets: false,
    };
    /// For installing what a profile already says, on the way to running it.
    pub const INSTALL: Self = Self { dry_run: false, run_scripts: true, ..Self::REPORT };
}
