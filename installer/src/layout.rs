//! Putting staged packages in their places: only the folders that differ from what is installed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use base::{Result, files, parallel, platform, text};
use resolver::{Graph, Package, Placement, Platform, Source};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::stage::Stage;
use crate::{bins, builds, folders};

const MANIFEST: &str = "package.json";
/// Reading fewer manifests than this takes less time than starting a thread.
const PACKAGES_PER_THREAD: usize = 20;

/// The folders of a node_modules, by path.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Placed {
    /// What each holds: a digest of the package, its patch and whether it was built.
    pub contents: BTreeMap<String, String>,
    /// Those that have commands, in the order in which they claim a name.
    pub with_bins: Vec<String>,
}

impl Placed {
    /// In place of a digest: approved scripts were left out, so the next install must build the package.
    pub const UNBUILT: &str = "unbuilt";

    /// The paths whose packages have been deleted from `modules`.
    pub fn missing_from(&self, modules: &Path) -> BTreeSet<&String> {
        let paths: Vec<_> = self.contents.keys().collect();
        let is_there = |path: &&String| folders::has_content(&modules.join(path).join(MANIFEST));
        let found = parallel::map_many(&paths, 10 * PACKAGES_PER_THREAD, is_there);
        paths.into_iter().zip(found).filter(|(_, is_there)| !is_there).map(|(path, _)| path).collect()
    }
}

pub struct Layout {
    /// The destination as it will be.
    pub placed: Placed,
    /// Package folders to move from the stage's node_modules to the destination, with all they hold.
    pub incoming: Vec<String>,
    /// Folders that leave the destination and are not replaced.
    pub outgoing: Vec<String>,
    /// Every folder that is written, nested ones too, with its package's key.
    pub fresh: BTreeMap<String, String>,
    /// Those of them that were built or copied, so that no tarball can give them again.
    pub only_copies: BTreeSet<String>,
    /// A link to the staged node_modules at the path that build scripts saw, for the commit to point at the real one.
    pub build_link: Option<PathBuf>,
    /// `.bin` folders to replace with the stage's, or to remove if it has none.
    pub bins: Vec<String>,
    /// Packages with build scripts that the user has neither approved nor declined.
    pub unapproved: Vec<Package>,
}

type Entry<'a> = (&'a Placement, &'a Package);

/// Stages what `graph` needs beyond the `installed` folders of `destination`.
pub fn lay_out(stage: &Stage, graph: &Graph, installed: &Placed, destination: &Path) -> Result<Layout> {
    let project = &stage.fetcher.project;
    let placements = resolver::hoist(graph, &Platform::current())?;
    let entries: Vec<_> =
        placements.iter().filter_map(|it| Some((it, graph.packages.get(&it.key)?))).collect();
    let mut placed = Placed::default();
    for (placement, package) in &entries {
        let content = match &placement.same_as {
            Some(original) => format!("link:{}", destination.join(original).display()),
            None => stage.content_id(package),
        };
        placed.contents.insert(placement.path.clone(), content);
    }

    let changed = changed_folders(&placed, installed, destination);
    let (fresh, kept): (Vec<_>, Vec<_>) =
        entries.iter().partition(|(placement, _)| changed.contains(&placement.path));
    place(stage, &fresh, destination)?;

    let stays = |path: &&String| placed.contents.contains_key(*path) && !changed.contains(*path);
    placed.with_bins = installed.with_bins.iter().filter(stays).cloned().collect();
    let (mut unapproved, mut only_copies, mut to_build) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (&(placement, package), (has_bins, has_scripts)) in fresh.iter().zip(survey(stage, &fresh)) {
        if has_bins {
            placed.with_bins.push(placement.path.clone());
        }
        let is_restored = project.restored.contains_key(&placement.key);
        if is_restored
            || (project.copies.contains_key(&placement.key) && stage.fetcher.tarball(package).is_err())
        {
            only_copies.insert(placement.path.clone());
        }
        match project.verdict(package) {
            _ if !has_scripts || is_restored => {}
            None if !unapproved.contains(package) => unapproved.push(package.clone()),
            Some(true) if project.runs_scripts => to_build.push(placement),
            Some(true) => _ = placed.contents.insert(placement.path.clone(), Placed::UNBUILT.to_owned()),
            _ => {}
        }
    }
    placed.with_bins.sort_by_key(|path| (!graph.roots.contains_key(path), path.clone()));
    let mut build_link = None;
    if !to_build.is_empty() {
        surround(stage, &kept, &placements, destination)?;
        bins::link(&placed.with_bins, &stage.modules(), destination)?;
        build_link = builds::run(&stage.fetcher, &stage.modules(), graph, &to_build)?;
        only_copies.extend(to_build.iter().map(|placement| placement.path.clone()));
    }

    let gone: BTreeSet<_> =
        installed.contents.keys().filter(|path| !placed.contents.contains_key(*path)).cloned().collect();
    let moves = |path: &&String| changed.contains(*path) || gone.contains(*path);
    let with_bins = installed.with_bins.iter().chain(&placed.with_bins);
    let bin_folders: BTreeSet<_> = with_bins.filter(moves).map(|path| bins::folder_of(path).0).collect();
    let relinked = placed.with_bins.iter().filter(|path| bin_folders.contains(&bins::folder_of(path).0));
    bins::link(relinked, &stage.modules(), destination)?;

    let outermost = |paths: &BTreeSet<String>| {
        paths.iter().filter(|path| !is_within(path, &gone) && !is_within(path, &changed)).cloned().collect()
    };
    let (incoming, outgoing, bins) = (outermost(&changed), outermost(&gone), outermost(&bin_folders));
    let fresh = fresh.iter().map(|(placement, _)| (placement.path.clone(), placement.key.clone())).collect();
    Ok(Layout { placed, incoming, outgoing, fresh, only_copies, build_link, bins, unapproved })
}

