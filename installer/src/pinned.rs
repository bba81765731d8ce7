//! The libraries that dshpin itself runs in Node, pinned in the binary.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::{Result, files};
use layers::yaml;

use crate::context::Context;
use crate::layout::{Placed, lay_out};
use crate::project::Project;
use crate::stage::Stage;
use crate::{graph_text, prepare};

/// Installs the bundler that builds a boot cache in `dir`, and returns its node_modules. `project` is the folder whose .npmrc applies.
pub fn install_bundler(context: &Context, project: &Path, dir: &Path) -> Result<PathBuf> {
    install(context, project, include_str!("bundler.yml"), dir, "installing the bundler")
}

/// The node_modules with which a trial loads the web page. It stays in the store.
pub fn page_library(context: &Context, project: &Path) -> Result<PathBuf> {
    let pin = include_str!("page-library.yml");
    let modules = context.store.runtime().join("page").join(&base::sha256(pin)[..16]).join("node_modules");
    if !modules.exists() {
        let scratch = context.store.scratch_folder()?;
        let installed = install(context, project, pin, scratch.path(), "installing the DOM library")?;
        files::flush_folder(&installed)?;
        // Another dshpin may have been first.
        files::rename(&installed, &modules)
            .or_else(|error| if modules.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(modules)
}

fn install(context: &Context, project: &Path, pin: &str, dir: &Path, activity: &str) -> Result<PathBuf> {
    let file = Path::new("pin.yml");
    let graph = graph_text::read(&yaml::parse(pin, file)?, file)?;
    let fetcher = prepare::fetcher(context, context.registry(project), Project::default());
    let stage = Stage::new(fetcher, dir, HashSet::new(), activity);
    lay_out(&stage, &graph, &Placed::default(), &stage.modules())?;
    Ok(stage.modules())
}
