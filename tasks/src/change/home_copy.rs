//! A copy of the home's own files from before a host first runs there. A newer host may rewrite
//! them, so that an older one cannot read them.

use std::path::PathBuf;

use base::{Result, files};
use installer::Context;

/// Keeps the YAML and JSON files at the top of the home, once for each released dsh.
pub fn keep(context: &Context, host: &str) {
    if resolver::Version::parse(host).is_err() {
        return;
    }
    match copy(context, host) {
        Ok(None) => {}
        Ok(Some(folder)) => context
            .reporter
            .note(&format!("dsh {host} may rewrite the home's files, so {} has a copy", folder.display())),
        Err(problem) => context.reporter.warn(&problem.context("the home's files were not copied")),
    }
}

/// The new folder, if one was due.
fn copy(context: &Context, host: &str) -> Result<Option<PathBuf>> {
    let folder = context.home_copies().join(host);
    let mut own = files::children(&context.home);
    own.retain(|file| {
        file.is_file() && file.extension().is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
    });
    if own.is_empty() || folder.exists() {
        return Ok(None);
    }
    for file in own {
        files::write_private(&folder.join(file.file_name().unwrap_or_default()), &files::read(&file)?)?;
    }
    Ok(Some(folder))
}
