//! The places where a profile names a package by its path.

use base::{Result, files};
use profiles::pnpm::{self, Workspace};
use profiles::{Profile, Snapshot};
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

    /// Rewrites the paths in `files` that would lead elsewhere from `profile`, but for what `comes_along`.
    /// True if there were none.
    pub fn keep_in_reach(
        files: &mut Snapshot,
        profile: &Profile,
        comes_along: impl Fn(&str) -> bool,
    ) -> Result<bool> {
        let mut keeps_paths = true;
        for Self { slot, path, is_link } in Self::all(files)? {
            let there = files::resolve(&files.dir, &path);
            if !comes_along(path.trim_start_matches("./")) && there != profile.local_path(&path) {
                slot.set(
                    files,
                    &format!("{}:{}", if is_link { "link" } else { "file" }, profile.path_to(&there)),
                )?;
                keeps_paths = false;
            }
        }
        Ok(keeps_paths)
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
