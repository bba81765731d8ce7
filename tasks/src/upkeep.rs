//! Verifying and pruning the store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base::{Code, Problem, Result, files, parallel, problem};
use installer::{Context, Host, Hosts, commit_record, recorded_tarball, trash};
use profiles::{History, Lock, Profile, State, read_files};
use resolver::{Graph, Source};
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
    let mut verified = Verified::default();
    let removal = |path: &Path| match remove {
        true => discard(path, store)
            .map(|()| "it has been removed, and the next command that needs it gets it again"),
        false => Ok("verify without --dry-run to remove it"),
    };
    context.reporter.progress("verifying the store", 0, 0);
    let tarballs = store.tarballs();
    verified.tarballs = tarballs.len();
    for (tarball, is_sound) in tarballs.iter().zip(parallel::map(&tarballs, |it| store.has_tarball(it))) {
        if !is_sound {
            let file = store.tarball_path(tarball);
            verified
                .damage
                .push(problem!("this tarball does not match its digest").hint(removal(&file)?).in_file(file));
        }
    }

    let hosts = Hosts { context, registry: &context.registry(&context.home) };
    for host in Host::installed(context).into_iter().filter(|host| !host.is_checkout()) {
        verified.hosts += 1;
        if remove {
            // No tarball vouches for it, and it is soon built again.
            BootCache::remove_all(&host.modules())?;
        }
        let (differing, unknown) = hosts
            .compare(&host)
            .map_or((vec![host.dir.clone()], Vec::new()), |it| (it.differing, it.unknown));
        if let Some(cause) = unknown.first() {
            let problem = problem!(
                "{} of the packages of host {host} could not be compared: {}",
                unknown.len(),
                cause.message
            );
            verified.damage.push(problem.hint("verify again when the registry can be reached"));
        }
        let Some(file) = differing.first() else { continue };
        let hint = match () {
            () if FileLock::is_held(&host.lock_file()) => {
                "stop the profiles that run on it, and verify again"
            }
            () if !unknown.is_empty() => "it stays until its packages can be fetched again",
            () => removal(&host.dir)?,
        };
        let problem = problem!(
            "{} of the files of host {host} differ from its packages, this one first",
            differing.len()
        );
        verified.damage.push(problem.in_file(file).hint(hint));
    }
    if remove && !verified.damage.is_empty() {
        // What damaged the store may have damaged profiles too.
        files::remove(&store.flush_marks())?;
    }
    verified.damage = verified.damage.into_iter().map(|problem| problem.code(Code::Integrity)).collect();
    Ok(verified)
}

/// Out of its place by one rename, so that no half of it is ever seen there.
fn discard(path: &Path, store: &Store) -> Result<()> {
    Ok(files::rename(path, &store.scratch_folder()?.path().join("discarded"))?)
}

#[derive(Default, Serialize)]
pub struct Pruned {
    /// Of the histories.
    pub entries: usize,
    pub tarballs: usize,
    pub hosts: Vec<String>,
    pub bytes: u64,
}

/// Removes what no profile, history entry or running host needs. With `keep`, each profile of this
/// home first loses all but that many of its newest entries.
pub fn prune(context: &Context, keep: Option<usize>, remove: bool) -> Result<Pruned> {
    let store = &context.store;
    let _alone = FileLock::exclusive(&store.lock_file(), || {
        context.reporter.note("waiting for other dshpin commands to finish")
    })?;
    let (mut needs, mut profiles, mut expired) = (Needs::default(), Vec::new(), Vec::new());
    for home in store.homes()?.into_iter().chain([context.home.clone()]).collect::<HashSet<_>>() {
        let keep = if home == context.home { keep } else { None };
        let context = Context { home, ..context.clone() };
        let folders = [
            files::children(&context.home.join("profiles")),
            files::children(&context.private().join("history")),
        ]
        .concat();
        let names: HashSet<_> = folders.iter().filter_map(|folder| folder.file_name()?.to_str()).collect();
        for profile in names.into_iter().filter_map(|name| Profile::new(&context, name).ok()) {
            let history = History::of(&profile);
            let mut entries = history.numbers();
            let old = keep.map_or(0, |keep| entries.len().saturating_sub(keep));
            expired.extend(entries.drain(..old).map(|number| history.file(number)));
            needs.add_profile(&profile, &entries).map_err(|problem| {
                problem.context("cannot tell what a profile needs, so nothing was pruned")
            })?;
            profiles.push(profile);
        }
    }

    let mut pruned = Pruned { entries: expired.len(), ..Pruned::default() };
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
    // A build's link is of no use once the profile is gone.
    let builds = profiles.iter().flat_map(|profile| files::children(&profile.private("builds")));
    disposable.extend(builds.filter(|build| !build.join("node_modules").exists()));
    pruned.bytes =
        parallel::map(&[&unwanted[..], &expired, &disposable].concat(), |path| size(path)).into_iter().sum();
    if remove {
        // These go first, so that no entry outlives its packages.
        expired.iter().try_for_each(|entry| files::remove(entry))?;
        parallel::map(&disposable, |path| files::remove(path)).into_iter().collect::<Result<(), _>>()?;
        unwanted.iter().try_for_each(|host| discard(host, store))?;
        profiles.iter().try_for_each(|profile| History::of(profile).prune())?;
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
    fn add_profile(&mut self, profile: &Profile, entries: &[u32]) -> Result<()> {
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
        parallel::map(entries, add_entry).into_iter().collect()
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
