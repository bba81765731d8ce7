//! Deciding the edges. They are taken in a fixed order, so the result does not depend on which
//! answer arrives first; the waiting is hidden by asking for documents early.

use std::collections::{BTreeMap, HashMap, VecDeque};

use base::{Code, Problem, Result, problem};

use super::need::{Need, Pin, read_spec};
use super::{PeerRanges, Request, Resolution};
use crate::pick::Pick;
use crate::{Detail, EdgeKind, Freshness, Graph, Overrides, Package, PassedOver, Selector, Source, Sources};

const MAX_PACKAGES: usize = 50_000;

pub(super) fn walk<'a>(
    request: &'a Request,
    sources: &'a dyn Sources,
    wishes: &'a PeerRanges,
) -> Result<Resolution> {
    let graph =
        Graph { roots: request.roots.clone(), overrides: request.overrides.clone(), ..Graph::default() };
    let mut walk = Walk {
        request,
        sources,
        wishes,
        graph,
        queue: VecDeque::new(),
        peers: VecDeque::new(),
        broken: BTreeMap::new(),
        missing: BTreeMap::new(),
        passed_over: Vec::new(),
        reached_from: HashMap::new(),
    };
    walk.enqueue(None, false, true)?;
    // Peers wait, so that they take a version that something else has already chosen.
    let mut unmet = Vec::new();
    while let Some(need) = walk.queue.pop_front().or_else(|| walk.peers.pop_front()) {
        if need.kind.is_peer() && (need.kind.is_optional() || !request.install_peers) {
            unmet.push(need);
        } else {
            walk.decide(need)?;
        }
    }
    walk.confirm_optional();
    let dropped = walk.graph.drop_broken(std::mem::take(&mut walk.broken))?;
    walk.missing.extend(dropped);
    for need in unmet {
        let target = need
            .registry()
            .and_then(|(name, selector)| newest(&walk.graph, name, selector))
            .map(Package::key);
        walk.set_target(&need, target);
    }
    Ok(Resolution { graph: walk.graph, passed_over: walk.passed_over, missing: walk.missing })
}

struct Walk<'a> {
    request: &'a Request<'a>,
    sources: &'a dyn Sources,
    wishes: &'a PeerRanges,
    graph: Graph,
    queue: VecDeque<Need<'a>>,
    peers: VecDeque<Need<'a>>,
    /// Packages below an optional edge whose own needs cannot be met.
    broken: BTreeMap<String, Problem>,
    missing: BTreeMap<String, Problem>,
    passed_over: Vec<PassedOver>,
    reached_from: HashMap<String, Option<String>>,
}

impl<'a> Walk<'a> {
    fn enqueue(&mut self, parent: Option<&str>, dispensable: bool, runs_here: bool) -> Result<()> {
        let package = parent.and_then(|key| self.graph.packages.get(key));
        for (alias, edge) in package.map_or(&self.graph.roots, |package| &package.edges) {
            let replacement = self.request.overrides.replacement(package, alias, &edge.spec);
            let text = replacement.unwrap_or(&edge.spec);
            if text == Overrides::DROP || self.request.provided.contains(alias) {
                continue;
            }
            let spec = match read_spec(text, if replacement.is_none() { package } else { None }) {
                Ok(spec) => spec,
                Err(_) if edge.kind != EdgeKind::Required && parent.is_some() => continue,
                Err(problem) => {
                    return Err(self.explain(problem.context(format!("dependency {alias}")), parent));
                }
            };
            let pin = match Pin::of(self.request, parent, alias, text, &spec) {
                Pin::Absent if self.is_below_update(parent) => Pin::Unlocked,
                pin => pin,
            };
            let dispensable = dispensable || edge.kind.is_optional();
            let (parent, alias) = (parent.map(str::to_owned), alias.clone());
            let need = Need { parent, alias, kind: edge.kind, spec, pin, dispensable, runs_here };
            let installs = !need.kind.is_peer() || (self.request.install_peers && !need.kind.is_optional());
            if let Some((name, _)) = need.registry()
                && installs
                && self.reusable(&need).is_none()
                && !matches!(need.pin, Pin::Absent)
            {
                self.sources.prefetch(name, self.detail(&need, name), self.request.unlock.freshness(name));
            }
            if need.kind.is_peer() { &mut self.peers } else { &mut self.queue }.push_back(need);
        }
        Ok(())
    }

