//! Joining the two sides of a lockfile that git could not merge.

use std::collections::BTreeMap;

use resolver::{Edge, Graph, Source};

/// The pins of both. Nothing says which side moved a package, so the newer version counts as the move.
pub fn graphs(mut ours: Graph, theirs: &Graph) -> Graph {
    let known = ours.clone();
    let version = |graph: &Graph, edge: &Edge| {
        let package = graph.target(edge).filter(|package| package.source == Source::Registry)?;
        Some(package.version.clone())
    };
    let take_newer = |edges: &mut BTreeMap<String, Edge>, others: &BTreeMap<String, Edge>| {
        for (edge, other) in edges.iter_mut().filter_map(|(alias, edge)| Some((edge, others.get(alias)?))) {
            let versions = version(&known, edge).zip(version(theirs, other));
            if edge.target.is_none() || versions.is_some_and(|(ours, theirs)| theirs > ours) {
                *edge = other.clone();
            }
        }
    };
    take_newer(&mut ours.roots, &theirs.roots);
    for (key, package) in &mut ours.packages {
        theirs.packages.get(key).iter().for_each(|twin| take_newer(&mut package.edges, &twin.edges));
    }
    ours.absorb(theirs.clone());
    ours
}
