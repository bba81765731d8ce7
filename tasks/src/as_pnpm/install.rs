//! `add`, `remove`, `update` and `install`, through the one change path.

use base::{Code, Result, problem};
use layers::secrets::strip_url;
use profiles::names::{LOCK, PNPM_LOCK};
use profiles::{Edit, Effect, History, Intent, Lock, Policy, Profile, Snapshot, Transaction, read_files};

use super::builds;
use crate::change::change;

pub struct Request {
    pub edits: Vec<Edit>,
    /// What the history will say.
    pub action: String,
    /// pnpm's `--frozen-lockfile`, which is about the dependencies alone.
    pub frozen: bool,
}

pub fn install(profile: &Profile, request: Request, policy: Policy) -> Result<Effect> {
    Transaction::finish_interrupted(profile)?;
    let files = read_files(&profile.dir)?;
    builds::clear_markers(profile, &files)?;
    let put_back = with_earlier_lock(profile, &files);
    if request.frozen {
        ensure_locked(put_back.as_ref().map_or(&files, |(_, files)| files))?;
    }
    if let Some((number, files)) = put_back {
        let intent = Intent { files: Some(files), ..Intent::restore(&History::of(profile), number)? };
        change(profile, &intent, "undo (from the host)", policy)?;
    }
    change(profile, &Intent::edit(request.edits), &request.action, policy)
}

/// An installer undoes a change by putting back package.json, and perhaps pnpm-lock.yaml. It does not
/// know of dshpin.lock, so these are the files with that put back too, and the entry that they are.
fn with_earlier_lock(profile: &Profile, files: &Snapshot) -> Option<(u32, Snapshot)> {
    let history = History::of(profile);
    let [.., number, last] = history.numbers()[..] else { return None };
    let (earlier, last) = (history.snapshot(number).ok()?, history.snapshot(last).ok()?);
    let manifest = files.manifest().ok()?;
    let pnpm_lock = files.get(PNPM_LOCK);
    let is_undone = manifest != last.manifest().ok()?
        || (pnpm_lock != last.get(PNPM_LOCK) && pnpm_lock == earlier.get(PNPM_LOCK));
    if manifest != earlier.manifest().ok()? || !is_undone || files.get(LOCK) != last.get(LOCK) {
        return None;
    }
    let mut put_back = files.clone();
    put_back.set(LOCK, earlier.get(LOCK)?);
    put_back.set(PNPM_LOCK, earlier.get(PNPM_LOCK)?);
    Some((number, put_back))
}

fn ensure_locked(files: &Snapshot) -> Result<()> {
    let locked = Lock::of(files)?.map(|lock| lock.graph.roots).unwrap_or_default();
    let wanted = files.manifest()?.dependencies();
    let locked = locked.iter().map(|(name, edge)| (name, strip_url(&edge.spec)));
    if locked.eq(wanted.iter().map(|(name, edge)| (name, strip_url(&edge.spec)))) {
        return Ok(());
    }
    let stale =
        problem!("the lockfile does not have the dependencies of package.json").code(Code::LockOutOfDate);
    Err(stale.in_file(files.dir.join(LOCK)).hint("install without --frozen-lockfile"))
}
