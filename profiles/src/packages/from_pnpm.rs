//! Describing the packages that pnpm chose, of which its lockfile tells too little.

use base::{Result, text};
use resolver::{Detail, Freshness, Manifest, Package, Source};
use store::Integrity;

use super::Fetcher;
use crate::profile::{MANIFEST, State};

impl Fetcher {
    /// A version that pnpm chose, which may since have been unpublished.
    pub(super) fn describe_release(&self, pinned: &Package) -> Result<Package> {
        let Package { name, version, .. } = pinned;
        let integrity = pinned.integrity.as_deref().and_then(|text| Integrity::parse(text).ok());
        let stored = integrity.filter(|integrity| self.context.store.has_tarball(integrity));
        let installed =
            || self.installed(name).filter(|manifest| manifest.version().as_ref() == Some(version));
        let listed = |freshness| -> Result<_> {
            Ok(self
                .registry
                .packument(name, Detail::Full, freshness)?
                .and_then(|packument| packument.manifest(version)))
        };
        let manifest = match stored.map(|tarball| self.manifest(&tarball)).transpose()?.or_else(installed) {
            Some(manifest) => manifest,
            None => match listed(Freshness::Cached)? {
                Some(manifest) => manifest,
                None => {
                    listed(Freshness::Fresh)?.map_or_else(|| self.manifest(&self.tarball(pinned)?), Ok)?
                }
            },
        };
        let package = manifest.package(name, version.clone(), Source::Registry)?;
        Ok(Package { integrity: pinned.integrity.clone().or(package.integrity), ..package })
    }

    /// For a tarball, folder or repository that has gone since pnpm installed from it.
    pub(super) fn describe_pnpms_copy(&self, pinned: &Package) -> Option<Package> {
        let manifest = self.installed(&pinned.name).filter(|_| self.dir.join(State::PNPM_MARKER).exists())?;
        let package = manifest.package(&pinned.name, manifest.version()?, pinned.source.clone()).ok()?;
        Some(Package { integrity: pinned.integrity.clone(), ..package })
    }

    pub(super) fn is_out_of_reach(&self, package: &Package) -> bool {
        self.git_tarball(package, false).is_err()
    }

    fn installed(&self, name: &str) -> Option<Manifest> {
        let file = self.dir.join("node_modules").join(name).join(MANIFEST);
        text::read_json(&file).ok().filter(|manifest: &Manifest| manifest.name() == Some(name))
    }
}
