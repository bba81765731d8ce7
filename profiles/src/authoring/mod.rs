//! An author's path: scaffold, check, pack, publish.

mod linked;
mod publish;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Finding, Result, files, problem};
use bundle::manifest::Manifest;
use bundle::pack::PackedFile;
use layers::{Layer, Tree};
use resolver::Version;
use runtime::{Node, NodeNeed, Report, RowStatus, Script};

pub use bundle::scaffold::tool_name;

pub use self::linked::linked_scripts;
pub use self::publish::{PublishOptions, Published, publish, search};
use crate::profile::{MANIFEST, ProfileManifest};
use crate::{Context, Host, HostChoice, HostKind, Rules, Trial};

/// Scaffolds are written for the newest host in the store, or else for this one.
const OLDEST_HOST: &str = "0.1.0-rc.8";

pub fn scaffold(context: &Context, dir: &Path, name: &str, typescript: bool) -> Result<Vec<PathBuf>> {
    let oldest = || Version::parse(OLDEST_HOST).map_err(|error| problem!("{error}"));
    bundle::scaffold::create(
        dir,
        name,
        typescript,
        &newest_host(context).map_or_else(oldest, |host| Ok(host.version))?,
    )
}

/// The minimal host lacks most of what a plugin may import, so it proves nothing.
fn newest_host(context: &Context) -> Option<Host> {
    Host::installed(context).into_iter().rfind(|host| host.kind == HostKind::Dsh)
}

/// The checks of an install, on exactly the files that would be packed, and the author's own.
pub fn check(context: &Context, dir: &Path, fix: bool) -> Result<Vec<Finding>> {
    if fix {
        repair(context, dir)?;
    }
    check_files(context, dir, &bundle::pack::list(dir)?)
}

/// Installs the packed files on the host that the checks use, and reports the rows that are not its own.
pub fn boot(context: &Context, dir: &Path) -> Result<Report> {
    let host = newest_host(context).map_or("minimal".to_owned(), |host| host.version.to_string());
    let trial = Trial::new(context, &HostChoice::parse(&host, dir)?)?;
    let hosts_own: Vec<_> =
        trial.profile.open()?.bundles().tree().rows().into_iter().filter_map(|row| row.id).collect();
    trial.add(&[format!("file:{}", dir.display())], Rules::default(), &[])?;
    let mut report = trial.probe(&[], None)?;
    report.rows.retain(|row| {
        !hosts_own.contains(&row.id) || !matches!(row.state, RowStatus::Active | RowStatus::Disabled)
    });
    Ok(report)
}

fn check_files(context: &Context, dir: &Path, packed: &[PackedFile]) -> Result<Vec<Finding>> {
    let host = newest_host(context);
    if host.is_none() {
        context.reporter.note(
            "the store has no dsh host, so imports from it, its row ids and its version were not checked",
        );
    }
    let packed = paths(packed);
    let tree = host.as_ref().map(host_tree).transpose()?;
    bundle::check::author(
        dir,
        &packed,
        host.map(|host| host.for_checks()).as_ref(),
        tree.as_ref(),
        &ignored_by_git(dir, &packed),
    )
}

fn paths(packed: &[PackedFile]) -> Vec<String> {
    packed.iter().map(|file| file.path.clone()).collect()
}

fn host_tree(host: &Host) -> Result<Tree> {
    let mut layers = Vec::new();
    for name in host.behaviour().template("web").unwrap_or_default() {
        let dir = host.modules().join(name);
        for file in Manifest::read(&dir).iter().flat_map(Manifest::patches).map(|patch| dir.join(patch)) {
            layers.push(Layer::parse(*name, &file, &files::read(&file)?, host.dialect())?);
        }
    }
    Ok(layers::compose(&layers, host.dialect()))
}

/// The packed files that an install from git would not get.
fn ignored_by_git(dir: &Path, packed: &[String]) -> Vec<String> {
    if !dir.ancestors().any(|folder| folder.join(".git").exists()) {
        return Vec::new();
    }
    let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let output = Command::new("git").args(arguments).current_dir(dir).stdin(Stdio::null()).output();
    let listing =
        output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let ignored: std::collections::HashSet<_> = listing.split('\0').collect();
    let is_ignored = |path: &&String| {
        ignored.contains(path.as_str())
            || path.match_indices('/').any(|(at, _)| ignored.contains(&path[..=at]))
    };
    packed.iter().filter(is_ignored).cloned().collect()
}

