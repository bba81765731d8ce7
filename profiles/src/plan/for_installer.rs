//! What differs in a change that an installer inside the host has asked of pnpm.

use base::{Code, Remedy, Result, problem};
use resolver::{Graph, Package, Source};

use super::effect::Effect;
use crate::pnpm::Approvals;
use crate::snapshot::Snapshot;
use crate::view::View;

/// Refuses new packages whose builds nobody has decided on, since a page offers to approve them only
/// after a failure. A checkout that works as it is committed needs no decision on its `prepare` script.
pub fn ask_for_builds(effect: &mut Effect, unapproved: &[Package], old: &Graph, view: &View) {
    let is_needed = |package: &Package| {
        let is_blamed = effect.errors.iter().any(|error| {
            error.code == Code::BuildNotApproved && error.subject.package.as_ref() == Some(&package.name)
        });
        is_blamed || !only_prepares(package, view)
    };
    let waiting =
        unapproved.iter().filter(|package| !old.packages.contains_key(&package.key()) && is_needed(package));
    let selectors: Vec<_> = waiting.map(Approvals::selector).collect();
    if !selectors.is_empty() {
        let refusal = problem!("the build scripts of {} wait for approval", selectors.join(", "));
        effect.errors.push(refusal.code(Code::BuildNotApproved).remedy(Remedy::ApproveBuilds(selectors)));
    }
}

fn only_prepares(package: &Package, view: &View) -> bool {
    let installed = view.folder(&package.name).zip(view.package(&package.name));
    matches!(package.source, Source::Git { .. })
        && installed
            .is_some_and(|(folder, manifest)| runtime::install_scripts(&folder, &manifest.json).is_empty())
}

/// The files to write for a caller that lists new bundles itself. The lockfile has those listed
/// already, so the profile is in step once the caller is done.
pub fn without_new_bundles(before: &Snapshot, after: &Snapshot) -> Result<Snapshot> {
    let (old, mut files) = (before.manifest()?, after.clone());
    files
        .edit_manifest(|manifest| manifest.edit_bundles(|bundles| bundles.retain(|name| old.lists(name))))?;
    Ok(files)
}
