//! A package that might be added or updated, seen from a profile's host.

use std::collections::BTreeMap;

use base::{Code, Remedy, Result, problem};
use bundle::reach::Reach;
use profiles::names::MANIFEST;
use profiles::{Edit, Intent, Mode, Mount, Plan, Profile, Snapshot, plan};
use resolver::{Detail, Freshness, Source, Spec, Version};
use serde::Serialize;

use super::packages::scripts;

/// A package that a profile might add.
#[derive(Debug, Serialize)]
pub struct Overview {
    pub name: String,
    /// The one that `add` would choose.
    pub version: Version,
    /// The commit, URL or path, for a package from elsewhere than a registry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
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
    let plan = rehearse_adding(profile, argument)?;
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
        source: (package.source != Source::Registry).then(|| package.reference()),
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

/// A bare name means the newest that the dependency's source has, or else the registry.
fn rehearse_adding(profile: &Profile, argument: &str) -> Result<Plan> {
    let adding = |spec: String| {
        let add = Edit::Add { spec, exact: false, mount: Mount::AsBundle };
        plan::rehearse(profile, &Intent::new(Mode::Sync, [add]), profiles::Policy::REPORT)
    };
    if Spec::split_argument(argument).0 != Some(argument) {
        return adding(argument.to_owned());
    }
    let manifest = Snapshot::of(&profile.dir, &[MANIFEST])?.manifest().ok();
    let Some(edge) = manifest.and_then(|manifest| manifest.dependencies().remove(argument)) else {
        return adding(format!("{argument}@latest"));
    };
    match Spec::parse(&edge.spec)? {
        Spec::Registry { name: Some(real), .. } => adding(format!("{argument}@npm:{real}@latest")),
        Spec::Registry { .. } => adding(format!("{argument}@latest")),
        Spec::Git(_) => adding(format!("{argument}@{}", edge.spec)).or_else(|problem| {
            profile.context.reporter.warn(&problem.context("showing the installed commit"));
            adding(argument.to_owned())
        }),
        _ => adding(argument.to_owned()),
    }
}

fn versions(plan: &Plan, name: &str) -> Result<Vec<OfferedVersion>> {
    let packument = plan.fetcher.registry.packument(name, Detail::Abbreviated, Freshness::Fresh)?;
    let fit = |packument: &resolver::Packument| {
        let newest_first = packument.versions().rev();
        newest_first
            .map(|version| OfferedVersion {
                version: version.clone(),
                misfit: packument.manifest(version).and_then(|manifest| plan.host.misfit(&manifest)),
            })
            .collect()
    };
    Ok(packument.as_deref().map(fit).unwrap_or_default())
}
