//! Making a git checkout into a package, which takes an install of its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use base::{Problem, Result, files};
use bundle::manifest::Manifest;
use registry_client::Registry;
use resolver::{Edge, EdgeKind, Graph, Package, Platform, Policy, Request, Spec, Unlock};

use crate::builds;
use crate::context::Context;
use crate::fetch::Fetcher;
use crate::layout::{Placed, lay_out};
use crate::project::Project;
use crate::sources::PackageSources;
use crate::stage::Stage;

/// A fetcher that prepares the git packages which `project` approves.
pub fn fetcher(context: &Context, registry: Arc<Registry>, project: Project) -> Arc<Fetcher> {
    Arc::new(Fetcher::new(context, registry, project, prepare))
}

/// Runs a checkout's packing scripts, with its development dependencies around it.
fn prepare(outer: &Fetcher, package: &Package, dir: &Path) -> Result<()> {
    let manifest = Manifest::read(dir)?;
    let scripts = builds::packing_scripts(dir, &manifest.json);
    if scripts.is_empty() {
        return Ok(());
    }
    let Project { approval, minimum_age, .. } = outer.project.clone();
    let request = Request {
        roots: build_dependencies(&manifest, dir),
        overrides: Default::default(),
        pins: &Graph::default(),
        unlock: &Unlock::default(),
        provided: &BTreeSet::new(),
        install_peers: false,
        policy: Policy { minimum_age, ..Policy::default() },
        platform: Platform::current(),
    };
    let project = Project { dir: dir.to_owned(), approval, runs_scripts: true, ..Project::default() };
    let scratch = outer.context.store.scratch_folder()?;
    let inner = fetcher(&outer.context, outer.registry.clone(), project);
    let stage = Stage::new(inner, scratch.path(), HashSet::new(), &format!("preparing {package}"));
    let resolved = resolver::resolve(&request, &PackageSources::new(&stage, &BTreeMap::new(), false));
    let graph = resolved.map_err(|problem| for_build(problem, package, &manifest))?.graph;
    let modules = dir.join("node_modules");
    if !lay_out(&stage, &graph, &Placed::default(), &modules)?.incoming.is_empty() {
        files::remove(&modules)?;
        files::rename(&stage.modules(), &modules)?;
    }
    builds::run_scripts(outer, package, dir, &manifest.json, &scripts)
}

/// The user never asked for the package that a problem is about, so it says who did.
fn for_build(problem: Problem, package: &Package, manifest: &Manifest) -> Problem {
    let context = match &problem.subject.package {
        Some(name) if manifest.json["devDependencies"][name].is_string() => {
            format!("{name} is a devDependency that the build of {} needs", package.name)
        }
        _ => format!("cannot install what the build of {} needs", package.name),
    };
    problem.context(context)
}

fn build_dependencies(manifest: &Manifest, dir: &Path) -> BTreeMap<String, Edge> {
    let fields = [
        ("peerDependencies", EdgeKind::Optional),
        ("devDependencies", EdgeKind::Required),
        ("dependencies", EdgeKind::Required),
        ("optionalDependencies", EdgeKind::Optional),
    ];
    let listed = fields
        .iter()
        .flat_map(|&(field, kind)| manifest.dependencies(field).map(move |(name, spec)| (name, spec, kind)));
    // What lies in the author's workspace is not to be had; the script says so if it needed that.
    let can_be_had = |spec: &str| match Spec::parse(spec) {
        Ok(Spec::File(path) | Spec::Link(path)) => dir.join(path).exists(),
        Ok(Spec::Workspace(_)) | Err(_) => false,
        Ok(_) => true,
    };
    let listed = listed.filter(|(name, spec, _)| resolver::is_valid_name(name) && can_be_had(spec));
    listed.map(|(name, spec, kind)| (name.to_owned(), Edge::new(kind, spec))).collect()
}
