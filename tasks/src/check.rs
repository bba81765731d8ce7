//! `check` on a profile, and what a lockfile cannot pin.

use std::collections::HashSet;
use std::path::PathBuf;

use base::{Code, Finding, Problem, Remedy, Result, files, problem};
use installer::Host;
use profiles::checks::{self, Checked};
use profiles::names::{LOCK, MANIFEST};
use profiles::{
    Edit, Intent, Lock, Mode, Origin, Policy, Profile, Snapshot, Stack, State, View, open, plan, read_files,
    strays,
};
use resolver::Source;

use crate::{boot, home, sync};

pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// Whether a copy would get as far as starting its host.
    pub can_start: bool,
}

/// All that is wrong with a profile.
pub fn check(profile: &Profile, one_offs: &[PathBuf]) -> Result<Diagnosis> {
    open::ensure_known(profile)?;
    let mut findings = Vec::new();
    let view = open::whole(profile, Mode::Sync).or_else(|problem| {
        findings.push(problem.error());
        open::on(profile, &plan::host_of(profile)?)
    })?;
    let host = view.host.clone().map_or_else(|| plan::host_of(profile), Ok)?;
    let stack = Stack::of(&view, one_offs);
    let tree = stack.tree();
    let checked = checks::run(&view, &host, &stack, &tree);
    let can_start = findings.is_empty() && !checked.all().any(|finding| checked.stops(&host, &finding));

    findings.extend(host.ensure_reads_home(&profile.context).err().map(Problem::error));
    findings.extend(checked.all().chain(checks::layer_warnings(&stack, &tree)));
    let own = view
        .files
        .repairs(view.dialect)?
        .into_iter()
        .map(|(name, repair)| (profile.dir.join(name), repair.reason));
    for (file, reason) in own.chain(misread(&stack, |origin| !origin.is_locked())) {
        findings.push(
            unreadable(file, &reason).hint("dshpin repairs it at the next boot, or now with --fix").warning(),
        );
    }
    if host.is_dsh() {
        findings.extend(bundle::check::skills(&skill_folders(&view)));
    }
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        seen.insert((finding.problem.message.clone(), finding.problem.file.clone(), finding.problem.line))
    });
    findings.sort_by_key(|finding| finding.severity);
    Ok(Diagnosis { findings, can_start })
}

/// Makes the repairs that have only one meaning. What it cannot get at, `check` reports.
pub fn fix(profile: &Profile, one_offs: &[PathBuf]) -> Result<()> {
    open::ensure_known(profile)?;
    let host = sync::sync(profile, Mode::Edit, Policy::INSTALL).or_else(|_| plan::host_of(profile))?;
    let view = open::on(profile, &host)?;
    boot::repair(&view, &Stack::of(&view, one_offs), Mode::Edit, Policy::INSTALL)?;

    let (dependencies, listed) = (view.manifest.dependencies(), view.manifest.bundles());
    let is_provided = |name: &String| {
        dependencies.contains_key(name)
            || host.modules().join(name).exists()
            || profile.modules().join(name).exists()
    };
    let (mut kept, reporter) = (Vec::new(), &profile.context.reporter);
    for name in &listed {
        if !is_provided(name) {
            reporter.note(&format!("took {name} off the bundle list, since nothing provides it"));
        } else if kept.contains(name) {
            reporter.note(&format!("listed {name} once, not twice"));
        } else {
            kept.push(name.clone());
        }
    }
    if kept != listed {
        sync::commit(profile, &Intent::edit([Edit::Bundles(kept)]), "check --fix", Policy::INSTALL)?;
    }
    Ok(())
}

/// What a saved patch would break in a running host, which itself says nothing.
pub fn live_edit(profile: &Profile, one_offs: &[PathBuf]) -> Result<Vec<Finding>> {
    let Some(state) = State::read(profile) else { return Ok(Vec::new()) };
    let (stack, errors) = errors_on(profile, &state.host, one_offs)?;
    let misread = misread(&stack, |origin| matches!(origin, Origin::Profile | Origin::Home));
    let misread = misread.map(|(file, reason)| unreadable(file, &reason).remedy(Remedy::RepairProfile));
    Ok(misread.chain(errors).map(Problem::error).collect())
}

/// What would fail if the profile were started again now.
pub(crate) fn errors(profile: &Profile, one_offs: &[PathBuf]) -> Result<Vec<Problem>> {
    // A profile that is out of step is checked by the boot that installs it.
    let Some(state) = State::current(profile) else { return Ok(Vec::new()) };
    Ok(errors_on(profile, &state.host, one_offs)?.1)
}

fn errors_on(profile: &Profile, host: &Host, one_offs: &[PathBuf]) -> Result<(Stack, Vec<Problem>)> {
    let view = open::on(profile, host)?;
    let stack = Stack::of(&view, one_offs);
    let Checked { unreadable, findings, .. } = checks::run(&view, host, &stack, &stack.tree());
    let errors = findings.into_iter().filter(Finding::is_error).map(|finding| finding.problem);
    Ok((stack, unreadable.into_iter().chain(errors).collect()))
}

/// The layers of some origins that dsh cannot read, each with the reason.
fn misread(stack: &Stack, wanted: fn(Origin) -> bool) -> impl Iterator<Item = (PathBuf, String)> {
    let layers = stack.iter().filter(move |(origin, _)| wanted(*origin));
    layers.filter_map(|(_, layer)| Some((layer.file.clone(), layer.repair.as_ref()?.reason.clone())))
}

fn unreadable(file: PathBuf, reason: &str) -> Problem {
    problem!("dsh cannot read this file: {reason}").code(Code::InvalidFile).in_file(file)
}

/// Those outside the profile, in the order in which dsh looks.
fn skill_folders(view: &View) -> Vec<PathBuf> {
    let here = files::absolute(".").unwrap_or_default();
    let project = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let mut folders = vec![project.join(".dsh/skills"), project.join(".agents/skills")];
    let users = home::skill_folders(&view.profile.context);
    folders.retain(|folder| !users.contains(folder));
    if !view.manifest.is_isolated() {
        folders.extend(users);
    }
    folders
}

/// The things on this machine that shape the agent and that no lockfile holds.
pub fn unpinned(profile: &Profile) -> Result<Vec<String>> {
    let files = Snapshot::of(&profile.dir, &[MANIFEST, LOCK])?;
    let graph = Lock::graph_of(&files)?;
    let linked = graph.packages.values().filter_map(|package| match &package.source {
        Source::Link(path) => Some(format!("the linked folder {path}")),
        _ => None,
    });
    let placed = State::read(profile).map(|state| state.placed).unwrap_or_default();
    let strays = strays::find(profile, &read_files(&profile.dir)?, &placed)
        .0
        .into_iter()
        .map(|name| format!("the folder node_modules/{name}"));
    Ok(linked.chain(strays).chain(home::influences(profile, &files.manifest()?)).collect())
}
