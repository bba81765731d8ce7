//! What would be lost with the folders that leave node_modules: files that a plugin or its user wrote
//! there, and packages that no tarball can give again. Those folders go into the history, and added
//! files come along to the package's next version.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use base::{Problem, Result, files, parallel, problem};
use bundle::manifest::Manifest;
use installer::{Fetcher, Layout};
use resolver::{Graph, Package};

use super::foreign::{Dated, Foreign, carry_over, clock, foreign, mark_as_users, newer_files};
use super::present::Present;
use crate::history::Leaving;
use crate::profile::Profile;
use crate::receipts::{Receipt, Receipts};
use crate::strays::names_in;

/// More edited files than this are counted and not listed.
const FILES_LISTED: usize = 5;

pub struct Rescue<'a> {
    pub present: &'a Present<'a>,
    pub fetcher: &'a Fetcher,
    /// The graph and the layout that the change leads to.
    pub graph: &'a Graph,
    pub layout: &'a Layout,
}

#[derive(Default)]
pub struct Rescued {
    pub leaving: Vec<Leaving>,
    pub warnings: Vec<Problem>,
    /// For node_modules as it will be. Those of new folders have no entry number yet.
    pub receipts: Receipts,
    seen: Vec<Seen>,
}

/// A folder that leaves, as the plan found it.
struct Seen {
    folder: PathBuf,
    nested: Vec<String>,
    receipt: Option<Receipt>,
    newer: Dated,
    /// The staged folder of its next version, and the time of that one's receipt.
    successor: Option<PathBuf>,
    now: SystemTime,
    carried: Vec<String>,
}

impl Rescued {
    /// Keeps and carries over what a running plugin has written since the plan was made.
    pub fn catch_up(&mut self, profile: &Profile) -> io::Result<()> {
        let found = parallel::map(&self.seen, |it| newer_files(&it.folder, &it.nested, it.receipt.as_ref()));
        for (Seen { folder, nested, newer, successor, now, carried, .. }, found) in
            self.seen.iter().zip(found)
        {
            let late = found?.into_iter().filter(|(path, stamp)| newer.get(path) != Some(stamp));
            let late: Vec<_> = late.map(|(path, _)| path).collect();
            if late.is_empty() {
                continue;
            }
            let leaving = Leaving::new(profile, folder, nested, String::new(), Vec::new(), 0, true)?;
            let problem = problem!("files were written here during the change: {}", some_of(&late));
            let hint = format!("they are kept in {}", leaving.destination.display());
            self.warnings.push(problem.in_file(folder).hint(hint));
            self.leaving.push(leaving);
            if let Some(successor) = successor {
                let mut outdated = carried.iter().filter(|path| late.contains(path));
                outdated.try_for_each(|path| files::remove(&successor.join(path)))?;
                carry_over(folder, late, Some(successor), *now)?;
            }
        }
        Ok(())
    }
}

