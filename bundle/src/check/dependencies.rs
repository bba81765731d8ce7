//! Compares what a package uses with what its manifest declares.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use base::{Finding, Remedy, Severity, problem};
use resolver::Range;

use super::HostFacts;
use super::authors_folder::only_for_development;
use super::package::is_local;
use crate::manifest::{INSTALLED_FIELDS, Manifest, is_host_package};

/// An import or a row that names another package.
pub struct Use {
    pub package: String,
    pub is_row: bool,
    /// Whether the host or the packed files hold the package.
    pub is_resolved: bool,
    /// What its absence would amount to.
    pub severity: Severity,
    pub file: PathBuf,
    pub line: usize,
}

pub fn check(manifest: &Manifest, packed: &[String], uses: &[Use], host: Option<&HostFacts>) -> Vec<Finding> {
    let mut findings = local_specs(manifest, packed);
    for name in manifest.installed_with().filter(|name| is_host_package(name)) {
        let problem =
            problem!("{name} is a dependency, so other installers add a second copy that breaks the host");
        let problem = problem.in_file(&manifest.file).hint("move it to `peerDependencies`");
        findings.push(problem.remedy(Remedy::RepairPackage).warning());
    }

    let installed: HashSet<_> = manifest.installed_with().collect();
    // A dependency may bring the package along.
    let may_be_hoisted = installed.iter().any(|name| !is_host_package(name));
    let mut uses: Vec<_> = uses.iter().filter(|used| !installed.contains(used.package.as_str())).collect();
    uses.sort_by_key(|used| used.severity);
    let mut seen = HashSet::new();
    for Use { package, is_row, is_resolved, severity, file, line } in uses {
        let is_absent = !is_resolved && host.is_some();
        let is_peer = manifest.json["peerDependencies"][package].is_string();
        let is_optional = manifest.json["peerDependenciesMeta"][package]["optional"] == true;
        let is_served = !is_absent && (is_peer || (*is_row && is_host_package(package)));
        if is_served || (is_optional && *severity == Severity::Warning) || !seen.insert(package) {
            continue;
        }
        let finding = if is_peer {
            let problem =
                problem!("{package} is only a peer, and neither the host nor an install provides it");
            problem.hint("move it to `dependencies`, or tell users to add it").warning()
        } else if is_host_package(package) && !is_absent {
            let problem = problem!("{package} is used but not declared, so no host version is ruled out");
            problem.hint("add it under `peerDependencies`").remedy(Remedy::RepairPackage).warning()
        } else {
            let lack = if is_absent { ", and the host does not have it" } else { "" };
            let problem =
                if manifest.json["devDependencies"][package].is_string() && !is_host_package(package) {
                    only_for_development(package)
                } else {
                    problem!("{package} is used but not declared{lack}")
                        .hint("check its name, and add it under `dependencies`")
                };
            let severity = if is_absent && !may_be_hoisted { *severity } else { Severity::Warning };
            Finding { severity, problem }
        };
        findings.push(Finding { problem: finding.problem.at(file, *line), ..finding });
    }
    findings
}

fn local_specs(manifest: &Manifest, packed: &[String]) -> Vec<Finding> {
    let is_packed = |path: &str| {
        let path = base::files::clean(path);
        packed.iter().any(|file| Path::new(file).starts_with(&path))
    };
    let mut findings = Vec::new();
    for field in INSTALLED_FIELDS.into_iter().chain(["peerDependencies"]) {
        for (name, spec) in manifest.dependencies(field).filter(|(_, spec)| is_local(spec)) {
            if is_packed(&format!("node_modules/{name}")) {
                continue;
            }
            let is_certain = field == "dependencies" && !is_packed(spec.trim_start_matches("file:"));
            let problem = problem!("`{field}` has {name} at {spec}, which means nothing once published");
            let problem = problem.in_file(&manifest.file).hint("write the range of a published version");
            findings.push(if is_certain { problem.error() } else { problem.warning() });
        }
    }
    findings
}

pub fn missing_peers(manifest: &Manifest, uses: &[Use], host: Option<&HostFacts>) -> Vec<(String, String)> {
    let imported = uses.iter().filter(|used| !used.is_row && (used.is_resolved || host.is_none()));
    let undeclared = imported
        .map(|used| used.package.as_str())
        .filter(|name| manifest.json["peerDependencies"][name].is_null());
    let names: BTreeSet<_> =
        undeclared.chain(manifest.installed_with()).filter(|it| is_host_package(it)).collect();
    let range = |name: &str| {
        let written = |field: &str| {
            manifest.json[field][name].as_str().filter(|spec| Range::parse(spec).is_some()).map(str::to_owned)
        };
        let hosts = || Some(format!("^{}", Manifest::read(&host?.modules.join(name)).ok()?.version()?));
        let declared = ["peerDependencies"].into_iter().chain(INSTALLED_FIELDS).find_map(written);
        declared.or_else(hosts).or_else(|| written("devDependencies")).unwrap_or_else(|| "*".to_owned())
    };
    names.into_iter().map(|name| (name.to_owned(), range(name))).collect()
}
