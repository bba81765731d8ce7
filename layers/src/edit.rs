//! Edits to the text of the profile's own patch, which keep its comments and style.
//!
//! Each works out the list of entries that the file should hold, and has [`yaml`] write the difference.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use base::{Remedy, Result, problem};

use crate::tree::is_overridable;
use crate::tree::{Step, StepKind, id_of, is_group};
use crate::{Dialect, Layer, Map, Row, Tree, Value, compose, key, yaml};

/// Sets one key of a row, restating the rest of `config`, which the host replaces whole.
pub fn set(
    below: &[Layer],
    text: &str,
    file: &Path,
    dialect: Dialect,
    row: &str,
    key: &str,
    value: Value,
) -> Result<String> {
    let mut patch = Patch::read(text, file, dialect)?;
    let tree = patch.over(below);
    let target = Target::find(&tree, below.len(), row, key)?;
    // The host takes any text, `no` included, for true.
    if target.top() == "disabled"
        && (target.path.len() > 1 || !matches!(value, Value::Bool(_) | Value::Js(_)))
    {
        return Err(problem!("`disabled` is a switch").hint("set it to true, false or a `!!js` expression"));
    }
    let mut wanted = target.row.value.clone();
    key::set(&mut wanted, &target.path, value)?;
    patch.write(&target, wanted.get(target.top()))?;
    patch.finish()
}

/// Undoes the profile's override of a key or, where it has none, takes the key away.
/// A key that has been taken away stays so. Without a key, removes all the profile's overrides of the row.
pub fn unset(
    below: &[Layer],
    text: &str,
    file: &Path,
    dialect: Dialect,
    row: &str,
    key: Option<&str>,
) -> Result<String> {
    let mut patch = Patch::read(text, file, dialect)?;
    let tree = patch.over(below);
    let Some(key) = key else {
        // An override may outlive its row, so only a name that matches nothing at all is a slip.
        if !patch
            .remove_entries(|entry| id_of(entry).as_deref() == Some(row) && entry.truthy("insert").is_none())
        {
            tree.row(row)?;
        }
        return patch.finish();
    };
    let mut target = Target::find(&tree, below.len(), row, key)?;
    let top = target.top().to_owned();
    let inherited = target.steps.iter().rfind(|step| !target.is_override(step) && step.wrote(&top).is_some());
    let inherited = inherited.map(|step| step.keys.clone()).unwrap_or_default();
    let mut wanted = target.row.value.clone();
    if key::get(&wanted, &target.path).is_none() {
        target.path = key::resolve(key, &inherited);
    }
    let (path, is_overridden) = (&target.path, target.overrides().next().is_some());
    let (current, original) = (key::get(&wanted, path), key::get(&inherited, path));
    let only_restates = is_overridden && key::same(wanted.get(&top), inherited.get(&top));
    let is_emptied = |value: &Value| *value == Value::Null || value.as_map().is_some_and(Map::is_empty);
    // Once an item has left a list, an index no longer means the same in both.
    let length = |row: &Value| key::get(row, &path[..path.len() - 1]).map_or(0, |list| list.items().len());
    let is_shortened = length(&wanted) < length(&inherited);
    match original {
        // A patch can only say `false` over a bundle's `disabled`, and the next unset would take that back.
        Some(_)
            if top == "disabled"
                && target.steps.iter().all(|step| step.layer != target.own || step.wrote(&top).is_none()) =>
        {
            return Err(problem!("the profile's patch does not set `disabled` of row `{row}`")
                .of_row(row)
                .hint("to turn the row on, set `disabled` to false"));
        }
        Some(_)
            if current.is_none()
                || (path.len() == 1 && !only_restates && current.is_some_and(is_emptied)) =>
        {
            return Ok(text.to_owned());
        }
        None if current.is_none() => {
            let missing = problem!("row `{row}` has no `{}`", path.join("."));
            return Err(missing.of_row(row).remedy(Remedy::SeeKeys));
        }
        Some(original) if only_restates || !(is_shortened || key::same(current, Some(original))) => {
            key::set(&mut wanted, path, original.clone())?;
        }
        _ => remove_with_emptied_parents(&mut wanted, path, original.is_none().then_some(&inherited)),
    }
    if key::same(wanted.get(&top), inherited.get(&top)) {
        patch.remove_overrides(&target);
    } else {
        patch.write(&target, wanted.get(&top))?;
    }
    patch.finish()
}

