//! Follows a row's module through its own files and into its dependencies, checking each import.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use base::{Problem, Remedy, Severity, problem};
use nodejs_built_in_modules::is_nodejs_builtin_module;

use super::Checker;
use super::authors_folder::only_for_development;
use super::dependencies::Use;
use super::modules::{extension, folder_of, is_script, is_typescript};
use super::parsed::{Import, ImportKind, Parsed};
use super::resolve::{Loader, Resolved, Unresolved, package_name};
use crate::manifest::is_host_package;

/// A larger file of another package is not worth parsing just for its exports.
const MAX_FOREIGN_BYTES: u64 = 256 << 10;
/// More would only bury the first.
pub const MAX_FINDINGS_PER_FILE: usize = 20;

const READ_FROM_PROFILE: &str =
    "this host reads the path from the profile's folder; in a bundle, use the package's name";

/// How closely a file is looked at. Parsing every dependency would take longer than installing them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Depth {
    /// The plugin's own.
    Plugin,
    /// In a dependency that counts on a package that it does not bring, which is where installs differ.
    /// Only what is certain to fail is reported.
    Dependency,
    /// The entry of any other dependency: the modules that it loads must exist.
    Entry,
}

/// A place that loads a module: an import, or a row.
pub struct Site<'a> {
    pub specifier: &'a str,
    pub loader: Loader,
    /// The folder that the specifier is relative to.
    pub folder: &'a Path,
    pub file: &'a Path,
    pub line: usize,
    /// How a message about it starts.
    pub failure: String,
    /// What a failure here amounts to.
    pub severity: Severity,
}

impl Checker {
    pub(super) fn report_at(&mut self, site: &Site, problem: Problem) {
        self.report(site.severity, problem.context(&site.failure).at(site.file, site.line));
    }

    /// Resolves a site's module, reporting why if Node cannot load it.
    pub(super) fn locate(&mut self, site: &Site) -> Option<Resolved> {
        let resolved = self.modules.resolver.resolve(site.folder, site.specifier, site.loader);
        if self.defers_to_author(site, &resolved) {
            return None;
        }
        // A row's relative path, in a patch that lies outside the profile's folder.
        let is_misplaced = site.folder == self.profile
            && site.specifier.starts_with('.')
            && site.file.parent() != Some(site.folder);
        let problem = match resolved {
            Ok(Resolved::NoFile) => {
                // A later Node may have added it.
                if site.specifier.starts_with("node:") && !is_nodejs_builtin_module(site.specifier) {
                    let problem = problem!("{} is not a known module of Node", site.specifier);
                    self.report(Severity::Warning, problem.at(site.file, site.line).hint("check its name"));
                }
                return None;
            }
            Ok(Resolved::Own(ref file) | Resolved::Package { ref file, .. }) => {
                match self.unloadable(file, site.loader) {
                    Some(problem) => problem,
                    None => return resolved.ok(),
                }
            }
            Err(Unresolved::Broken(problem)) if is_misplaced => problem.hint(READ_FROM_PROFILE),
            Err(Unresolved::Missing(problem, _)) if is_misplaced => problem.hint(READ_FROM_PROFILE),
            Err(Unresolved::Broken(problem)) => problem,
            Err(Unresolved::Missing(problem, file)) => self.lacks_file(*problem, &file),
            Err(Unresolved::Absent(package)) => {
                self.report_absent(site, &package);
                return None;
            }
        };
        self.report_at(site, problem);
        None
    }

    /// Before a package is installed, only its manifest tells which others will be there.
    fn defers_to_author(&mut self, site: &Site, resolved: &Result<Resolved, Unresolved>) -> bool {
        let (Some(unpublished), Some(package)) = (&mut self.unpublished, package_name(site.specifier)) else {
            return false;
        };
        if package == unpublished.name {
            return false;
        }
        let is_resolved = !matches!(resolved, Err(Unresolved::Absent(_)));
        let (file, line, severity) = (site.file.to_owned(), site.line, site.severity);
        let is_row = site.folder == self.profile;
        unpublished.uses.push(Use { package: package.to_owned(), is_row, is_resolved, severity, file, line });
        !is_resolved || (unpublished.dependencies.contains(package) && !is_host_package(package))
    }

