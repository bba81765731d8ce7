//! Starting and checking a package, against the newest host in the store.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Finding, Result, files, problem};
use bundle::manifest::Manifest;
use bundle::pack::PackedFile;
use installer::{Context, Host, HostChoice};
use layers::{Layer, Repair, Tree};
use profiles::names::MANIFEST;
use profiles::{Policy, ProfileManifest, Stack, open};
use resolver::Version;
use runtime::{Report, RowStatus};

use crate::trial::Trial;

/// Scaffolds are written for the newest host in the store, or else for this one.
const OLDEST_HOST: &str = "0.1.0-rc.8";

pub fn scaffold(context: &Context, dir: &Path, name: &str, typescript: bool) -> Result<Vec<PathBuf>> {
    let oldest = || Version::parse(OLDEST_HOST).map_err(|error| problem!("{error}"));
    bundle::scaffold::create(
        dir,
        name,
        typescript,
        &Host::newest(context).map_or_else(oldest, |host| Ok(host.version))?,
    )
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
    let host = Host::newest(context).map_or("minimal".to_owned(), |host| host.version.to_string());
    let trial = Trial::new(context, HostChoice::parse(&host, dir)?, Policy::INSTALL)?;
    let hosts_own: Vec<_> = Stack::of_bundles(&open::layers(&trial.profile)?, None)
        .tree()
        .rows()
        .into_iter()
        .filter_map(|row| row.id)
        .collect();
    trial.add(&[format!("file:{}", dir.display())], &[])?;
    let mut report = trial.probe(&[], None)?;
    report.rows.retain(|row| {
        !hosts_own.contains(&row.id) || !matches!(row.state, RowStatus::Active | RowStatus::Disabled)
    });
    Ok(report)
}

pub fn check_files(context: &Context, dir: &Path, packed: &[PackedFile]) -> Result<Vec<Finding>> {
    // The minimal host lacks most of what a plugin may import, so it proves nothing.
    let host = Host::newest(context);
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
    for name in host.template("web").unwrap_or_default() {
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
    let host = Host::newest(context);
    for file in Manifest::read(dir)?.patches().iter().map(|patch| files::clean(dir.join(patch))) {
        if let Some(repair) = files::read(&file).ok().and_then(|bytes| Repair::of(&bytes, Default::default()))
        {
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
