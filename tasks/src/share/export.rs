//! `profile export`.

use std::path::Path;

use base::{Code, Problem, Remedy, Result, parallel, problem};
use installer::REQUESTS_AT_ONCE;
use profiles::names::LOCK;
use profiles::{Edit, Intent, Plan, Policy, Profile, open, plan};
use resolver::{Graph, Package, Platform, Source};
use store::Integrity;

use super::{format, leaks, referenced, vendor};
use crate::change::change;
use crate::home;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packages {
    None,
    ThisPlatform,
    AllPlatforms,
}

#[derive(Clone, Copy, Debug)]
pub struct ExportOptions {
    pub packages: Packages,
    /// Carry what looks like a secret.
    pub allow_secrets: bool,
    /// Find what would be refused or left out, and write nothing.
    pub dry_run: bool,
}

/// Writes the archive at an absolute path, and returns what it could not hold.
pub fn export(profile: &Profile, options: ExportOptions, output: &Path) -> Result<Vec<String>> {
    open::ensure_known(profile)?;
    if !output.parent().is_some_and(Path::is_dir) || output.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(problem!("no archive can be written at {}", output.display())
            .code(Code::InvalidArgument)
            .hint("name a file in a folder that exists"));
    }
    // A project's profile may be anyone's checkout, so exporting it neither changes it nor runs its code.
    let only_reads = options.dry_run || !profile.is_in_home();
    let policy = if only_reads { Policy::REPORT } else { Policy::INSTALL };
    let lock = Intent::edit([Edit::Lock]);
    let pending = plan::rehearse(profile, &lock, Policy::REPORT)?;
    if pending.host.is_checkout() {
        let local = problem!("the host is a folder on this machine, and an export needs a released one");
        return Err(local.remedy(Remedy::UseHost));
    }
    let mut files = pending.view.files.clone();
    files.drop_ignored();
    if !profile.is_in_home() {
        referenced::bring_in(&mut files)?;
    }
    let left_out = referenced::load(&mut files)?;
    let mut found = leaks::in_files(&files)?;
    found.extend(vendor::vendor(&mut files, profile)?);
    if !options.allow_secrets {
        refuse(profile, found)?;
    }
    if !only_reads
        && change(profile, &lock, "lock before export", policy)?.files.iter().any(|file| file == LOCK)
    {
        profile.context.reporter.note("locked the pending edits first");
    }

    let plan = plan::rehearse(profile, &Intent { files: Some(files), ..lock }, policy)?;
    profile.context.fail_on(plan.effect.errors.clone())?;
    if !options.dry_run {
        format::write(output, &plan.view.files, &tarballs(&plan, options.packages)?, &profile.context.store)?;
    }
    Ok(left_out.into_iter().chain(home::influences(profile, &plan.view.manifest)).collect())
}

fn refuse(profile: &Profile, secrets: Vec<Problem>) -> Result<()> {
    profile.context.fail_on(secrets).map_err(|last| {
        let hint =
            format!("{}\nif it is no secret, add --allow-secrets", last.hint.as_deref().unwrap_or_default());
        last.hint(hint)
    })
}

fn tarballs(plan: &Plan, wanted: Packages) -> Result<Vec<(Package, Integrity)>> {
    if wanted == Packages::None {
        return Ok(Vec::new());
    }
    let needed = |graph: Graph| {
        let runs_here = |edge: &resolver::Edge| {
            !edge.kind.is_optional() || graph.target(edge).is_some_and(|p| p.runs_on(&Platform::current()))
        };
        let keys = graph.reachable(|edge| wanted == Packages::AllPlatforms || runs_here(edge));
        graph.packages.into_iter().filter(move |(key, _)| keys.contains(key)).map(|(_, package)| package)
    };
    let packages = needed(plan.host.pin()?.graph()?).chain(needed(plan.graph.clone()));
    // Those are among the profile's files already.
    let packages: Vec<_> = packages.filter(|package| !matches!(package.source, Source::File(_))).collect();
    let fetched = parallel::map_on(REQUESTS_AT_ONCE, &packages, |package| plan.fetcher.tarball(package));
    packages.into_iter().zip(fetched).map(|(package, tarball)| Ok((package, tarball?))).collect()
}
