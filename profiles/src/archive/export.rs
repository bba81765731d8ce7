//! `profile export`.

use std::path::Path;

use base::{Problem, Result, parallel, problem};
use resolver::{Graph, Package, Platform, Source};
use store::Integrity;

use super::{format, plugin_files, secrets, vendor};
use crate::packages::REQUESTS_AT_ONCE;
use crate::profile::{LOCK, PATCH, PNPM_LOCK, Snapshot};
use crate::{Draft, HostKind, Plan, Profile, Rules, diagnose};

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
    profile.ensure_known()?;
    if !output.parent().is_some_and(Path::is_dir) || output.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(problem!("no archive can be written at {}", output.display())
            .hint("name a file in a folder that exists"));
    }
    let refuse = |secrets: Vec<Problem>| {
        let refused = profile.context.fail_on(secrets.into_iter().filter(|_| !options.allow_secrets));
        refused.map_err(|last| {
            let hint = format!(
                "{}\nif it is no secret, add --allow-secrets",
                last.hint.as_deref().unwrap_or_default()
            );
            last.hint(hint)
        })
    };

    let rules = Rules { reread_files: true, run_scripts: !options.dry_run, ..Rules::default() };
    let pending = Draft::open(profile, rules)?.plan()?;
    pending.ensure_layers_readable()?;
    if pending.host.kind == HostKind::Source {
        return Err(problem!("the host is a folder on this machine")
            .hint(format!("pin a released one with `dshpin host use VERSION --profile {}`", profile.name)));
    }
    let mut own = pending.files().clone();
    let left_out = plugin_files::load(&mut own)?;
    refuse(secrets_in(&own)?)?;
    if options.dry_run {
        drop(pending);
    } else if pending.commit("lock before export")?.files.iter().any(|file| file == LOCK) {
        profile.context.reporter.note("locked the pending edits first");
    }

    let mut draft = Draft::open(profile, rules)?;
    refuse(vendor::vendor(&mut draft, profile)?)?;
    let plan = draft.plan()?;
    plan.ensure_sound()?;
    own.files.extend(plan.files().files.clone());
    if !options.dry_run {
        format::write(output, &own, &tarballs(&plan, options.packages)?, &profile.context.store)?;
    }
    Ok(left_out.into_iter().chain(diagnose::of_machine(&profile.context)).collect())
}

fn secrets_in(files: &Snapshot) -> Result<Vec<Problem>> {
    let overlays = files.manifest()?.map(|manifest| manifest.overlays()).unwrap_or_default();
    let written = files.files.iter().filter(|(name, _)| ![LOCK, PNPM_LOCK].contains(&name.as_str()));
    let found = written.flat_map(|(name, bytes)| {
        let find =
            if name == PATCH || overlays.contains(name) { secrets::in_layer } else { secrets::in_text };
        find(&files.dir.join(name), bytes)
    });
    Ok(found.collect())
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
    let fetched =
        parallel::map_on(REQUESTS_AT_ONCE, &packages, |package| plan.stage.fetcher().tarball(package));
    packages.into_iter().zip(fetched).map(|(package, tarball)| Ok((package, tarball?))).collect()
}
