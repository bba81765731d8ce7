//! Running approved build scripts, always on staged copies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::{Result, files, platform};
use bundle::manifest::Manifest;
use resolver::{Graph, Package, Placement, Source};
use runtime::{Node, NodeNeed, Script};
use serde_json::Value;

use crate::fetch::Fetcher;
use crate::folders;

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
pub fn packing_scripts(folder: &Path, manifest: &Value) -> Vec<(String, String)> {
    let is_unbuilt = !folder.join(manifest["main"].as_str().unwrap_or("index.js")).exists();
    let events = ["prepare"].into_iter().chain(is_unbuilt.then_some("prepack"));
    events
        .filter_map(|event| Some((event.to_owned(), manifest["scripts"][event].as_str()?.to_owned())))
        .collect()
}

/// Builds packages of a staged node_modules. A script may write down where it is, so it runs below the
/// project's build root, where a link then takes the place of that node_modules. Returns the link.
pub fn run(
    fetcher: &Fetcher,
    staged: &Path,
    graph: &Graph,
    placements: &[&Placement],
) -> Result<Option<PathBuf>> {
    let Some(root) = &fetcher.project.build_root else {
        return build(fetcher, staged, graph, placements).map(|()| None);
    };
    fs_err::create_dir_all(root)?;
    let mut place = tempfile::Builder::new().prefix("").tempdir_in(root)?;
    let modules = place.path().join("node_modules");
    folders::relocate(staged, &modules)?;
    let built = build(fetcher, &modules, graph, placements);
    files::make_writable(&modules);
    built?;
    folders::relocate(&modules, staged)?;
    place.disable_cleanup(true);
    // Some file systems have no links, and few scripts need this one.
    Ok(platform::link_folder(staged, &modules).is_ok().then_some(modules))
}

/// Each package is built after its dependencies.
fn build(fetcher: &Fetcher, modules: &Path, graph: &Graph, placements: &[&Placement]) -> Result<()> {
    let required = graph.reachable(|edge| !edge.kind.is_optional());
    for package in dependencies_first(graph) {
        for placement in placements.iter().filter(|it| it.key == package.key() && it.same_as.is_none()) {
            let folder = modules.join(&placement.path);
            let bundled = folder.join("node_modules");
            for name in &package.bundled {
                store::link_bins(&bundled.join(".bin"), name, &bundled.join(name))?;
            }
            let manifest = Manifest::read(&folder)?.json;
            let scripts = runtime::install_scripts(&folder, &manifest);
            match run_scripts(fetcher, package, &folder, &manifest, &scripts) {
                Err(problem) if !required.contains(&placement.key) => fetcher.context.reporter.warn(&problem),
                outcome => outcome?,
            }
        }
    }
    Ok(())
}

pub fn run_scripts(
    fetcher: &Fetcher,
    owner: &Package,
    dir: &Path,
    package: &Value,
    scripts: &[(String, String)],
) -> Result<()> {
    let context = &fetcher.context;
    for (event, command) in scripts {
        context.reporter.note(&format!("running the {event} script of {owner}"));
        // Native code must be built for the Node that will load it.
        let node = match Node::find(NodeNeed::Dsh, &context.store.runtime()) {
            Ok(Some(node)) => node,
            _ => context.node(NodeNeed::Minimal, &fetcher.project.dir)?,
        };
        let settings = &fetcher.registry.script_variables()?;
        let script = Script { dir, event, command, package, node: Some(&node), settings, show_output: false };
        runtime::run_script(script).map_err(|problem| problem.of_package(&owner.name))?;
    }
    Ok(())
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
