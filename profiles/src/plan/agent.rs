//! How the agent's files differ between two states of a profile.

use std::collections::BTreeSet;
use std::path::Path;

use base::text;
use layers::{KeyChange, KeyChangeKind, RowChangeKind, Tree, Value, yaml};
use serde::Serialize;

use crate::names::MANIFEST;
use crate::snapshot::Snapshot;

#[derive(Debug, Serialize)]
pub struct AgentChange {
    /// Its path in the profile.
    pub file: String,
    pub kind: RowChangeKind,
    /// For the settings, and for a preset that changed. Each key starts with its section or row.
    pub keys: Vec<KeyChange>,
}

/// What a lockfile would take for a change, and in settings and presets also a changed secret.
pub fn agent_changes(old: &Snapshot, new: &Snapshot, show_secrets: bool) -> Vec<AgentChange> {
    let digests = [old, new].map(Snapshot::agent_digests);
    let mut changes = Vec::new();
    for file in digests.iter().flat_map(|digests| digests.keys()).collect::<BTreeSet<_>>() {
        let [was, is] = digests.each_ref().map(|digests| digests.get(file));
        let kind = match (was, is) {
            (None, _) => RowChangeKind::Added,
            (_, None) => RowChangeKind::Removed,
            _ => RowChangeKind::Changed,
        };
        let trees = [old, new].map(|files| rows_in(file, files.get(file)));
        let keys = match trees {
            [Some(old), Some(new)] => key_changes(&old, &new, show_secrets),
            _ => Vec::new(),
        };
        if was != is || !keys.is_empty() {
            changes.push(AgentChange { file: file.clone(), kind, keys });
        }
    }
    let [was, is] = [old, new].map(|files| files.manifest().map(|manifest| manifest.is_isolated()));
    if let (Ok(was), Ok(is)) = (was, is)
        && was != is
    {
        let (key, [old, new]) = ("dshpin.isolated".to_owned(), [was, is].map(|it| Some(Value::Bool(it))));
        let keys = vec![KeyChange { key, kind: KeyChangeKind::Changed, old, new, layer: String::new() }];
        changes.push(AgentChange { file: MANIFEST.to_owned(), kind: RowChangeKind::Changed, keys });
    }
    changes
}

/// A preset's rows, or the settings with a row for each section.
fn rows_in(file: &str, content: Option<&[u8]>) -> Option<Tree> {
    let path = Path::new(file);
    if path.ends_with("agent.cordis.yml") {
        return bundle::check::preset_rows(path, content?).ok();
    } else if !path.ends_with("settings.yaml") {
        return None;
    }
    let sections = yaml::parse(&text::decode_lossy(content.unwrap_or_default()), path).ok()?;
    let row = |(name, config): (&str, &Value)| {
        Value::from_iter([("name".to_owned(), name.into()), ("config".to_owned(), config.clone())])
    };
    Tree::from_dump(&yaml::emit(&Value::List(sections.entries().map(row).collect())), path).ok()
}

fn key_changes(old: &Tree, new: &Tree, show_secrets: bool) -> Vec<KeyChange> {
    let mut keys = Vec::new();
    for row in layers::diff(old, new, show_secrets) {
        let whole = |kind, old, new| KeyChange { key: row.row.clone(), kind, old, new, layer: String::new() };
        let name = row.name.as_deref().map(Value::from);
        match (row.kind, &row.state) {
            (RowChangeKind::Removed, _) => keys.push(whole(KeyChangeKind::Dropped, name, None)),
            (RowChangeKind::Added, _) if row.name.as_ref() != Some(&row.row) => {
                keys.push(whole(KeyChangeKind::Added, None, name))
            }
            (_, Some(state)) => {
                let [old, new] =
                    [state.old, state.new].map(|it| Some(format!("{it:?}").to_lowercase().into()));
                keys.push(whole(KeyChangeKind::Changed, old, new))
            }
            _ => {}
        }
        for change in row.keys {
            let key = format!("{}.{}", row.row, change.key.strip_prefix("config.").unwrap_or(&change.key));
            keys.push(KeyChange { key, ..change });
        }
    }
    keys
}
