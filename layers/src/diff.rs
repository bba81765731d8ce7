//! What differs between two trees, by row and key.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use serde::Serialize;

use crate::{Row, RowState, Tree, Value, key, secrets};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RowChange {
    /// The id, or the name of a row that has none.
    pub row: String,
    pub name: Option<String>,
    pub kind: RowChangeKind,
    /// The label of the layer most responsible.
    pub layer: String,
    pub moved: Option<Transition<Position>>,
    /// Also set for the rows inside a group whose state changed.
    pub state: Option<Transition<RowState>>,
    /// For an added row, all that it sets. Empty for a removed one.
    pub keys: Vec<KeyChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowChangeKind {
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Transition<T> {
    pub old: T,
    pub new: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    /// `None` at the top level.
    pub group: Option<String>,
    /// The row before it; `None` for the first.
    pub after: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeyChange {
    /// The dotted path from the row, such as `config.model` or `inject`.
    pub key: String,
    pub kind: KeyChangeKind,
    pub old: Option<Value>,
    pub new: Option<Value>,
    pub layer: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KeyChangeKind {
    Added,
    Changed,
    Dropped,
}

/// Removed rows first, then the others in the order of the new tree.
pub fn diff(old: &Tree, new: &Tree, show_secrets: bool) -> Vec<RowChange> {
    let (old, new) = (Side::new(old), Side::new(new));
    let partners = pair(&old.rows, &new.rows);
    let moved = moved_rows(&old.rows, &new.rows, &partners);
    let mut is_removed = vec![true; old.rows.len()];
    partners.iter().flatten().for_each(|&partner| is_removed[partner] = false);
    let removed = (0..old.rows.len()).filter(|&index| is_removed[index]);
    let mut changes: Vec<_> = removed.map(|index| old.at(index).change(RowChangeKind::Removed)).collect();
    for (index, partner) in partners.into_iter().enumerate() {
        let (old, new) = (partner.map(|partner| old.at(partner)), new.at(index));
        let keys = key_changes(old, new, show_secrets);
        let Some(old) = old else {
            changes.push(RowChange { keys, ..new.change(RowChangeKind::Added) });
            continue;
        };
        let moved = moved[index].then(|| Transition { old: old.position(), new: new.position() });
        let state = Some(Transition { old: old.row().state, new: new.row().state })
            .filter(|state| state.old != state.new);
        let layer = match (&state, keys.first()) {
            (Some(_), _) => state_responsible(old, new).to_owned(),
            (None, Some(key)) => key.layer.clone(),
            (None, None) if moved.is_some() => new.inserter().to_owned(),
            (None, None) => continue,
        };
        changes.push(RowChange { layer, moved, state, keys, ..new.change(RowChangeKind::Changed) });
    }
    changes
}

struct Side<'a> {
    tree: &'a Tree,
    rows: Vec<Row<'a>>,
    /// For each row, the one before it in the same list.
    previous: Vec<Option<usize>>,
}

impl<'a> Side<'a> {
    fn new(tree: &'a Tree) -> Self {
        let (rows, mut last) = (tree.rows(), HashMap::new());
        let previous = rows.iter().enumerate().map(|(index, row)| last.insert(row.parent, index)).collect();
        Self { tree, rows, previous }
    }

    fn at(&'a self, index: usize) -> At<'a> {
        At { side: self, index }
    }
}

/// A row with its tree.
#[derive(Clone, Copy)]
struct At<'a> {
    side: &'a Side<'a>,
    index: usize,
}

impl<'a> At<'a> {
    fn row(self) -> &'a Row<'a> {
        &self.side.rows[self.index]
    }

    fn group(self) -> Option<Self> {
        self.row().parent.map(|parent| self.side.at(parent))
    }

    fn title(self) -> String {
        self.row().id.as_deref().or(self.row().name).unwrap_or("(unnamed)").to_owned()
    }

    fn inserter(self) -> &'a str {
        self.side.tree.label(self.row().layer)
    }

    fn position(self) -> Position {
        let previous = self.side.previous[self.index].map(|previous| self.side.at(previous));
        Position { group: self.group().map(Self::title), after: previous.map(Self::title) }
    }

    fn change(self, kind: RowChangeKind) -> RowChange {
        let (name, layer) = (self.row().name.map(str::to_owned), self.inserter().to_owned());
        RowChange { row: self.title(), name, kind, layer, moved: None, state: None, keys: Vec::new() }
    }

    /// The row without its id, and without the rows inside it, which are compared on their own.
    fn own_keys(self) -> Value {
        let Row { value, is_group, .. } = self.row();
        let is_rows =
            |key: &str, value: &Value| *is_group && key == "config" && matches!(value, Value::List(_));
        let own = value.entries().filter(|&(key, value)| key != "id" && !is_rows(key, value));
        own.map(|(key, value)| (key.to_owned(), value.clone())).collect()
    }

    /// Each layer that gave `path` a new value, with that value.
    fn history(self, path: &[&str]) -> Vec<(&'a str, Option<&'a Value>)> {
        let (row, tree) = (self.row(), self.side.tree);
        let writes = row
            .origin
            .steps
            .iter()
            .enumerate()
            .filter(|(index, step)| *index == 0 || step.wrote(path[0]).is_some());
        let mut history: Vec<_> =
            writes.map(|(_, step)| (tree.label(step.layer), key::get(&step.keys, path))).collect();
        history.dedup_by(|later, earlier| key::same(later.1, earlier.1));
        if history.is_empty() {
            // A saved dump only says which layers changed the row.
            let layer = if row.is_group { &row.layer } else { row.changed_by.last().unwrap_or(&row.layer) };
            history.push((tree.label(*layer), key::get(row.value, path)));
        }
        history
    }
}

/// The layer that gave the new value, or the one whose override has gone and let it show again.
fn responsible<'a>(old: Option<At<'a>>, new: At<'a>, path: &[&str]) -> &'a str {
    let (layer, value) = new.history(path).pop().unwrap_or_default();
    let before = old.map(|old| old.history(path)).unwrap_or_default();
    let was_overridden = before.iter().any(|&(label, earlier)| label == layer && key::same(earlier, value));
    if was_overridden { before.last().map_or(layer, |&(overrider, _)| overrider) } else { layer }
}

fn state_responsible<'a>(old: At<'a>, new: At<'a>) -> &'a str {
    let is_inherited = RowState::of(old.row().value) == RowState::of(new.row().value);
    match (old.group(), new.group()) {
        (Some(old), Some(new)) if is_inherited => state_responsible(old, new),
        (None, Some(group)) if is_inherited => responsible(None, group, &["disabled"]),
        _ => responsible(Some(old), new, &["disabled"]),
    }
}

fn key_changes(old: Option<At>, new: At, show_secrets: bool) -> Vec<KeyChange> {
    if old.is_some_and(|old| old.row().value.same(new.row().value)) {
        return Vec::new();
    }
    let (before, after) = (old.map(At::own_keys).unwrap_or_default(), new.own_keys());
    let masked = (!show_secrets).then(|| (secrets::mask(&before), secrets::mask(&after)));
    let shown = masked.as_ref().map_or((&before, &after), |(before, after)| (before, after));
    let is_expression = |row: &Value| RowState::of(row) == RowState::Conditional;
    let is_told_elsewhere = |top: &str| match old {
        None => top == "name",
        Some(_) => top == "disabled" && !is_expression(&before) && !is_expression(&after),
    };
    let mut changes = Vec::new();
    for top in key::union(Some(&before), Some(&after)).filter(|top| !is_told_elsewhere(top)) {
        for found in key::differences(before.get(top), after.get(top)) {
            let path = [&[top], found.path.as_slice()].concat();
            let kind = match (found.old, found.new) {
                (None, _) => KeyChangeKind::Added,
                (_, None) => KeyChangeKind::Dropped,
                _ => KeyChangeKind::Changed,
            };
            let show = |key: &&str| if show_secrets { (*key).to_owned() } else { secrets::mask_key(key) };
            let shown_path: Vec<_> = path.iter().map(show).collect();
            changes.push(KeyChange {
                key: shown_path.join("."),
                kind,
                old: key::get(shown.0, &shown_path).cloned(),
                new: key::get(shown.1, &shown_path).cloned(),
                layer: responsible(old, new, &path).to_owned(),
            });
        }
    }
    changes
}

/// For each new row, the old row that it is: by id, or by name where it has no id.
fn pair<'a>(old: &'a [Row], new: &'a [Row]) -> Vec<Option<usize>> {
    let identity = |row: &'a Row| (row.id.as_deref(), if row.id.is_none() { row.name } else { None });
    let mut pairing = Pairing { partners: vec![None; new.len()], is_taken: vec![false; old.len()] };
    // Among rows that share an identity, those that are unchanged find each other first.
    let contents = |row: &Row| if row.is_group { String::new() } else { row.value.to_json() };
    pairing.by(old, new, |row| (identity(row), contents(row)));
    pairing.by(old, new, identity);
    pairing.partners
}

struct Pairing {
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairing {
    fn by<'a, T, K: Eq + Hash>(&mut self, old: &'a [T], new: &'a [T], key: impl Fn(&'a T) -> K) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, row) in old.iter().enumerate().filter(|&(index, _)| !self.is_taken[index]) {
            waiting.entry(key(row)).or_default().push_back(index);
        }
        for (row, partner) in new.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            *partner = waiting.get_mut(&key(row)).and_then(VecDeque::pop_front);
            if let Some(index) = *partner {
                self.is_taken[index] = true;
            }
        }
    }
}

