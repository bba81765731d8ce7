//! Finding a Node that is new enough.

mod download;
mod identify;
mod need;
#[cfg(all(test, unix))]
mod tests;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::{Code, Result, files, problem};
use js_semver::Version;

use identify::identify;
pub use need::NodeNeed;

const PROGRAM: &str = if cfg!(windows) { "node.exe" } else { "node" };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub path: PathBuf,
    pub version: Version,
}

impl Node {
    /// `DSHPIN_NODE`, else the first suitable Node on PATH, else one that was downloaded into `cache`.
    pub fn find(need: NodeNeed, cache: &Path) -> Result<Option<Self>> {
        Search::from_env(need, cache).find()
    }

    /// Puts the official build into `cache`. `get` returns the body of a URL.
    pub fn download(need: NodeNeed, cache: &Path, get: &dyn Fn(&str) -> Result<Vec<u8>>) -> Result<Self> {
        Search::from_env(need, cache).download(get)
    }

    /// Whether it runs a `.ts` file outside node_modules as it is.
    pub fn strips_types(&self) -> bool {
        let Version { major, minor, .. } = self.version;
        (major, minor) >= (23, 6) || (major == 22 && minor >= 18)
    }

    pub(crate) fn bundled_npm(&self) -> Option<PathBuf> {
        let npm = if cfg!(windows) { "node_modules/npm" } else { "../lib/node_modules/npm" };
        Some(self.path.parent()?.join(npm)).filter(|npm| npm.is_dir())
    }
}

/// Where a Node may come from.
struct Search<'a> {
    need: NodeNeed,
    cache: &'a Path,
    named: Option<PathBuf>,
    path: OsString,
    mirror: Option<String>,
}

impl<'a> Search<'a> {
    fn from_env(need: NodeNeed, cache: &'a Path) -> Self {
        Self {
            need,
            cache,
            named: env::var_os("DSHPIN_NODE").filter(|name| !name.is_empty()).map(PathBuf::from),
            path: env::var_os("PATH").unwrap_or_default(),
            mirror: env::var("NODEJS_ORG_MIRROR").ok().filter(|mirror| !mirror.trim().is_empty()),
        }
    }

    fn find(&self) -> Result<Option<Node>> {
        if let Some(named) = &self.named {
            return self.check_named(named).map(Some);
        }
        let suits = |node: &Node| self.need.accepts(&node.version);
        Ok(self.on_path().find(suits).or_else(|| self.downloaded().find(suits)))
    }

    fn check_named(&self, named: &Path) -> Result<Node> {
        let is_bare = named.components().count() == 1;
        let program = is_bare.then(|| self.programs(named).next()).flatten();
        let found = match identify(&program.unwrap_or(files::absolute(named)?), self.cache) {
            Ok(node) if self.need.accepts(&node.version) => return Ok(node),
            Ok(node) => format!("is Node {}", node.version),
            Err(problem) => format!("does not run as Node: {}", problem.message),
        };
        Err(problem!("{}, but DSHPIN_NODE ({}) {found}", self.need, named.display()).code(Code::NoNode).hint(
            "set DSHPIN_NODE to the path of such a Node, or unset it to let dshpin find or download one",
        ))
    }

    /// Relative entries of PATH are left out: they would run a file from wherever the user stands.
    fn programs(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        let programs = env::split_paths(&self.path).map(move |folder| folder.join(name));
        programs.filter(|program| program.is_absolute() && program.is_file())
    }

    fn on_path(&self) -> impl Iterator<Item = Node> {
        self.programs(Path::new(PROGRAM)).filter_map(|program| identify(&program, self.cache).ok())
    }
}