    fn report_absent(&mut self, site: &Site, package: &str) {
        let scope = self.modules.resolver.scope(site.folder);
        let is_for_development = scope.as_ref().is_some_and(|scope| {
            scope.json["devDependencies"][package].is_string()
                && scope.json["peerDependencies"][package].is_null()
                && scope.installed_with().all(|name| name != package)
        });
        let is_optional = scope.is_some_and(|scope| {
            scope.json["peerDependenciesMeta"][package]["optional"] == true
                || scope.json["optionalDependencies"][package].is_string()
        });
        let is_hosts = package.starts_with("@deepseek-ai/");
        if (is_optional && site.severity == Severity::Warning) || (is_hosts && self.host.is_none()) {
            return;
        }
        let problem = match &self.host {
            Some(host) if is_host_package(package) => {
                problem!("host {} has no package {package}", host.version)
                    .hint("use a version of the plugin made for this host")
                    .remedy(Remedy::UseHost)
            }
            _ if site.folder == self.profile => problem!("the package {package} is not installed")
                .hint(format!("add {package} to the profile, or remove what names it")),
            _ if is_for_development => only_for_development(package),
            _ => problem!("the package {package} is not installed")
                .hint(format!("add {package} to the profile, or install it as a dependency of the plugin")),
        };
        // Any package could be among those of an unknown host.
        let severity = if self.host.is_some() { site.severity } else { Severity::Warning };
        self.report(severity, problem.context(&site.failure).at(site.file, site.line));
    }

    fn unloadable(&self, file: &Path, loader: Loader) -> Option<Problem> {
        let name = file.file_name()?.display();
        if is_typescript(file) && file.iter().any(|folder| folder == "node_modules") {
            let problem = problem!("{name} is TypeScript, and Node strips no types under node_modules");
            Some(problem.hint("build the package to JavaScript and point its package.json at the output"))
        } else if is_typescript(file) && !self.strips_types {
            let problem = problem!("{name} is TypeScript, which this version of Node cannot run");
            Some(problem.hint("build it to JavaScript, or use Node 22.18 or later"))
        } else if loader == Loader::Import && !is_script(file) && !matches!(extension(file), "json" | "wasm")
        {
            let problem = problem!("Node cannot import a file such as {name}");
            Some(problem.hint("build the package to JavaScript and import the output"))
        } else {
            None
        }
    }

    /// Checks `entry` and all of its own files that it loads.
    pub(super) fn follow(&mut self, entry: PathBuf, severity: Severity) {
        // Files that are sure to load go first, so that a fault is reported once, at its full severity.
        let mut pending = VecDeque::from([(entry.clone(), Depth::Plugin, severity)]);
        while let Some((file, depth, severity)) = pending.pop_front() {
            let (key, earlier) = ((file.clone(), depth), self.findings.len());
            if !is_script(&file) || self.followed.get(&key).is_some_and(|&before| before <= severity) {
                continue;
            }
            self.followed.insert(key, severity);
            let module = self.modules.load(&file);
            let source = match module.as_ref() {
                Ok(source) => source,
                Err(finding) if depth != Depth::Plugin && !finding.is_error() => continue,
                Err(finding) => {
                    self.report(finding.severity.max(severity), finding.problem.clone());
                    continue;
                }
            };
            if let Some(fault) = &source.fault {
                self.report(severity, Problem::new(&fault.cause).hint(fault.hint).at(&file, fault.line));
            }
            self.undefined_name(source, &file, if file == entry { severity } else { Severity::Warning });
            let limit = self.findings.len() + MAX_FINDINGS_PER_FILE;
            let (mut imports, uncertain): (Vec<_>, Vec<_>) =
                source.imports.iter().partition(|it| it.kind.is_certain());
            if depth == Depth::Plugin {
                imports.extend(uncertain);
            }
            for import in imports {
                let severity = if import.kind.is_certain() { severity } else { Severity::Warning };
                let has_error = self.findings.last().is_some_and(base::Finding::is_error);
                if self.findings.len() >= limit && (has_error || severity == Severity::Warning) {
                    break;
                }
                match self.import(&file, import, depth, severity) {
                    Some((next, depth)) if severity == Severity::Error => {
                        pending.push_front((next, depth, severity))
                    }
                    // What loads lazily cannot stop a boot, so only its author is told about it.
                    Some((next, Depth::Plugin))
                        if import.kind != ImportKind::Dynamic || self.unpublished.is_some() =>
                    {
                        pending.push_back((next, Depth::Plugin, severity));
                    }
                    _ => {}
                }
            }
            if depth != Depth::Plugin {
                let found = self.findings.split_off(earlier);
                self.findings.extend(found.into_iter().filter(base::Finding::is_error));
            }
        }
    }

