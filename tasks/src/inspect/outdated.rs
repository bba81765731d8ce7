//! The direct dependencies that have something newer, in their registry or their repository.

use base::{Problem, Result, parallel};
use installer::{Fetcher, Project};
use profiles::pnpm::Workspace;
use profiles::{Profile, View};
use registry_client::Registry;
use resolver::{
    Detail, Freshness, GitRef, GitSpec, MinimumAge, Package, Policy, Range, Source, Spec, Version,
};
use serde::Serialize;

use super::packages::open;

const AT_ONCE: usize = 16;

#[derive(Debug, Serialize)]
pub struct Outdated {
    pub name: String,
    pub current: Version,
    /// What `update` would choose.
    pub wanted: Version,
    pub latest: Version,
    /// Why the latest does not accept the host, if it does not.
    pub misfit: Option<String>,
    /// For a package from git, whose version may stay the same from commit to commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commits: Option<Commits>,
    #[serde(skip)]
    pub is_deprecated: bool,
}

#[derive(Debug, Serialize)]
pub struct Commits {
    pub current: String,
    pub wanted: String,
    pub latest: String,
}

/// Those whose names are `wanted`, and a problem for each that could not be looked up.
pub fn outdated(profile: &Profile, wanted: impl Fn(&str) -> bool) -> Result<(Vec<Outdated>, Vec<Problem>)> {
    let (view, graph) = open(profile)?;
    let project = Project { dir: profile.dir.clone(), ..Project::default() };
    let fetcher = installer::fetcher(&profile.context, profile.context.registry(&profile.dir), project);
    let minimum_age = Workspace::of(&view.files)?.minimum_age(&profile.context);
    let _store = profile.context.hold_store()?;

    let direct = view.manifest.dependencies().into_iter().filter(|(alias, _)| wanted(alias));
    let direct: Vec<_> =
        direct.filter_map(|(alias, edge)| Some((graph.root(&alias)?, alias, edge.spec))).collect();
    let looked_up = parallel::map_on(AT_ONCE, &direct, |(package, alias, spec)| match Spec::parse(spec)? {
        Spec::Git(spec) => in_repository(&fetcher, alias, package, spec),
        spec => in_registry(&view, &fetcher.registry, minimum_age.clone(), alias, package, spec),
    });
    let (mut outdated, mut problems) = (Vec::new(), Vec::new());
    for outcome in looked_up {
        match outcome {
            Ok(found) => outdated.extend(found),
            Err(problem) => problems.push(problem),
        }
    }
    Ok((outdated, problems))
}

fn in_registry(
    view: &View,
    registry: &Registry,
    minimum_age: Option<MinimumAge>,
    alias: &str,
    package: &Package,
    spec: Spec,
) -> Result<Option<Outdated>> {
    let (Spec::Registry { selector, .. }, Source::Registry) = (spec, &package.source) else {
        return Ok(None);
    };
    let detail = if minimum_age.is_some() { Detail::Full } else { Detail::Abbreviated };
    let Some(packument) = registry.packument(&package.name, detail, Freshness::Fresh)? else {
        return Ok(None);
    };
    let mismatch = |manifest: &resolver::Manifest| view.host.as_ref()?.misfit(manifest);
    let policy = Policy { minimum_age, misfit: Some(&|_, _, manifest| mismatch(manifest)), as_of: None };
    let current = package.version.clone();
    let wanted = policy.best(&packument, &selector).unwrap_or(current.clone());
    let latest = packument.tags.get("latest").unwrap_or(&wanted).clone();
    if wanted <= current && latest <= current {
        return Ok(None);
    }
    let manifest = packument.manifest(&latest);
    let misfit = manifest.as_ref().and_then(mismatch);
    let is_deprecated = manifest.is_some_and(|manifest| manifest.is_deprecated());
    Ok(Some(Outdated {
        name: alias.to_owned(),
        current,
        wanted,
        latest,
        misfit,
        commits: None,
        is_deprecated,
    }))
}

/// The branch or tag may have moved, and a spec that names a release may have later ones.
fn in_repository(
    fetcher: &Fetcher,
    alias: &str,
    current: &Package,
    spec: GitSpec,
) -> Result<Option<Outdated>> {
    let at = |reference| fetcher.locate(Some(alias), &Spec::Git(GitSpec { reference, ..spec.clone() }));
    let names_release = match &spec.reference {
        GitRef::Named(name) if commit(current).starts_with(name.as_str()) && name.len() >= 7 => {
            return Ok(None);
        }
        GitRef::Named(name) => Version::parse(name).is_ok(),
        GitRef::Semver(_) => true,
        GitRef::Head => false,
    };
    let wanted = at(spec.reference.clone()).map_err(|problem| problem.of_package(alias))?;
    let later = if names_release { Range::parse(&format!(">{}", wanted.version)) } else { None };
    let latest = later.and_then(|range| at(GitRef::Semver(range)).ok()).unwrap_or(wanted.clone());
    let commits = Commits { current: commit(current), wanted: commit(&wanted), latest: commit(&latest) };
    if commits.wanted == commits.current && commits.latest == commits.current {
        return Ok(None);
    }
    Ok(Some(Outdated {
        name: alias.to_owned(),
        current: current.version.clone(),
        wanted: wanted.version,
        latest: latest.version,
        misfit: None,
        commits: Some(commits),
        is_deprecated: false,
    }))
}

fn commit(package: &Package) -> String {
    match &package.source {
        Source::Git { commit, .. } => commit.clone(),
        _ => package.reference(),
    }
}
