//! Checks one package, whether or not a row mounts it.

use std::path::Path;

use base::{Code, Remedy, Severity, problem};

use super::Checker;
use crate::manifest::{Manifest, is_host_package};

impl Checker {
    pub(super) fn installed(&mut self, dir: &Path) {
        let real = self.modules.disk.folder(dir).unwrap_or_else(|| dir.to_owned());
        let manifest = match self.modules.disk.manifest(&real) {
            Ok(manifest) => manifest,
            Err(problem) => return self.report(Severity::Error, problem),
        };
        self.patch_files(&manifest);
        self.client_script(&manifest);
        if real.iter().any(|folder| folder == "node_modules") {
            self.local_dependencies(&manifest);
        } else {
            self.own_host_packages(&real);
        }
    }

    pub(super) fn patch_files(&mut self, manifest: &Manifest) {
        let name = manifest.name().unwrap_or("the package");
        if !manifest.json["dsh"]["bundle"].is_null() && !manifest.is_bundle() {
            let problem = problem!("`dsh.bundle` of {name} names no patch file").in_file(&manifest.file);
            self.report(Severity::Warning, problem.hint(r#"write it as { "patch": "./cordis.patch.yml" }"#));
        }
        for patch in manifest.patches() {
            let file = manifest.dir().join(patch);
            if self.modules.disk.file(&file).is_none() {
                let problem = problem!("the patch file {patch} is not in {name}")
                    .code(Code::MissingPatch)
                    .hint("list it under `files`")
                    .remedy(Remedy::AskAuthor);
                let problem = self.lacks_file(problem, &file);
                self.report(Severity::Error, problem.in_file(&manifest.file));
            }
        }
    }

    fn local_dependencies(&mut self, manifest: &Manifest) {
        let (name, dir) = (manifest.name().unwrap_or("the package"), manifest.dir());
        for (dependency, spec) in manifest.dependencies("dependencies") {
            if is_local(spec)
                && !is_host_package(dependency)
                && self.modules.resolver.holder(dir.ancestors(), dependency).is_none()
            {
                let problem = problem!("{name} depends on {dependency} at {spec}, which only its author has");
                let problem = problem.hint("use a release that depends on a published version");
                self.report(Severity::Error, problem.in_file(&manifest.file));
            }
        }
    }

    fn own_host_packages(&mut self, dir: &Path) {
        let Some(host) = &self.host else { return };
        let folders = base::files::children(&dir.join("node_modules").join("@deepseek-ai"));
        let names =
            folders.iter().filter_map(|it| Some(format!("@deepseek-ai/{}", it.file_name()?.display())));
        // The host's copy is used either way, and one of the same version behaves as it does.
        let version = |modules: &Path, name: &str| {
            Some(Manifest::read(&modules.join(name)).ok()?.json["version"].take())
        };
        let is_copy = |name: &String| {
            version(&host.modules, name)
                .is_some_and(|hosts| version(&dir.join("node_modules"), name) != Some(hosts))
        };
        let copies: Vec<_> = names.filter(|name| is_host_package(name)).filter(is_copy).collect();
        let Some(first) = copies.first() else { return };
        let more = if copies.len() > 1 { format!(" and {} more", copies.len() - 1) } else { String::new() };
        let problem =
            problem!("the folder has its own copy of {first}{more}; that of host {} is used", host.version);
        let hint = "develop against the host's versions; the folder is left as it is";
        self.report(Severity::Warning, problem.in_file(dir).hint(hint));
    }
}

/// Whether a dependency's spec means something only on its author's machine.
pub fn is_local(spec: &str) -> bool {
    let prefixes = ["link:", "file:", "portal:", "workspace:", "catalog:", "./", "../", "/", "~/"];
    prefixes.iter().any(|prefix| spec.starts_with(prefix))
}
