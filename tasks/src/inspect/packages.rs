//! What a profile has installed, and why.

use std::collections::{BTreeMap, HashMap, VecDeque};

use base::{Code, Remedy, Result, problem, text};
use bundle::manifest::Manifest;
use installer::waiting_scripts;
use layers::RowState;
use profiles::pnpm::{Approvals, Workspace};
use profiles::{Edit, Intent, Lock, Mode, Policy, Profile, Stack, State, View, plan, read_files};
use resolver::{Graph, Package, Platform, Source};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Listed {
    pub name: String,
    pub version: Option<String>,
    /// As package.json has it; none for a bundle that only the host has.
    pub spec: Option<String>,
    /// `enabled`, `disabled` or, for what is no bundle, `library`.
    pub state: &'static str,
    /// It is enabled and has rows, but the patches turn off every one.
    #[serde(rename = "allRowsDisabled")]
    pub all_rows_disabled: bool,
    /// `host`, or the reference that it is locked to.
    pub from: Option<String>,
}

/// The profile as `install` would leave it, with its graph.
pub(super) fn open(profile: &Profile) -> Result<(View, Graph)> {
    profiles::open::ensure_known(profile)?;
    if State::in_step(profile, false).is_some() {
        let view = profiles::open::whole(profile, Mode::Sync)?;
        return Lock::graph_of(&view.files).map(|graph| (view, graph));
    }
    let plan = plan::rehearse(profile, &Intent::new(Mode::Sync, [Edit::Install]), Policy::REPORT)?;
    let pending = problem!("this is profile {profile} as it will be once it is installed");
    profile.context.reporter.advise(&pending.remedy(Remedy::Install));
    Ok((plan.view, plan.graph))
}

/// The bundles in their order, then the other dependencies; with `all`, every other package too.
pub fn list(profile: &Profile, all: bool) -> Result<Vec<Listed>> {
    let (view, graph) = open(profile)?;
    let bundles = view.manifest.bundles();
    let names = bundles.iter().chain(graph.roots.keys().filter(|name| !bundles.contains(name)));
    let origin = |package: &Package| (package.source != Source::Registry).then(|| package.reference());
    let tree = Stack::of(&view, &[]).tree();
    let rows = tree.rows();
    let all_rows_disabled = |name: &str| {
        let own: Vec<_> = rows.iter().filter(|row| !row.is_group && tree.label(row.layer) == name).collect();
        !own.is_empty() && own.iter().all(|row| row.state == RowState::Disabled)
    };
    let describe = |name: &String| {
        let package = graph.root(name);
        let in_host = || Manifest::read(&view.host.as_ref()?.modules().join(name)).ok();
        let manifest = if package.is_some() { view.package(name) } else { in_host() };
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
            all_rows_disabled: all_rows_disabled(name),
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
            all_rows_disabled: false,
            from: origin(package),
        });
    Ok(names.map(describe).chain(others).collect())
}

/// For each package that needs `name`, the shortest chain from the top down to it.
pub fn why(profile: &Profile, name: &str) -> Result<Vec<Vec<String>>> {
    let (view, graph) = open(profile)?;
    let mut found = chains(&graph, name, &profile.title());
    if found.is_empty()
        && let Some(host) = view.host.as_ref().filter(|host| host.modules().join(name).exists())
    {
        found = chains(&host.pin()?.graph()?, name, "host");
    }
    found.extend(
        page_dependents(&view, &graph, name)
            .map(|dependent| vec![profile.title(), dependent, format!("{name} (in the web page)")]),
    );
    if found.is_empty() {
        let unneeded = problem!("nothing in profile {profile} needs {name}").code(Code::NotInProfile);
        return Err(
            match text::closest(name, graph.packages.values().map(|package| package.name.as_str())) {
                Some(meant) => unneeded.hint(format!("did you mean {meant}?")),
                None => unneeded.remedy(Remedy::SeeAllPackages),
            },
        );
    }
    Ok(found)
}

/// The profile's packages whose scripts say that they need a package's script.
fn page_dependents(view: &View, graph: &Graph, name: &str) -> impl Iterator<Item = String> {
    graph.roots.keys().filter_map(move |alias| {
        let manifest = view.package(alias)?;
        let injected = manifest.json["dsh"]["client"]["inject"].as_array()?;
        if injected.iter().any(|it| it == name) { Some(graph.root(alias)?.key()) } else { None }
    })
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
    let (view, graph) = open(profile)?;
    let approvals = Workspace::of(&view.files)?.approvals;
    let undecided = scripts(&view, &graph, |_, package| approvals.verdict(package).is_none())?;
    let waiting: BTreeMap<_, _> =
        undecided.into_iter().map(|(package, scripts)| (Approvals::selector(package), scripts)).collect();
    Ok(waiting.into_iter().map(|(selector, scripts)| Waiting { selector, scripts }).collect())
}

/// The build scripts, by event, of the packages that are `wanted` by their path and have any.
pub(super) fn scripts<'g>(
    view: &View,
    graph: &'g Graph,
    wanted: impl Fn(&str, &Package) -> bool,
) -> Result<Vec<(&'g Package, BTreeMap<String, String>)>> {
    let mut found = Vec::new();
    for placement in resolver::hoist(graph, &Platform::current())? {
        let Some(package) = graph.packages.get(&placement.key).filter(|it| wanted(&placement.path, it))
        else {
            continue;
        };
        let Some((folder, manifest)) = view.folder(&placement.path).zip(view.package(&placement.path)) else {
            continue;
        };
        found.push((package, BTreeMap::from_iter(waiting_scripts(package, &folder, &manifest.json))));
    }
    found.retain(|(_, scripts)| !scripts.is_empty());
    Ok(found)
}

/// From `name@version` to the host versions that it may run on all the same.
pub fn exemptions(profile: &Profile) -> Result<BTreeMap<String, Vec<String>>> {
    profiles::open::ensure_known(profile)?;
    Ok(read_files(&profile.dir)?.exemptions()?.0)
}
