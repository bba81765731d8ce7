//! Checks a package before it is published, as if its packed files were installed in an empty profile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::{Finding, Problem, Remedy, Result, Severity, problem};
use layers::{Dialect, Layer, Map, Tree, Value, compose, yaml};
use resolver::{Version, is_valid_name};
use url::Url;

use super::dependencies::{self, Use};
use super::imports::Site;
use super::resolve::{Loader, Resolved};
use super::{Checker, Files, HostFacts, credentials};
use crate::manifest::{Manifest, host_mismatch};
use crate::pack::Contents;
use crate::pack::package::inside;

/// What the checks know, and learn, about a package whose dependencies are not installed.
#[derive(Default)]
pub struct Unpublished {
    pub name: String,
    pub dependencies: HashSet<String>,
    /// Ids that only some of the host's profiles have.
    pub app_ids: HashSet<String>,
    pub uses: Vec<Use>,
}

/// `git_ignored` are packed paths. The first layer of `host_tree` is taken to be in every profile.
pub fn author(
    contents: &Contents,
    host: Option<&HostFacts>,
    host_tree: Option<&Tree>,
    git_ignored: &[String],
) -> Result<Vec<Finding>> {
    let (mut check, packed) = (AuthorCheck::new(contents, host)?, &contents.paths());
    check.identity();
    check.contents(host_tree);
    check.commands();
    check.private_siblings(contents);
    check.git_install(&contents.project, git_ignored);
    let declarations =
        dependencies::check(&check.manifest, packed, check.uses(), check.checker.host.as_ref());
    for finding in declarations.into_iter().chain(credentials::find(contents.manifest.dir(), packed)) {
        check.checker.report(finding.severity, finding.problem);
    }
    Ok(check.findings())
}

/// The host packages, with a range each, that belong under `peerDependencies` and are not only there.
pub fn missing_peers(contents: &Contents, host: Option<&HostFacts>) -> Result<Vec<(String, String)>> {
    let mut check = AuthorCheck::new(contents, host)?;
    check.contents(None);
    Ok(dependencies::missing_peers(&check.manifest, check.uses(), check.checker.host.as_ref()))
}

/// One run of the checks for an author.
struct AuthorCheck {
    manifest: Manifest,
    /// Where the package seems to be, away from the node_modules in and above its folder.
    installed: PathBuf,
    checker: Checker,
}

impl AuthorCheck {
    fn new(contents: &Contents, host: Option<&HostFacts>) -> Result<Self> {
        let (manifest, dir) = (contents.manifest.clone(), contents.manifest.dir());
        let name = manifest.name().filter(|name| is_valid_name(name)).unwrap_or("package").to_owned();
        let absolute = base::files::absolute(dir)?;
        let profile = absolute.ancestors().last().unwrap_or(&absolute).join("dshpin-check-profile");
        let installed = profile.join("node_modules").join(&name);
        let mut files = Files::default();
        for file in contents.files.iter().map(|file| file.path.as_str()).chain(["package.json"]) {
            files.mount(installed.join(file), base::files::real(contents.source(file)).ok());
        }

        // A host that the package does not claim to fit says nothing about its imports.
        let mismatch = host.and_then(|host| {
            let (peers, engines) =
                (manifest.dependencies("peerDependencies"), &manifest.json["engines"]["dsh"]);
            let range = host_mismatch(peers, engines.as_str(), &host.version, host.engines_decide)?;
            Some(problem!("{range} excludes host {}, so nothing was checked against it", host.version))
        });
        let host = if mismatch.is_some() { None } else { host };
        let mut checker = Checker::new(&files, host, &profile, true);
        let known_as = if contents.project.is_dir() { dir } else { &contents.project };
        checker.comes_from(&installed, known_as);
        checker.comes_from(dir, known_as);
        if let Some(problem) = mismatch {
            let hint = "widen the range if the package works on that host";
            checker.report(Severity::Warning, problem.in_file(&manifest.file).hint(hint));
        }
        let dependencies = manifest.installed_with().map(str::to_owned).collect();
        checker.unpublished = Some(Unpublished { name, dependencies, ..Unpublished::default() });
        Ok(Self { manifest, installed, checker })
    }

