//! Everything that can be known about whether a profile will boot, without running it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::{Finding, Problem, problem, text};
use bundle::check::Checker;
use layers::{RowState, Tree};
use resolver::split_name;

use crate::profile::{MANIFEST, ProfileManifest};
use crate::stack::Places;
use crate::{Host, HostKind, Origin, Stack};

#[derive(Default)]
pub struct Checked {
    /// Those that stop any host, because it cannot compose the tree.
    pub unreadable: Vec<Problem>,
    pub findings: Vec<Finding>,
    /// Packages that do not accept the host.
    pub misfits: Vec<(String, Problem)>,
    /// Files outside the host that the findings depend on.
    pub inputs: Vec<PathBuf>,
    /// The links on the way to those.
    pub links: Vec<PathBuf>,
    pub needs_hook: Vec<PathBuf>,
}

impl Checked {
    /// A range is its author's guess, and the minimal host and later ones report a failing row themselves.
    pub fn stops(&self, host: &Host, finding: &Finding) -> bool {
        let rows_are_fatal = host.kind != HostKind::Minimal && host.behaviour().failing_row_stops_boot;
        self.unreadable.contains(&finding.problem)
            || (rows_are_fatal && finding.is_error() && self.findings.contains(finding))
    }

    pub fn all(&self) -> impl Iterator<Item = Finding> {
        let errors = self.unreadable.iter().chain(self.misfits.iter().map(|(_, problem)| problem));
        errors.map(|problem| problem.clone().error()).chain(self.findings.iter().cloned())
    }
}

pub(crate) fn check(
    places: &Places,
    host: &Host,
    manifest: &ProfileManifest,
    stack: &Stack,
    tree: &Tree,
) -> Checked {
    let Places { profile, packages, .. } = *places;
    let mut checked = Checked { unreadable: stack.problems.clone(), ..Checked::default() };
    // The minimal host is handed the tree, but dsh reads the files itself.
    for (_, layer) in stack.iter().filter(|(origin, _)| origin.is_bundle() && host.kind != HostKind::Minimal)
    {
        let unreadable =
            layer.repair.as_ref().map(|repair| problem!("dsh cannot read this patch: {}", repair.reason));
        checked.unreadable.extend(
            unreadable
                .map(|problem| problem.in_file(&layer.file).hint("run `dshpin check --fix` on its folder")),
        );
    }

    let strips_types = host.kind != HostKind::Minimal
        || runtime::Node::find(host.node_need(), &profile.context.store.runtime())
            .ok()
            .flatten()
            .is_none_or(|node| node.strips_types());
    let mut checker = Checker::new(packages, Some(&host.for_checks()), &profile.dir, strips_types);
    let trusted: BTreeSet<_> =
        stack.iter().filter(|(origin, _)| *origin == Origin::HostBundle).map(|(_, l)| &*l.label).collect();
    checked.findings = checker.tree(tree, &|layer| trusted.contains(tree.label(layer)));

    let exemptions = places.files.exemptions().unwrap_or_else(|problem| {
        checked.findings.push(problem.error());
        Default::default()
    });
    for name in active_packages(manifest, tree, &trusted) {
        let dir = profile.modules().join(&name);
        let read = |staged: PathBuf| text::read_json::<resolver::Manifest>(&staged.join(MANIFEST)).ok();
        let Some(package) = packages.locate(&dir).and_then(read) else { continue };
        let found = checker.package(&dir);
        // The stack has already said which patch is missing.
        let is_told = |finding: &Finding| {
            stack.problems.iter().any(|told| told.file == finding.problem.file)
                && finding.problem.message.contains("patch")
        };
        checked.findings.extend(found.into_iter().filter(|finding| !is_told(finding)));
        let (real_name, version) =
            (package.name().unwrap_or(&name), package.version().map(|v| v.to_string()).unwrap_or_default());
        if let Some(why) =
            host.mismatch(&package).filter(|_| !exemptions.allows(real_name, &version, &host.version))
        {
            let allow =
                format!("allow-version {real_name}@{version} --dsh-version {} --accept-risk", host.version);
            let hint = format!(
                "choose another version or host, or accept the risk with {}",
                profile.plugin_command(&allow)
            );
            checked.misfits.push((name.clone(), problem!("{real_name} {version} {why}").hint(hint)));
        }
    }
    Checked { inputs: checker.inputs(), links: checker.links(), needs_hook: checker.needs_hook(), ..checked }
}

/// The listed bundles and the packages that enabled rows name; a disabled bundle harms nothing.
fn active_packages(manifest: &ProfileManifest, tree: &Tree, trusted: &BTreeSet<&str>) -> BTreeSet<String> {
    let rows = tree.rows();
    let enabled =
        rows.iter().filter(|row| row.state != RowState::Disabled && !trusted.contains(tree.label(row.layer)));
    let named = enabled.filter_map(|row| package_of(row.name?)).map(str::to_owned);
    named.chain(manifest.bundles()).filter(|name| !trusted.contains(name.as_str())).collect()
}

/// The package that a row's module specifier is in.
pub(crate) fn package_of(specifier: &str) -> Option<&str> {
    let end = specifier
        .match_indices('/')
        .nth(usize::from(specifier.starts_with('@')))
        .map_or(specifier.len(), |(at, _)| at);
    Some(split_name(&specifier[..end]).0).filter(|name| resolver::is_valid_name(name))
}
