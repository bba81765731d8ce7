//! Resolving a host and unpacking it into the store.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Code, Problem, Remedy, Result, files, platform, problem};
use bundle::manifest::is_host_package;
use registry_client::{Network, Registry};
use resolver::{
    AsOf, Detail, Edge, EdgeKind, Freshness, Graph, Packument, Platform, Policy, Request, Resolution,
    Selector, Unlock, Version,
};
use store::FileLock;

use super::compare::{Comparison, compare};
use super::installed::{Host, INFO_FILE, Info, PIN_FILE};
use super::pin::{DSH, HostChoice, HostKind, HostPin};
use super::source::Checkout;
use crate::context::Context;
use crate::layout::{Placed, lay_out};
use crate::project::Project;
use crate::sources::PackageSources;
use crate::stage::Stage;
use crate::{prepare, trash};

/// Cordis, its loader, dsh-tools and dsh-system-prompt, as dsh 0.1.0-rc.8 has them.
const MINIMAL: &str = include_str!("minimal.yml");

/// Gets hosts through one project's registries.
pub struct Hosts<'a> {
    pub context: &'a Context,
    pub registry: &'a Arc<Registry>,
}

impl Hosts<'_> {
    /// `anew` resolves the host again even if the store has that version.
    pub fn choose(&self, choice: &HostChoice, anew: bool) -> Result<Host> {
        let selector = match choice {
            HostChoice::Minimal => return self.pinned(&HostPin::parse(MINIMAL, Path::new("minimal.yml"))?),
            HostChoice::Source(path) => return self.pinned(&HostPin::of_source(path)),
            HostChoice::Dsh(selector) => selector,
        };
        if !anew
            && let Selector::Range(range) = selector
            && let Ok(version) = Version::parse(&range.to_string())
            && let Some(host) = self.stored(&version)
        {
            return Ok(host);
        }
        let releases = self.releases()?;
        let version = Policy::default().best(&releases, selector)?;
        match self.stored(&version) {
            Some(host) if !anew => Ok(host),
            _ => self.resolve(&releases, &version),
        }
    }

    pub fn pinned(&self, pin: &HostPin) -> Result<Host> {
        if let Some(path) = &pin.path {
            return self.link_checkout(pin, Checkout::read(path)?);
        }
        if let Some(host) = Host::open(self.folder(pin, "")).filter(|host| self.is_whole(host)) {
            return Ok(host);
        }
        // Line ends or formatting may be all that differs from a host that the store has.
        let (graph, version) = (pin.graph()?, pin.version.clone().unwrap_or(Version::new(0, 0, 0)));
        let pin = HostPin::of_packages(pin.kind, &version, &graph);
        let build = BuildFolder::take(self.context)?;
        if let Some(host) = Host::open(self.folder(&pin, "")).filter(|host| self.is_whole(host)) {
            return Ok(host);
        }
        self.unpack(&self.stage(&build.dir, &pin.to_string()), &pin, version, &graph)
    }

    /// Compares a host's files with their tarballs, and fetches again those that the store lacks.
    pub fn compare(&self, host: &Host) -> Result<Comparison> {
        compare(host, &prepare::fetcher(self.context, self.registry.clone(), Project::default()))
    }

    /// Compares a host that a crash may have damaged. One that is damaged stops being a host, and so is
    /// installed again.
    fn is_whole(&self, host: &Host) -> bool {
        if host.is_sound(self.context) {
            return true;
        }
        self.context.reporter.progress(&format!("checking the files of host {host}"), 0, 0);
        let damage =
            self.compare(host).map_or(Some(host.dir.clone()), |found| found.differing.into_iter().next());
        if damage.is_none() && host.is_installed() {
            host.flush_mark(self.context).set();
            return true;
        }
        let file = damage.unwrap_or(host.dir.clone());
        self.context.reporter.note(&format!(
            "{} is damaged, as after a power cut, so host {host} will be installed again",
            file.display()
        ));
        _ = std::fs::remove_file(host.dir.join(INFO_FILE));
        false
    }

    pub fn releases(&self) -> Result<Arc<Packument>> {
        self.registry.packument(DSH, Detail::Full, Freshness::Fresh)?.ok_or_else(|| {
            problem!("the registry does not have {DSH}")
                .code(Code::NotFound)
                .hint("check the registry in .npmrc")
                .remedy(Remedy::UseMinimalHost)
        })
    }

    /// A lockfile can put any code under a version's name, so its host stands for that version only
    /// when the user asks to stay offline.
    pub(super) fn stored(&self, version: &Version) -> Option<Host> {
        let resolved = self.resolved_here(version);
        if resolved.is_some() || self.context.network != Network::Offline {
            return resolved;
        }
        let host = self.copies(version).find(|host| self.is_whole(host))?;
        self.context.reporter.note(&format!("using {host} as another profile's lockfile has it"));
        Some(host)
    }

    fn resolved_here(&self, version: &Version) -> Option<Host> {
        self.copies(version)
            .find(|host| self.context.store.resolved_mark(&host.dir).exists() && self.is_whole(host))
    }

    /// Newest first. A store may be shared with machines of another platform.
    fn copies(&self, version: &Version) -> impl Iterator<Item = Host> {
        Host::installed(self.context).into_iter().rev().filter(move |host| {
            host.kind == HostKind::Dsh
                && host.version == *version
                && host.pin().is_ok_and(|pin| {
                    // Earlier releases kept a host that was resolved without this platform's binaries.
                    self.folder(&pin, "") == host.dir
                        && pin.graph().is_ok_and(|graph| missing_binary(&graph).is_none())
                })
        })
    }

    /// Its own scope is resolved as of its release, since later releases there break it.
    pub(super) fn resolve(&self, releases: &Packument, version: &Version) -> Result<Host> {
        let had = self.resolved_here(version);
        let build = BuildFolder::take(self.context)?;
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
        let stage = self.stage(&build.dir, &version.to_string());
        let resolved = resolver::resolve(&request, &PackageSources::new(&stage, &BTreeMap::new(), false));
        let Resolution { graph, missing, .. } =
            resolved.map_err(|problem| as_incomplete(problem, version))?;
        if let Some(name) = missing_binary(&graph) {
            let lacking =
                problem!("it lacks or refuses {name}, which this platform needs").code(Code::NotFound);
            return Err(as_incomplete(lacking, version));
        }
        let pin = HostPin::of_packages(HostKind::Dsh, version, &graph);
        let host =
            self.unpack(&stage, &pin, version.clone(), &graph).map_err(|it| as_incomplete(it, version))?;
        if !missing.is_empty() {
            let names = Vec::from_iter(missing.into_keys()).join(", ");
            let gap = problem!("the registry lacks {names}, which {host} may need on other platforms");
            let hint = "once it has them, choose this host again with --refresh";
            self.context.reporter.warn(&gap.code(Code::IncompleteHost).hint(hint));
        }
        files::write_cache(&self.context.store.resolved_mark(&host.dir), b"")?;
        Ok(host)
    }

    fn stage(&self, dir: &Path, name: &str) -> Stage {
        let activity = format!("installing host {name}");
        self.context.reporter.progress(&activity, 0, 0);
        let project = Project { is_slim: true, ..Project::default() };
        let fetcher = prepare::fetcher(self.context, self.registry.clone(), project);
        Stage::new(fetcher, dir, HashSet::new(), &activity)
    }

    fn unpack(&self, stage: &Stage, pin: &HostPin, version: Version, graph: &Graph) -> Result<Host> {
        let dir = self.folder(pin, "");
        lay_out(stage, graph, &Placed::default(), &dir.join("node_modules"))?;
        runtime::restore_native_helpers(&stage.modules())?;
        let names = graph.packages.values().map(|package| package.name.clone());
        self.publish(&stage.modules(), dir, pin, version, names)
    }

    /// A checkout's folder in the store is links to its packages, so that it can be used like any host.
    fn link_checkout(&self, pin: &HostPin, checkout: Checkout) -> Result<Host> {
        // Installing again in the checkout may move its packages, and change no manifest.
        let dir = self.folder(pin, &format!("{} {:?}", checkout.manifest.json, checkout.packages));
        if let Some(host) = Host::open(dir.clone()) {
            return Ok(host);
        }
        let scratch = self.context.store.scratch_folder()?;
        let modules = scratch.path().join("node_modules");
        for (name, folder) in &checkout.packages {
            let link = modules.join(name);
            fs_err::create_dir_all(link.parent().unwrap_or(&modules))?;
            platform::link_folder(folder, &link)?;
        }
        self.publish(&modules, dir, pin, checkout.version, checkout.packages.into_keys())
    }

    /// Gives a finished node_modules its place in the store.
    fn publish(
        &self,
        modules: &Path,
        dir: PathBuf,
        pin: &HostPin,
        version: Version,
        names: impl Iterator<Item = String>,
    ) -> Result<Host> {
        let whole = modules.with_file_name("host");
        fs_err::create_dir(&whole)?;
        files::rename(modules, &whole.join("node_modules"))?;
        fs_err::write(whole.join(PIN_FILE), &pin.text)?;
        let info =
            Info { kind: pin.kind, version, shared: names.filter(|name| is_host_package(name)).collect() };
        fs_err::write(whole.join(INFO_FILE), serde_json::json!(info).to_string())?;
        fs_err::create_dir_all(self.context.store.hosts())?;
        let host = Host { kind: pin.kind, version: info.version, dir };
        if Host::open(host.dir.clone()).is_none() || !host.is_installed() {
            trash::discard(self.context, &host.dir)?;
            files::rename(&whole, &host.dir)?;
            host.flush_mark(self.context).set();
        }
        Ok(host)
    }

    fn folder(&self, pin: &HostPin, salt: &str) -> PathBuf {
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

/// An optional package that a graph was resolved without, though it is this platform's binary.
fn missing_binary(graph: &Graph) -> Option<&String> {
    let edges = graph.packages.values().flat_map(|package| &package.edges);
    let absent = edges.filter(|(_, edge)| edge.kind == EdgeKind::Optional && edge.target.is_none());
    absent.map(|(name, _)| name).find(|name| Platform::current().is_named_in(name))
}

/// Tells a registry that lacks some of a host's packages from one that could not be asked.
fn as_incomplete(problem: Problem, version: &Version) -> Problem {
    if !matches!(problem.code, Code::NotFound | Code::NoMatchingVersion) {
        return problem;
    }
    let problem = problem.context(format!("the registry cannot serve all of dsh {version}"));
    problem.code(Code::IncompleteHost).hint("use another registry").remedy(Remedy::SeeHosts)
}

/// The folder in which a host is put together. There is only one, so each install clears up after a
/// killed one.
struct BuildFolder<'a> {
    context: &'a Context,
    dir: PathBuf,
    _only_one: FileLock,
}

impl<'a> BuildFolder<'a> {
    fn take(context: &'a Context) -> Result<Self> {
        let on_wait = || context.reporter.note("waiting for another dshpin to finish installing a host");
        let _only_one = FileLock::exclusive(&context.store.hosts().join(".lock"), on_wait)?;
        let dir = context.store.scratch().join("host");
        trash::discard(context, &dir)?;
        fs_err::create_dir_all(&dir)?;
        Ok(Self { context, dir, _only_one })
    }
}

impl Drop for BuildFolder<'_> {
    fn drop(&mut self) {
        _ = trash::discard(self.context, &self.dir);
    }
}