    /// It is certain to fail only if none of the plugin's code can have made the name a global first.
    fn undefined_name(&mut self, source: &Parsed, file: &Path, severity: Severity) {
        let Some((name, line)) = source.undefined else { return };
        let is_inert = |import: &Import| {
            is_nodejs_builtin_module(&import.specifier)
                || package_name(&import.specifier).is_some_and(is_host_package)
        };
        let is_certain = !source.touches_globals && source.imports.iter().all(is_inert);
        let problem = problem!("`{name}` is not defined in an ES module").at(file, line).hint(match name {
            "require" => "use `import`, or `createRequire` from node:module",
            "module" | "exports" => "use `export`, or end the file's name with .cjs",
            _ => "use `import.meta.dirname` or `import.meta.filename`",
        });
        self.report(if is_certain { severity } else { Severity::Warning }, problem);
    }

    /// Checks one import, and returns its file if that is to be followed.
    fn import(
        &mut self,
        file: &Path,
        import: &Import,
        depth: Depth,
        severity: Severity,
    ) -> Option<(PathBuf, Depth)> {
        let Import { specifier, kind, line, .. } = import;
        let (failure, folder) = (format!("cannot import {specifier:?}"), folder_of(file));
        let site = Site { specifier, loader: kind.loader(), folder, file, line: *line, failure, severity };
        let (target, is_own) = match self.locate(&site)? {
            Resolved::NoFile => return None,
            Resolved::Own(target) => (target, true),
            Resolved::Package { file: target, needs_hook, .. } => {
                if needs_hook && !file.starts_with(&self.modules.real_profile) {
                    self.needs_hook.insert(file.to_owned());
                }
                (target, false)
            }
        };
        if extension(&target) == "json" && site.loader == Loader::Import {
            self.json_import(&site, import);
        } else if depth != Depth::Entry
            && !import.names.is_empty()
            && (is_own || self.is_worth_parsing(&target))
        {
            self.named_imports(&site, &import.names, &target);
        }
        let depth = match package_name(specifier) {
            _ if is_own => (depth != Depth::Entry).then_some(depth),
            None => None,
            Some(_) if self.unpublished.is_some() || self.modules.resolver.is_in_host(&target) => None,
            Some(name) => self.depth_in(&target, name, depth),
        };
        Some((target, depth?))
    }

    /// How to look at `file`, by which a file that is looked at as `from` enters the package `name`.
    fn depth_in(&mut self, file: &Path, name: &str, from: Depth) -> Option<Depth> {
        let manifest = self.modules.resolver.package_of(file, name)?;
        let is_missing = |peer: &str| {
            manifest.json["peerDependenciesMeta"][peer]["optional"] != true
                && self.modules.resolver.holder(folder_of(file).ancestors(), peer).is_none()
        };
        let counts_on_others = manifest.dependencies("dependencies").any(|(name, _)| is_host_package(name))
            || manifest
                .dependencies("peerDependencies")
                .any(|(name, _)| is_host_package(name) || is_missing(name));
        // What it lacks may be built once its scripts are approved.
        let builds = manifest.has_install_script()
            || self.modules.disk.entry(&manifest.file.with_file_name("binding.gyp")).is_some();
        match (builds, counts_on_others) {
            (true, _) => None,
            (false, true) => Some(Depth::Dependency),
            (false, false) => (from != Depth::Entry && self.is_worth_parsing(file)).then_some(Depth::Entry),
        }
    }

    fn is_worth_parsing(&self, file: &Path) -> bool {
        self.modules.resolver.is_in_host(file)
            || self.modules.disk.entry(file).is_some_and(|entry| entry.size <= MAX_FOREIGN_BYTES)
    }
}
