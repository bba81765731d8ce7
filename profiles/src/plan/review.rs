//! Comparing a plan with the profile as it is: what changes, and which problems are new.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::{Code, Finding, Problem, Remedy, Result, files, problem};
use bundle::check::Files;
use installer::{Host, Layout};
use layers::Tree;
use resolver::{Graph, Package, Platform, Source};

use super::change::Change;
use super::effect::{Breakage, Effect, package_changes};
use super::intent::{Edit, Mode};
use super::trust;
use crate::checks::{self, package_of};
use crate::lockfile::Lock;
use crate::names::{LOCK, PATCH};
use crate::pnpm::Approvals;
use crate::profile::Profile;
use crate::stack::{Origin, Stack};
use crate::strays;
use crate::view::View;

/// `start` is the lock and the pins of the files that the edits started from.
pub fn effect(
    change: &Change,
    host: &Host,
    start: (Option<&Lock>, &Graph),
    graph: &Graph,
    layout: &Layout,
    view: &View,
    stack: &Stack,
) -> Result<Effect> {
    let Change { profile, before, .. } = change;
    let (own_lock, nothing);
    let (old_lock, old_graph) = if before.get(LOCK) == view.files.get(LOCK) {
        start
    } else {
        (own_lock, nothing) = (Lock::of(before).unwrap_or_default(), Graph::default());
        (own_lock.as_ref(), own_lock.as_ref().map_or(&nothing, |lock| &lock.graph))
    };
    let pin = host.pin()?;
    let host_moves = old_lock.is_none_or(|old| old.host.text != pin.text);
    if host_moves {
        host.ensure_reads_home(&profile.context)?;
    }

    let old = Old::read(change, old_lock, host, view, stack);
    // A new profile is compared with its template.
    let template = || stack.tree_of(|origin| matches!(origin, Origin::HostBundle | Origin::Home));
    let (old_tree, tree) = (old.as_ref().map_or_else(template, |old| old.stack.tree()), stack.tree());
    // Installing what is locked, or going back to an earlier state, brings no fault about.
    let same_files = before.files.iter().all(|(name, old)| view.files.get(name) == Some(old));
    let only_installs = same_files && !change.is_new() && !host_moves && old_graph == graph;
    let checked = checks::run(view, host, stack, &tree);
    let mut findings: Vec<_> = checked.all().chain(checks::layer_warnings(stack, &tree)).collect();
    if let Some(old) = &old
        && !findings.is_empty()
    {
        findings = old.without_known(findings, &old_tree);
    }

    let can_refuse = !only_installs && change.intent.mode != Mode::Restore;
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|it| it.is_error() && can_refuse);
    let errors: Vec<_> =
        errors.into_iter().map(|error| with_way_out(change, layout, error.problem, &tree)).collect();
    let warnings = warnings.into_iter().map(|finding| finding.problem);
    Ok(Effect {
        host: host_moves.then(|| (old_lock.map(|old| old.host.to_string()), pin.to_string())),
        packages: package_changes(old_graph, graph),
        rows: if only_installs {
            Vec::new()
        } else {
            layers::diff(&old_tree, &tree, change.policy.show_secrets)
        },
        breaks: if host_moves { breakages(profile, graph, &errors) } else { Vec::new() },
        installed: layout.incoming.len(),
        warnings: warnings
            .chain(trust::sensitive_settings(change, stack, &old_tree, &tree))
            .chain(package_warnings(profile, host, graph, layout, &checked.needs_hook))
            .collect(),
        errors,
        ..Effect::default()
    })
}

/// The profile before the change.
struct Old {
    view: View,
    host: Host,
    stack: Stack,
}

impl Old {
    /// None for a profile that is new, or whose package.json cannot be read.
    fn read(
        change: &Change,
        lock: Option<&Lock>,
        new_host: &Host,
        new: &View,
        new_stack: &Stack,
    ) -> Option<Self> {
        let installed = change.state.as_ref().map(|state| state.host.clone()).filter(Host::is_installed);
        // In a fresh clone nothing is installed, and the lockfile says what the profile was.
        let locked = || match lock {
            Some(lock) if change.intent.mode != Mode::Restore => change.hosts().pinned(&lock.host).ok(),
            _ => None,
        };
        let host = installed.or_else(locked).unwrap_or(new_host.clone());
        let mut disk = if change.profile.modules().exists() { Files::default() } else { new.disk.clone() };
        if let Some(state) = &change.state {
            strays::hide(change.profile, &change.before, &state.placed, &mut disk);
        }
        let view = View::new(change.profile, Some(host.clone()), change.before.clone(), disk).ok()?;
        let stack = Stack::of_bundles(&view, Some(new_stack)).with_users(&view, &[]);
        Some(Self { view, host, stack })
    }