/// Appends an entry that inserts one row.
pub fn insert_row(text: &str, file: &Path, id: &str, name: &str) -> Result<String> {
    let mut patch = Patch::read(text, file, Dialect::default())?;
    if let Ok(existing) = patch.over(&[]).row(id) {
        return Err(problem!("there is already a row `{id}`")
            .at(file, existing.line)
            .hint("choose another id"));
    }
    let row = Value::from_iter([("id".into(), id.into()), ("name".into(), name.into())]);
    patch.entries.push(Value::from_iter([("insert".into(), vec![row].into())]));
    patch.finish()
}

/// Deletes the file's rows whose id and name are chosen, and its entries that address them.
pub fn remove_rows(
    text: &str,
    file: &Path,
    is_chosen: impl Fn(Option<&str>, Option<&str>) -> bool,
) -> Result<String> {
    let mut patch = Patch::read(text, file, Dialect::default())?;
    let mut remover = Remover { is_chosen: &is_chosen, gone: HashSet::new() };
    patch.entries.retain_mut(|entry| {
        let is_orphan = id_of(entry).is_some_and(|id| remover.gone.contains(&*id));
        // Only a group's `config` is a list of rows, and the group itself may be a bundle's.
        if let Some(Value::List(rows)) = entry.get_mut("config") {
            remover.remove(rows, is_orphan);
        }
        let is_emptied = match entry.get_mut("insert") {
            Some(Value::List(rows)) if !rows.is_empty() => {
                remover.remove(rows, is_orphan);
                rows.is_empty()
            }
            _ => false,
        };
        !is_orphan && !is_emptied
    });
    patch.finish()
}

struct Remover<'a> {
    is_chosen: &'a dyn Fn(Option<&str>, Option<&str>) -> bool,
    /// The ids that no longer name a row at this point of the file.
    gone: HashSet<String>,
}

impl Remover<'_> {
    fn remove(&mut self, rows: &mut Vec<Value>, all: bool) {
        rows.retain_mut(|row| {
            let id = id_of(row).map(Cow::into_owned);
            let name = row.get("name").and_then(Value::as_str);
            let goes = all || (row.as_map().is_some() && (self.is_chosen)(id.as_deref(), name));
            match id {
                Some(id) if goes => self.gone.insert(id),
                Some(id) => self.gone.remove(&id),
                None => false,
            };
            if is_group(row)
                && let Some(Value::List(children)) = row.get_mut("config")
            {
                self.remove(children, goes);
            }
            !goes
        });
    }
}

/// With `inherited`, also removes the maps that existed only to hold the key.
fn remove_with_emptied_parents(row: &mut Value, path: &[String], inherited: Option<&Value>) {
    key::remove(row, path);
    let Some(inherited) = inherited else { return };
    for parent in (1..path.len()).rev().map(|length| &path[..length]) {
        let is_empty = key::get(row, parent).and_then(Value::as_map).is_some_and(Map::is_empty);
        if is_empty && key::get(inherited, parent).is_none() {
            key::remove(row, parent);
        }
    }
}

/// The key of a row that an edit is about.
struct Target<'a> {
    row: Row<'a>,
    steps: Vec<Step>,
    path: Vec<String>,
    /// The index of the profile's layer.
    own: usize,
}

impl<'a> Target<'a> {
    fn find(tree: &'a Tree, own: usize, id: &str, key: &str) -> Result<Self> {
        let row = tree.row(id)?;
        let path = key::resolve(key, row.value);
        if path.iter().any(String::is_empty) && key::get(row.value, &path).is_none() {
            return Err(
                problem!("`{key}` is not a key").hint("write a dotted path, such as `retry.attempts`")
            );
        }
        if row.is_group && path[0] == "config" {
            return Err(
                problem!("`{id}` is a group, whose config is its rows").hint("name one of its rows instead")
            );
        }
        if !row.origin.addressable && row.layer != own {
            return Err(problem!("no patch can reach row `{id}`, because of how its group was written")
                .at(row.file, row.line)
                .hint("restate the group's whole `config` in the profile's patch"));
        }
        Ok(Self { steps: row.steps().into_owned(), row, path, own })
    }

