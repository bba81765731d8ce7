//! What the registry has, seen from a profile's host.

use std::collections::BTreeMap;

use base::{Result, problem};
use bundle::manifest::Manifest;
use resolver::{Detail, Freshness, Policy, Source, Spec, Version};
use serde::Serialize;

use super::packages::open;
use crate::{AddOptions, Draft, Host, Plan, Profile, Rules};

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
    let (installed, files, graph) = open(profile)?;
    let registry = profile.context.registry(&profile.dir);
    let mismatch = |manifest: &resolver::Manifest| installed.host.as_ref()?.mismatch(manifest);
    let minimum_age = files.workspace(&installed.manifest)?.minimum_age;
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
    pub versions: Vec<Release>,
    /// Its own and its dependencies', by package.
    pub scripts: BTreeMap<String, BTreeMap<String, String>>,
    pub rows: Vec<layers::RowChange>,
    pub problems: Vec<base::Problem>,
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub version: Version,
    /// Why it does not accept the host, if it does not.
    pub misfit: Option<String>,
}

pub fn view(profile: &Profile, argument: &str) -> Result<Overview> {
    let mut draft = Draft::open(profile, Rules { run_scripts: false, repair: false, ..Rules::default() })?;
    // A bare name would leave an installed version as it is.
    let tag = if Spec::split_argument(argument).0 == Some(argument) { "@latest" } else { "" };
    let name = draft.add(&format!("{argument}{tag}"), &AddOptions::default())?;
    let plan = draft.plan()?;
    let package = plan
        .graph
        .root(&name)
        .ok_or_else(|| problem!("{name} comes with the host").hint("see `dshpin host list`"))?;
    let staged = [plan.stage.modules(), profile.modules()]
        .iter()
        .find_map(|modules| Manifest::read(&modules.join(&name)).ok());
    let mut scripts = BTreeMap::new();
    for placement in resolver::hoist(&plan.graph, &resolver::Platform::current())? {
        let folder = if placement.path == name && !plan.stage.modules().join(&name).exists() {
            profile.modules()
        } else {
            plan.stage.modules()
        };
        let (folder, owner) = (folder.join(&placement.path), &plan.graph.packages[&placement.key]);
        let found = Manifest::read(&folder)
            .map(|manifest| crate::packages::waiting_scripts(owner, &folder, &manifest.json))
            .unwrap_or_default();
        scripts.extend((!found.is_empty()).then(|| (owner.to_string(), found.into_iter().collect())));
    }
    Ok(Overview {
        versions: if package.source == Source::Registry {
            versions(&plan, &plan.host, &package.name)?
        } else {
            Vec::new()
        },
        name,
        version: package.version.clone(),
        description: staged.and_then(|manifest| manifest.json["description"].as_str().map(str::to_owned)),
        host: plan.host.to_string(),
        scripts,
        rows: plan.effect.rows.clone(),
        problems: plan.blockers.clone(),
    })
}

fn versions(plan: &Plan, host: &Host, name: &str) -> Result<Vec<Release>> {
    let packument = plan.stage.fetcher().registry.packument(name, Detail::Abbreviated, Freshness::Fresh)?;
    let fit = |packument: &resolver::Packument| {
        let newest_first = packument.versions().rev();
        newest_first
            .map(|version| Release {
                version: version.clone(),
                misfit: packument.manifest(version).and_then(|m| host.mismatch(&m)),
            })
            .collect()
    };
    Ok(packument.as_deref().map(fit).unwrap_or_default())
}
