//! Laying a graph out as a hoisted node_modules in which every edge finds its target.

use std::collections::{BTreeMap, HashMap, HashSet};

use base::{Result, problem};

use crate::{Edge, Graph, Package, Platform, Range};

const MAX_FOLDERS: usize = 200_000;
/// Bounds the recursion through peers of peers.
const MAX_PEER_CHAIN: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Below node_modules, with slashes: `a`, or `a/node_modules/b`.
    pub path: String,
    pub key: String,
    /// The path of an enclosing copy, where a cycle of conflicting versions would nest for ever.
    pub same_as: Option<String>,
}

/// Sorted by path, so a package comes before those nested in it.
pub fn hoist(graph: &Graph, platform: &Platform) -> Result<Vec<Placement>> {
    let mut tree = Tree { graph, platform, favourites: favourites(graph), folders: vec![Folder::default()] };
    let mut next = ROOT;
    while next < tree.folders.len() {
        if tree.folders.len() > MAX_FOLDERS {
            return Err(problem!(
                "conflicting versions would need more than {MAX_FOLDERS} folders in node_modules"
            )
            .hint("settle the conflicts with `overrides` in pnpm-workspace.yaml"));
        }
        let mut settled = HashSet::new();
        for alias in tree.edges(next).into_iter().flat_map(BTreeMap::keys) {
            tree.settle(next, alias, &mut settled, 0);
        }
        next += 1;
    }
    let placement = |folder: &Folder| {
        let same_as = folder.same_as.map(|original| tree.folders[original].path.clone());
        Some(Placement { path: folder.path.clone(), key: folder.package?.key(), same_as })
    };
    let mut placements: Vec<_> = tree.folders.iter().filter_map(placement).collect();
    placements.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(placements)
}

/// For each name, the key that most packages want: with that one at the top, the fewest are copied.
fn favourites(graph: &Graph) -> HashMap<&str, &String> {
    let mut votes: BTreeMap<(&str, &String), usize> = BTreeMap::new();
    let edges = graph.packages.values().flat_map(|package| &package.edges);
    for choice in edges.filter_map(|(alias, edge)| Some((alias.as_str(), edge.target.as_ref()?))) {
        *votes.entry(choice).or_default() += 1;
    }
    let mut ranked: Vec<_> = votes.into_iter().collect();
    ranked.sort_by_key(|&(_, votes)| votes);
    ranked.into_iter().map(|(choice, _)| choice).collect()
}

const ROOT: usize = 0;

#[derive(Default)]
struct Folder<'g> {
    path: String,
    /// None for the root and for a dependency bundled in its parent.
    package: Option<&'g Package>,
    parent: Option<usize>,
    same_as: Option<usize>,
    children: BTreeMap<&'g str, usize>,
    /// Names that something at or below this folder finds above it, so that none may be put here.
    looks_past: HashSet<&'g str>,
    /// Peers that it shares with the package that needs it.
    shared_peers: Vec<&'g str>,
}

struct Tree<'g> {
    graph: &'g Graph,
    platform: &'g Platform,
    favourites: HashMap<&'g str, &'g String>,
    folders: Vec<Folder<'g>>,
}

impl<'g> Tree<'g> {
    fn edges(&self, folder: usize) -> Option<&'g BTreeMap<String, Edge>> {
        let Folder { package, same_as, .. } = self.folders[folder];
        if folder == ROOT {
            Some(&self.graph.roots)
        } else if same_as.is_none() {
            package.map(|p| &p.edges)
        } else {
            None
        }
    }

    fn ancestors(&self, folder: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(folder), |&folder| self.folders[folder].parent)
    }

    /// What Node finds under `alias` from a folder.
    fn find(&self, from: usize, alias: &str) -> Option<usize> {
        self.ancestors(from).find_map(|level| self.folders[level].children.get(alias).copied())
    }

    /// Records that `from` relies on what it now finds under `alias`.
    fn rely(&mut self, from: usize, alias: &'g str) {
        let levels =
            self.ancestors(from).take_while(|&level| !self.folders[level].children.contains_key(alias));
        for level in levels.collect::<Vec<_>>() {
            self.folders[level].looks_past.insert(alias);
        }
    }

    fn satisfies(&self, folder: usize, edge: &Edge) -> bool {
        let package = self.folders[folder].package;
        package.zip(Range::parse(&edge.spec)).is_some_and(|(package, range)| range.matches(&package.version))
    }

    fn settle(&mut self, from: usize, alias: &'g str, settled: &mut HashSet<&'g str>, depth: usize) {
        let Some(edge) = self.edges(from).and_then(|edges| edges.get(alias)) else { return };
        if !settled.insert(alias) || self.folders[from].shared_peers.contains(&alias) {
            return;
        }
        let Some(package) = self.graph.target(edge) else { return };
        if edge.kind.is_optional() && !package.runs_on(self.platform) {
            return;
        }
        let found = self.find(from, alias);
        if edge.kind.is_peer() && found.is_some_and(|found| self.satisfies(found, edge)) {
            return self.rely(from, alias);
        }

        // A peer must be the very copy that the dependent uses, so those are placed first.
        let mut peers = Vec::new();
        for (name, peer) in package.edges.iter().filter(|(name, edge)| edge.kind.is_peer() && *name != alias)
        {
            if depth < MAX_PEER_CHAIN && self.edges(from).is_some_and(|edges| edges.contains_key(name)) {
                self.settle(from, name, settled, depth + 1);
                peers.extend(
                    self.find(from, name)
                        .filter(|&copy| self.satisfies(copy, peer))
                        .map(|c| (name.as_str(), c)),
                );
            }
        }
        let sees_same_peers =
            |folder| peers.iter().all(|&(name, copy)| self.find(folder, name) == Some(copy));
        let is_package =
            |folder: usize| self.folders[folder].package.is_some_and(|p| std::ptr::eq(p, package));
        if !found.is_some_and(|found| is_package(found) && sees_same_peers(found)) {
            let is_free = |&level: &usize| {
                let folder = &self.folders[level];
                (level != ROOT || self.favourites.get(alias).copied() == edge.target.as_ref())
                    && !folder.children.contains_key(alias)
                    && !folder.looks_past.contains(alias)
                    && sees_same_peers(level)
            };
            let level = self.ancestors(from).take_while(is_free).last().unwrap_or(from);
            let same_as = self.ancestors(level).find(|&ancestor| is_package(ancestor));
            let placed = self.place(level, alias, Some(package));
            self.folders[placed].same_as = same_as;
            for (name, _) in peers {
                self.folders[placed].shared_peers.push(name);
                self.rely(placed, name);
            }
            if same_as.is_none() {
                package.bundled.iter().for_each(|name| _ = self.place(placed, name, None));
            }
        }
        self.rely(from, alias);
    }

    fn place(&mut self, level: usize, alias: &'g str, package: Option<&'g Package>) -> usize {
        let path = match level {
            ROOT => alias.to_owned(),
            _ => format!("{}/node_modules/{alias}", self.folders[level].path),
        };
        let index = self.folders.len();
        self.folders.push(Folder { path, package, parent: Some(level), ..Folder::default() });
        self.folders[level].children.insert(alias, index);
        index
    }
}
