//! Comparing a plan with the profile as it is: what changes, and which problems are new.

use std::collections::HashSet;

use base::{Finding, Problem, Result, problem};
use bundle::check::Files;
use layers::Tree;
use resolver::{Graph, Platform, Source};

use super::{Draft, Effect, package_changes};
use crate::checks::{self, package_of};
use crate::lockfile::Lock;
use crate::packages::Layout;
use crate::profile::{Approvals, LOCK, MANIFEST, PATCH, ProfileManifest, State};
use crate::stack::Places;
use crate::{Host, HostKind, Origin, Stack};

pub(super) struct Review<'a> {
    pub draft: &'a Draft,
    pub places: &'a Places<'a>,
    pub manifest: &'a ProfileManifest,
    pub stack: &'a Stack,
    pub lock: &'a Lock,
    pub layout: &'a Layout,
}

impl Review<'_> {
    /// The effect, the errors that stop it, and the packages among those that reject the host.
    pub fn run(
        &self,
        host: &Host,
        state: Option<&State>,
        pinned: Option<&Lock>,
        pins: &Graph,
    ) -> Result<(Effect, Vec<Problem>, Vec<String>)> {
        let Self { draft, stack, lock, .. } = *self;
        let (profile, before) = (&draft.profile, &draft.before);
        let replaced = (before.get(LOCK) != draft.files.get(LOCK)).then(|| before.lock().ok().flatten());
        let old_lock = replaced.as_ref().map_or(pinned, Option::as_ref);
        let nothing = Graph::default();
        let old_graph = if replaced.is_some() { old_lock.map_or(&nothing, |lock| &lock.graph) } else { pins };
        let host_moves = old_lock.is_none_or(|old| old.host.text.replace("\r\n", "\n") != lock.host.text);
        if host_moves {
            host.ensure_reads_home(&profile.context)?;
        }

        let installed_host = state.map(|state| state.host.clone()).filter(Host::is_installed);
        // In a fresh clone nothing is installed, and the lockfile says what the profile was.
        let locked_host =
            || draft.hosts().pinned(&old_lock.filter(|_| host_moves && !draft.restores)?.host).ok();
        let old_host = installed_host.or_else(locked_host);
        let old_host = old_host.as_ref().unwrap_or(host);
        let old_manifest = before.manifest().ok().flatten();
        let on_disk = Files::default();
        let old_places = Places {
            profile,
            host: Some(old_host),
            dialect: old_host.dialect(),
            files: before,
            packages: if profile.modules().exists() { &on_disk } else { self.places.packages },
        };
        let old_stack = old_manifest.as_ref().map(|old| {
            Stack::of_bundles(&old_places, &old.bundles(), Some(stack)).with_users(
                &old_places,
                &old.overlays(),
                &[],
            )
        });
        // A new profile is compared with its template.
        let old_tree = old_stack.as_ref().map_or_else(
            || stack.tree_of(|origin| matches!(origin, Origin::HostBundle | Origin::Home)),
            Stack::tree,
        );
        let tree = stack.tree();

        let checked = checks::check(self.places, host, self.manifest, stack, &tree);
        let mut findings: Vec<_> =
            checked.all().chain(layer_warnings(&tree, stack).map(Problem::warning)).collect();
        if !findings.is_empty()
            && let Some((manifest, stack)) = old_manifest.as_ref().zip(old_stack.as_ref())
        {
            let old = checks::check(&old_places, old_host, manifest, stack, &old_tree);
            let old = old.all().chain(layer_warnings(&old_tree, stack).map(Problem::warning));
            let known: HashSet<_> = old.map(|finding| identity(&finding)).collect();
            let had_errors =
                findings.iter().any(|finding| finding.is_error() && known.contains(&identity(finding)));
            findings.retain(|finding| !known.contains(&identity(finding)));
            let still_broken = problem!("profile {} has errors from before this change", profile.name);
            findings.extend(had_errors.then(|| {
                still_broken.hint(format!("see `dshpin check --profile {}`", profile.name)).warning()
            }));
        }
        // Installing what is locked, or going back to an earlier state, brings nothing new about.
        let same_files = before.files.iter().all(|(name, old)| draft.files.get(name) == Some(old));
        let only_installs =
            same_files && before.get(MANIFEST).is_some() && !host_moves && *old_graph == lock.graph;
        let (errors, warnings): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|f| f.is_error() && !only_installs && !draft.restores);

        let effect = Effect {
            host: host_moves.then(|| (old_lock.map(|old| old.host.to_string()), lock.host.to_string())),
            packages: package_changes(old_graph, &lock.graph),
            rows: if only_installs {
                Vec::new()
            } else {
                layers::diff(&old_tree, &tree, draft.rules.show_secrets)
            },
            installed: self.layout.incoming.len(),
            warnings: warnings
                .into_iter()
                .map(|finding| finding.problem)
                .chain(self.package_warnings(host, &checked.needs_hook))
                .collect(),
            ..Effect::default()
        };
        let is_blocked = |problem: &Problem| errors.iter().any(|finding| finding.problem == *problem);
        let misfits = checked
            .misfits
            .iter()
            .filter(|(_, problem)| is_blocked(problem))
            .map(|(name, _)| name.clone())
            .collect();
        Ok((
            effect,
            errors.into_iter().map(|finding| self.with_remedy(finding.problem, &tree)).collect(),
            misfits,
        ))
    }

    /// Where this change is the cause, the way out is in this change too.
    fn with_remedy(&self, problem: Problem, tree: &Tree) -> Problem {
        let rows = tree.rows();
        let row = rows
            .iter()
            .find(|row| problem.file.as_deref() == Some(row.file) && problem.line == Some(row.line));
        let package = row.and_then(|row| package_of(row.name?));
        if package.is_some_and(|package| self.draft.removed.contains(package)) {
            let is_own = problem.file == Some(self.draft.profile.dir.join(PATCH));
            return problem.hint(if is_own {
                "add --rows to delete that row too"
            } else {
                "delete or disable that row first"
            });
        }
        let mentions = |name: &str| {
            problem.message.contains(name)
                || problem.file.iter().any(|file| file.to_string_lossy().contains(name))
        };
        match self
            .layout
            .unapproved
            .iter()
            .find(|package| matches!(package.source, Source::Git { .. }) && mentions(&package.name))
        {
            Some(unbuilt) => problem.hint(format!(
                "its prepare script may build that; allow it with --allow-build {}",
                unbuilt.name
            )),
            None => problem,
        }
    }

    fn package_warnings(&self, host: &Host, needs_hook: &[std::path::PathBuf]) -> Vec<Problem> {
        let (profile, graph) = (&self.draft.profile, &self.lock.graph);
        let mut warnings = Vec::new();
        if !self.layout.unapproved.is_empty() {
            let names: Vec<_> = self.layout.unapproved.iter().map(Approvals::selector).collect();
            let command = profile.plugin_command(&format!("approve-builds {}", names.join(" ")));
            warnings.push(
                problem!("the build scripts of {} did not run", names.join(", "))
                    .hint(format!("if they are needed, run {command}")),
            );
        }
        for package in self.layout.incoming.iter().filter_map(|alias| graph.root(alias)) {
            if !package.runs_on(&Platform::current()) {
                warnings.push(
                    problem!("{package} is not made for this platform")
                        .hint("see `os` and `cpu` in its package.json"),
                );
            }
            let Source::Link(path) = &package.source else { continue };
            let folder = profile.local_path(path);
            let real = folder.canonicalize().unwrap_or(folder.clone());
            if !folder.exists() {
                warnings.push(
                    problem!("{} links to {}, which is missing", package.name, folder.display())
                        .hint("restore it, or remove the dependency"),
                );
            } else if host.kind != HostKind::Minimal
                && profile.context.stands_in_for.is_none()
                && needs_hook.iter().any(|file| file.starts_with(&real))
            {
                let only_here = problem!(
                    "{} will boot only under dshpin: dsh gives a linked folder none of the host's packages",
                    package.name
                );
                warnings.push(only_here.hint(format!("to use it with dsh too, add it as file:{path}")));
            }
        }
        warnings
    }
}

