//! Verifying and pruning the store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base::{Code, Problem, Result, files, parallel, problem};
use installer::{Context, Host, commit_record, host_needs, recorded_tarball, trash};
use profiles::{History, Lock, Profile, State, read_files};
use resolver::{Graph, Platform, Source};
use runtime::BootCache;
use serde::Serialize;
use store::{FileLock, Integrity, Store};
use walkdir::WalkDir;

#[derive(Default, Serialize)]
pub struct Verified {
    pub tarballs: usize,
    pub hosts: usize,
    /// Each damaged thing has been removed, to be fetched again when it is next needed.
    pub damage: Vec<Problem>,
}

pub fn verify(context: &Context, remove: bool) -> Result<Verified> {
    let (store, _in_use) = (&context.store, context.hold_store()?);
    let mut damaged = Vec::new();
    context.reporter.progress("verifying the store", 0, 0);
    let tarballs = store.tarballs();
    let sound = parallel::map(&tarballs, |tarball| store.has_tarball(tarball));
    let bad: HashSet<_> =
        tarballs.iter().zip(sound).filter(|(_, sound)| !sound).map(|(tarball, _)| tarball).collect();
    damaged.extend(bad.iter().map(|tarball| {
        (
            store.tarball_path(tarball),
            problem!("this tarball does not match its digest").in_file(store.tarball_path(tarball)),
        )
    }));

    let hosts: Vec<_> = Host::installed(context).into_iter().filter(|host| !host.is_checkout()).collect();
    for host in &hosts {
        if remove {
            // No tarball vouches for it, and it is soon built again.
            BootCache::remove_all(&host.modules())?;
        }
        let differing = differences(host, store, &bad).unwrap_or_else(|_| vec![host.dir.clone()]);
        let problem = problem!(
            "{} of the files of host {host} differ from its packages, this one first",
            differing.len()
        );
        let in_use = FileLock::is_held(&host.lock_file());
        damaged.extend(
            differing
                .first()
                .map(|file| (if in_use { PathBuf::new() } else { host.dir.clone() }, problem.in_file(file))),
        );
    }
    let mut verified = Verified { tarballs: tarballs.len(), hosts: hosts.len(), damage: Vec::new() };
    for (path, problem) in damaged {
        let hint = match (path == Path::new(""), remove) {
            (true, _) => "stop the profiles that run on it, and verify again",
            (false, false) => "verify without --dry-run to remove it",
            (false, true) => discard(&path, store)
                .map(|()| "it has been removed, and the next command that needs it gets it again")?,
        };
        verified.damage.push(problem.code(Code::Integrity).hint(hint));
    }
    Ok(verified)
}

