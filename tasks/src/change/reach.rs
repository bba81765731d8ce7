//! What the packages that a change brings can do: by their code, and by what a trial saw them register.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use base::{files, parallel, text};
use bundle::check::Files;
use bundle::manifest::Manifest;
use bundle::reach::Reach;
use profiles::checks::package_of;
use profiles::plan::NewReach;
use profiles::{Plan, Profile};
use resolver::Graph;
use runtime::Report;
use serde::{Deserialize, Serialize};

/// The dependencies that come in, or have a package below them that does. It borrows nothing of the plan,
/// so that they can be read while a trial runs.
pub struct Incoming {
    names: Vec<String>,
    profile: Profile,
    disk: Files,
    host_modules: PathBuf,
}

/// What trials saw, by `NAME VERSION`. No trial boots the version that an update replaces, so it is kept.
pub type Seen = BTreeMap<String, Registered>;

#[derive(Deserialize, Serialize)]
pub struct Registered {
    tools: BTreeSet<String>,
    services: BTreeSet<String>,
}

impl Incoming {
    pub fn of(plan: &Plan) -> Self {
        let (profile, graph) = (&plan.view.profile, &plan.graph);
        let is_staged =
            |name: &str| plan.view.folder(name).is_some_and(|it| it != profile.modules().join(name));
        // The first install of a checkout brings nothing that its user did not choose.
        let is_first_install = plan.effect.packages.is_empty() && !profile.modules().exists();
        let names = graph.roots.keys().filter(|name| !is_first_install && needs_any(graph, name, is_staged));
        Self {
            names: names.cloned().collect(),
            profile: profile.clone(),
            disk: plan.view.disk.clone(),
            host_modules: plan.host.modules(),
        }
    }

    /// What the code of each can touch, less what the installed version can.
    pub fn read(&self) -> Vec<NewReach> {
        let Self { profile, host_modules, .. } = self;
        let read = |files: &Files, name: &str| Reach::of(files, Some(host_modules), &profile.dir, name);
        let manifest = Manifest::read(&profile.dir).ok();
        let had: BTreeSet<_> = manifest.iter().flat_map(Manifest::installed_with).collect();
        parallel::map(&self.names, |name| {
            let is_update = had.contains(name.as_str()) && profile.modules().join(name).exists();
            let mut abilities = read(&self.disk, name);
            if is_update && !abilities.is_empty() {
                abilities = abilities.since(&read(&Files::default(), name));
            }
            NewReach {
                name: name.clone(),
                is_update,
                abilities,
                tools: BTreeSet::new(),
                services: BTreeSet::new(),
            }
        })
    }
}

/// Whether the dependency `root`, or a package at any depth below it, has a name that `is_wanted`.
fn needs_any(graph: &Graph, root: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![(root, &graph.roots[root])], BTreeSet::new());
    while let Some((name, edge)) = pending.pop() {
        if is_wanted(name) {
            return true;
        }
        if let Some(package) = graph.target(edge)
            && seen.insert(&edge.target)
        {
            pending.extend(package.edges.iter().map(|(name, edge)| (name.as_str(), edge)));
        }
    }
    false
}

/// Adds what each package registered in the trial and had not before. Returns all there is to remember.
pub fn add_registered(reach: &mut [NewReach], plan: &Plan, report: &Report) -> Seen {
    let (profile, tree) = (&plan.view.profile, plan.stack.tree());
    let (mut seen, rows): (Seen, _) = (text::read_json(&seen_file(profile)).unwrap_or_default(), tree.rows());
    let inserted: BTreeSet<_> =
        rows.iter().filter_map(|row| Some((row.id.as_deref()?, tree.label(row.layer)))).collect();
    for NewReach { name, is_update, tools, services, .. } in reach {
        let key = |manifest: Manifest| format!("{name} {}", manifest.version().unwrap_or_default());
        let is_inserted = |id: &str| inserted.contains(&(id, name.as_str()));
        for row in
            report.rows.iter().filter(|row| package_of(&row.name) == Some(name) || is_inserted(&row.id))
        {
            tools.extend(row.tools.iter().cloned());
            services.extend(row.provides.iter().cloned());
        }
        let installed = Manifest::read(&profile.modules().join(&*name)).ok().map(key);
        let earlier = installed.and_then(|key| seen.remove(&key));
        seen.extend(plan.view.package(name).map(|manifest| {
            (key(manifest), Registered { tools: tools.clone(), services: services.clone() })
        }));
        if *is_update && let Some(earlier) = earlier {
            tools.retain(|tool| !earlier.tools.contains(tool));
            services.retain(|service| !earlier.services.contains(service));
        }
    }
    seen
}

/// Without the file an update only names more tools, so a failure to write it is no error.
pub fn remember(profile: &Profile, seen: &Seen) {
    if !seen.is_empty() {
        _ = files::write_cache(&seen_file(profile), &serde_json::to_vec(seen).unwrap_or_default());
    }
}

fn seen_file(profile: &Profile) -> PathBuf {
    profile.private("registered")
}
