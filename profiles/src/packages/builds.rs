//! Running approved build scripts, always on staged copies.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use base::{Result, files};
use bundle::manifest::Manifest;
use resolver::{Edge, EdgeKind, Graph, Package, Placement, Platform, Policy, Request, Source, Spec, Unlock};
use runtime::{NodeNeed, Script};
use serde_json::Value;

use super::{Fetcher, Resolving, Stage, link_bins};
use crate::profile::Placed;

/// The scripts, as event and command, that a package would run if it were approved.
pub fn waiting_scripts(package: &Package, folder: &Path, manifest: &Value) -> Vec<(String, String)> {
    match package.source {
        Source::Link(_) => Vec::new(),
        Source::Git { .. } => {
            [packing_scripts(folder, manifest), runtime::install_scripts(folder, manifest)].concat()
        }
        _ => runtime::install_scripts(folder, manifest),
    }
}

/// What makes a checkout into a package. As in pnpm, `prepack` counts only if the entry is not there.
fn packing_scripts(folder: &Path, manifest: &Value) -> Vec<(String, String)> {
    let is_unbuilt = !folder.join(manifest["main"].as_str().unwrap_or("index.js")).exists();
    let events = ["prepare"].into_iter().chain(is_unbuilt.then_some("prepack"));
    events
        .filter_map(|event| Some((event.to_owned(), manifest["scripts"][event].as_str()?.to_owned())))
        .collect()
}

impl Stage {
    /// Builds the staged node_modules, each package after its dependencies.
    pub(super) fn build(&self, graph: &Graph, placements: &[Placement]) -> Result<()> {
        let fetcher = self.fetcher();
        let required = graph.reachable(|edge| !edge.kind.is_optional());
        let approved =
            |package: &&Package| fetcher.may_build(package) && !matches!(package.source, Source::Link(_));
        for package in dependencies_first(graph).into_iter().filter(approved) {
            for placement in placements
                .iter()
                .filter(|placement| placement.key == package.key() && placement.same_as.is_none())
            {
                let manifest = Manifest::read(&self.modules().join(&placement.path))?;
                let folder = self.modules().join(&placement.path);
                package
                    .bundled
                    .iter()
                    .try_for_each(|name| store::link_bins(&folder.join("node_modules"), name))?;
                let mut scripts = runtime::install_scripts(&folder, &manifest.json).into_iter();
                match scripts.try_for_each(|(event, command)| {
                    fetcher.run(package, &folder, &manifest, &event, &command)
                }) {
                    Err(problem) if !required.contains(&placement.key) => {
                        fetcher.context.reporter.warn(&problem)
                    }
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }
}

impl Fetcher {
    /// Runs a git checkout's packing scripts, with its development dependencies around it.
    pub(super) fn prepare(&self, package: &Package, dir: &Path) -> Result<()> {
        let manifest = Manifest::read(dir)?;
        let scripts = packing_scripts(dir, &manifest.json);
        if scripts.is_empty() {
            return Ok(());
        }
        let fields = [
            ("peerDependencies", EdgeKind::Optional),
            ("devDependencies", EdgeKind::Required),
            ("dependencies", EdgeKind::Required),
            ("optionalDependencies", EdgeKind::Optional),
        ];
        let listed = fields.iter().flat_map(|&(field, kind)| {
            manifest.dependencies(field).map(move |(name, spec)| (name, spec, kind))
        });
        // What lies in the author's workspace is not to be had; the script says so if it needed that.
        let can_be_had = |spec: &str| match Spec::parse(spec) {
            Ok(Spec::File(path) | Spec::Link(path)) => dir.join(path).exists(),
            Ok(Spec::Workspace(_)) | Err(_) => false,
            Ok(_) => true,
        };
        let listed = listed.filter(|(name, spec, _)| resolver::is_valid_name(name) && can_be_had(spec));
        let request = Request {
            roots: listed.map(|(name, spec, kind)| (name.to_owned(), Edge::new(kind, spec))).collect(),
            overrides: Default::default(),
            pins: &Graph::default(),
            unlock: &Unlock::default(),
            provided: &BTreeSet::new(),
            install_peers: false,
            policy: Policy { minimum_age: self.workspace.minimum_age.clone(), ..Policy::default() },
            platform: Platform::current(),
        };

        let scratch = self.context.store.scratch_folder()?;
        let mut fetcher = Fetcher::new(&self.context, self.registry.clone(), dir);
        (fetcher.workspace.approvals, fetcher.run_scripts) = (self.workspace.approvals.clone(), true);
        let stage = Stage::new(fetcher, scratch.path(), &Placed::default(), &format!("preparing {package}"));
        let graph = resolver::resolve(&request, &Resolving::new(&stage, &BTreeMap::new()))?.graph;
        let modules = dir.join("node_modules");
        let layout = stage.lay_out(&graph, &Placed::default(), &modules)?;
        if !layout.incoming.is_empty() {
            files::remove(&modules)?;
            fs_err::rename(stage.modules(), &modules)?;
            link_bins(&modules, &layout.placed.with_bins)?;
        }
        scripts.iter().try_for_each(|(event, command)| self.run(package, dir, &manifest, event, command))
    }

    fn run(
        &self,
        package: &Package,
        dir: &Path,
        manifest: &Manifest,
        event: &str,
        command: &str,
    ) -> Result<()> {
        self.context.reporter.note(&format!("running the {event} script of {package}"));
        // Native code must be built for the Node that will load it.
        let node = match runtime::Node::find(NodeNeed::Dsh, &self.context.store.runtime()) {
            Ok(Some(node)) => node,
            _ => self.context.node(NodeNeed::Minimal, &self.dir)?,
        };
        let package = &manifest.json;
        runtime::run_script(Script {
            dir,
            event,
            command,
            package,
            node: Some(&node),
            extra_bins: &[],
            show_output: false,
        })
    }
}

fn dependencies_first(graph: &Graph) -> Vec<&Package> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<_> =
        graph.roots.values().filter_map(|edge| graph.target(edge)).map(|p| (p, false)).collect();
    while let Some((package, expanded)) = stack.pop() {
        if expanded {
            order.push(package);
        } else if seen.insert(package.key()) {
            stack.push((package, true));
            stack.extend(
                package.edges.values().filter_map(|edge| graph.target(edge)).map(|target| (target, false)),
            );
        }
    }
    order
}
