//! What a plan would change, for people to read.

use std::collections::{BTreeMap, BTreeSet};

use base::Problem;
use layers::RowChange;
use resolver::{Graph, Package, Source};
use serde::Serialize;

use super::agent::AgentChange;
use super::trust::NewReach;
use crate::names::MANIFEST;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    /// The profile did not exist.
    pub created: bool,
    /// The old host, if there was one, and the new.
    pub host: Option<(Option<String>, String)>,
    pub packages: Vec<PackageChange>,
    pub rows: Vec<RowChange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub agent: Vec<AgentChange>,
    pub reach: Vec<NewReach>,
    /// For a change of host: the plugins that would not work on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Breakage>,
    /// Folders written to node_modules.
    pub installed: usize,
    /// The profile's files that change.
    pub files: Vec<String>,
    pub repairs: Vec<String>,
    pub warnings: Vec<Problem>,
    /// Faults that the profile did not have before, which stop the commit unless it is forced.
    pub errors: Vec<Problem>,
}

#[derive(Debug, Serialize)]
pub struct Breakage {
    pub name: String,
    pub version: String,
    /// Another version, which passes the checks on that host.
    pub update: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct PackageChange {
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
    /// The profile depends on it itself.
    pub direct: bool,
}

pub fn package_changes(old: &Graph, new: &Graph) -> Vec<PackageChange> {
    let mut by_name: BTreeMap<&str, [Vec<&Package>; 2]> = BTreeMap::new();
    for (side, (graph, other)) in [(old, new), (new, old)].into_iter().enumerate() {
        for (key, package) in &graph.packages {
            let is_repacked = |twin: &Package| {
                twin.integrity.is_some() && package.integrity.is_some() && twin.integrity != package.integrity
            };
            if other.packages.get(key).is_none_or(is_repacked) {
                by_name.entry(&package.name).or_default()[side].push(package);
            }
        }
    }
    let direct: BTreeSet<_> =
        old.roots.values().chain(new.roots.values()).filter_map(|edge| edge.target.clone()).collect();
    let shown = |package: &&Package| match &package.source {
        Source::Registry => package.version.to_string(),
        _ => format!("{} ({})", package.version, package.reference()),
    };
    let mut changes = Vec::new();
    for (name, [removed, added]) in by_name {
        for index in 0..removed.len().max(added.len()) {
            let (old, new) = (removed.get(index), added.get(index));
            let direct = old.iter().chain(&new).any(|package| direct.contains(&package.key()));
            changes.push(PackageChange {
                name: name.to_owned(),
                old: old.map(shown),
                new: new.map(shown),
                direct,
            });
        }
    }
    changes
}

impl Effect {
    /// A running host takes in a saved patch by itself, and with `live_bundles` their list. It never
    /// loads a package anew.
    pub fn needs_restart(&self, live_bundles: bool) -> bool {
        if live_bundles {
            let is_replaced = |package: &PackageChange| package.old.is_some() && package.new.is_some();
            return self.host.is_some() || self.packages.iter().any(is_replaced);
        }
        self.host.is_some()
            || self.installed > 0
            || !self.packages.is_empty()
            || self.files.iter().any(|file| file == MANIFEST)
    }
}