fn repair(context: &Context, dir: &Path) -> Result<()> {
    let host = newest_host(context);
    for file in Manifest::read(dir)?.patches().iter().map(|patch| files::clean(dir.join(patch))) {
        let layer = files::read(&file).and_then(|bytes| Layer::parse("", &file, &bytes, Default::default()));
        if let Some(repair) = layer.ok().and_then(|layer| layer.repair) {
            files::write_durable(&file, repair.text.as_bytes())?;
            context.reporter.note(&format!("repaired {}: {}", file.display(), repair.reason));
        }
    }
    let peers = bundle::check::missing_peers(
        dir,
        &paths(&bundle::pack::list(dir)?),
        host.map(|host| host.for_checks()).as_ref(),
    )?;
    if peers.is_empty() {
        return Ok(());
    }
    let file = dir.join(MANIFEST);
    let mut manifest = ProfileManifest::parse(&files::read(&file)?, &file)?;
    for (name, range) in peers {
        manifest.make_peer(&name, &range);
        context.reporter.note(&format!("made {name} {range} a peer"));
    }
    Ok(files::write_durable(&file, &manifest.to_bytes())?)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PackOptions {
    pub ignore_scripts: bool,
    /// Warnings stop it too.
    pub strict: bool,
}

pub struct Packed {
    pub manifest: Manifest,
    pub name: String,
    pub version: Version,
    pub files: Vec<PackedFile>,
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
    let manifest = Manifest::read(dir)?;
    let ((name, version), mut files) = (identity(&manifest)?, bundle::pack::list(dir)?);
    // npm would put the last tarball inside this one, and no two would be the same.
    files.retain(|file| file.path != bundle::pack::file_name(&name, &version.to_string()));
    let (findings, tarball) = std::thread::scope(|scope| {
        let tarball = scope.spawn(|| bundle::pack::tarball(dir, &files));
        (
            check_files(context, dir, &files),
            tarball.join().unwrap_or_else(|_| Err(problem!("packing failed"))),
        )
    });
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings?.into_iter().partition(|finding| finding.is_error() || options.strict);
    warnings.iter().for_each(|finding| context.reporter.warn(&finding.problem));
    context.fail_on(errors.into_iter().map(|finding| finding.problem))?;
    let packed = Packed { manifest, name, version, files, tarball: tarball? };
    keep(&packed)?;
    run_scripts(context, dir, &["postpack"], options).map(|()| packed)
}

fn identity(manifest: &Manifest) -> Result<(String, Version)> {
    let lacks = |what: &str, example: &str| {
        problem!("the package has no valid {what}")
            .in_file(&manifest.file)
            .hint(format!("give it one, such as \"{example}\""))
    };
    let name = manifest
        .name()
        .filter(|name| resolver::is_valid_name(name))
        .ok_or_else(|| lacks("name", "my-plugin"))?;
    // As in npm, build metadata is no part of a published version.
    let version = manifest
        .version()
        .and_then(|version| Version::parse(version.split('+').next()?).ok())
        .ok_or_else(|| lacks("version", "1.0.0"))?;
    Ok((name.to_owned(), version))
}

fn run_scripts(context: &Context, dir: &Path, events: &[&str], options: PackOptions) -> Result<()> {
    let manifest = Manifest::read(dir)?;
    let scripts: Vec<_> = events.iter().filter_map(|event| Some((event, manifest.script(event)?))).collect();
    if scripts.is_empty()
        || options.ignore_scripts
        || context.registry(&npm_project(dir)).setting("ignore-scripts")? == Some("true")
    {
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
            extra_bins: &[],
            show_output: true,
        };
        let lacks_tools =
            manifest.dependencies("devDependencies").next().is_some() && !dir.join("node_modules").exists();
        let hint = match lacks_tools {
            true => "install its build tools first, with `npm install`",
            false => "correct the script, or skip all scripts with --ignore-scripts",
        };
        runtime::run_script(script).map_err(|problem| problem.hint(hint))?;
    }
    Ok(())
}

/// The folder whose .npmrc applies to a package: its own, its workspace's, or the current one.
fn npm_project(dir: &Path) -> PathBuf {
    let is_workspace = |folder: &&Path| {
        folder.join(crate::profile::WORKSPACE).exists()
            || Manifest::read(folder).is_ok_and(|manifest| !manifest.json["workspaces"].is_null())
    };
    let mut candidates = [dir].into_iter().chain(dir.ancestors().find(is_workspace));
    candidates.find(|folder| folder.join(".npmrc").exists()).unwrap_or(Path::new(".")).to_owned()
}
