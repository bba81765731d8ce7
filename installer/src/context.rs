//! Where a command works, and whom it tells.

use std::collections::BTreeMap;
use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Problem, Result, files, problem};
use registry_client::{Network, Options, Registry};
use runtime::{Node, NodeNeed};
use store::{FileLock, Store};

/// Hears what happens during a command; the results are return values.
pub trait Reporter: Send + Sync {
    fn note(&self, message: &str);
    /// A note that has a remedy.
    fn advise(&self, problem: &Problem);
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
    /// pnpm's settings from the command line, by their names in .npmrc. They go before those in files.
    pub settings: BTreeMap<String, String>,
    /// The command stands in for pnpm, so the host that called it may be holding the profile's lock.
    pub is_called_by_host: bool,
    pub reporter: Arc<dyn Reporter>,
}

impl Context {
    pub fn from_environment(reporter: Arc<dyn Reporter>) -> Result<Self> {
        let home = Self::folder_in("DSH_HOME").or_else(|| Some(env::home_dir()?.join(".dsh")));
        let home = home.ok_or_else(|| problem!("there is no home folder").hint("set DSH_HOME"))?;
        let store_root = Self::folder_in("DSHPIN_STORE").unwrap_or(home.join("dshpin").join("store"));
        let store = Store::new(&store_root);
        // A home that was moved has a history which the store's other users must spare.
        if !store_root.starts_with(&home) && home.join("dshpin").join("history").exists() {
            _ = store.register_home(&home);
        }
        Ok(Self {
            home,
            store_root,
            store,
            network: Network::Online,
            registry_url: None,
            settings: BTreeMap::new(),
            is_called_by_host: false,
            reporter,
        })
    }

    /// The same context for another home and store.
    pub fn at(self, home: PathBuf, store_root: PathBuf) -> Self {
        Self { home, store: Store::new(&store_root), store_root, ..self }
    }

    /// The folder that an environment variable names, unless it is blank.
    pub fn folder_in(variable: &str) -> Option<PathBuf> {
        let value = env::var_os(variable).filter(|value| !value.to_string_lossy().trim().is_empty())?;
        files::absolute(files::resolve(Path::new(""), value)).ok()
    }

    /// `project` is the folder whose .npmrc applies.
    pub fn registry(&self, project: &Path) -> Arc<Registry> {
        Registry::new(self.registry_options(project))
    }

    /// Reports every problem but the last, which it returns.
    pub fn fail_on(&self, problems: impl IntoIterator<Item = Problem>) -> Result<()> {
        let report_earlier = |earlier: Problem, later| {
            self.reporter.error(&earlier);
            later
        };
        problems.into_iter().reduce(report_earlier).map_or(Ok(()), Err)
    }

    pub fn registry_options(&self, project: &Path) -> Options {
        Options {
            project: project.to_owned(),
            cache: self.store.metadata(),
            registry: self.registry_url.clone(),
            over_scopes: false,
            settings: self.settings.clone(),
            network: self.network,
        }
    }

    pub fn home_patch(&self) -> PathBuf {
        self.home.join("cordis.patch.yml")
    }

    /// dshpin's own folder in the home, which holds histories and so perhaps secrets.
    pub fn private(&self) -> PathBuf {
        self.home.join("dshpin")
    }

    /// Has a folder for each host, with the home's files as they were before it.
    pub fn home_copies(&self) -> PathBuf {
        self.private().join("before")
    }

    /// Keeps the store from being pruned while a command relies on what it has put there.
    pub fn hold_store(&self) -> Result<FileLock> {
        if !self.private().join(".gitignore").exists() {
            // A home that cannot be written is in no danger from git.
            _ = files::write_cache(&self.private().join(".gitignore"), b"*\n");
        }
        let on_wait = || self.reporter.note("waiting for `dshpin store prune` to finish");
        Ok(FileLock::shared(&self.store.lock_file(), on_wait)?)
    }

    /// A Node that will do, downloaded if this machine has none.
    pub fn node(&self, need: NodeNeed, project: &Path) -> Result<Node> {
        if let Some(node) = Node::find(need.clone(), &self.store.runtime())? {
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
