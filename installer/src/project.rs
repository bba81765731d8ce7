//! What the owner of a node_modules has decided about its packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::files;
use bundle::check::Files;
use resolver::{MinimumAge, Package, Range, split_name};
use store::Integrity;

/// Whether a package may run its scripts; `None` when the user has not said.
pub type Approval = Arc<dyn Fn(&Package) -> Option<bool> + Send + Sync>;

/// The default has nothing of its own, and runs no script.
#[derive(Clone, Default)]
pub struct Project {
    /// The folder that `file:` and `link:` paths start from.
    pub dir: PathBuf,
    /// Where to find the project's files that are not in their places yet.
    pub files: Files,
    /// Folders, or `folder/*`, whose packages a `workspace:` spec may name.
    pub members: Vec<String>,
    pub patches: Vec<PackagePatch>,
    pub minimum_age: Option<MinimumAge>,
    pub approval: Option<Approval>,
    /// False under `--ignore-scripts`, which outranks any approval.
    pub runs_scripts: bool,
    /// The tarballs that an archive gave for git commits, by record name. Only this project trusts them.
    pub packed_commits: BTreeMap<String, Integrity>,
    /// By package key, installed folders to copy if a package's source is gone.
    pub copies: BTreeMap<String, PathBuf>,
    /// By package key, folders to copy as they are in place of unpacking, patching and building.
    pub restored: BTreeMap<String, PathBuf>,
    /// Where to run builds, so that the path which a script sees can outlast the stage.
    pub build_root: Option<PathBuf>,
    /// Whether only the files that a host needs are unpacked.
    pub is_slim: bool,
}

/// A git diff to apply to a package's files.
#[derive(Clone)]
pub struct PackagePatch {
    /// `NAME[@RANGE]`.
    pub selector: String,
    pub file: PathBuf,
    pub text: String,
}

impl Project {
    /// Where a `file:` or `link:` path can be read now.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = files::resolve(&self.dir, path);
        self.files.locate(&path).unwrap_or(path)
    }

    pub fn verdict(&self, package: &Package) -> Option<bool> {
        self.approval.as_ref()?(package)
    }

    pub(crate) fn may_build(&self, package: &Package) -> bool {
        self.runs_scripts
            && !self.restored.contains_key(&package.key())
            && self.verdict(package) == Some(true)
    }

    /// An exact version beats a range or a name.
    pub fn patch_for(&self, package: &Package) -> Option<&PackagePatch> {
        let matching = self.patches.iter().filter(|patch| selects(&patch.selector, package));
        matching.max_by_key(|patch| (patch.selector == package.key(), patch.selector.len()))
    }
}

/// Whether `NAME[@RANGE]` means a package.
pub fn selects(selector: &str, package: &Package) -> bool {
    let (name, range) = split_name(selector);
    name == package.name
        && range.is_none_or(|range| Range::parse(range).is_some_and(|range| range.matches(&package.version)))
}
