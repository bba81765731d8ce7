//! Putting staged packages in their places: only the folders that differ from what is installed.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use base::{Result, files, parallel, platform, text};
use resolver::{Graph, Package, Placement, Platform, Source};
use serde_json::Value;

use super::Stage;
use crate::profile::{MANIFEST, Placed, State, local_path};

/// Reading fewer manifests than this takes less time than starting a thread.
const PACKAGES_PER_THREAD: usize = 20;

pub struct Layout {
    /// The destination as it will be.
    pub placed: Placed,
    /// Folders to move from the stage's node_modules to the destination, with all they hold.
    pub incoming: Vec<String>,
    /// Folders that leave the destination and are not replaced.
    pub outgoing: Vec<String>,
    /// Packages with build scripts that the user has neither approved nor declined.
    pub unapproved: Vec<Package>,
}

impl Stage {
    /// Stages what `graph` needs beyond the `installed` folders of `destination`.
    pub fn lay_out(&self, graph: &Graph, installed: &Placed, destination: &Path) -> Result<Layout> {
        let placements = resolver::hoist(graph, &Platform::current())?;
        let entries: Vec<_> = placements
            .iter()
            .filter_map(|placement| Some((placement, graph.packages.get(&placement.key)?)))
            .collect();
        let content = |(placement, package): &Entry| match &placement.same_as {
            Some(original) => {
                (placement.path.clone(), format!("link:{}", destination.join(original).display()))
            }
            None => (placement.path.clone(), self.content_id(package)),
        };
        let mut placed = Placed { contents: entries.iter().map(content).collect(), with_bins: Vec::new() };

        let mut changed = BTreeSet::new();
        for (path, content) in &placed.contents {
            let is_intact = || destination.join(path).join(MANIFEST).exists();
            if installed.contents.get(path) != Some(content) || is_within(path, &changed) || !is_intact() {
                changed.insert(path.clone());
            }
        }
        let (fresh, kept): (Vec<_>, Vec<_>) =
            entries.iter().partition(|(placement, _)| changed.contains(&placement.path));
        let mut taken = HashSet::new();
        self.place(&fresh, destination, &mut taken)?;

        let mut unapproved = Vec::new();
        let mut must_build = false;
        placed.with_bins = installed
            .with_bins
            .iter()
            .filter(|path| placed.contents.contains_key(*path) && !changed.contains(*path))
            .cloned()
            .collect();
        let threads = parallel::cores().min(fresh.len() / PACKAGES_PER_THREAD);
        let traits = parallel::map_on(threads, &fresh, |(placement, package)| {
            let folder = self.modules().join(&placement.path);
            let manifest: Value = text::read_json(&folder.join(MANIFEST)).unwrap_or_default();
            let has_bins = !manifest["bin"].is_null() || !manifest["directories"]["bin"].is_null();
            (has_bins, !super::waiting_scripts(package, &folder, &manifest).is_empty())
        });
        for ((placement, package), (has_bins, has_scripts)) in fresh.iter().zip(traits) {
            placed.with_bins.extend(has_bins.then(|| placement.path.clone()));
            if has_scripts {
                match self.fetcher().workspace.approvals.verdict(package) {
                    None if !unapproved.contains(*package) => unapproved.push((*package).clone()),
                    Some(true) if self.fetcher().run_scripts => must_build = true,
                    // Marked as unlike a built copy, so that the next install builds it.
                    Some(true) => {
                        _ = placed.contents.insert(placement.path.clone(), Placed::UNBUILT.to_owned())
                    }
                    _ => {}
                }
            }
        }
        placed.with_bins.sort_by_key(|path| (!graph.roots.contains_key(path), path.clone()));
        if must_build {
            // A script needs its dependencies around it, and must not touch the live profile.
            self.place(&kept, destination, &mut taken)?;
            link_bins(&self.modules(), &placed.with_bins)?;
            self.build(graph, &placements)?;
        }

        let gone: BTreeSet<_> =
            installed.contents.keys().filter(|path| !placed.contents.contains_key(*path)).cloned().collect();
        let outermost = |paths: &BTreeSet<String>| {
            paths
                .iter()
                .filter(|path| !is_within(path, &gone) && !is_within(path, &changed))
                .cloned()
                .collect()
        };
        Ok(Layout { incoming: outermost(&changed), outgoing: outermost(&gone), placed, unapproved })
    }

    fn place(&self, entries: &[&Entry], destination: &Path, taken: &mut HashSet<String>) -> Result<()> {
        entries
            .iter()
            .filter(|(placement, _)| placement.same_as.is_none())
            .for_each(|(_, package)| self.start(package));
        for (placement, package) in entries {
            let target = self.modules().join(&placement.path);
            fs_err::create_dir_all(target.parent().unwrap_or(&target))?;
            match (&placement.same_as, &package.source) {
                (Some(original), _) => platform::link_folder(&destination.join(original), &target)?,
                (_, Source::Link(path)) => {
                    platform::link_folder(&local_path(&self.fetcher().dir, path), &target)?
                }
                _ => match self.take(package, !taken.insert(placement.key.clone())) {
                    Ok(folder) => move_over(&folder, &target)?,
                    Err(problem) => {
                        self.adopt(package, &destination.join(&placement.path), &target).ok_or(problem)?
                    }
                },
            }
        }
        Ok(())
    }

    /// Copies what pnpm installed, for a version that the registry has dropped or a source that is gone.
    fn adopt(&self, package: &Package, installed: &Path, target: &Path) -> Option<()> {
        let manifest: resolver::Manifest = text::read_json(&installed.join(MANIFEST)).ok()?;
        let is_same =
            manifest.name() == Some(&package.name) && manifest.version().as_ref() == Some(&package.version);
        let is_gone = || match package.source {
            Source::Registry => {
                let (detail, fresh) = (resolver::Detail::Abbreviated, resolver::Freshness::Fresh);
                let listing = self.fetcher().registry.packument(&package.name, detail, fresh);
                listing.is_ok_and(|listing| listing.is_none_or(|l| l.manifest(&package.version).is_none()))
            }
            // A build or a patch that failed is no reason to fall back.
            _ => {
                self.fetcher().dir.join(State::PNPM_MARKER).exists()
                    && self.fetcher().is_out_of_reach(package)
            }
        };
        (is_same && is_gone()).then_some(())?;
        files::copy_folder(installed, target, &|name| name != "node_modules").ok()
    }
}

type Entry<'a> = (&'a Placement, &'a Package);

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
        return Ok(fs_err::rename(folder, target)?);
    }
    fs_err::create_dir_all(target)?;
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if !target.join(entry.file_name()).exists() {
            fs_err::rename(entry.path(), target.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// Makes the `.bin` folders of a node_modules.
pub fn link_bins(modules: &Path, with_bins: &[String]) -> Result<()> {
    files::remove(&modules.join(".bin"))?;
    for path in with_bins {
        match path.rsplit_once("/node_modules/") {
            Some((parent, alias)) => store::link_bins(&modules.join(parent).join("node_modules"), alias)?,
            None => store::link_bins(modules, path)?,
        }
    }
    Ok(())
}