fn differences(host: &Host, store: &Store, unusable: &HashSet<&Integrity>) -> Result<Vec<PathBuf>> {
    let graph = host.pin()?.graph()?;
    let placements = resolver::hoist(&graph, &Platform::current())?;
    let compared = parallel::map(&placements, |placement| {
        let Some(package) = graph.packages.get(&placement.key) else { return Ok(Vec::new()) };
        let integrity = package.integrity.as_ref().and_then(|text| Integrity::parse(text).ok());
        let tarball = integrity
            .filter(|tarball| !unusable.contains(tarball))
            .map(|tarball| store.tarball_path(&tarball));
        let folder = host.modules().join(&placement.path);
        let Some(tarball) = tarball.filter(|tarball| tarball.exists()) else { return Ok(Vec::new()) };
        let mut differing = store::differences(&tarball, &folder)?;
        // A host that an earlier dshpin unpacked has every file, and those are compared too.
        differing.retain(|file| host_needs(&package.name, &files::slashed(file)) || file.exists());
        Ok(differing)
    });
    Ok(compared.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// Out of its place by one rename, so that no half of it is ever seen there.
fn discard(path: &Path, store: &Store) -> Result<()> {
    Ok(files::rename(path, &store.scratch_folder()?.path().join("discarded"))?)
}

#[derive(Default, Serialize)]
pub struct Pruned {
    pub tarballs: usize,
    pub hosts: Vec<String>,
    pub bytes: u64,
}

/// Removes what no profile, history entry or running host needs.
pub fn prune(context: &Context, remove: bool) -> Result<Pruned> {
    let store = &context.store;
    let _alone = FileLock::exclusive(&store.lock_file(), || {
        context.reporter.note("waiting for other dshpin commands to finish")
    })?;
    let mut needs = Needs::default();
    for home in store.homes()?.into_iter().chain([context.home.clone()]).collect::<HashSet<_>>() {
        let context = Context { home, ..context.clone() };
        let folders = [
            files::children(&context.home.join("profiles")),
            files::children(&context.private().join("history")),
        ]
        .concat();
        let names: HashSet<_> = folders.iter().filter_map(|folder| folder.file_name()?.to_str()).collect();
        for profile in names.into_iter().filter_map(|name| Profile::new(&context, name).ok()) {
            needs.add_profile(&profile).map_err(|problem| {
                problem.context("cannot tell what a profile needs, so nothing was pruned")
            })?;
        }
    }

    let mut pruned = Pruned::default();
    let mut unwanted = Vec::new();
    for host in Host::installed(context) {
        let pin = host.pin().ok();
        if FileLock::is_held(&host.lock_file())
            || needs.host_folders.contains(&host.dir)
            || pin.as_ref().is_some_and(|pin| needs.hosts.contains(&pin.text))
        {
            pin.iter().try_for_each(|pin| pin.graph().map(|graph| needs.add_graph(&graph, store)))?;
        } else {
            pruned.hosts.push(host.to_string());
            unwanted.push(host.dir);
        }
    }
    let tarballs: Vec<_> =
        store.tarballs().into_iter().filter(|tarball| !needs.tarballs.contains(tarball)).collect();
    pruned.tarballs = tarballs.len();
    let mut disposable: Vec<_> = tarballs.iter().map(|tarball| store.tarball_path(tarball)).collect();
    disposable.extend(
        files::children(&store.git())
            .into_iter()
            .filter(|record| recorded_tarball(record).is_none_or(|t| !needs.tarballs.contains(&t))),
    );
    disposable.extend(
        [store.metadata(), store.scratch(), context.private().join("piped")]
            .iter()
            .flat_map(|folder| files::children(folder)),
    );
    pruned.bytes = parallel::map(&[&unwanted[..], &disposable].concat(), |path| size(path)).into_iter().sum();
    if remove {
        parallel::map(&disposable, |path| files::remove(path)).into_iter().collect::<Result<(), _>>()?;
        unwanted.iter().try_for_each(|host| discard(host, store))?;
        trash::empty(context);
    }
    Ok(pruned)
}

#[derive(Default)]
struct Needs {
    /// Their sections of the lockfile.
    hosts: HashSet<String>,
    host_folders: HashSet<PathBuf>,
    tarballs: HashSet<Integrity>,
}

impl Needs {
    fn add_profile(&mut self, profile: &Profile) -> Result<()> {
        let (history, store) = (History::of(profile), &profile.context.store);
        self.host_folders.extend(State::read(profile).map(|state| state.host.dir));
        self.tarballs.extend(profile.packed_commits().into_values());
        if let Some(lock) = Lock::of(&read_files(&profile.dir)?)? {
            self.add_lock(&lock, store)?;
        }
        let needs = Mutex::new(self);
        // An entry may hold a lockfile that was broken when it was saved.
        let add_entry = |&number: &u32| match Lock::of(&history.snapshot(number)?) {
            Ok(Some(lock)) => parallel::lock(&needs).add_lock(&lock, store),
            _ => Ok(()),
        };
        parallel::map(&history.numbers(), add_entry).into_iter().collect()
    }

    fn add_lock(&mut self, lock: &Lock, store: &Store) -> Result<()> {
        self.add_graph(&lock.graph, store);
        if self.hosts.insert(lock.host.text.clone()) {
            self.add_graph(&lock.host.graph()?, store);
        }
        Ok(())
    }

    fn add_graph(&mut self, graph: &Graph, store: &Store) {
        for package in graph.packages.values() {
            self.tarballs.extend(package.integrity.as_deref().and_then(|text| Integrity::parse(text).ok()));
            if matches!(package.source, Source::Git { .. }) {
                self.tarballs.extend(
                    [false, true].iter().filter_map(|&built| {
                        recorded_tarball(&store.git().join(commit_record(package, built)))
                    }),
                );
            }
        }
    }
}

fn size(path: &Path) -> u64 {
    let entries = WalkDir::new(path).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    entries.filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
}