    /// The row's own key, which a patch replaces whole.
    fn top(&self) -> &str {
        &self.path[0]
    }

    fn is_override(&self, step: &Step) -> bool {
        step.layer == self.own && step.kind == StepKind::Set
    }

    fn overrides(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| self.is_override(step) && step.wrote(self.top()).is_some())
    }

    /// Where in the profile's file the key belongs: where it already is, or else with the row's other keys.
    fn home(&self) -> Option<&Step> {
        let own = self.steps.iter().filter(|step| step.layer == self.own);
        let applied = own.filter(|step| matches!(step.kind, StepKind::Inserted | StepKind::Set));
        applied.max_by_key(|step| step.wrote(self.top()).is_some())
    }
}

struct Patch<'a> {
    text: &'a str,
    dialect: Dialect,
    layer: Layer,
    /// What the file is to hold.
    entries: Vec<Value>,
}

impl<'a> Patch<'a> {
    fn read(text: &'a str, file: &Path, dialect: Dialect) -> Result<Self> {
        let layer = Layer::parse(file.display().to_string(), file, text.as_bytes(), dialect)?;
        Ok(Self { text, dialect, entries: layer.entries().to_vec(), layer })
    }

    fn over(&self, below: &[Layer]) -> Tree {
        compose(&[below, std::slice::from_ref(&self.layer)].concat(), self.dialect)
    }

    /// Gives the row's own key a value, or the nearest thing to none.
    fn write(&mut self, target: &Target, value: Option<&Value>) -> Result<()> {
        let (top, home) = (target.top(), target.home());
        // A patch cannot delete, so over an earlier value it says "nothing".
        let nothing = || match top {
            "disabled" => false.into(),
            "config" => Value::Map(Map::default()),
            _ => Value::Null,
        };
        let Some(home) = home else {
            let id = target.row.value.get("id").cloned().unwrap_or_default();
            self.entries.push(Value::from_iter([
                ("id".into(), id),
                (top.into(), value.cloned().unwrap_or_else(nothing)),
            ]));
            return Ok(());
        };
        let Some(Value::Map(keys)) = locate(&mut self.entries, home) else {
            let lost =
                problem!("the entry to change is not written out in the file").in_file(&self.layer.file);
            return Err(lost.hint("make the change by hand"));
        };
        if value.is_none() && home.kind == StepKind::Inserted {
            keys.remove(top);
        } else {
            keys.insert(top, value.cloned().unwrap_or_else(nothing));
        }
        Ok(())
    }

    /// Takes the row's own key out of each override, and drops those that then say nothing.
    fn remove_overrides(&mut self, target: &Target) {
        let starts: HashSet<_> = target.overrides().map(|step| step.keys.start()).collect();
        self.entries.retain_mut(|entry| {
            let is_override = starts.contains(&entry.start());
            !(is_override && key::remove(entry, &target.path[..1]).is_some())
                || entry.entries().any(|(key, _)| is_overridable(key))
        });
    }

    fn remove_entries(&mut self, is_chosen: impl Fn(&Value) -> bool) -> bool {
        self.entries.extract_if(.., |entry| is_chosen(entry)).count() > 0
    }

    fn finish(self) -> Result<String> {
        let Layer { file, repair, entries, .. } = &self.layer;
        let text = repair.as_ref().map_or(self.text, |repair| &repair.text);
        yaml::rewrite(text, file, self.dialect, entries, &Value::List(self.entries))
    }
}

/// The entry or the inserted row that a step was read from.
fn locate<'a>(values: &'a mut [Value], step: &Step) -> Option<&'a mut Value> {
    values.iter_mut().rev().find_map(|value| {
        if value.start() == step.keys.start() {
            return Some(value);
        }
        let inner = if value.truthy("insert").is_some() { "insert" } else { "config" };
        if let Value::List(rows) = value.get_mut(inner)? { locate(rows, step) } else { None }
    })
}