/// Marks the rows that changed group, and the fewest others that explain the new order.
fn moved_rows(old: &[Row], new: &[Row], partners: &[Option<usize>]) -> Vec<bool> {
    let mut moved: Vec<_> = partners.iter().map(Option::is_some).collect();
    let mut lists: HashMap<Option<usize>, Vec<(usize, usize)>> = HashMap::new();
    for (index, row) in new.iter().enumerate() {
        let stays_in_group =
            |&partner: &usize| row.parent.map(|group| partners[group]) == old[partner].parent.map(Some);
        if let Some(partner) = partners[index].filter(stays_in_group) {
            lists.entry(row.parent).or_default().push((index, partner));
        }
    }
    for list in lists.values() {
        // The longest run still in its old order: `ends[n]` is the best last row of a run of n + 1.
        let (mut ends, mut before) = (Vec::<usize>::new(), Vec::new());
        for (place, &(_, partner)) in list.iter().enumerate() {
            let length = ends.partition_point(|&end| list[end].1 < partner);
            before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
            match ends.get_mut(length) {
                Some(end) => *end = place,
                None => ends.push(place),
            }
        }
        for place in std::iter::successors(ends.last().copied(), |&place| before[place]) {
            moved[list[place].0] = false;
        }
    }
    moved
}
