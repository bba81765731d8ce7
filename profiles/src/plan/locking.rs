//! Writing a change's lockfiles or, when it is frozen, holding it to them.

use base::{Code, Problem, Remedy, Result, problem};
use installer::Host;
use layers::{LockFormat, secrets};

use super::change::{Change, missing, requirements};
use super::intent::Edit;
use super::resolve::Resolved;
use crate::lockfile::{self, Lock};
use crate::names::{LOCK, PATCH, PNPM_LOCK, WORKSPACE};
use crate::pnpm::{self, Workspace};
use crate::snapshot::Snapshot;
use crate::stack::Stack;
use crate::view::View;

/// Fails before any request is made, if the files are not those that the lockfile needs.
pub fn ensure_inputs_locked(change: &Change, files: &Snapshot, lock: Option<&Lock>) -> Result<()> {
    let Some(lock) = lock else {
        return if change.is_frozen() {
            Err(drifted(change, &["there is no lockfile".to_owned()]))
        } else {
            Ok(())
        };
    };
    if !files.has(WORKSPACE) && (!lock.patches.is_empty() || !lock.graph.overrides.0.is_empty()) {
        let workspace = Workspace::of(files)?;
        if workspace.overrides.0.is_empty() && workspace.patches.is_empty() {
            return Err(missing(&files.dir.join(WORKSPACE)));
        }
    }
    if !change.is_frozen() {
        return Ok(());
    }
    let (roots, overrides) = requirements(files, |spec| secrets::strip_url(spec).into_owned())?;
    let mut drift = lockfile::input_drift(&lock.graph, &roots, &overrides);
    if lock.conflicted {
        drift.push("the lockfile has git conflict markers".to_owned());
    }
    if drift.is_empty() { Ok(()) } else { Err(drifted(change, &drift)) }
}

fn drifted(change: &Change, drift: &[String]) -> Problem {
    let problem =
        problem!("the lockfile is out of date:\n  {}", drift.join("\n  ")).code(Code::LockOutOfDate);
    problem.in_file(change.profile.dir.join(LOCK)).remedy(Remedy::Lock)
}

/// The lock of the profile as it will be, with its text unless the `old` lockfile says the same.
pub fn lock(
    change: &Change,
    host: &Host,
    old: Option<&Lock>,
    resolved: &Resolved,
    view: &View,
    stack: &Stack,
) -> Result<(Lock, Option<String>)> {
    if change.intent.has(&Edit::Lock) {
        stack.ensure_whole()?;
    }
    let (fetcher, dir) = (&resolved.stage.fetcher, &change.profile.dir);
    let digest = |text: &str| format!("sha256-{}", base::sha256(text.replace("\r\n", "\n")));
    let mut lock = Lock {
        format: old.map_or(LockFormat::Two, |old| old.format),
        host: host.pin()?,
        graph: resolved.graph.clone(),
        patches: fetcher
            .project
            .patches
            .iter()
            .map(|patch| (patch.selector.clone(), digest(&patch.text)))
            .collect(),
        files: view.files.shared_digests(),
        conflicted: false,
    };
    let (existing, wanted) = (view.files.text(LOCK)?.unwrap_or_default(), lock.render(stack, dir));
    // Format 1's digests leave out more than secrets, so they can miss an edit of the patch.
    let edits_patch =
        change.intent.files.as_ref().unwrap_or(&change.before).get(PATCH) != view.files.get(PATCH);
    let must_upgrade = lock.format == LockFormat::One && edits_patch;
    if !must_upgrade && existing.lines().eq(wanted.lines()) {
        return Ok((lock, None));
    }
    if change.is_frozen() {
        stack.ensure_whole()?;
        let drift = lockfile::drift(&existing, &wanted, &dir.join(LOCK))?;
        return if drift.is_empty() { Ok((lock, None)) } else { Err(drifted(change, &drift)) };
    }
    if lock.format == LockFormat::Two {
        return Ok((lock, Some(wanted)));
    }
    lock.format = LockFormat::Two;
    for package in lock.graph.packages.values_mut() {
        package.integrity = fetcher.digest_for_format_2(package).or(package.integrity.take());
    }
    let text = lock.render(stack, dir);
    Ok((lock, Some(text)))
}

pub fn write(
    change: &Change,
    (lock, text): (Lock, Option<String>),
    resolved: &Resolved,
    files: &mut Snapshot,
) -> Result<()> {
    if let Some(text) = text {
        files.set(LOCK, text);
    }
    if change.is_frozen() && files.has(PNPM_LOCK) {
        return Ok(());
    }
    let kept_out = Workspace::of(files)?.kept_out;
    pnpm::write_lock(files, &lock, &resolved.stage.fetcher.project, &kept_out, resolved.tarball_urls.clone())
}
