//! The packages that are in node_modules before a change, and whether they are damaged.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::PathBuf;

use base::{Code, Result, parallel, platform, problem};
use bundle::manifest::Manifest;
use installer::{Fetcher, Placed, folders};
use resolver::{Graph, Package, Platform, Source};

use super::change::Change;
use super::foreign::files_where;
use super::intent::Edit;
use crate::lockfile::Lock;
use crate::pnpm;
use crate::receipts::{self, Receipts};

pub struct Present<'a> {
    pub change: &'a Change<'a>,
    /// What the profile's lockfiles pinned before the change.
    pub graph: Graph,
    pub receipts: Receipts,
}

impl<'a> Present<'a> {
    /// `lock` is that of the files which the edits start from.
    pub fn new(change: &'a Change<'a>, lock: Option<&Lock>) -> Self {
        let own_lock =
            if change.intent.files.is_some() { Lock::of(&change.before).unwrap_or_default() } else { None };
        let lock = if change.intent.files.is_some() { own_lock.as_ref() } else { lock };
        let graph = pnpm::all_pins(&change.before, lock).unwrap_or_default();
        let receipts = change.state.as_ref().map(|state| receipts::read(change.profile, &state.placed));
        Self { change, graph, receipts: receipts.unwrap_or_default() }
    }

    pub fn folder(&self, path: &str) -> PathBuf {
        self.change.profile.modules().join(path)
    }

    /// The pinned package that a folder holds, by its manifest or, if that is damaged, by its place.
    pub fn identify(&self, path: &str) -> Option<&Package> {
        let Ok(manifest) = Manifest::read(&self.folder(path)) else {
            let placements = resolver::hoist(&self.graph, &Platform::current()).ok()?;
            return self.graph.packages.get(&placements.iter().find(|placement| placement.path == path)?.key);
        };
        let is_it = |package: &&Package| {
            manifest.name() == Some(&package.name)
                && (package.source != Source::Registry || package.has_version(manifest.version()))
        };
        self.graph.root(path).into_iter().chain(self.graph.packages.values()).find(is_it)
    }

    /// What counts as installed: all but the folders that are damaged or are to be written anew.
    pub fn usable(&self, fetcher: &Fetcher) -> Result<Placed> {
        let Change { intent, state: Some(state), .. } = self.change else { return Ok(Placed::default()) };
        let (mut placed, damaged) = (state.placed.clone(), self.damaged(fetcher)?);
        let is_restored =
            |path| self.identify(path).is_some_and(|package| intent.restored.contains_key(&package.key()));
        for (path, content) in &mut placed.contents {
            if intent.has(&Edit::Reinstall)
                || damaged.contains(path)
                || (!intent.restored.is_empty() && is_restored(path))
            {
                content.clear();
            }
        }
        Ok(placed)
    }

    /// The paths of the packages whose files a crash has emptied or lost. After a possible crash it
    /// compares every package; otherwise, only the direct dependencies in which a file has become empty.
    fn damaged(&self, fetcher: &Fetcher) -> Result<Vec<String>> {
        let Change { profile, state: Some(state), .. } = self.change else { return Ok(Vec::new()) };
        let may_have_crashed = !state.is_flushed(profile);
        let is_suspect = |path: &&String| {
            !self.folder(path).is_symlink()
                && (may_have_crashed || (self.graph.roots.contains_key(*path) && self.has_emptied_file(path)))
        };
        let suspects: Vec<_> = state.placed.contents.keys().filter(is_suspect).collect();
        let found = parallel::map(&suspects, |path| self.first_damage(path, fetcher, may_have_crashed));
        let mut damaged = BTreeMap::new();
        for (path, file) in suspects.into_iter().zip(found) {
            damaged.extend(file?.map(|file| (path.clone(), file)));
        }
        if let Some(file) = damaged.values().next() {
            let names: Vec<_> = damaged.keys().map(String::as_str).collect();
            self.change.note(&format!(
                "{} is empty or missing, as after a power cut, so {} will be unpacked again",
                file.display(),
                names.join(", ")
            ));
        } else if may_have_crashed {
            state.flush_mark(profile).set();
        }
        Ok(damaged.into_keys().collect())
    }

    fn has_emptied_file(&self, path: &str) -> bool {
        let (folder, installed) = (self.folder(path), self.receipts.get(path).map(|receipt| receipt.time));
        let is_emptied = |file: &Metadata| {
            file.is_file() && file.len() == 0 && Some(platform::changed_at(file)) > installed
        };
        files_where(&folder, &[], is_emptied).is_ok_and(|emptied| !emptied.is_empty())
    }

    fn first_damage(&self, path: &str, fetcher: &Fetcher, may_have_crashed: bool) -> Result<Option<PathBuf>> {
        let (Some(package), folder) = (self.identify(path), self.folder(path)) else { return Ok(None) };
        // A package patch or a build may remove or empty a file on purpose.
        let is_altered =
            fetcher.project.patch_for(package).is_some() || fetcher.project.verdict(package) == Some(true);
        let is_lost =
            |file: &PathBuf| folders::is_blank(file) || (may_have_crashed && !is_altered && !file.exists());
        match fetcher.tarball(package) {
            Ok(tarball) => Ok(store::differences(&fetcher.context.store.tarball_path(&tarball), &folder)?
                .into_iter()
                .find(is_lost)),
            Err(cause) => {
                let mut files = folders::entries(&folder, &[]).flatten().map(|(_, entry)| entry.into_path());
                if let Some(file) = files.find(|file| folders::is_blank(file)) {
                    let doubt = problem!(
                        "this file is empty, perhaps by a power cut, and cannot be compared: {}",
                        cause.message
                    );
                    fetcher.context.reporter.warn(
                        &doubt
                            .code(Code::Integrity)
                            .in_file(file)
                            .hint("if the plugin fails, install again with --force"),
                    );
                }
                Ok(None)
            }
        }
    }
}
