//! Resolving a host and unpacking it into the store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Problem, Result, files, platform, problem};
use bundle::manifest::is_host_package;
use registry_client::{Network, Registry};
use resolver::{
    AsOf, Detail, Edge, EdgeKind, Freshness, Graph, Packument, Platform, Policy, Request, Selector, Unlock,
    Version,
};
use store::FileLock;

use super::{DSH, Host, HostChoice, HostKind, HostPin, INFO_FILE, Info, PIN_FILE};
use crate::packages::{Fetcher, Resolving, Stage, link_bins};
use crate::profile::Placed;
use crate::{Context, trash};

/// Cordis, its loader, dsh-tools and dsh-system-prompt, as dsh 0.1.0-rc.8 has them.
const MINIMAL: &str = include_str!("minimal.yml");

/// Gets hosts through one project's registries.
pub struct Hosts<'a> {
    pub context: &'a Context,
    pub registry: &'a Arc<Registry>,
}

pub(super) enum Unresolved {
    /// The registry lacks some of its packages.
    Incomplete(Problem),
    Failed(Problem),
}

impl<E: Into<Problem>> From<E> for Unresolved {
    fn from(problem: E) -> Self {
        Self::Failed(problem.into())
    }
}

impl Unresolved {
    fn into_problem(self) -> Problem {
        let (Self::Incomplete(problem) | Self::Failed(problem)) = self;
        problem
    }
}