    /// Whether a package, or one that led to it, is being updated. That also looks for what was not to be had.
    fn is_below_update(&self, key: Option<&str>) -> bool {
        let mut chain = self.chain(key).filter_map(|key| self.graph.packages.get(key));
        chain.any(|package| self.request.unlock.names.contains(&package.name))
    }

    /// A package, and then each that led to the one before.
    fn chain<'k>(&'k self, key: Option<&'k str>) -> impl Iterator<Item = &'k str> {
        std::iter::successors(key, |key| self.reached_from.get(*key)?.as_deref())
    }

    /// A package that meets the need with no look at the registry.
    fn reusable(&self, need: &Need<'a>) -> Option<&Package> {
        if let Pin::To(pinned) = need.pin {
            return Some(pinned);
        }
        let (name, selector) = need.registry()?;
        let chosen = || if need.parent.is_some() { newest(&self.graph, name, selector) } else { None };
        match need.pin {
            Pin::Loose => chosen().or_else(|| newest(self.request.pins, name, selector)),
            _ => chosen(),
        }
    }

    fn decide(&mut self, need: Need<'a>) -> Result<()> {
        let outcome = match (self.reusable(&need), need.registry()) {
            _ if matches!(need.pin, Pin::Absent) => return Ok(()),
            (Some(known), _) if self.graph.packages.contains_key(&known.key()) => {
                let key = known.key();
                self.set_target(&need, Some(key));
                return Ok(());
            }
            (Some(pinned), _) => self.sources.describe(pinned).map(Ok),
            (None, Some((name, selector))) => self.choose(&need, name, selector),
            (None, None) => self.sources.locate(&need.alias, &need.spec).map(Ok),
        };
        let parent = need.parent.as_deref();
        match outcome.map_err(|problem| self.explain(problem, parent))? {
            Ok(package) => self.add(&need, package),
            Err(problem) if need.kind.is_optional() => {
                let name = need.registry().map_or(&*need.alias, |(name, _)| name);
                self.missing.insert(name.to_owned(), self.explain(problem, parent));
                Ok(())
            }
            Err(problem) => {
                let problem = self.explain(problem.of_package(&need.alias), parent);
                match need.parent {
                    Some(parent) if need.dispensable => self.broken.insert(parent, problem),
                    _ => return Err(problem),
                };
                Ok(())
            }
        }
    }

    /// The inner error says that the registry has nothing for the need, which an optional edge
    /// survives. The outer one, that it could not be asked, must not change the lockfile.
    fn choose(&mut self, need: &Need, name: &str, selector: &Selector) -> Result<Result<Package>> {
        let ask = |detail, freshness| -> Result<Result<Pick>> {
            let packument = match self.sources.packument(name, detail, freshness) {
                // Company registries refuse the packages that they have not approved.
                Err(refusal) if refusal.code == Code::Unauthorized && need.dispensable => {
                    return Ok(Err(refusal));
                }
                answer => answer?,
            };
            Ok(match packument {
                Some(packument) => self.request.policy.pick(
                    &packument,
                    selector,
                    self.wishes.get(name).map_or(&[], Vec::as_slice),
                ),
                None => Err(problem!("there is no package named {name} at {}", self.sources.registry(name)?)
                    .code(Code::NotFound)
                    .hint("check the name and, for a private package, the registry and token in .npmrc")),
            })
        };
        let detail = self.detail(need, name);
        let mut outcome = ask(detail, self.request.unlock.freshness(name))?;
        if outcome.is_err() {
            outcome = ask(detail, Freshness::Fresh)?;
        }
        if detail == Detail::Abbreviated
            && outcome.as_ref().is_ok_and(|pick| pick.manifest.is_platform_specific())
        {
            outcome = ask(Detail::Full, Freshness::Fresh)?;
        }
        Ok(outcome.and_then(|pick| {
            self.passed_over.extend(pick.passed_over.filter(|note| !self.passed_over.contains(note)));
            let mut package = pick.manifest.package(name, pick.version, Source::Registry)?;
            // A locked version keeps its digest whatever the registry says today, until it is updated by name.
            if let Some(pinned) = self.request.pins.packages.get(&package.key())
                && !self.request.unlock.names.contains(name)
            {
                package.integrity = pinned.integrity.clone().or(package.integrity);
            }
            Ok(package)
        }))
    }