/// The folders that must be written: those that differ or are missing, and those nested in them.
fn changed_folders(wanted: &Placed, installed: &Placed, destination: &Path) -> BTreeSet<String> {
    let (mut changed, missing) = (BTreeSet::new(), installed.missing_from(destination));
    for (path, content) in &wanted.contents {
        if installed.contents.get(path) != Some(content)
            || is_within(path, &changed)
            || missing.contains(path)
        {
            changed.insert(path.clone());
        }
    }
    changed
}

/// For each staged package, whether it has commands and whether it has build scripts.
fn survey(stage: &Stage, entries: &[Entry]) -> Vec<(bool, bool)> {
    parallel::map_many(entries, PACKAGES_PER_THREAD, |(placement, package)| {
        let folder = stage.modules().join(&placement.path);
        let manifest: Value = text::read_json(&folder.join(MANIFEST)).unwrap_or_default();
        let has_bins = !manifest["bin"].is_null() || !manifest["directories"]["bin"].is_null();
        (has_bins, !builds::waiting_scripts(package, &folder, &manifest).is_empty())
    })
}

/// Copies the packages that stay, since a script needs its dependencies around it and must not touch
/// the live profile.
fn surround(stage: &Stage, kept: &[Entry], all: &[Placement], destination: &Path) -> Result<()> {
    for (placement, _) in kept {
        let (from, to) = (destination.join(&placement.path), stage.modules().join(&placement.path));
        fs_err::create_dir_all(to.parent().unwrap_or(&to))?;
        if from.is_symlink() {
            folders::copy_entry(&from, &to)?;
        } else {
            let inside = |other: &Placement| {
                Some(other.path.strip_prefix(&placement.path)?.strip_prefix('/')?.to_owned())
            };
            folders::copy(&from, &to, &Vec::from_iter(all.iter().filter_map(inside)))?;
        }
    }
    Ok(())
}

fn place(stage: &Stage, entries: &[Entry], destination: &Path) -> Result<()> {
    // The keys of the packages whose first unpacked copy is used up.
    let mut taken = HashSet::new();
    for (_, package) in entries.iter().filter(|(placement, _)| placement.same_as.is_none()) {
        stage.start(package);
    }
    for (placement, package) in entries {
        let target = stage.modules().join(&placement.path);
        fs_err::create_dir_all(target.parent().unwrap_or(&target))?;
        match (&placement.same_as, &package.source) {
            (Some(original), _) => platform::link_folder(&destination.join(original), &target)?,
            (_, Source::Link(path)) => {
                platform::link_folder(&files::resolve(&stage.fetcher.project.dir, path), &target)?
            }
            _ => move_over(&stage.take(package, !taken.insert(placement.key.clone()))?, &target)?,
        }
    }
    Ok(())
}

/// Whether `path` is nested in one of `folders`.
fn is_within(path: &str, folders: &BTreeSet<String>) -> bool {
    path.match_indices("/node_modules/").any(|(at, _)| folders.contains(&path[..at]))
}

/// Moves a package to its place. What is there already is a nested package staged before its
/// parent, which stays, or a copy that the parent's tarball happened to hold, which goes.
fn move_over(folder: &Path, target: &Path) -> Result<()> {
    if std::fs::rename(folder, target).is_ok() {
        return Ok(());
    }
    if target.join(MANIFEST).exists() {
        files::remove(target)?;
        return Ok(files::rename(folder, target)?);
    }
    fs_err::create_dir_all(target)?;
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if !target.join(entry.file_name()).exists() {
            files::rename(&entry.path(), &target.join(entry.file_name()))?;
        }
    }
    Ok(())
}
