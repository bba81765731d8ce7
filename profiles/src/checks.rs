//! Everything that can be known about whether a profile will boot, without running it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::{Code, Finding, Problem, Remedy, problem, text};
use bundle::check::Checker;
use installer::Host;
use layers::{RowState, Tree};
use resolver::{Spec, split_name};

use crate::manifest::ProfileManifest;
use crate::names::MANIFEST;
use crate::stack::{Origin, Stack};
use crate::view::View;

#[derive(Default)]
pub struct Checked {
    /// Those that stop any host, because it cannot compose the tree.
    pub unreadable: Vec<Problem>,
    /// Those of bundles that this host boots without.
    pub skipped: Vec<Problem>,
    pub findings: Vec<Finding>,
    /// Those of packages that do not accept the host.
    pub mismatches: Vec<Problem>,
    /// Those in the agent's files, which the host meets only once it is up.
    pub agent: Vec<Finding>,
    /// Files outside the host that the findings depend on.
    pub inputs: Vec<PathBuf>,
    /// The links on the way to those.
    pub links: Vec<PathBuf>,
    pub needs_hook: Vec<PathBuf>,
}

impl Checked {
    /// Whether a finding keeps the host from starting. A mismatch never does: the plugin may still work.
    pub fn stops(&self, host: &Host, finding: &Finding) -> bool {
        self.unreadable.contains(&finding.problem)
            || (host.stops_on_failing_row() && finding.is_error() && self.findings.contains(finding))
    }

    pub fn all(&self) -> impl Iterator<Item = Finding> {
        let errors = self.unreadable.iter().chain(&self.skipped).chain(&self.mismatches);
        errors.map(|problem| problem.clone().error()).chain(self.findings.iter().chain(&self.agent).cloned())
    }
}

/// `tree` is what `stack` composes.
pub fn run(view: &View, host: &Host, stack: &Stack, tree: &Tree) -> Checked {
    let profile = &view.profile;
    let (skipped, unreadable) = stack.problems.iter().cloned().partition(|it| stack.is_skipped_for(it));
    let mut checked = Checked { unreadable, skipped, ..Checked::default() };
    for (origin, layer) in stack.iter() {
        if let Some(repair) = &layer.repair
            && origin.is_bundle()
            && host.is_dsh()
        {
            let problem = problem!("dsh cannot read this patch: {}", repair.reason).code(Code::InvalidFile);
            checked.unreadable.push(problem.in_file(&layer.file).remedy(Remedy::RepairPackage));
        }
    }

    let mut checker =
        Checker::new(&view.disk, Some(&host.for_checks()), &profile.dir, host.strips_types(&profile.context));
    for (name, edge) in view.manifest.dependencies() {
        if let Ok(Spec::Link(path) | Spec::File(path)) = Spec::parse(&edge.spec)
            && profile.local_path(&path).is_dir()
        {
            checker.comes_from(&profile.modules().join(name), &profile.local_path(&path));
        }
    }
    let trusted = host_layers(stack);
    checked.findings = checker.tree(tree, &|layer| trusted.contains(tree.label(layer)));
    if host.is_dsh()
        && let Some(folder) = view.manifest.agent()
    {
        let (folder, files) = (base::files::clean(profile.dir.join(folder)), view.files.agent_files());
        checked.agent = checker.agent(&folder, &files);
        if host.behaviour().imports_settings && files.keys().any(|name| name.starts_with("presets/")) {
            let unread = problem!("{host} reads no folder of presets").code(Code::HostMismatch);
            let hint = "make each a row of @deepseek-ai/dsh-agent-preset in the profile's patch";
            checked.agent.push(unread.in_file(folder.join("presets")).hint(hint).error());
        }
    }

    let exemptions = view.files.exemptions().unwrap_or_else(|problem| {
        checked.findings.push(problem.error());
        Default::default()
    });
    for alias in active_packages(&view.manifest, tree, &trusted) {
        let read = |folder: PathBuf| text::read_json::<resolver::Manifest>(&folder.join(MANIFEST)).ok();
        let Some(package) = view.folder(&alias).and_then(read) else { continue };
        // The stack has already said which patch of a listed bundle is missing.
        let is_new =
            |finding: &Finding| finding.problem.code != Code::MissingPatch || !view.manifest.lists(&alias);
        checked.findings.extend(checker.package(&profile.modules().join(&alias)).into_iter().filter(is_new));

        let (name, version) = (
            package.name().unwrap_or(&alias),
            package.version().map(|it| it.to_string()).unwrap_or_default(),
        );
        if let Some(why) = host.mismatch(&package)
            && !exemptions.allows(name, &version, &host.version)
        {
            let problem = problem!("{name} {version} {why}").code(Code::HostMismatch).of_package(name);
            let exemption = Remedy::AllowVersion { version, host: host.version.to_string() };
            checked.mismatches.push(problem.hint("choose another version or host").remedy(exemption));
        }
    }
    Checked { inputs: checker.inputs(), links: checker.links(), needs_hook: checker.needs_hook(), ..checked }
}

/// Entries that match nothing, and keys that a replaced config loses, outside the host's own layers.
pub fn layer_warnings(stack: &Stack, tree: &Tree) -> Vec<Finding> {
    let mut found = Vec::new();
    for skipped in tree.warnings() {
        let problem = Problem::new(&skipped.message).hint("correct the entry's id, or delete the entry");
        found.push((skipped.layer, skipped.line, problem));
    }
    for dropped in tree.dropped_keys() {
        let problem = problem!(
            "this replaces the whole config of {}, and drops {}",
            dropped.row,
            dropped.keys.join(", ")
        );
        let problem =
            problem.of_row(dropped.row).hint("if they should stay, restate them").remedy(Remedy::SetKey);
        found.push((dropped.layer, dropped.line, problem));
    }
    let of_host = host_layers(stack);
    found.retain(|(layer, ..)| !of_host.contains(tree.label(*layer)));
    found
        .into_iter()
        .map(|(layer, line, problem)| problem.code(Code::CheckFailed).at(tree.file(layer), line).warning())
        .collect()
}

/// The labels of the layers that come with the host.
fn host_layers(stack: &Stack) -> BTreeSet<&str> {
    stack.iter().filter(|(origin, _)| *origin == Origin::HostBundle).map(|(_, layer)| &*layer.label).collect()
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
pub fn package_of(specifier: &str) -> Option<&str> {
    let end = specifier
        .match_indices('/')
        .nth(usize::from(specifier.starts_with('@')))
        .map_or(specifier.len(), |(at, _)| at);
    Some(split_name(&specifier[..end]).0).filter(|name| resolver::is_valid_name(name))
}
