//! An edge before its decision: what it asks for, and what the lockfile says of it.

use base::{Result, problem};

use super::Request;
use crate::{EdgeKind, Freshness, Package, Selector, Source, Spec};

/// An edge that waits for its decision.
pub(super) struct Need<'a> {
    pub parent: Option<String>,
    pub alias: String,
    pub kind: EdgeKind,
    pub spec: Spec,
    pub pin: Pin<'a>,
    /// Reached through an optional edge, so a failure may only drop that.
    pub dispensable: bool,
    pub runs_here: bool,
}

pub(super) enum Pin<'a> {
    To(&'a Package),
    /// An optional dependency that was not to be had.
    Absent,
    /// Any pinned version that fits will do.
    Loose,
    Unlocked,
}

impl Need<'_> {
    pub fn registry(&self) -> Option<(&str, &Selector)> {
        let Spec::Registry { name, selector } = &self.spec else { return None };
        Some((name.as_deref().unwrap_or(&self.alias), selector))
    }
}

impl<'a> Pin<'a> {
    pub fn of(request: &Request<'a>, parent: Option<&str>, alias: &str, text: &str, spec: &Spec) -> Self {
        let Request { pins, unlock, .. } = request;
        let name = if let Spec::Registry { name: Some(name), .. } = spec { name } else { alias };
        if unlock.freshness(name) == Freshness::Fresh || (parent.is_none() && unlock.roots.contains(alias)) {
            return Self::Unlocked;
        }
        let old_parent = parent.and_then(|key| pins.packages.get(key));
        let old_edges =
            if parent.is_some() { old_parent.map(|parent| &parent.edges) } else { Some(&pins.roots) };
        let Some(old) = old_edges.and_then(|edges| edges.get(alias)) else { return Self::Loose };
        let old_text = pins.overrides.replacement(old_parent, alias, &old.spec).unwrap_or(&old.spec);
        let unchanged = old_text == text || old_text.is_empty();
        match (pins.target(old), spec) {
            (None, _) if unchanged && old.kind == EdgeKind::Optional && old.target.is_none() => Self::Absent,
            (Some(target), Spec::Registry { selector, .. })
                if target.name == name && target.source == Source::Registry =>
            {
                let fits = match selector {
                    Selector::Range(range) => range.matches(&target.version) || (unchanged && text == "*"),
                    Selector::Tag(_) => unchanged,
                };
                if fits { Self::To(target) } else { Self::Loose }
            }
            (
                Some(target),
                Spec::Git(_) | Spec::Url(_) | Spec::File(_) | Spec::Link(_) | Spec::Workspace(_),
            ) if unchanged && target.source != Source::Registry => Self::To(target),
            _ => Self::Loose,
        }
    }
}

/// A path means nothing once its package has left its author's machine.
pub(super) fn read_spec(text: &str, owner: Option<&Package>) -> Result<Spec> {
    let rebase = |path: &str| match owner.map(|owner| &owner.source) {
        None => Some(path.to_owned()),
        Some(Source::File(folder)) if !crate::is_tarball(folder) => Some(
            base::files::clean(std::path::Path::new(folder).join(path)).to_string_lossy().replace('\\', "/"),
        ),
        Some(_) => None,
    };
    let spec = match Spec::parse(text)? {
        Spec::File(path) => rebase(&path).map(Spec::File),
        Spec::Link(path) => rebase(&path).map(Spec::Link),
        Spec::Workspace(_) if owner.is_some() => None,
        spec => Some(spec),
    };
    spec.ok_or_else(|| {
        problem!("`{text}` names a folder on the author's machine")
            .hint("ask the author to publish it with a version range there, or choose another version")
    })
}
