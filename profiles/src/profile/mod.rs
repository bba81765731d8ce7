//! A profile's folder and the files in it.

mod exemptions;
mod manifest;
mod snapshot;
mod state;
mod workspace;

use std::path::{Path, PathBuf};

use base::{Problem, Result, files, problem, text};

pub use self::exemptions::Exemptions;
pub use self::manifest::ProfileManifest;
pub use self::snapshot::{Snapshot, append, is_inside};
pub use self::state::{Placed, State};
pub use self::workspace::{Approvals, Workspace};
use crate::Context;

pub const MANIFEST: &str = "package.json";
pub const PATCH: &str = "cordis.patch.yml";
pub const LOCK: &str = "dshpin.lock";
pub const WORKSPACE: &str = "pnpm-workspace.yaml";
pub const PNPM_LOCK: &str = "pnpm-lock.yaml";
pub const EXEMPTIONS: &str = "compatibility.json";

pub const PATCH_TEMPLATE: &str = "\
# This profile's own layer, applied after its bundles: a YAML list of entries that
# change a row by its id or insert new rows. Values may be `!!js` expressions.
[]
";

#[derive(Clone)]
pub struct Profile {
    pub context: Context,
    pub name: String,
    pub dir: PathBuf,
}

impl Profile {
    pub fn new(context: &Context, name: &str) -> Result<Self> {
        if ["", ".", "..", "node_modules"].contains(&name)
            || name.contains(['/', '\\'])
            || (cfg!(windows) && name.contains(':'))
        {
            return Err(
                problem!("`{name}` cannot be a profile's name").hint("use a plain folder name, such as web")
            );
        }
        Ok(Self {
            context: context.clone(),
            name: name.to_owned(),
            dir: context.home.join("profiles").join(name),
        })
    }

    pub fn all(context: &Context) -> Vec<Self> {
        let folders = files::children(&context.home.join("profiles"));
        let profiles =
            folders.iter().filter_map(|folder| Self::new(context, folder.file_name()?.to_str()?).ok());
        profiles.filter(Self::exists).collect()
    }

    pub fn exists(&self) -> bool {
        self.dir.join(MANIFEST).exists()
    }

    pub fn modules(&self) -> PathBuf {
        self.dir.join("node_modules")
    }

    pub fn missing(&self) -> Problem {
        let others = Self::all(&self.context);
        let names = others.iter().map(|other| other.name.as_str()).chain(["web", "headless"]);
        problem!("there is no profile named {}", self.name).hint(match text::closest(&self.name, names) {
            Some(meant) if meant != self.name => format!("did you mean {meant}?"),
            _ => format!("create it with `dshpin profile init {}`, or see `dshpin profile list`", self.name),
        })
    }

    /// A command line about this profile, for hints.
    pub(crate) fn plugin_command(&self, rest: &str) -> String {
        format!("`dshpin plugin --profile {} {rest}`", self.name)
    }

    /// This profile's entry in one of dshpin's folders in the home.
    pub(crate) fn private(&self, kind: &str) -> PathBuf {
        self.context.private().join(kind).join(&self.name)
    }

    pub fn is_running(&self) -> bool {
        store::FileLock::is_held(&self.private("running"))
    }

    /// Where a `link:` or `file:` path leads.
    pub(crate) fn local_path(&self, path: &str) -> PathBuf {
        local_path(self.origin(), path)
    }

    /// The folder that its relative paths start from, which for a throwaway copy is the original's.
    pub(crate) fn origin(&self) -> &Path {
        self.context.stands_in_for.as_deref().unwrap_or(&self.dir)
    }
}

pub(crate) fn local_path(base: &Path, path: &str) -> PathBuf {
    let path = if path.starts_with('~') {
        crate::context::expand(Path::new(path)).unwrap_or(path.into())
    } else {
        path.into()
    };
    files::clean(base.join(path))
}

/// A path as package.json holds it, readable on every platform.
pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