    fn add(&mut self, need: &Need, mut package: Package) -> Result<()> {
        let key = package.key();
        self.set_target(need, Some(key.clone()));
        if self.graph.packages.contains_key(&key) {
            return Ok(());
        }
        if self.graph.packages.len() == MAX_PACKAGES {
            return Err(
                problem!("the dependencies come to more than {MAX_PACKAGES} packages").hint("remove some")
            );
        }
        let runs_here =
            need.runs_here && (!need.kind.is_optional() || package.runs_on(&self.request.platform));
        if runs_here {
            self.sources.chosen(&package);
        }
        package.edges.values_mut().for_each(|edge| edge.target = None);
        self.graph.packages.insert(key.clone(), package);
        self.reached_from.insert(key.clone(), need.parent.clone());
        self.enqueue(Some(&key), need.dispensable, runs_here)
    }

    fn set_target(&mut self, need: &Need, target: Option<String>) {
        let edges = match &need.parent {
            Some(parent) => self.graph.packages.get_mut(parent).map(|parent| &mut parent.edges),
            None => Some(&mut self.graph.roots),
        };
        if let Some(edge) = edges.and_then(|edges| edges.get_mut(&need.alias)) {
            edge.target = target;
        }
    }

    /// A registry may list an optional package and lack or refuse its tarball. One that is locked stays,
    /// since a locked profile is the same everywhere.
    fn confirm_optional(&mut self) {
        let Request { pins, unlock, platform, .. } = self.request;
        let required = self.graph.reachable(|edge| !edge.kind.is_optional());
        for key in self.graph.needed_on(platform).difference(&required) {
            let package = &self.graph.packages[key];
            let is_locked = pins.packages.contains_key(key) && !unlock.names.contains(&package.name);
            if package.source == Source::Registry
                && !is_locked
                && let Err(problem) = self.sources.confirm(package)
                && matches!(problem.code, Code::NotFound | Code::Unauthorized)
            {
                self.broken.insert(key.clone(), problem);
            }
        }
    }

    fn detail(&self, need: &Need, name: &str) -> Detail {
        let may_be_plugin = need.parent.is_none() && self.request.policy.misfit.is_some();
        let full = may_be_plugin || need.kind.is_optional() || self.request.policy.needs_times(name);
        if full { Detail::Full } else { Detail::Abbreviated }
    }

    /// Adds the chain of packages that led to a problem.
    fn explain(&self, mut problem: Problem, parent: Option<&str>) -> Problem {
        let chain: Vec<_> = self.chain(parent).take(8).collect();
        if !chain.is_empty() {
            problem.message += &format!(" (needed by {})", chain.join(" < "));
        }
        problem
    }
}

/// The newest registry version in a graph that a range accepts.
fn newest<'g>(graph: &'g Graph, name: &str, selector: &Selector) -> Option<&'g Package> {
    let Selector::Range(range) = selector else { return None };
    let named = graph.packages.range(format!("{name}@")..format!("{name}A")).map(|(_, package)| package);
    named.filter(|p| p.source == Source::Registry && range.matches(&p.version)).max_by_key(|p| &p.version)
}
