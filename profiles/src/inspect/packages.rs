//! What a profile has installed, and why.

use std::collections::{BTreeMap, HashMap, VecDeque};

use base::{Result, problem, text};
use bundle::manifest::Manifest;
use resolver::{Graph, Package, Platform, Source};
use serde::Serialize;

use crate::packages::waiting_scripts;
use crate::profile::Snapshot;
use crate::{Installed, Profile};

#[derive(Debug, Serialize)]
pub struct Listed {
    pub name: String,
    pub version: Option<String>,
    /// As package.json has it; none for a bundle that only the host has.
    pub spec: Option<String>,
    /// `enabled`, `disabled` or, for what is no bundle, `library`.
    pub state: &'static str,
    /// `host`, or the reference that it is locked to.
    pub from: Option<String>,
}

/// The profile, in step, with its locked graph.
pub(super) fn open(profile: &Profile) -> Result<(Installed, Snapshot, Graph)> {
    let (installed, files) = (profile.open_synced(false)?, Snapshot::read(&profile.dir)?);
    let graph = files.lock()?.map(|lock| lock.graph).unwrap_or_default();
    Ok((installed, files, graph))
}

/// The bundles in their order, then the other dependencies; with `all`, every other package too.
pub fn list(profile: &Profile, all: bool) -> Result<Vec<Listed>> {
    let (installed, _, graph) = open(profile)?;
    let bundles = installed.manifest.bundles();
    let names = bundles.iter().chain(graph.roots.keys().filter(|name| !bundles.contains(name)));
    let origin = |package: &Package| (package.source != Source::Registry).then(|| package.reference());
    let describe = |name: &String| {
        let package = graph.root(name);
        let folder = if package.is_some() {
            Some(profile.modules())
        } else {
            installed.host.as_ref().map(|host| host.modules())
        };
        let manifest = folder.and_then(|modules| Manifest::read(&modules.join(name)).ok());
        let is_bundle = manifest.as_ref().is_some_and(Manifest::is_bundle);
        Listed {
            name: name.clone(),
            version: manifest.as_ref().and_then(Manifest::version).map(str::to_owned),
            spec: graph.roots.get(name).map(|edge| edge.spec.clone()),
            state: if bundles.contains(name) {
                "enabled"
            } else if is_bundle {
                "disabled"
            } else {
                "library"
            },
            from: package.map_or_else(|| manifest.is_some().then(|| "host".to_owned()), origin),
        }
    };
    let direct: std::collections::HashSet<_> =
        graph.roots.values().filter_map(|edge| edge.target.as_ref()).collect();
    let others =
        graph.packages.iter().filter(|(key, _)| all && !direct.contains(key)).map(|(_, package)| Listed {
            name: package.name.clone(),
            version: Some(package.version.to_string()),
            spec: None,
            state: "library",
            from: origin(package),
        });
    Ok(names.map(describe).chain(others).collect())
}

/// For each package that needs `name`, the shortest chain from the top down to it.
pub fn why(profile: &Profile, name: &str) -> Result<Vec<Vec<String>>> {
    let (installed, _, graph) = open(profile)?;
    let mut found = chains(&graph, name, &profile.name);
    if let Some(host) =
        installed.host.as_ref().filter(|host| found.is_empty() && host.modules().join(name).exists())
    {
        found = chains(&host.pin()?.graph()?, name, "host");
    }
    if found.is_empty() {
        let meant = text::closest(name, graph.packages.values().map(|package| package.name.as_str()));
        let hint = meant.map_or(format!("see {}", profile.plugin_command("list --all")), |meant| {
            format!("did you mean {meant}?")
        });
        return Err(problem!("nothing in profile {} needs {name}", profile.name).hint(hint));
    }
    Ok(found)
}

fn chains(graph: &Graph, name: &str, top: &str) -> Vec<Vec<String>> {
    let mut reached_from: HashMap<&str, Option<&str>> = HashMap::new();
    let mut pending = VecDeque::from([(None, &graph.roots)]);
    let mut chains = Vec::new();
    while let Some((parent, edges)) = pending.pop_front() {
        for (alias, edge) in edges {
            let Some((key, package)) = edge.target.as_deref().zip(graph.target(edge)) else { continue };
            if package.name == name || alias == name {
                let above = std::iter::successors(parent, |key| reached_from.get(key).copied().flatten());
                let mut chain: Vec<_> =
                    [key].into_iter().chain(above).chain([top]).map(str::to_owned).collect();
                chain.reverse();
                chains.push(chain);
            }
            if !reached_from.contains_key(key) {
                reached_from.insert(key, parent);
                pending.push_back((Some(key), &package.edges));
            }
        }
    }
    chains
}

/// A package whose build scripts the user has not decided on.
#[derive(Debug, Serialize)]
pub struct Waiting {
    /// What `approve-builds` takes.
    pub selector: String,
    pub scripts: BTreeMap<String, String>,
}

pub fn waiting_builds(profile: &Profile) -> Result<Vec<Waiting>> {
    let (installed, files, graph) = open(profile)?;
    let approvals = files.workspace(&installed.manifest)?.approvals;
    let mut waiting = BTreeMap::new();
    for placement in resolver::hoist(&graph, &Platform::current())? {
        let folder = profile.modules().join(&placement.path);
        let Some(package) =
            graph.packages.get(&placement.key).filter(|package| approvals.verdict(package).is_none())
        else {
            continue;
        };
        let scripts = Manifest::read(&folder)
            .map(|manifest| waiting_scripts(package, &folder, &manifest.json))
            .unwrap_or_default();
        if !scripts.is_empty() {
            waiting.insert(crate::profile::Approvals::selector(package), scripts.into_iter().collect());
        }
    }
    Ok(waiting.into_iter().map(|(selector, scripts)| Waiting { selector, scripts }).collect())
}

/// From `name@version` to the host versions that it may run on all the same.
pub fn exemptions(profile: &Profile) -> Result<BTreeMap<String, Vec<String>>> {
    profile.ensure_known()?;
    Ok(Snapshot::read(&profile.dir)?.exemptions()?.0)
}