impl Rescue<'_> {
    pub fn run(&self) -> Result<Rescued> {
        let (change, layout) = (self.present.change, self.layout);
        let mut rescued = Rescued { receipts: self.present.receipts.clone(), ..Rescued::default() };
        rescued.receipts.retain(|path, _| layout.placed.contents.contains_key(path));
        let mut paths: Vec<_> = layout
            .outgoing
            .iter()
            .chain(&layout.incoming)
            .filter(|path| !path.starts_with('.'))
            .cloned()
            .collect();
        if paths.is_empty() {
            return Ok(rescued);
        }
        let now = clock(change.stage)?;
        for (path, content) in
            layout.placed.contents.iter().filter(|(path, _)| layout.fresh.contains_key(*path))
        {
            let is_only_copy = layout.only_copies.contains(path);
            rescued.receipts.insert(
                path.clone(),
                Receipt { content: content.clone(), time: now, entry: 0, is_only_copy },
            );
            for file in change.intent.restored.get(&layout.fresh[path]).iter().flat_map(|kept| &kept.own) {
                mark_as_users(&self.staged(path).join(file), now);
            }
        }

        paths.retain(|path| self.present.folder(path).symlink_metadata().is_ok_and(|found| found.is_dir()));
        let mut folders = Vec::new();
        while let Some(path) = paths.pop() {
            let nested = self.nested_packages(&path);
            paths.extend(nested.iter().map(|inner| format!("{path}/{inner}")));
            folders.push((path, nested));
        }
        for found in parallel::map(&folders, |(path, nested)| -> Result<_> {
            let mut seen = self.look_at(path, nested, now)?;
            Ok((self.rescue(path, &mut seen)?, seen))
        }) {
            let (kept, seen) = found?;
            if let Some((leaving, warnings)) = kept {
                rescued.leaving.push(leaving);
                rescued.warnings.extend(warnings);
            }
            rescued.seen.push(seen);
        }
        Ok(rescued)
    }

    fn look_at(&self, path: &str, nested: &[String], now: SystemTime) -> io::Result<Seen> {
        let (folder, receipt) = (self.present.folder(path), self.present.receipts.get(path).cloned());
        let newer = newer_files(&folder, nested, receipt.as_ref())?;
        let successor =
            Some(self.staged(path)).filter(|it| self.layout.fresh.contains_key(path) && !it.is_symlink());
        Ok(Seen { folder, nested: nested.to_vec(), receipt, newer, successor, now, carried: Vec::new() })
    }

    /// The packages that were installed inside a folder, as opposed to those that it bundles.
    fn nested_packages(&self, path: &str) -> Vec<String> {
        let inner = names_in(&self.present.folder(path).join("node_modules"));
        let is_package = |inner: &String| match &self.present.change.state {
            _ if self.present.folder(path).join(inner).is_symlink() => false,
            Some(state) => state.placed.contents.contains_key(&format!("{path}/{inner}")),
            None => self.present.identify(&format!("{path}/{inner}")).is_some(),
        };
        inner.iter().map(|name| format!("node_modules/{name}")).filter(is_package).collect()
    }

    /// None for a folder whose tarball has all of it.
    fn rescue(&self, path: &str, seen: &mut Seen) -> Result<Option<(Leaving, Vec<Problem>)>> {
        let Seen { folder, nested, receipt, newer, successor: staged, now, carried } = seen;
        let is_only_copy = receipt.as_ref().is_some_and(|receipt| receipt.is_only_copy);
        if newer.is_empty() && !is_only_copy {
            return Ok(None);
        }

        let old = self.present.identify(path);
        let name =
            old.map(|old| old.name.clone()).or_else(|| Some(Manifest::read(folder).ok()?.name()?.to_owned()));
        let successor = self.successor(path, name.as_deref());
        let is_replaced_alike =
            old.is_some_and(|old| successor.as_ref().is_some_and(|(new, _)| new.key() == old.key()));
        *staged = successor.map(|(_, staged)| staged);
        let tarball = old.and_then(|old| self.tarball(old, staged.is_some()));
        // With neither a date nor anything to compare with, no file can be called the user's.
        let can_tell = receipt.is_some()
            || is_replaced_alike
            || (tarball.is_some() && !old.is_some_and(|old| self.is_altered(old)));
        let Foreign { added, edited, is_damaged } = if can_tell {
            foreign(folder, newer.keys().cloned().collect(), tarball.as_deref(), staged.as_deref())?
        } else {
            Foreign::default()
        };
        let can_be_had_again = !is_only_copy && can_tell && (tarball.is_some() || is_replaced_alike);
        if added.is_empty() && edited.is_empty() && can_be_had_again {
            return Ok(None);
        }

        // With no key, no rollback takes it.
        let key = if is_damaged { String::new() } else { old.map(Package::key).unwrap_or_default() };
        let own = [added.as_slice(), &edited].concat();
        let is_users = !own.is_empty() || !can_tell;
        let leaving = Leaving::new(
            self.present.change.profile,
            folder,
            nested,
            key,
            own,
            receipt.as_ref().map_or(0, |it| it.entry),
            is_users,
        )?;
        let (name, kept) = (name.unwrap_or(path.to_owned()), &leaving.destination);
        let mut warnings = Vec::new();
        for file in edited.iter().take(FILES_LISTED) {
            let problem =
                problem!("this file was edited, and the change undoes that").in_file(folder.join(file));
            warnings.push(problem.hint(format!("the edited one is kept as {}", kept.join(file).display())));
        }
        let left;
        (*carried, left) = carry_over(folder, added, staged.as_deref(), *now)?;
        if !carried.is_empty() {
            self.present.change.note(&format!("{name} takes its own files along: {}", some_of(carried)));
        }
        let left: Vec<_> = left.into_iter().chain(edited.into_iter().skip(FILES_LISTED)).collect();
        if !left.is_empty() {
            let problem =
                problem!("the folder of {name} has files that are not the package's: {}", some_of(&left));
            warnings.push(problem.hint(format!("they are kept in {}", kept.display())));
        } else if !can_tell && self.present.graph.roots.contains_key(path) {
            self.present.change.note(&format!("the old folder of {name} is kept as {}", kept.display()));
        }
        Ok(Some((leaving, warnings.into_iter().map(|problem| problem.of_package(&name)).collect())))
    }

    /// The staged package of the same name, at the same path if that has one.
    fn successor(&self, path: &str, name: Option<&str>) -> Option<(&Package, PathBuf)> {
        let at_same_path = self.layout.fresh.get_key_value(path);
        at_same_path.into_iter().chain(&self.layout.fresh).find_map(|(path, key)| {
            let package =
                self.graph.packages.get(key).filter(|package| Some(package.name.as_str()) == name)?;
            Some((package, self.staged(path))).filter(|(_, staged)| !staged.is_symlink())
        })
    }

    fn staged(&self, path: &str) -> PathBuf {
        self.present.change.stage.join("node_modules").join(path)
    }

    /// It is worth a download only to tell which files a next version should get.
    fn tarball(&self, package: &Package, has_successor: bool) -> Option<PathBuf> {
        let tarball = self.fetcher.stored_tarball(package);
        let tarball =
            if has_successor { tarball.or_else(|| self.fetcher.published_tarball(package)) } else { tarball };
        Some(self.fetcher.context.store.tarball_path(&tarball?))
    }

    /// Whether a build may have added files, which its tarball cannot tell from the user's.
    fn is_altered(&self, package: &Package) -> bool {
        self.fetcher.project.verdict(package) == Some(true)
    }
}

fn some_of(paths: &[String]) -> String {
    match paths.len().checked_sub(FILES_LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", paths[..FILES_LISTED].join(", ")),
        _ => paths.join(", "),
    }
}
