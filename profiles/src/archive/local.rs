//! The places where a profile names a package by its path.

use base::Result;
use resolver::Spec;

use crate::Draft;
use crate::profile::Snapshot;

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
        let Some(manifest) = files.manifest()? else { return Ok(Vec::new()) };
        let dependencies =
            manifest.dependencies().into_iter().map(|(name, edge)| (Slot::Dependency(name), edge.spec));
        let overrides = files.workspace(&manifest)?.overrides.0.into_iter();
        let specs = dependencies.chain(overrides.map(|(selector, spec)| (Slot::Override(selector), spec)));
        Ok(specs.filter_map(|(slot, spec)| Self::of(slot, &spec)).collect())
    }
}

impl Slot {
    pub fn set(&self, draft: &mut Draft, spec: &str) -> Result<()> {
        match self {
            Self::Dependency(name) => draft.edit_manifest(|manifest| manifest.set_dependency(name, spec)),
            Self::Override(selector) => {
                // Overrides in pnpm-workspace.yaml hide all those in package.json, so these move along.
                let manifest = draft.manifest()?;
                let mut overrides = draft.files.workspace(&manifest)?.overrides.0;
                overrides.retain(|selector, _| manifest.json["pnpm"]["overrides"].get(selector).is_some());
                overrides.insert(selector.clone(), spec.to_owned());
                overrides.into_iter().try_for_each(|(selector, spec)| {
                    draft.set_in_workspace(&["overrides", &selector], Some(&spec.into()))
                })
            }
        }
    }
}
