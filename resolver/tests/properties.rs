//! Seeded properties of resolution and hoisting, over generated registries held in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use dshpin_resolver::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "@s/e", "f"];
const VERSIONS: [&str; 3] = ["1.0.0", "1.1.0", "2.0.0"];
const RANGES: [&str; 5] = ["^1.0.0", "1.0.0", "^2.0.0", "*", ">=1.1.0"];
const FIELDS: [&str; 4] = ["dependencies", "dependencies", "optionalDependencies", "peerDependencies"];

/// One version's dependencies: (field, name, range) as indexes.
type Release = Vec<(usize, usize, usize)>;
/// Each version of each name.
type World = Vec<Release>;

struct Memory(HashMap<String, Arc<Packument>>);

impl Memory {
    fn new(world: &World, newer: bool) -> Self {
        let packument = |(name, releases): (&&str, &[Release])| {
            let mut versions = json!({});
            for (version, edges) in VERSIONS.iter().zip(releases) {
                versions[version] = json!({});
                for &(field, target, range) in edges {
                    versions[version][FIELDS[field]][NAMES[target]] = RANGES[range].into();
                }
            }
            if newer {
                (versions["1.9.0"], versions["2.9.0"]) = (json!({}), json!({}));
            }
            let document = json!({"versions": versions}).to_string();
            (name.to_string(), Arc::new(Packument::parse(name, "memory", document).unwrap()))
        };
        Self(NAMES.iter().zip(world.chunks(VERSIONS.len())).map(packument).collect())
    }
}

impl Sources for Memory {
    fn packument(&self, name: &str, _: Detail, _: Freshness) -> base::Result<Option<Arc<Packument>>> {
        Ok(self.0.get(name).cloned())
    }

    fn registry(&self, _: &str) -> base::Result<String> {
        Ok("memory".to_owned())
    }

    fn locate(&self, alias: &str, _: &Spec) -> base::Result<Package> {
        panic!("{alias} is a registry package")
    }

    fn describe(&self, pinned: &Package) -> base::Result<Package> {
        Ok(pinned.clone())
    }
}

fn solve(registry: &Memory, roots: &BTreeMap<usize, usize>, pins: &Graph, install_peers: bool) -> Graph {
    let roots = roots.iter().map(|(&n, &r)| (NAMES[n].to_owned(), Edge::new(EdgeKind::Required, RANGES[r])));
    let request = Request {
        roots: roots.collect(),
        overrides: Overrides::default(),
        pins,
        unlock: &Unlock::default(),
        provided: &BTreeSet::new(),
        install_peers,
        policy: Policy::default(),
        platform: Platform::current(),
    };
    resolve(&request, registry).unwrap().graph
}

/// Node's lookup over the placed folders.
fn lookup<'a>(placed: &'a [Placement], mut from: &str, alias: &str) -> Option<&'a Placement> {
    loop {
        let path = if from.is_empty() { alias.to_owned() } else { format!("{from}/node_modules/{alias}") };
        let found = placed.iter().find(|placement| placement.path == path);
        if found.is_some() || from.is_empty() {
            return found;
        }
        from = from.rsplit_once("/node_modules/").map_or("", |(parent, _)| parent);
    }
}

fn worlds() -> impl Strategy<Value = (World, BTreeMap<usize, usize>, bool)> {
    let edges = prop::collection::vec((0..FIELDS.len(), 0..NAMES.len(), 0..RANGES.len()), 0..4);
    let roots = prop::collection::btree_map(0..NAMES.len(), 0..RANGES.len(), 1..4);
    (prop::collection::vec(edges, NAMES.len() * VERSIONS.len()), roots, any::<bool>())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_edge_finds_a_version_in_its_range((world, roots, peers) in worlds()) {
        let graph = solve(&Memory::new(&world, false), &roots, &Graph::default(), peers);
        let placed = hoist(&graph, &Platform::current()).unwrap();
        let folders = placed.iter().filter(|p| p.same_as.is_none()).map(|p| (&*p.path, &graph.packages[&p.key].edges));
        for (path, edges) in folders.chain([("", &graph.roots)]) {
            for (alias, edge) in edges.iter().filter(|(_, edge)| peers || !edge.kind.is_peer()) {
                let found = lookup(&placed, path, alias).expect("the edge finds a folder");
                let version = &graph.packages[&found.key].version;
                prop_assert!(Range::parse(&edge.spec).unwrap().matches(version), "{path} needs {alias} {}", edge.spec);
                prop_assert!(edge.kind.is_peer() || edge.target.as_ref() == Some(&found.key));
            }
        }
    }

    #[test]
    fn pins_hold_when_newer_versions_appear((world, roots, peers) in worlds()) {
        let locked = solve(&Memory::new(&world, false), &roots, &Graph::default(), peers);
        prop_assert_eq!(&solve(&Memory::new(&world, true), &roots, &locked, peers), &locked);
        prop_assert_eq!(&solve(&Memory(HashMap::new()), &roots, &locked, peers), &locked);
    }
}
