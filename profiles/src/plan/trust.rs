//! What a change asks the user to trust: what new code can touch, and what others' layers set.

use std::collections::BTreeSet;

use base::Problem;
use bundle::reach::Reach;
use bundle::sensitive;
use layers::Tree;
use serde::Serialize;

use super::change::Change;
use super::intent::Mode;
use crate::stack::{Origin, Stack};

/// What a dependency can do after a change, and could not before.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NewReach {
    pub name: String,
    /// Whether an earlier version was read, so that this is only the difference.
    pub is_update: bool,
    pub abilities: Reach,
    /// What a trial saw its rows register.
    pub tools: BTreeSet<String>,
    pub services: BTreeSet<String>,
}

impl NewReach {
    pub fn is_empty(&self) -> bool {
        self.abilities.is_empty() && self.tools.is_empty() && self.services.is_empty()
    }
}

/// Warns of the sensitive settings that bundles change. In an import, the profile's own layers are
/// someone else's too.
pub fn sensitive_settings(change: &Change, stack: &Stack, old: &Tree, new: &Tree) -> Vec<Problem> {
    let intent = change.intent;
    let is_import = intent.mode == Mode::Edit && intent.files.is_some() && intent.folder.is_none();
    let is_foreign = |origin: Origin| match origin {
        Origin::Bundle => true,
        Origin::Profile | Origin::Overlay => is_import,
        _ => false,
    };
    let foreign: BTreeSet<_> =
        stack.iter().filter(|(origin, _)| is_foreign(*origin)).map(|(_, layer)| &*layer.label).collect();
    sensitive::changes(old, new, &|layer| foreign.contains(new.label(layer)))
}
