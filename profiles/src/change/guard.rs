//! The right to change a profile. dshpin's own processes queue on an operating-system lock, and
//! the one in front takes package.json.lock, by the rules that dsh has for it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::{Result, files, platform, problem};
use store::FileLock;

use super::{commit, journal};
use crate::Profile;

const DSH_LOCK: &str = "package.json.lock";
const CLAIM: &str = "takeover-";
const PATIENCE: Duration = Duration::from_secs(120);
/// dsh creates its lock and then writes to it, so one that is empty may be about to get its owner.
const EMPTY_IS_STALE_AFTER: Duration = Duration::from_secs(2);

pub struct Guard {
    profile: Profile,
    _queue: FileLock,
    _store: FileLock,
}

impl Guard {
    /// Also finishes a commit that was interrupted.
    pub fn acquire(profile: &Profile) -> Result<Self> {
        let context = &profile.context;
        let waiting = |whom: &str| {
            context.reporter.note(&format!("waiting for {whom} to finish with profile {}", profile.name))
        };
        let _store = context.hold_store()?;
        let _queue = FileLock::exclusive(&profile.private("locks"), || waiting("another dshpin"))?;
        fs_err::create_dir_all(&profile.dir)?;

        let (lock, started) = (profile.dir.join(DSH_LOCK), Instant::now());
        let mut told = false;
        while !create(&lock)? {
            let Ok(content) = std::fs::read(&lock) else { continue };
            if is_stale(&lock, &content) && take_over(&lock, &content)? {
                continue;
            }
            let owner = format!("process {}", String::from_utf8_lossy(&content).trim());
            if started.elapsed() > PATIENCE {
                return Err(problem!("{owner} has held this lock for two minutes")
                    .in_file(lock)
                    .hint("if that is no dsh, delete the file"));
            }
            if !std::mem::replace(&mut told, true) {
                waiting(&owner);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let guard = Self { profile: profile.clone(), _queue, _store };
        // A kill in the middle of a take-over leaves its claim behind.
        let is_claim =
            |file: &PathBuf| file.extension().is_some_and(|end| end.to_string_lossy().starts_with(CLAIM));
        files::children(&profile.dir)
            .into_iter()
            .filter(is_claim)
            .try_for_each(|claim| clear_if_stale(&claim))?;
        journal::recover(profile)?;
        Ok(guard)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        commit::discard_stage(&self.profile);
        _ = std::fs::remove_file(self.profile.dir.join(DSH_LOCK));
        // Succeeds only for the empty folder of a profile that was never committed.
        _ = std::fs::remove_dir(&self.profile.dir);
    }
}

/// Links a finished file into place, so that the lock never exists without its owner's id.
fn create(lock: &Path) -> io::Result<bool> {
    use io::Write;
    let (draft, content) = (lock.with_file_name(".dshpin-lock"), format!("{}\n", std::process::id()));
    files::remove(&draft)?;
    let written =
        platform::create_with_mode(&draft, 0o600).and_then(|mut file| file.write_all(content.as_bytes()));
    let linked = written.and_then(|()| match std::fs::hard_link(&draft, lock) {
        // Some file systems have no hard links.
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            std::fs::File::create_new(lock)?.write_all(content.as_bytes())
        }
        linked => linked,
    });
    files::remove(&draft)?;
    match linked {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => {
            Err(io::Error::new(error.kind(), format!("failed to create {}: {error}", lock.display())))
        }
        Ok(()) => Ok(true),
    }
}

fn is_stale(lock: &Path, content: &[u8]) -> bool {
    match String::from_utf8_lossy(content).trim().parse() {
        // In a container, the process that was killed may have had this very id.
        Ok(owner) => owner == std::process::id() || !platform::is_running(owner),
        Err(_) => lock
            .metadata()
            .and_then(|m| m.modified())
            .is_ok_and(|t| t.elapsed().is_ok_and(|age| age > EMPTY_IS_STALE_AFTER)),
    }
}

/// Only the holder of a second lock, named for the stale content, may remove the first.
fn take_over(lock: &Path, stale: &[u8]) -> io::Result<bool> {
    let claim = lock.with_file_name(format!("{DSH_LOCK}.{CLAIM}{}", &base::sha256(stale)[..16]));
    if !create(&claim)? {
        return clear_if_stale(&claim).map(|()| false);
    }
    if std::fs::read(lock).is_ok_and(|content| content == stale) {
        files::remove(lock)?;
    }
    files::remove(&claim).map(|()| true)
}

fn clear_if_stale(claim: &Path) -> io::Result<()> {
    let is_left = std::fs::read(claim).is_ok_and(|content| is_stale(claim, &content));
    if is_left { files::remove(claim) } else { Ok(()) }
}
