//! `check` on a profile, and what a lockfile cannot pin.

use std::env;
use std::path::PathBuf;

use base::{Finding, Problem, Result, files, problem};
use resolver::{Graph, Source};

use crate::change::layer_warnings;
use crate::checks::Checked;
use crate::profile::{MANIFEST, Snapshot, State};
use crate::{Context, Draft, Host, HostKind, Installed, Origin, Profile, Rules};

pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// Whether a copy would get as far as starting its host.
    pub can_start: bool,
}

/// All that is wrong with a profile. Only `fix` changes the user's files.
pub fn check(profile: &Profile, one_offs: &[PathBuf], fix: bool) -> Result<Diagnosis> {
    let mut findings = Vec::new();
    profile.ensure_known()?;
    let host = match profile.sync(Rules { repair: fix, ..Rules::default() }) {
        Ok(host) => host,
        Err(problem) => {
            let host = Draft::open(profile, Rules::default())?.host()?;
            findings.push(problem.error());
            host
        }
    };
    let mut installed = Installed::read(profile, Some(host.clone()))?;
    if fix && repair(profile, &installed, &host, one_offs)? {
        installed = Installed::read(profile, Some(host.clone()))?;
    }

    let stack = installed.stack(one_offs);
    let checked = installed.check(&host, &stack);
    let can_start = findings.is_empty() && !checked.all().any(|finding| checked.stops(&host, &finding));
    findings.extend(host.ensure_reads_home(&profile.context).err().map(Problem::error));
    findings.extend(checked.all());
    findings.extend(layer_warnings(&stack.tree(), &stack).map(Problem::warning));
    let hint = "dshpin repairs it at the next boot, or now with --fix";
    let misread = stack
        .iter()
        .filter(|(origin, _)| !origin.is_bundle())
        .filter_map(|(_, layer)| Some((layer.file.clone(), layer.repair.clone()?.reason)));
    let marked = installed
        .files
        .has_mark(MANIFEST)
        .then(|| (profile.dir.join(MANIFEST), "it starts with a byte-order mark".to_owned()));
    findings.extend(misread.chain(marked).map(|(file, reason)| {
        problem!("dsh cannot read this file: {reason}").in_file(file).hint(hint).warning()
    }));
    if host.kind != HostKind::Minimal {
        findings.extend(bundle::check::skills(&skill_folders(&profile.context)));
    }
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.problem.clone()));
    findings.sort_by_key(|finding| finding.severity);
    Ok(Diagnosis { findings, can_start })
}

/// The repairs with only one meaning. True if any was made.
fn repair(profile: &Profile, installed: &Installed, host: &Host, one_offs: &[PathBuf]) -> Result<bool> {
    let rewrote = profile.repair(installed, &installed.stack(one_offs), Rules::default())?;
    let (dependencies, listed) = (installed.manifest.dependencies(), installed.manifest.bundles());
    let is_somewhere = |name: &String| {
        dependencies.contains_key(name)
            || [host.modules(), profile.modules()].iter().any(|m| m.join(name).exists())
    };
    let mut kept: Vec<String> = Vec::new();
    for name in &listed {
        match (is_somewhere(name), kept.contains(name)) {
            (true, false) => kept.push(name.clone()),
            (true, true) => profile.context.reporter.note(&format!("listed {name} once, not twice")),
            (false, _) => profile
                .context
                .reporter
                .note(&format!("took {name} off the bundle list, since nothing provides it")),
        }
    }
    if kept == listed {
        return Ok(rewrote);
    }
    let mut draft = Draft::open(profile, Rules::default())?;
    draft.edit_manifest(|manifest| manifest.edit_bundles(|bundles| *bundles = kept))?;
    draft.plan()?.commit("check --fix").map(|_| true)
}

/// What a saved patch would break in a running host, which itself says nothing.
pub fn check_live_edit(profile: &Profile, one_offs: &[PathBuf]) -> Result<Vec<Finding>> {
    let Some(host) = State::read(profile).map(|state| state.host) else { return Ok(Vec::new()) };
    let installed = Installed::read(profile, Some(host.clone()))?;
    let stack = installed.stack(one_offs);
    let misread = stack
        .iter()
        .filter(|(origin, _)| matches!(origin, Origin::Profile | Origin::Home))
        .filter_map(|(_, layer)| {
            let problem =
                problem!("dsh cannot read this file: {}", layer.repair.as_ref()?.reason).in_file(&layer.file);
            Some(problem.hint(format!("run `dshpin check --profile {} --fix`", profile.name)).error())
        });
    Ok(misread.chain(errors_in(installed.check(&host, &stack)).map(Problem::error)).collect())
}

/// What would fail if the profile were started again now. It changes and prints nothing.
pub fn errors(profile: &Profile, one_offs: &[PathBuf]) -> Result<Vec<Problem>> {
    // A profile that is out of step is checked by the boot that installs it.
    let Some(host) = State::current(profile).map(|state| state.host) else { return Ok(Vec::new()) };
    let installed = Installed::read(profile, Some(host.clone()))?;
    Ok(errors_in(installed.check(&host, &installed.stack(one_offs))).collect())
}

fn errors_in(checked: Checked) -> impl Iterator<Item = Problem> {
    let errors = checked.findings.into_iter().filter(Finding::is_error);
    checked.unreadable.into_iter().chain(errors.map(|finding| finding.problem))
}

/// In the order in which dsh looks.
fn skill_folders(context: &Context) -> Vec<PathBuf> {
    let here = files::absolute(".").unwrap_or_default();
    let project = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let mut folders = vec![project.join(".dsh/skills"), project.join(".agents/skills")];
    folders.extend(
        users_skill_folders(context)
            .into_iter()
            .filter(|folder| !folders.contains(folder))
            .collect::<Vec<_>>(),
    );
    folders
}

fn users_skill_folders(context: &Context) -> Vec<PathBuf> {
    let agents =
        env::var_os("DSH_AGENTS_HOME").filter(|value| !value.is_empty()).unwrap_or("~/.agents".into());
    let agents = crate::context::expand(agents.as_ref()).ok();
    [Some(context.home.clone()), agents].into_iter().flatten().map(|home| home.join("skills")).collect()
}

/// The things on this machine that shape the agent and that no lockfile holds.
pub fn unpinned(profile: &Profile) -> Result<Vec<String>> {
    let graph = Snapshot::read(&profile.dir)?.lock()?.map(|lock| lock.graph).unwrap_or_default();
    Ok(linked(&graph).chain(of_machine(&profile.context)).collect())
}

fn linked(graph: &Graph) -> impl Iterator<Item = String> {
    graph.packages.values().filter_map(|package| match &package.source {
        Source::Link(path) => Some(format!("the linked folder {path}")),
        _ => None,
    })
}

pub(crate) fn of_machine(context: &Context) -> impl Iterator<Item = String> {
    let files =
        [("the home patch", context.home_patch()), ("the settings in", context.home.join("settings.yaml"))];
    let skills = users_skill_folders(context).into_iter().map(|folder| ("the skills in", folder));
    let folders = skills
        .chain([("the presets in", context.home.join(".agent-presets"))])
        .filter(|(_, f)| !files::children(f).is_empty());
    files
        .into_iter()
        .filter(|(_, file)| file.exists())
        .chain(folders)
        .map(|(what, path)| format!("{what} {}", path.display()))
}
