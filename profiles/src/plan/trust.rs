//! What a change asks the user to trust: what new code can touch, and what others' layers set.

use std::collections::BTreeSet;
use std::path::Path;

use base::{Problem, text};
use bundle::check::preset_rows;
use bundle::reach::Reach;
use bundle::sensitive;
use layers::{Dialect, Tree, yaml};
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
    let mut problems = sensitive::changes(old, new, &|layer| foreign.contains(new.label(layer)));
    if is_import && let Some(imported) = &intent.files {
        let folder = imported.agent_folder().unwrap_or_default();
        for (path, content) in imported.agent_files() {
            let name = &format!("{folder}/{path}");
            problems.extend(in_agent_file(&change.profile.dir.join(name), change.before.get(name), content));
        }
    }
    problems
}

/// The same for the settings and the presets in a profile's agent folder.
fn in_agent_file(file: &Path, old: Option<&[u8]>, new: &[u8]) -> Vec<Problem> {
    if file.ends_with("settings.yaml") {
        let parse = |bytes| yaml::parse(&text::decode_lossy(bytes), file).unwrap_or_default();
        let problems = sensitive::changed_settings(&parse(old.unwrap_or_default()), &parse(new));
        return problems.into_iter().map(|problem| problem.in_file(file)).collect();
    }
    if file.ends_with("agent.cordis.yml")
        && let Ok(new) = preset_rows(file, new)
    {
        let old = old.and_then(|old| preset_rows(file, old).ok());
        return sensitive::changes(
            &old.unwrap_or_else(|| layers::compose(&[], Dialect::default())),
            &new,
            &|_| true,
        );
    }
    Vec::new()
}
