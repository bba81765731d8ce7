//! Comparing a host's files with the tarballs that they came from.

use std::path::PathBuf;

use base::{Problem, Result, files, parallel};
use resolver::{Placement, Platform};

use super::installed::{Host, INFO_FILE};
use crate::context::Context;
use crate::fetch::Fetcher;
use crate::flushed::FlushMark;
use crate::slim::host_needs;

#[derive(Default)]
pub struct Comparison {
    /// The files that are missing, or are not as they were unpacked.
    pub differing: Vec<PathBuf>,
    /// For each package that could not be compared, why its tarball is not to be had.
    pub unknown: Vec<Problem>,
}

impl Host {
    pub fn flush_mark(&self, context: &Context) -> FlushMark {
        FlushMark::of(context, &self.dir.join(INFO_FILE))
    }

    /// Whether it can be used without comparing its files first.
    pub fn is_sound(&self, context: &Context) -> bool {
        self.is_installed() && (self.is_checkout() || self.flush_mark(context).holds())
    }
}

/// Fetches again the tarballs that are missing or damaged.
pub fn compare(host: &Host, fetcher: &Fetcher) -> Result<Comparison> {
    let graph = host.pin()?.graph()?;
    let compare_one = |placement: &Placement| -> Result<Vec<PathBuf>> {
        let Some(package) = graph.packages.get(&placement.key) else { return Ok(Vec::new()) };
        let tarball = fetcher.context.store.tarball_path(&fetcher.tarball(package)?);
        let mut differing = store::differences(&tarball, &host.modules().join(&placement.path))?;
        // A host that an earlier dshpin unpacked has every file, and those are compared too.
        differing.retain(|file| host_needs(&package.name, &files::slashed(file)) || file.exists());
        Ok(differing)
    };
    let mut comparison = Comparison::default();
    for outcome in parallel::map(&resolver::hoist(&graph, &Platform::current())?, compare_one) {
        match outcome {
            Ok(differing) => comparison.differing.extend(differing),
            Err(problem) => comparison.unknown.push(problem),
        }
    }
    Ok(comparison)
}
