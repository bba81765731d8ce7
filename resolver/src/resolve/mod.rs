//! From direct dependencies to a graph.

mod need;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base::{Problem, Result};

use self::walk::walk;
use crate::{Edge, Freshness, Graph, Overrides, PassedOver, Platform, Policy, Range, Sources};

/// Which pins may move.
#[derive(Clone, Debug, Default)]
pub struct Unlock {
    pub everything: bool,
    /// These packages, wherever they are needed.
    pub names: BTreeSet<String>,
    /// These direct dependencies only.
    pub roots: BTreeSet<String>,
}

impl Unlock {
    fn freshness(&self, name: &str) -> Freshness {
        if self.everything || self.names.contains(name) { Freshness::Fresh } else { Freshness::Cached }
    }
}

pub struct Request<'a> {
    pub roots: BTreeMap<String, Edge>,
    pub overrides: Overrides,
    pub pins: &'a Graph,
    pub unlock: &'a Unlock,
    /// Packages that come from elsewhere, so that edges to them install nothing.
    pub provided: &'a BTreeSet<String>,
    pub install_peers: bool,
    pub policy: Policy<'a>,
    pub platform: Platform,
}

pub struct Resolution {
    pub graph: Graph,
    pub passed_over: Vec<PassedOver>,
    /// By name, the optional packages that were looked for and not to be had, and why.
    pub missing: BTreeMap<String, Problem>,
}

pub fn resolve(request: &Request, sources: &dyn Sources) -> Result<Resolution> {
    let first = walk(request, sources, &PeerRanges::new())?;
    // Knowing what the peers want, a second walk can often choose one version that suits all.
    let wishes = unmet_peers(&first.graph, request.pins);
    if wishes.is_empty() { Ok(first) } else { walk(request, sources, &wishes) }
}

/// By package name.
type PeerRanges = HashMap<String, Vec<Range>>;

/// The peer ranges that reject the new version which their dependent chose.
fn unmet_peers(graph: &Graph, pins: &Graph) -> PeerRanges {
    let mut unmet = PeerRanges::new();
    for edges in graph.packages.values().map(|package| &package.edges).chain([&graph.roots]) {
        let dependencies =
            edges.values().filter(|edge| !edge.kind.is_peer()).filter_map(|edge| graph.target(edge));
        for (name, peer) in
            dependencies.flat_map(|package| &package.edges).filter(|(_, edge)| edge.kind.is_peer())
        {
            let given = edges
                .get(name)
                .filter(|given| given.target != peer.target)
                .and_then(|given| graph.target(given));
            let Some(given) = given.filter(|given| !pins.packages.contains_key(&given.key())) else {
                continue;
            };
            if let Some(range) = Range::parse(&peer.spec).filter(|range| !range.matches(&given.version)) {
                unmet.entry(given.name.clone()).or_default().push(range);
            }
        }
    }
    unmet
}