    /// Leaves out what was found before too, and says so if that included errors.
    fn without_known(&self, findings: Vec<Finding>, tree: &Tree) -> Vec<Finding> {
        // Lines move when a file is edited, and the problem is still the same.
        let identity = |finding: &Finding| (finding.problem.message.clone(), finding.problem.file.clone());
        let checked = checks::run(&self.view, &self.host, &self.stack, tree);
        let known: HashSet<_> =
            checked.all().chain(checks::layer_warnings(&self.stack, tree)).map(|it| identity(&it)).collect();
        let (old, mut new): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|it| known.contains(&identity(it)));
        if old.iter().any(Finding::is_error) {
            let broken = problem!("profile {} has errors from before this change", self.view.profile);
            new.push(broken.code(Code::CheckFailed).remedy(Remedy::SeeFindings).warning());
        }
        new
    }
}

/// Where this change is the cause of an error, the way out is in this change too.
fn with_way_out(change: &Change, layout: &Layout, mut problem: Problem, tree: &Tree) -> Problem {
    let rows = tree.rows();
    if let Some(row) =
        rows.iter().find(|row| problem.file.as_deref() == Some(row.file) && problem.line == Some(row.line))
    {
        problem.subject.row = row.id.clone();
        problem.subject.package =
            problem.subject.package.or(row.name.and_then(package_of).map(str::to_owned));
    }
    let is_removed = |edit: &Edit| match edit {
        Edit::Remove { names, .. } => {
            problem.subject.package.as_ref().is_some_and(|package| names.contains(package))
        }
        _ => false,
    };
    if problem.subject.row.is_some() && change.intent.edits.iter().any(is_removed) {
        let is_own = problem.file == Some(change.profile.dir.join(PATCH));
        return problem.hint(if is_own {
            "add --rows to delete that row too"
        } else {
            "delete or disable that row first"
        });
    }
    let is_unbuilt = |package: &&Package| {
        matches!(package.source, Source::Git { .. })
            && is_about(&problem, change.profile, &package.name, package)
    };
    match layout.unapproved.iter().find(is_unbuilt) {
        Some(Package { name, .. }) => {
            let hint = format!("its prepare script may build that; allow it with --allow-build {name}");
            problem.code(Code::BuildNotApproved).of_package(name).hint(hint)
        }
        None => problem,
    }
}

/// Whether a problem names a package, or a file in it.
fn is_about(problem: &Problem, profile: &Profile, alias: &str, package: &Package) -> bool {
    let is_in = |folder: &Path| problem.file.as_ref().is_some_and(|file| file.starts_with(folder));
    problem.subject.package.as_ref() == Some(&package.name)
        || is_in(&profile.modules().join(alias))
        || matches!(&package.source, Source::Link(path) | Source::File(path) if is_in(&profile.local_path(path)))
}

/// The dependencies that errors are about.
fn breakages(profile: &Profile, graph: &Graph, errors: &[Problem]) -> Vec<Breakage> {
    let roots = graph.roots.keys().filter_map(|alias| Some((alias, graph.root(alias)?)));
    let broken =
        roots.filter(|(alias, package)| errors.iter().any(|error| is_about(error, profile, alias, package)));
    broken
        .map(|(alias, package)| Breakage {
            name: alias.clone(),
            version: package.version.to_string(),
            update: None,
        })
        .collect()
}

fn package_warnings(
    profile: &Profile,
    host: &Host,
    graph: &Graph,
    layout: &Layout,
    needs_hook: &[PathBuf],
) -> Vec<Problem> {
    let mut warnings = Vec::new();
    if !layout.unapproved.is_empty() {
        let names: Vec<_> = layout.unapproved.iter().map(Approvals::selector).collect();
        let skipped =
            problem!("the build scripts of {} did not run", names.join(", ")).code(Code::BuildNotApproved);
        warnings.push(skipped.remedy(Remedy::ApproveBuilds(names)));
    }
    for package in layout.incoming.iter().filter_map(|alias| graph.root(alias)) {
        let name = &package.name;
        let mut warn = |problem: Problem| warnings.push(problem.of_package(name));
        if !package.runs_on(&Platform::current()) {
            warn(
                problem!("{package} is not made for this platform")
                    .hint("see `os` and `cpu` in its package.json"),
            );
        }
        let Source::Link(path) = &package.source else { continue };
        let folder = profile.local_path(path);
        let Ok(real) = files::real(&folder) else {
            let missing =
                problem!("{name} links to {}, which is missing", folder.display()).code(Code::NotFound);
            warn(missing.hint("restore it, or remove the dependency"));
            continue;
        };
        if host.is_dsh()
            && !host.behaviour().supplies_linked_peers
            && needs_hook.iter().any(|file| file.starts_with(&real))
        {
            let only_here = problem!(
                "{name} will boot only under dshpin: dsh gives a linked folder none of the host's packages"
            );
            warn(
                only_here
                    .code(Code::OnlyUnderDshpin)
                    .hint(format!("to use it with dsh too, add it as file:{path}")),
            );
        }
    }
    warnings
}
