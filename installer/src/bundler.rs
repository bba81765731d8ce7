//! The bundler that builds a host's boot cache, pinned in the binary.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base::Result;
use layers::yaml;

use crate::context::Context;
use crate::layout::{Placed, lay_out};
use crate::project::Project;
use crate::stage::Stage;
use crate::{graph_text, prepare};

/// Installs it in `dir`, and returns its node_modules. `project` is the folder whose .npmrc applies.
pub fn install_bundler(context: &Context, project: &Path, dir: &Path) -> Result<PathBuf> {
    let file = Path::new("bundler.yml");
    let graph = graph_text::read(&yaml::parse(include_str!("bundler.yml"), file)?, file)?;
    let fetcher = prepare::fetcher(context, context.registry(project), Project::default());
    let stage = Stage::new(fetcher, dir, HashSet::new(), "installing the bundler");
    lay_out(&stage, &graph, &Placed::default(), &stage.modules())?;
    Ok(stage.modules())
}
