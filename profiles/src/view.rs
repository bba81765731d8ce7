//! A profile as it is, or as a plan would leave it. A view can be read, and cannot commit or run code.

use std::path::PathBuf;
use std::sync::Arc;

use base::Result;
use bundle::check::Files;
use bundle::manifest::Manifest;
use installer::Host;
use layers::Dialect;
use tempfile::TempDir;

use crate::manifest::ProfileManifest;
use crate::profile::Profile;
use crate::snapshot::Snapshot;

pub struct View {
    pub profile: Profile,
    /// None for a profile with no bundles, which can be read without one.
    pub host: Option<Host>,
    pub dialect: Dialect,
    pub files: Snapshot,
    pub manifest: ProfileManifest,
    /// Where the packages and files are that a plan has not put in their places.
    pub disk: Files,
    /// The temporary folder that holds those, for a plan that is only looked at.
    pub(crate) aside: Option<Arc<TempDir>>,
}

impl View {
    pub fn new(profile: &Profile, host: Option<Host>, files: Snapshot, disk: Files) -> Result<Self> {
        let mut manifest = files.manifest()?;
        manifest.modernize(&profile.name);
        let dialect = host.as_ref().map(Host::dialect).unwrap_or_default();
        Ok(Self { profile: profile.clone(), host, dialect, files, manifest, disk, aside: None })
    }

    /// Where to read the folder at a path in the profile's node_modules.
    pub fn folder(&self, path: &str) -> Option<PathBuf> {
        self.disk.locate(&self.profile.modules().join(path))
    }

    /// The manifest of the package there.
    pub fn package(&self, path: &str) -> Option<Manifest> {
        Manifest::read(&self.folder(path)?).ok()
    }
}