impl Hosts<'_> {
    /// `anew` resolves the host again even if the store has that version.
    pub fn choose(&self, choice: &HostChoice, anew: bool) -> Result<Host> {
        let selector = match choice {
            HostChoice::Minimal => return self.pinned(&HostPin::parse(MINIMAL, Path::new("minimal.yml"))?),
            HostChoice::Source(path) => return self.pinned(&HostPin::of_source(path)),
            HostChoice::Dsh(selector) => selector,
        };
        let exact = if let Selector::Range(range) = selector {
            Version::parse(&range.to_string()).ok()
        } else {
            None
        };
        if let Some(host) = exact.filter(|_| !anew).and_then(|version| self.stored(&version)) {
            return Ok(host);
        }
        let releases = self.releases()?;
        let version = Policy::default().best(&releases, selector)?;
        let stored = self.stored(&version).filter(|_| !anew);
        stored.map_or_else(|| self.resolve(&releases, &version).map_err(Unresolved::into_problem), Ok)
    }

    pub fn pinned(&self, pin: &HostPin) -> Result<Host> {
        if let Some(path) = &pin.path {
            return self.link_source(pin, path);
        }
        if let Some(host) = Host::open(self.folder(pin, "")) {
            return Ok(host);
        }
        // Line ends or formatting may be all that differs from a host that the store has.
        let (graph, version) = (pin.graph()?, pin.version.clone().unwrap_or(Version::new(0, 0, 0)));
        let pin = HostPin::of_packages(pin.kind, &version, &graph);
        let workshop = Workshop::enter(self.context)?;
        if let Some(host) = Host::open(self.folder(&pin, "")) {
            return Ok(host);
        }
        self.unpack(&self.stage(&workshop.dir, &pin.to_string()), &pin, version, &graph)
    }

    pub fn releases(&self) -> Result<Arc<Packument>> {
        self.registry.packument(DSH, Detail::Full, Freshness::Fresh)?.ok_or_else(|| {
            problem!("the registry does not have {DSH}")
                .hint("check the registry in .npmrc, or use `dshpin host use minimal`")
        })
    }

    /// A lockfile can put any code under a version's name, so its host stands for that version only
    /// when the user asks to stay offline.
    pub(super) fn stored(&self, version: &Version) -> Option<Host> {
        self.resolved_here(version).or_else(|| {
            let host = self.copies(version).find(|_| self.context.network == Network::Offline)?;
            self.context.reporter.note(&format!("using {host} as another profile's lockfile has it"));
            Some(host)
        })
    }

    fn resolved_here(&self, version: &Version) -> Option<Host> {
        self.copies(version).find(|host| self.context.store.resolved_mark(&host.dir).exists())
    }

    /// Newest first. A store may be shared with machines of another platform.
    fn copies(&self, version: &Version) -> impl Iterator<Item = Host> {
        Host::installed(self.context).into_iter().rev().filter(move |host| {
            host.kind == HostKind::Dsh
                && host.version == *version
                && host.pin().is_ok_and(|pin| self.folder(&pin, "") == host.dir)
        })
    }

    /// Its own scope is resolved as of its release, since later releases there break it.
    pub(super) fn resolve(&self, releases: &Packument, version: &Version) -> Result<Host, Unresolved> {
        let had = self.resolved_here(version);
        let workshop = Workshop::enter(self.context)?;
        if let Some(host) = self.resolved_here(version).filter(|host| Some(host) != had.as_ref()) {
            return Ok(host);
        }
        let request = Request {
            roots: BTreeMap::from([(DSH.to_owned(), Edge::new(EdgeKind::Required, version.to_string()))]),
            overrides: Default::default(),
            pins: &Graph::default(),
            unlock: &Unlock::default(),
            provided: &BTreeSet::new(),
            install_peers: true,
            policy: Policy {
                as_of: Some(AsOf { scope: "@deepseek-ai/", time: releases.published(version) }),
                ..Policy::default()
            },
            platform: Platform::current(),
        };
        let (stage, nothing_locked) = (self.stage(&workshop.dir, &version.to_string()), BTreeMap::new());
        let sources = Resolving::new(&stage, &nothing_locked);
        let graph = match resolver::resolve(&request, &sources) {
            Ok(resolution) => resolution.graph,
            Err(problem) if sources.network_failed.get() => return Err(problem.into()),
            Err(problem) => {
                let problem = problem.context(format!("the registry cannot serve all of dsh {version}"));
                return Err(Unresolved::Incomplete(
                    problem.hint("choose another from `dshpin host list`, or use another registry"),
                ));
            }
        };
        let pin = HostPin::of_packages(HostKind::Dsh, version, &graph);
        let host = self.unpack(&stage, &pin, version.clone(), &graph)?;
        files::write_cache(&self.context.store.resolved_mark(&host.dir), b"")?;
        Ok(host)
    }

    fn stage(&self, dir: &Path, name: &str) -> Stage {
        let activity = format!("installing host {name}");
        self.context.reporter.progress(&activity, 0, 0);
        Stage::new(Fetcher::new(self.context, self.registry.clone(), dir), dir, &Placed::default(), &activity)
    }

    fn unpack(&self, stage: &Stage, pin: &HostPin, version: Version, graph: &Graph) -> Result<Host> {
        let dir = self.folder(pin, "");
        let layout = stage.lay_out(graph, &Placed::default(), &dir.join("node_modules"))?;
        link_bins(&stage.modules(), &layout.placed.with_bins)?;
        runtime::restore_native_helpers(&stage.modules())?;
        let names = graph.packages.values().map(|package| package.name.clone());
        self.publish(&stage.modules(), dir, pin, version, names)
    }

    /// Gives a finished node_modules its place in the store.
    pub(super) fn publish(
        &self,
        modules: &Path,
        dir: PathBuf,
        pin: &HostPin,
        version: Version,
        names: impl Iterator<Item = String>,
    ) -> Result<Host> {
        let whole = modules.with_file_name("host");
        fs_err::create_dir(&whole)?;
        fs_err::rename(modules, whole.join("node_modules"))?;
        fs_err::write(whole.join(PIN_FILE), &pin.text)?;
        let info =
            Info { kind: pin.kind, version, shared: names.filter(|name| is_host_package(name)).collect() };
        fs_err::write(whole.join(INFO_FILE), serde_json::json!(info).to_string())?;
        fs_err::create_dir_all(self.context.store.hosts())?;
        if Host::open(dir.clone()).is_none() {
            files::remove(&dir)?;
            fs_err::rename(whole, &dir)?;
        }
        Ok(Host { kind: pin.kind, version: info.version, dir })
    }

    pub(super) fn folder(&self, pin: &HostPin, salt: &str) -> PathBuf {
        let digest = base::sha256(&pin.text);
        let digest = base::sha256(format!(
            "{digest} {salt} {} {} {:?}",
            platform::os(),
            platform::cpu(),
            platform::libc()
        ));
        let name = if pin.kind == HostKind::Source { "source".to_owned() } else { pin.to_string() };
        self.context.store.hosts().join(format!("{name}-{}", &digest[..16]))
    }
}

/// The one folder in which hosts are put together, so that each install clears up after a killed one.
struct Workshop<'a> {
    context: &'a Context,
    dir: PathBuf,
    _only_one: FileLock,
}

impl<'a> Workshop<'a> {
    fn enter(context: &'a Context) -> Result<Self> {
        let on_wait = || context.reporter.note("waiting for another dshpin to finish installing a host");
        let _only_one = FileLock::exclusive(&context.store.hosts().join(".lock"), on_wait)?;
        let dir = context.store.scratch().join("host");
        trash::discard(context, &dir)?;
        fs_err::create_dir_all(&dir)?;
        Ok(Self { context, dir, _only_one })
    }
}

impl Drop for Workshop<'_> {
    fn drop(&mut self) {
        _ = trash::discard(self.context, &self.dir);
    }
}