    fn uses(&self) -> &[Use] {
        self.checker.unpublished.as_ref().map_or(&[], |unpublished| &unpublished.uses)
    }

    fn report_manifest(&mut self, severity: Severity, problem: Problem) {
        self.checker.report(severity, problem.in_file(&self.manifest.file));
    }

    fn identity(&mut self) {
        if !self.manifest.name().is_some_and(is_valid_name) {
            let hint = r#"set "name" to something like "dsh-my-plugin""#;
            self.report_manifest(Severity::Error, problem!("the package has no valid name").hint(hint));
        }
        if self.manifest.version().and_then(|version| version.parse::<Version>().ok()).is_none() {
            let hint = r#"set "version" to something like "1.0.0""#;
            self.report_manifest(Severity::Error, problem!("the package has no valid version").hint(hint));
        }
    }

    fn contents(&mut self, host_tree: Option<&Tree>) {
        let manifest =
            Manifest { file: self.installed.join("package.json"), json: self.manifest.json.clone() };
        self.checker.patch_files(&manifest);
        self.checker.client_script(&manifest);

        let host = self.checker.host.as_ref();
        let dialect = host.map_or(Dialect { file_urls: true, ..Dialect::default() }, |host| host.dialect);
        let host_tree = if host.is_some() { host_tree } else { None };
        let mut layers = Vec::from_iter(host_tree.and_then(|tree| self.host_layer(tree, dialect)));
        let own = layers.len();
        layers.extend(manifest.patches().iter().filter_map(|patch| self.patch(patch, dialect)));
        let tree = compose(&layers, dialect);
        self.checker.rows(&tree, &|layer| layer < own);
        // Without the host's rows, every entry that changes one would seem to match nothing.
        let unmatched = if host_tree.is_some() { tree.warnings() } else { &[] };
        for skipped in unmatched {
            let problem = Problem::new(&skipped.message).at(tree.file(skipped.layer), skipped.line);
            self.checker
                .report(Severity::Warning, problem.hint("check the id, unless another bundle adds it"));
        }
        if !tree.rows().iter().any(|row| row.name == manifest.name()) {
            self.entry(&manifest);
        }
    }

    /// The host's rows as one layer, so that the package's patches have something to apply to.
    fn host_layer(&mut self, tree: &Tree, dialect: Dialect) -> Option<Layer> {
        let app_rows = tree.rows().into_iter().filter(|row| row.layer > 0);
        self.checker.unpublished.as_mut()?.app_ids = app_rows.filter_map(|row| row.id).collect();
        let mut entry = Map::default();
        entry.insert("insert", tree.to_value());
        let text = yaml::emit(&Value::List(vec![Value::Map(entry)]));
        Layer::parse("the host", &self.checker.host.as_ref()?.modules, text.as_bytes(), dialect).ok()
    }

    fn patch(&mut self, patch: &str, dialect: Dialect) -> Option<Layer> {
        let file = self.checker.modules.disk.file(&self.installed.join(patch))?;
        let bytes = self.checker.modules.disk.bytes(&file);
        let layer = bytes
            .and_then(|bytes| Layer::parse(self.manifest.name().unwrap_or(patch), &file, &bytes, dialect));
        let layer = layer.map_err(|problem| self.checker.report(Severity::Error, problem)).ok()?;
        if let Some(repair) = &layer.repair {
            let problem = problem!("dsh cannot read this patch: {}", repair.reason).in_file(&file);
            let problem = problem.hint("save it as one list of entries in UTF-8");
            self.checker.report(Severity::Error, problem.remedy(Remedy::RepairPackage));
        }
        layer.entries().iter().for_each(|entry| self.absolute_paths(entry, "", &file, 1));
        Some(layer)
    }

    fn absolute_paths(&mut self, value: &Value, key: &str, file: &Path, line: usize) {
        if let Some(text) = value.as_str()
            && is_machine_path(text, key == "name")
        {
            let problem = problem!("`{key}` holds an absolute path, which other machines will not have");
            let hint = "name a module by its package, and leave other paths to the user's own patch";
            self.checker.report(Severity::Warning, problem.at(file, line).hint(hint));
        }
        value.items().iter().for_each(|item| self.absolute_paths(item, key, file, line));
        for (key, inner) in value.entries() {
            self.absolute_paths(inner, key, file, value.line_of(key).unwrap_or(line));
        }
    }

