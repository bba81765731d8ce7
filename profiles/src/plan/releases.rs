//! What a change says where the registry's releases are not as the profile needs them.

use std::collections::BTreeMap;

use base::{Code, Problem, Remedy, problem};
use installer::{Host, PackageSources, Project};
use resolver::{Graph, Package, Source, Version};

use crate::lockfile::Lock;
use crate::snapshot::Snapshot;

/// A warning for each optional package that is left out.
pub fn missing(causes: BTreeMap<String, Problem>) -> impl Iterator<Item = Problem> {
    causes.into_iter().map(|(name, cause)| {
        let left_out = problem!("the optional package {name} is left out for now: {}", cause.message);
        left_out.code(cause.code).of_package(name).remedy(Remedy::Update)
    })
}

/// A warning for each package patch that applied to a package, and does not to its new version.
pub fn lapsed_patches(project: &Project, old: &Graph, new: &Graph) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (key, before) in old.packages.iter().filter(|(key, _)| !new.packages.contains_key(*key)) {
        let Some(patch) = project.patch_for(before) else { continue };
        let mut successors = new.packages.values().filter(|package| package.name == before.name);
        if let Some(now) = successors.find(|package| project.patch_for(package).is_none()) {
            let lapse =
                problem!("this package patch is for {}, so {now} is installed without it", patch.selector);
            let hint = format!(
                "if it is still needed, name {} in place of {key} under patchedDependencies",
                now.key()
            );
            warnings.push(lapse.of_package(&now.name).in_file(&patch.file).hint(hint));
        }
    }
    warnings
}

/// An update by name leaves a locked version that is gone, and takes one that was published again.
pub fn with_update(problem: Problem, files: &Snapshot) -> Problem {
    let pins = Lock::graph_of(files).unwrap_or_default();
    let is_locked = pins.packages.values().any(|it| problem.subject.package.as_ref() == Some(&it.name));
    if is_locked && matches!(problem.code, Code::Integrity | Code::NotFound) {
        problem.remedy(Remedy::Update)
    } else {
        problem
    }
}

/// For each newly chosen plugin that rejects the host, a note of a version that accepts it. A range or
/// `latest` hides one that is under another tag.
pub fn fitting_versions(old: &Graph, new: &Graph, host: &Host, sources: &PackageSources) -> Vec<String> {
    let note = |package: &Package| {
        let releases = sources.consulted(&package.name)?;
        let fits =
            |version: &Version| releases.manifest(version).is_some_and(|it| host.misfit(&it).is_none());
        if fits(&package.version) {
            return None;
        }
        let version = releases.versions().rfind(|version| fits(version))?;
        Some(format!("{package} does not accept this host, but {}@{version} does", package.name))
    };
    let plugins = new.roots.keys().filter_map(|alias| new.root(alias));
    let is_new =
        |package: &&Package| package.source == Source::Registry && !old.packages.contains_key(&package.key());
    plugins.filter(is_new).filter_map(note).collect()
}
