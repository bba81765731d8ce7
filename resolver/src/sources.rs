//! What resolution asks of the world.

use std::sync::Arc;

use base::Result;

use crate::{Package, Packument, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    Abbreviated,
    /// With publication times, `libc` and `dsh`.
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Freshness {
    /// A cached document will do within its max-age.
    Cached,
    Fresh,
}

/// Everything that resolution needs from the world.
pub trait Sources {
    /// `None` when the registry has no such package.
    fn packument(&self, name: &str, detail: Detail, freshness: Freshness) -> Result<Option<Arc<Packument>>>;
    /// How messages name the registry that serves a package.
    fn registry(&self, name: &str) -> Result<String>;
    /// Says that [`Self::packument`] will be asked this.
    fn prefetch(&self, _name: &str, _detail: Detail, _freshness: Freshness) {}
    /// The package behind a git, URL or path spec.
    fn locate(&self, alias: &str, spec: &Spec) -> Result<Package>;
    /// A pinned package, with the edges that its manifest declares.
    fn describe(&self, pinned: &Package) -> Result<Package>;
    /// Says that this machine will need the package's files.
    fn chosen(&self, _package: &Package) {}
    /// Waits for the files of a package that was chosen.
    fn confirm(&self, _package: &Package) -> Result<()> {
        Ok(())
    }
}
