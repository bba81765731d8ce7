//! Where a command works, and whom it tells.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Problem, Result, files, platform, problem};
use registry_client::{Network, Options, Registry};
use runtime::{Node, NodeNeed};
use store::{FileLock, Store};

/// Hears what happens during a command; the results are return values.
pub trait Reporter: Send + Sync {
    fn note(&self, message: &str);
    fn warn(&self, problem: &Problem);
    /// One of several errors; the last is the one returned.
    fn error(&self, problem: &Problem);
    /// Long work is under way; `total` is 0 when it cannot be counted.
    fn progress(&self, activity: &str, done: usize, total: usize);
}

#[derive(Clone)]
pub struct Context {
    pub home: PathBuf,
    pub store_root: PathBuf,
    pub store: Store,
    pub network: Network,
    pub registry_url: Option<String>,
    pub reporter: Arc<dyn Reporter>,
    /// Set in a throwaway home, which keeps no history: the profile folder that it imitates.
    pub(crate) stands_in_for: Option<PathBuf>,
}

impl Context {
    pub fn from_environment(reporter: Arc<dyn Reporter>) -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.to_string_lossy().trim().is_empty());
        let home = expand(Path::new(&variable("DSH_HOME").unwrap_or("~/.dsh".into())))?;
        let store_root = variable("DSHPIN_STORE")
            .map_or(Ok(home.join("dshpin").join("store")), |p| expand(Path::new(&p)))?;
        let store = Store::new(&store_root);
        Ok(Self {
            home,
            store_root,
            store,
            network: Network::Online,
            registry_url: None,
            reporter,
            stands_in_for: None,
        })
    }

    pub fn registry(&self, project: &Path) -> Arc<Registry> {
        Registry::new(self.registry_options(project))
    }

    /// For publishing, where the registry that was named must not lose to a scope's.
    pub(crate) fn registry_for_all_scopes(&self, project: &Path) -> Arc<Registry> {
        Registry::new(Options { over_scopes: self.registry_url.is_some(), ..self.registry_options(project) })
    }

    /// Reports every problem but the last, which it returns.
    pub fn fail_on(&self, problems: impl IntoIterator<Item = Problem>) -> Result<()> {
        let report_earlier = |earlier: Problem, later| {
            self.reporter.error(&earlier);
            later
        };
        problems.into_iter().reduce(report_earlier).map_or(Ok(()), Err)
    }

    fn registry_options(&self, project: &Path) -> Options {
        Options {
            project: self.stands_in_for.as_deref().unwrap_or(project).to_owned(),
            cache: self.store.metadata(),
            registry: self.registry_url.clone(),
            over_scopes: false,
            network: self.network,
        }
    }

    pub fn home_patch(&self) -> PathBuf {
        self.home.join(crate::profile::PATCH)
    }

    /// dshpin's own folder in the home, which holds histories and so perhaps secrets.
    pub(crate) fn private(&self) -> PathBuf {
        self.home.join("dshpin")
    }

    /// Keeps the store from being pruned while a command relies on what it has put there.
    pub(crate) fn hold_store(&self) -> Result<FileLock> {
        if !self.private().join(".gitignore").exists() {
            fs_err::create_dir_all(self.private())?;
            fs_err::write(self.private().join(".gitignore"), "*\n")?;
        }
        let on_wait = || self.reporter.note("waiting for `dshpin store prune` to finish");
        Ok(FileLock::shared(&self.store.lock_file(), on_wait)?)
    }

    /// A Node that will do, downloaded if this machine has none.
    pub fn node(&self, need: NodeNeed, project: &Path) -> Result<Node> {
        if let Some(node) = Node::find(need, &self.store.runtime())? {
            return Ok(node);
        }
        let registry = self.registry(project);
        let get = |url: &str| {
            self.reporter.progress("downloading Node", 0, 0);
            registry.download(url, |body: &mut dyn io::Read| {
                let mut bytes = Vec::new();
                body.read_to_end(&mut bytes)?;
                Ok(bytes)
            })
        };
        let node = Node::download(need, &self.store.runtime(), &get)?;
        self.reporter.note(&format!("downloaded Node {}", node.version));
        Ok(node)
    }
}

/// An absolute path, with a leading `~` read as the user's home.
pub(crate) fn expand(path: &Path) -> Result<PathBuf> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(files::absolute(path)?) };
    let home = env::home_dir().ok_or_else(|| problem!("there is no home folder").hint("set DSH_HOME"))?;
    Ok(files::clean(home.join(rest)))
}

/// A folder that only its owner can read and that git passes over.
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    fs_err::create_dir_all(folder)?;
    platform::set_mode(folder, 0o700)?;
    fs_err::write(folder.join(".gitignore"), "*\n")
}