    /// The main module, which no row of the package's own mounts. A user's row may.
    fn entry(&mut self, manifest: &Manifest) {
        let exports = &manifest.json["exports"];
        let has_subpaths = exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let main = if exports.is_null() {
            &manifest.json["main"]
        } else if has_subpaths {
            &exports["."]
        } else {
            exports
        };
        let Some(specifier) = self.checker.unpublished.as_ref().map(|unpublished| unpublished.name.clone())
        else {
            return;
        };
        let severity = match (manifest.is_bundle(), main.is_null()) {
            (true, true) => return,
            (false, false) => Severity::Error,
            _ => Severity::Warning,
        };
        let (folder, failure) = (self.checker.profile.clone(), format!("cannot load {specifier:?}"));
        let (specifier, file) = (&specifier, &manifest.file);
        let site =
            Site { specifier, loader: Loader::Import, folder: &folder, file, line: 1, failure, severity };
        let Some(file) = self.checker.locate(&site).and_then(Resolved::into_file) else { return };
        if !manifest.is_bundle()
            && let Some(problem) = self.checker.no_plugin(&file)
        {
            self.checker.report(Severity::Warning, problem.in_file(&file));
        }
        self.checker.follow(file, severity);
    }

    fn commands(&mut self) {
        let bin = self.manifest.json["bin"].clone();
        let paths = bin.as_object().map_or(vec![&bin], |commands| commands.values().collect());
        for path in paths.into_iter().filter_map(serde_json::Value::as_str) {
            let file = self.installed.join(inside(path));
            if self.checker.modules.disk.file(&file).is_none() {
                let problem = self
                    .checker
                    .lacks_file(problem!("`bin` names {path}, which is not in the package"), &file);
                self.report_manifest(Severity::Error, problem);
            }
        }
    }

    fn private_siblings(&mut self, contents: &Contents) {
        for (name, folder) in &contents.siblings {
            let is_needed = self.manifest.json["dependencies"][name].is_string()
                && self.checker.modules.disk.entry(&self.installed.join("node_modules").join(name)).is_none();
            if is_needed
                && !self.manifest.is_private()
                && Manifest::read(folder).is_ok_and(|it| it.is_private())
            {
                let problem = problem!(
                    "it depends on {name}, a private package of the workspace, which no install could fetch"
                );
                self.report_manifest(
                    Severity::Error,
                    problem.hint("publish that package too, or bundle it and make it a devDependency"),
                );
            }
        }
    }

    fn git_install(&mut self, project: &Path, git_ignored: &[String]) {
        let needed: HashSet<_> = self.checker.inputs().into_iter().collect();
        if Manifest::read(project).is_ok_and(|written| written.script("prepare").is_none())
            && let Some(file) = git_ignored.iter().find(|file| needed.contains(&self.installed.join(file)))
        {
            let problem = problem!("an install from git would lack {file}, which git ignores");
            let hint = "add a `prepare` script that builds it, or commit the file";
            self.report_manifest(Severity::Warning, problem.hint(hint));
        }
    }

    /// The findings, with each file named as its author knows it.
    fn findings(mut self) -> Vec<Finding> {
        let url = Url::from_directory_path(&self.installed).map(String::from).ok();
        for Finding { problem, .. } in &mut self.checker.findings {
            if let Some(url) = &url {
                problem.message = problem.message.replace(url, "./");
            }
        }
        self.checker.findings
    }
}

/// Outside a row's name, most text that starts with a slash is a route or a system folder.
fn is_machine_path(text: &str, is_name: bool) -> bool {
    let has_drive =
        matches!(text.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    let roots = ["file:///", "/home/", "/Users/", "/root/", "/mnt/"];
    has_drive
        || roots.iter().any(|root| text.starts_with(root))
        || (is_name && text.starts_with('/') && Path::new(text).extension().is_some())
}
