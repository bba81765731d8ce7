//! Starting and checking a package, against the newest host in the store.

use std::path::{Path, PathBuf};

use base::{Finding, Result, files, problem};
use bundle::manifest::Manifest;
use bundle::pack::Contents;
use bundle::scaffold::Features;
use installer::{Context, Host};
use layers::{Layer, Repair, Tree};
use profiles::ProfileManifest;
use profiles::names::MANIFEST;
use resolver::Version;

use super::packages;

/// Scaffolds are written for the newest host in the store, or else for this one.
const OLDEST_HOST: &str = "0.1.0-rc.8";

pub fn scaffold(context: &Context, dir: &Path, name: &str, features: Features) -> Result<Vec<PathBuf>> {
    let oldest = || Version::parse(OLDEST_HOST).map_err(|error| problem!("{error}"));
    bundle::scaffold::create(
        dir,
        name,
        features,
        &Host::newest(context).map_or_else(oldest, |host| Ok(host.version))?,
    )
}

/// The checks of an install, on exactly the files that would be packed, and the author's own. `path` is
/// a package's folder, a tarball, or the root of a workspace.
pub fn check(context: &Context, path: &Path, fix: bool) -> Result<Vec<Finding>> {
    let (projects, scratch) = (packages::projects(path)?, tempfile::tempdir()?);
    if projects != [path] {
        let names: Vec<_> = projects
            .iter()
            .map(|it| files::slashed(it.strip_prefix(path).unwrap_or(it)))
            .map(|it| if it.is_empty() { ".".to_owned() } else { it })
            .collect();
        context.reporter.note(&format!("checking the workspace's bundles: {}", names.join(", ")));
    }
    let (checks, mut findings) = (Checks::new(context)?, Vec::new());
    for project in &projects {
        if fix && project.is_dir() {
            repair(context, project)?;
        }
        match packages::contents(project, scratch.path()) {
            Ok(contents) => findings.extend(checks.run(&contents)?),
            // A package that cannot be packed does not hide the faults of the others.
            Err(problem) if Manifest::read(project).is_ok() => findings.push(problem.error()),
            Err(problem) => return Err(problem),
        }
    }
    Ok(findings)
}

/// What a package is checked against: the newest host in the store, and its rows.
pub struct Checks(Option<(Host, Tree)>);

impl Checks {
    pub fn new(context: &Context) -> Result<Self> {
        // The minimal host lacks most of what a plugin may import, so it proves nothing.
        let Some(host) = Host::newest(context) else {
            context.reporter.note(
                "the store has no dsh host, so imports from it, its row ids and its version were not checked",
            );
            return Ok(Self(None));
        };
        Ok(Self(Some((host.clone(), host_tree(&host)?))))
    }

    pub fn run(&self, contents: &Contents) -> Result<Vec<Finding>> {
        let (host, tree) = self.0.as_ref().map(|(host, tree)| (host.for_checks(), tree)).unzip();
        bundle::check::author(
            contents,
            host.as_ref(),
            tree,
            &bundle::ignored::by_git(contents.manifest.dir(), &contents.paths()),
        )
    }
}

fn host_tree(host: &Host) -> Result<Tree> {
    let mut layers = Vec::new();
    for name in host.template("web").unwrap_or_default() {
        let dir = host.modules().join(name);
        for file in Manifest::read(&dir).iter().flat_map(Manifest::patches).map(|patch| dir.join(patch)) {
            layers.push(Layer::parse(*name, &file, &files::read(&file)?, host.dialect())?);
        }
    }
    Ok(layers::compose(&layers, host.dialect()))
}

fn repair(context: &Context, dir: &Path) -> Result<()> {
    let host = Host::newest(context);
    for file in Manifest::read(dir)?.patches().iter().map(|patch| files::clean(dir.join(patch))) {
        if let Some(repair) = files::read(&file).ok().and_then(|bytes| Repair::of(&bytes, Default::default()))
        {
            files::write_durable(&file, repair.text.as_bytes())?;
            context.reporter.note(&format!("repaired {}: {}", file.display(), repair.reason));
        }
    }
    let peers = bundle::check::missing_peers(
        &Contents::of_project(dir)?,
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
