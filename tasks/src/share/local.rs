//! The places where a profile names a package by its path.

use base::Result;
use profiles::Snapshot;
use profiles::pnpm::{self, Workspace};
use resolver::Spec;

pub enum Slot {
    Dependency(String),
    /// By its selector.
    Override(String),
}

pub struct Local {
    pub slot: Slot,
    pub path: String,
    pub is_link: bool,
}

impl Local {
    pub fn of(slot: Slot, spec: &str) -> Option<Self> {
        match Spec::parse(spec).ok()? {
            Spec::Link(path) => Some(Self { slot, path, is_link: true }),
            Spec::File(path) => Some(Self { slot, path, is_link: false }),
            _ => None,
        }
    }

    pub fn all(files: &Snapshot) -> Result<Vec<Self>> {
        let manifest = files.manifest()?;
        let dependencies =
            manifest.dependencies().into_iter().map(|(name, edge)| (Slot::Dependency(name), edge.spec));
        let overrides = Workspace::of(files)?.overrides.0.into_iter();
        let specs = dependencies.chain(overrides.map(|(selector, spec)| (Slot::Override(selector), spec)));
        Ok(specs.filter_map(|(slot, spec)| Self::of(slot, &spec)).collect())
    }
}

impl Slot {
    pub fn set(&self, files: &mut Snapshot, spec: &str) -> Result<()> {
        match self {
            Self::Dependency(name) => files.edit_manifest(|manifest| manifest.set_dependency(name, spec)),
            Self::Override(selector) => pnpm::set_override(files, selector, spec),
        }
    }
}
