//! What the registry has, seen from a profile's host.

use std::collections::BTreeMap;

use base::{Code, Remedy, Result, problem};
use bundle::reach::Reach;
use profiles::pnpm::Workspace;
use profiles::{Edit, Intent, Mode, Mount, Plan, Profile, plan};
use resolver::{Detail, Freshness, Policy, Source, Spec, Version};
use serde::Serialize;

use super::packages::{open, scripts};

#[derive(Debug, Serialize)]
pub struct Outdated {
    pub name: String,
    pub current: Version,
    /// What `update` would choose.
    pub wanted: Version,
    pub latest: Version,
    /// Why the latest does not accept the host, if it does not.
    pub misfit: Option<String>,
}

/// The direct dependencies from a registry that have something newer.
pub fn outdated(profile: &Profile) -> Result<Vec<Outdated>> {
    let (view, graph) = open(profile)?;
    let registry = profile.context.registry(&profile.dir);
    let mismatch = |manifest: &resolver::Manifest| view.host.as_ref()?.mismatch(manifest);
    let minimum_age = Workspace::of(&view.files)?.minimum_age(&profile.context);
    let detail = if minimum_age.is_some() { Detail::Full } else { Detail::Abbreviated };
    let policy = Policy { minimum_age, misfit: Some(&|_, _, manifest| mismatch(manifest)), as_of: None };

    let direct = graph.roots.iter().filter_map(|(alias, edge)| Some((alias, edge, graph.target(edge)?)));
    let direct: Vec<_> = direct.filter(|(.., package)| package.source == Source::Registry).collect();
    direct.iter().for_each(|(.., package)| registry.prefetch(&package.name, detail, Freshness::Fresh));
    let mut outdated = Vec::new();
    for (alias, edge, package) in direct {
        let Some(packument) = registry.packument(&package.name, detail, Freshness::Fresh)? else { continue };
        let Ok(Spec::Registry { selector, .. }) = Spec::parse(&edge.spec) else { continue };
        let current = package.version.clone();
        let wanted = policy.best(&packument, &selector).unwrap_or(current.clone());
        let latest = packument.tags.get("latest").unwrap_or(&wanted).clone();
        if wanted > current || latest > current {
            let misfit = packument.manifest(&latest).and_then(|manifest| mismatch(&manifest));
            outdated.push(Outdated { name: alias.clone(), current, wanted, latest, misfit });
        }
    }
    Ok(outdated)
}

/// A package that a profile might add.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub name: String,
    /// The one that `add` would choose.
    pub version: Version,
    pub description: Option<String>,
    pub host: String,
    /// Newest first.
    pub versions: Vec<OfferedVersion>,
    /// Its own and its dependencies', by package.
    pub scripts: BTreeMap<String, BTreeMap<String, String>>,
    pub reach: Reach,
    pub rows: Vec<layers::RowChange>,
    pub warnings: Vec<base::Problem>,
    pub problems: Vec<base::Problem>,
}

#[derive(Debug, Serialize)]
pub struct OfferedVersion {
    pub version: Version,
    /// Why it does not accept the host, if it does not.
    pub misfit: Option<String>,
}

pub fn view(profile: &Profile, argument: &str) -> Result<Overview> {
    // A bare name would leave an installed version as it is.
    let tag = if Spec::split_argument(argument).0 == Some(argument) { "@latest" } else { "" };
    let add = Edit::Add { spec: format!("{argument}{tag}"), exact: false, mount: Mount::AsBundle };
    let plan = plan::rehearse(profile, &Intent::new(Mode::Sync, [add]), profiles::Policy::REPORT)?;
    let name = plan.added.concat();
    let Some(package) = plan.graph.root(&name) else {
        return Err(problem!("{name} comes with the host")
            .code(Code::InvalidArgument)
            .remedy(Remedy::SeeHosts));
    };
    let is_new = |path: &str| plan.view.folder(path) != Some(profile.modules().join(path));
    let scripts = scripts(&plan.view, &plan.graph, |path, _| path == name || is_new(path))?;
    Ok(Overview {
        versions: if package.source == Source::Registry {
            versions(&plan, &package.name)?
        } else {
            Vec::new()
        },
        version: package.version.clone(),
        description: plan
            .view
            .package(&name)
            .and_then(|it| it.json["description"].as_str().map(str::to_owned)),
        host: plan.host.to_string(),
        scripts: scripts.into_iter().map(|(package, scripts)| (package.to_string(), scripts)).collect(),
        reach: Reach::of(&plan.view.disk, Some(&plan.host.modules()), &profile.dir, &name),
        name,
        rows: plan.effect.rows,
        warnings: plan.effect.warnings.into_iter().filter(|it| it.code == Code::SensitiveSetting).collect(),
        problems: plan.effect.errors,
    })
}

fn versions(plan: &Plan, name: &str) -> Result<Vec<OfferedVersion>> {
    let packument = plan.fetcher.registry.packument(name, Detail::Abbreviated, Freshness::Fresh)?;
    let fit = |packument: &resolver::Packument| {
        let newest_first = packument.versions().rev();
        newest_first
            .map(|version| OfferedVersion {
                version: version.clone(),
                misfit: packument.manifest(version).and_then(|manifest| plan.host.mismatch(&manifest)),
            })
            .collect()
    };
    Ok(packument.as_deref().map(fit).unwrap_or_default())
}
