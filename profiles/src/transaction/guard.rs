//! The right to change a profile. dshpin's own processes queue on an operating-system lock, and
//! the one in front takes package.json.lock, by the rules that dsh has for it.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::{Code, Result, files, platform, problem};
use store::FileLock;

use crate::profile::Profile;

const DSH_LOCK: &str = "package.json.lock";
const CLAIM: &str = "takeover-";
const PATIENCE: Duration = Duration::from_secs(120);
/// dsh creates its lock and then writes to it, so one that is empty may be about to get its owner.
const EMPTY_IS_STALE_AFTER: Duration = Duration::from_secs(2);

pub struct Guard {
    dir: PathBuf,
    /// The profile's folder was made for this change, and goes again if nothing is committed.
    made_dir: bool,
    /// package.json.lock is that of the host that called this command, and stays.
    is_borrowed: bool,
    _queue: FileLock,
    _store: FileLock,
}

impl Guard {
    pub fn acquire(profile: &Profile) -> Result<Self> {
        let context = &profile.context;
        let waiting = |whom: &str| {
            context.reporter.note(&format!("waiting for {whom} to finish with profile {profile}"))
        };
        let _store = context.hold_store()?;
        let is_borrowed = context.is_called_by_host && is_callers(&profile.dir.join(DSH_LOCK));
        // The dshpin at the front of the usual queue may itself be waiting for the host.
        let queue = if is_borrowed { "borrowed-locks" } else { "locks" };
        let _queue = FileLock::exclusive(&profile.private(queue), || waiting("another dshpin"))?;
        let made_dir = !files::is_taken(&profile.dir);
        fs_err::create_dir_all(&profile.dir)?;
        if !is_borrowed {
            take_dsh_lock(&profile.dir.join(DSH_LOCK), waiting)?;
        }
        let guard = Self { dir: profile.dir.clone(), made_dir, is_borrowed, _queue, _store };
        // A kill in the middle of a take-over leaves its claim behind.
        for file in files::children(&profile.dir) {
            if file.extension().is_some_and(|end| end.to_string_lossy().starts_with(CLAIM)) {
                clear_if_stale(&file)?;
            }
        }
        Ok(guard)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !self.is_borrowed {
            _ = std::fs::remove_file(self.dir.join(DSH_LOCK));
        }
        if self.made_dir {
            _ = std::fs::remove_dir(&self.dir);
        }
    }
}

fn is_callers(lock: &Path) -> bool {
    let owner = std::fs::read_to_string(lock).ok().and_then(|content| content.trim().parse().ok());
    owner.is_some_and(platform::is_ancestor)
}

fn take_dsh_lock(lock: &Path, on_wait: impl FnOnce(&str)) -> Result<()> {
    let (started, mut on_wait) = (Instant::now(), Some(on_wait));
    while !create(lock)? {
        let content = match std::fs::read(lock) {
            Ok(content) => content,
            // Its owner has just let go.
            Err(error) if error.kind() == ErrorKind::NotFound && !lock.is_symlink() => continue,
            Err(error) => {
                let unusable =
                    problem!("this is in the place of the profile's lock, and cannot be read: {error}");
                return Err(unusable.code(Code::Io).in_file(lock).hint("delete it"));
            }
        };
        if is_stale(lock, &content) && take_over(lock, &content)? {
            continue;
        }
        let owner = format!("process {}", String::from_utf8_lossy(&content).trim());
        if started.elapsed() > PATIENCE {
            let held = problem!("{owner} has held this lock for two minutes").code(Code::Busy);
            return Err(held.in_file(lock).hint("if that is no dsh, delete the file"));
        }
        if let Some(tell) = on_wait.take() {
            tell(&owner);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Links a finished file into place, so that the lock never exists without its owner's id.
fn create(lock: &Path) -> io::Result<bool> {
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
