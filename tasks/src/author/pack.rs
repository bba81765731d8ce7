//! Packing a package, with npm's scripts around it.

use std::path::{Path, PathBuf};

use base::{Result, problem};
use bundle::manifest::Manifest;
use bundle::pack::Contents;
use installer::Context;
use resolver::Version;
use runtime::{Node, NodeNeed, Script};

use super::check::Checks;

#[derive(Clone, Copy, Debug, Default)]
pub struct PackOptions {
    pub ignore_scripts: bool,
    /// Warnings stop it too.
    pub strict: bool,
}

pub struct Packed {
    pub contents: Contents,
    pub name: String,
    pub version: Version,
    pub tarball: Vec<u8>,
}

impl Packed {
    pub fn file_name(&self) -> String {
        bundle::pack::file_name(&self.name, &self.version.to_string())
    }

    pub fn integrity(&self) -> String {
        store::Integrity::of(&self.tarball).to_string()
    }
}

/// Runs npm's scripts around packing; `keep` gets the tarball before `postpack`.
pub fn pack(
    context: &Context,
    dir: &Path,
    options: PackOptions,
    keep: impl FnOnce(&Packed) -> Result<()>,
) -> Result<Packed> {
    identity(&Manifest::read(dir)?)?;
    run_scripts(context, dir, &["prepack", "prepare"], options)?;
    let contents = Contents::of_project(dir)?;
    let (name, version) = identity(&contents.manifest)?;
    let (tarball, findings) =
        base::parallel::join(|| contents.tarball(), || Checks::new(context)?.run(&contents));
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings?.into_iter().partition(|finding| finding.is_error() || options.strict);
    warnings.iter().for_each(|finding| context.reporter.warn(&finding.problem));
    context.fail_on(errors.into_iter().map(|finding| finding.problem))?;
    let packed = Packed { contents, name, version, tarball: tarball? };
    keep(&packed)?;
    run_scripts(context, dir, &["postpack"], options).map(|()| packed)
}

pub(super) fn identity(manifest: &Manifest) -> Result<(String, Version)> {
    let lacks = |what: &str, example: &str| {
        problem!("the package has no valid {what}")
            .in_file(&manifest.file)
            .hint(format!("give it one, such as \"{example}\""))
    };
    let name = manifest
        .name()
        .filter(|name| resolver::is_valid_name(name))
        .ok_or_else(|| lacks("name", "my-plugin"))?;
    let version = manifest
        .release()
        .and_then(|version| Version::parse(version).ok())
        .ok_or_else(|| lacks("version", "1.0.0"))?;
    Ok((name.to_owned(), version))
}

pub(super) fn run_scripts(
    context: &Context,
    dir: &Path,
    events: &[&str],
    options: PackOptions,
) -> Result<()> {
    let manifest = Manifest::read(dir)?;
    let scripts: Vec<_> = events.iter().filter_map(|event| Some((event, manifest.script(event)?))).collect();
    let registry = context.registry(&npm_project(dir));
    if scripts.is_empty() || options.ignore_scripts || registry.setting("ignore-scripts")? == Some("true") {
        return Ok(());
    }
    for (event, command) in scripts {
        context.reporter.note(&format!("running {event}: {command}"));
        let node = Node::find(NodeNeed::Minimal, &context.store.runtime())?;
        let script = Script {
            dir,
            event,
            command,
            package: &manifest.json,
            node: node.as_ref(),
            settings: &registry.script_variables()?,
            show_output: true,
        };
        let hint = if manifest.lacks_build_tools() {
            format!("install its build tools first, with `{} install`", manifest.package_manager())
        } else {
            "correct the script, or skip all scripts with --ignore-scripts".to_owned()
        };
        runtime::run_script(script).map_err(|problem| problem.hint(hint))?;
    }
    Ok(())
}

/// The folder whose .npmrc applies to a package: its own, its workspace's, or the current one.
pub(super) fn npm_project(dir: &Path) -> PathBuf {
    let is_workspace = |folder: &&Path| {
        folder.join(profiles::names::WORKSPACE).exists()
            || Manifest::read(folder).is_ok_and(|manifest| !manifest.json["workspaces"].is_null())
    };
    let mut candidates = [dir].into_iter().chain(dir.ancestors().find(is_workspace));
    candidates.find(|folder| folder.join(".npmrc").exists()).unwrap_or(Path::new(".")).to_owned()
}
