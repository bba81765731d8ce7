//! Why a row, or one of its keys, has the value that it has.

use std::collections::HashSet;
use std::path::PathBuf;

use base::Result;
use serde::Serialize;

use crate::tree::is_overridable;
use crate::tree::{Step, StepKind, id_of};
use crate::{Dialect, Layer, Row, RowState, Value, compose, key, secrets};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    pub row: String,
    pub name: Option<String>,
    pub state: RowState,
    /// The dotted path from the row, such as `config.model`.
    pub key: Option<String>,
    /// In the order in which they apply.
    pub touches: Vec<Touch>,
    /// The whole row or the key's value in the final tree; `None` for a key that is absent.
    pub value: Option<Value>,
}

/// What one entry of a layer did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Touch {
    pub label: String,
    pub file: PathBuf,
    pub line: usize,
    pub action: Action,
    /// What the entry says of the key, or without a key all that it says.
    pub value: Option<Value>,
    /// Without a key: the paths inside `config` that the entry left out.
    pub dropped: Vec<String>,
    /// Whether the entry has the last word on the key, or on any key of the row.
    pub won: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Inserted,
    Set,
    /// Replaced `config` without restating the key.
    Dropped,
    /// Added rows to the group.
    Extended,
    /// Its `name` is not the row's.
    Skipped,
    /// Has the row's id but did not reach it, as when it comes before the row is inserted.
    Unmatched,
}

pub fn explain(
    layers: &[Layer],
    dialect: Dialect,
    row: &str,
    key: Option<&str>,
    show_secrets: bool,
) -> Result<Explanation> {
    let tree = compose(layers, dialect);
    let found = tree.row(row)?;
    let steps = with_unmatched(&found, layers);
    let path = key.map(|key| {
        let versions = [found.value].into_iter().chain(steps.iter().rev().map(|step| &step.keys));
        let mut paths = versions.map(|version| (key::resolve(key, version), version));
        let existing = paths.find(|(path, version)| key::get(version, path).is_some());
        existing.map_or_else(|| key::resolve(key, found.value), |(path, _)| path)
    });
    let shown = |value: &Value| {
        let whole = if show_secrets { value.clone() } else { secrets::mask(value) };
        key::get(&whole, path.as_deref().unwrap_or_default()).cloned()
    };
    let touch = |step: &Step| Touch {
        label: tree.label(step.layer).to_owned(),
        file: tree.file(step.layer).to_owned(),
        line: step.line,
        action: match step.kind {
            StepKind::Inserted => Action::Inserted,
            StepKind::Set => Action::Set,
            StepKind::Extended => Action::Extended,
            StepKind::Guarded => Action::Skipped,
            StepKind::Unmatched => Action::Unmatched,
        },
        value: shown(&step.keys),
        dropped: Vec::new(),
        won: false,
    };
    let mut touches =
        path.as_ref().map_or_else(|| row_touches(&steps, touch), |path| key_touches(&steps, path, touch));
    if !show_secrets {
        for key in touches.iter_mut().flat_map(|touch| &mut touch.dropped) {
            *key = secrets::mask_key(key);
        }
    }
    Ok(Explanation {
        row: row.to_owned(),
        name: found.name.map(str::to_owned),
        state: found.state,
        key: path.as_ref().map(|path| path.join(".")),
        touches,
        value: shown(found.value),
    })
}

fn with_unmatched(row: &Row, layers: &[Layer]) -> Vec<Step> {
    let mut steps = row.steps().into_owned();
    let reached: HashSet<_> = steps.iter().skip(1).map(|step| (step.layer, step.line)).collect();
    for (index, layer) in layers.iter().enumerate() {
        for entry in layer.entries().iter().filter(|entry| id_of(entry).as_deref() == row.id.as_deref()) {
            let line = entry.line().unwrap_or(1);
            if !reached.contains(&(index, line)) && entry.truthy("insert").is_none() {
                steps.push(Step { kind: StepKind::Unmatched, layer: index, line, keys: entry.clone() });
            }
        }
    }
    steps.sort_by_key(|step| (step.layer, step.line));
    steps
}

fn row_touches(steps: &[Step], touch: impl Fn(&Step) -> Touch) -> Vec<Touch> {
    let mut touches: Vec<_> = steps.iter().map(touch).collect();
    let mut config = None;
    for (step, touch) in steps.iter().zip(&mut touches) {
        if let Some(new) = step.wrote("config") {
            touch.dropped = config.replace(new).map(|old| key::dropped(old, new)).unwrap_or_default();
        }
        let says = |key: &str| key != "id" && (step.kind != StepKind::Set || is_overridable(key));
        let said = touch.value.iter().flat_map(Value::entries).filter(|(key, _)| says(key));
        touch.value = Some(said.map(|(key, value)| (key.to_owned(), value.clone())).collect());
    }
    let mut decided = HashSet::new();
    for (step, touch) in steps.iter().zip(&mut touches).rev() {
        touch.won = step.kind == StepKind::Extended && !decided.contains("config");
        for (key, _) in
            step.keys.entries().filter(|(key, _)| is_overridable(key) && step.wrote(key).is_some())
        {
            touch.won |= decided.insert(key);
        }
        touch.won |= step.kind == StepKind::Inserted && decided.is_empty();
    }
    touches
}

fn key_touches(steps: &[Step], path: &[String], touch: impl Fn(&Step) -> Touch) -> Vec<Touch> {
    let (mut touches, mut winner, mut is_set) = (Vec::new(), None, false);
    for step in steps {
        let has_key = key::get(&step.keys, path).is_some();
        let applies = step.wrote(&path[0]).is_some();
        let drops = applies && is_set && !has_key;
        if !(has_key || drops || step.kind == StepKind::Inserted) {
            continue;
        }
        if applies && (has_key || drops) {
            (winner, is_set) = (Some(touches.len()), has_key);
        }
        let mut deepest_first = (0..path.len()).rev();
        let line =
            deepest_first.find_map(|depth| key::get(&step.keys, &path[..depth])?.line_of(&path[depth]));
        let touch = Touch { line: line.unwrap_or(step.line), ..touch(step) };
        touches.push(if drops { Touch { action: Action::Dropped, ..touch } } else { touch });
    }
    if let Some(winner) = winner {
        touches[winner].won = true;
    }
    touches
}