/// Lines move when a file is edited, and the problem is still the same.
fn identity(finding: &Finding) -> (String, Option<std::path::PathBuf>) {
    (finding.problem.message.clone(), finding.problem.file.clone())
}

/// Entries that match nothing, and keys that a replaced config loses, outside the host's own layers.
pub(crate) fn layer_warnings(tree: &Tree, stack: &Stack) -> impl Iterator<Item = Problem> {
    let of_host: Vec<_> = stack
        .iter()
        .filter(|(origin, _)| *origin == Origin::HostBundle)
        .map(|(_, layer)| layer.label.clone())
        .collect();
    let skipped = tree.warnings().iter().map(|skipped| {
        let problem =
            Problem::new(skipped.message.clone()).hint("correct the entry's id, or delete the entry");
        (skipped.layer, skipped.line, problem)
    });
    let dropped = tree.dropped_keys().into_iter().map(|dropped| {
        let problem = problem!(
            "this replaces the whole config of {}, and drops {}",
            dropped.row,
            dropped.keys.join(", ")
        );
        (
            dropped.layer,
            dropped.line,
            problem.hint("if they should stay, restate them, as `dshpin config set` does"),
        )
    });
    let outside_host = skipped
        .chain(dropped)
        .filter(move |(layer, ..)| !of_host.iter().any(|label| label == tree.label(*layer)));
    outside_host.map(|(layer, line, problem)| problem.at(tree.file(layer), line))
}
