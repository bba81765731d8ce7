//! Applies layers in one pass, noting which of them changed each row.
//!
//! Rows live in an arena and borrow their values from the layers, so a patch costs no more than
//! its own size however large the tree is.

use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;

use crate::tree::{Origin, Source, Step, StepKind, is_overridable};
use crate::{Dialect, Layer, Map, Skipped, Tree, Value, yaml};

pub fn compose(layers: &[Layer], dialect: Dialect) -> Tree {
    let mut composer = Composer { layers, dialect, lists: vec![List::default()], ..Composer::default() };
    for (index, layer) in layers.iter().enumerate() {
        composer.layer = index;
        for entry in layer.entries() {
            if let Err(message) = composer.apply(entry) {
                composer.warnings.push(Skipped { layer: index, line: entry.line().unwrap_or(1), message });
            }
        }
        composer.note_changes();
    }
    let roots = std::mem::take(&mut composer.lists[ROOT].rows);
    Tree {
        sources: layers
            .iter()
            .map(|layer| Source { label: layer.label.clone(), file: layer.file.clone() })
            .collect(),
        values: roots.iter().map(|&row| composer.value(row, None)).collect(),
        origins: roots.iter().map(|&row| composer.origin(row)).collect(),
        warnings: composer.warnings,
    }
}

type RowId = usize;
type ListId = usize;
const ROOT: ListId = 0;

/// What a row holds under a key.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Value(&'a Value),
    /// A `config` that is a list, which any later layer may turn into a group and add to.
    Rows {
        list: ListId,
        length: usize,
    },
}

struct Node<'a> {
    written: &'a Value,
    /// The keys that differ from `written`.
    slots: IndexMap<&'a str, Slot<'a>>,
    /// What a name that is a path resolves to.
    url: Option<Value>,
    list: ListId,
    origin: Origin,
}

#[derive(Default)]
struct List {
    rows: Vec<RowId>,
    owner: Option<RowId>,
    depth: usize,
}

/// What each key that the current layer wrote held before it.
type Journal<'a> = HashMap<(RowId, &'a str), Option<Slot<'a>>>;

/// JavaScript's `Map` tells `1` from `"1"`, and never finds an object by its contents.
#[derive(PartialEq, Eq, Hash)]
enum Address<'a> {
    Text(&'a str),
    Number(u64),
    True,
}

fn address(id: &Value) -> Option<Address<'_>> {
    match id {
        Value::String(text) => Some(Address::Text(text)),
        Value::Number(number) => Some(Address::Number(number.to_bits())),
        Value::Bool(true) => Some(Address::True),
        _ => None,
    }
}

#[derive(Default)]
struct Composer<'a> {
    layers: &'a [Layer],
    dialect: Dialect,
    layer: usize,
    nodes: Vec<Node<'a>>,
    lists: Vec<List>,
    addresses: HashMap<Address<'a>, RowId>,
    journal: Journal<'a>,
    warnings: Vec<Skipped>,
}

impl<'a> Composer<'a> {
    /// Fails with the host's words for why the entry is skipped.
    fn apply(&mut self, entry: &'a Value) -> Result<(), String> {
        match (entry.truthy("id"), entry.truthy("insert")) {
            (None, None) => Err("patch: id is required for non-insert patches".into()),
            (None, Some(rows)) => {
                self.append(ROOT, rows.items(), entry.line(), true, true);
                Ok(())
            }
            (Some(id), Some(rows)) => self.insert_into(id, rows.items(), entry),
            (Some(id), None) => self.overwrite(id, entry),
        }
    }

    fn find(&self, id: &'a Value) -> Option<RowId> {
        self.addresses.get(&address(id)?).copied()
    }

    fn insert_into(&mut self, id: &'a Value, rows: &'a [Value], entry: &Value) -> Result<(), String> {
        let skipped = |why: &str| format!("patch insert: entry {} {why}", id.to_json());
        let group = self.find(id).ok_or_else(|| skipped("not found"))?;
        if !self.is_group(group) {
            return Err(skipped("is not a group"));
        }
        if self.lists[self.nodes[group].list].depth >= yaml::MAX_DEPTH {
            return Err(skipped(&format!("is nested deeper than the limit of {} groups", yaml::MAX_DEPTH)));
        }
        let list = self.children(group).unwrap_or_else(|| self.new_list(group));
        let slot = self.append(list, rows, entry.line(), true, true);
        self.write(group, "config", slot);
        self.record(group, StepKind::Extended, entry);
        Ok(())
    }

    fn overwrite(&mut self, id: &'a Value, entry: &'a Value) -> Result<(), String> {
        let row = self.find(id).ok_or_else(|| format!("patch: entry {} not found", id.to_json()))?;
        let name = self.nodes[row].url.as_ref().or(self.nodes[row].written.get("name"));
        if let Some(guard) =
            entry.truthy("name").filter(|&guard| address(guard).is_none() || Some(guard) != name)
        {
            let (id, guard, name) =
                (id.to_json(), guard.to_json(), name.map_or("undefined".into(), Value::to_json));
            self.record(row, StepKind::Guarded, entry);
            return Err(format!("patch: name mismatch for {id} (expected {name}, got {guard}), skipping"));
        }
        let is_group = entry.get("group").map_or(self.is_group(row), Value::is_truthy);
        for (key, value) in entry.entries().filter(|(key, _)| is_overridable(key)) {
            if key == "config" && self.dialect.core_schema {
                self.forget_children(row);
            }
            let slot = match (key, value) {
                ("config", Value::List(rows)) => {
                    let list = self.new_list(row);
                    self.append(list, rows, entry.line(), is_group && self.dialect.core_schema, false)
                }
                _ => Slot::Value(value),
            };
            self.write(row, key, slot);
        }
        self.record(row, StepKind::Set, entry);
        Ok(())
    }

    fn append(
        &mut self,
        list: ListId,
        rows: &'a [Value],
        line: Option<usize>,
        addressable: bool,
        inserted: bool,
    ) -> Slot<'a> {
        for written in rows {
            let row = self.nodes.len();
            let line = written.line().or(line);
            let name = if inserted && self.dialect.file_urls {
                written.get("name").and_then(Value::as_str)
            } else {
                None
            };
            let url = name.and_then(|name| file_url(name, &self.layers[self.layer].file)).map(Value::String);
            let origin = Origin {
                layer: self.layer,
                line: line.unwrap_or(1),
                addressable: false,
                written_name: url.as_ref().and(name).map(Value::from),
                ..Origin::default()
            };
            self.nodes.push(Node { written, slots: IndexMap::new(), url, list, origin });
            self.lists[list].rows.push(row);
            if addressable && let Some(address) = written.truthy("id").and_then(address) {
                self.nodes[row].origin.addressable = true;
                if let Some(shadowed) = self.addresses.insert(address, row) {
                    self.nodes[shadowed].origin.addressable = false;
                }
            }
            if let Some(Value::List(children)) = written.get("config") {
                let (list, is_group) = (self.new_list(row), self.is_group(row));
                let slot = self.append(list, children, line, addressable && is_group, inserted && is_group);
                self.nodes[row].slots.insert("config", slot);
            }
        }
        Slot::Rows { list, length: self.lists[list].rows.len() }
    }

    fn new_list(&mut self, owner: RowId) -> ListId {
        let depth = self.lists[self.nodes[owner].list].depth + 1;
        self.lists.push(List { rows: Vec::new(), owner: Some(owner), depth });
        self.lists.len() - 1
    }

    fn forget_children(&mut self, row: RowId) {
        for child in self.children(row).map(|list| self.lists[list].rows.clone()).unwrap_or_default() {
            let node = &self.nodes[child];
            if node.origin.addressable
                && let Some(address) = node.written.get("id").and_then(address)
            {
                self.addresses.remove(&address);
            }
            self.forget_children(child);
        }
    }

    fn slot(&self, row: RowId, key: &str) -> Option<Slot<'a>> {
        let node = &self.nodes[row];
        node.slots.get(key).copied().or_else(|| node.written.get(key).map(Slot::Value))
    }

    fn is_group(&self, row: RowId) -> bool {
        matches!(self.slot(row, "group"), Some(Slot::Value(flag)) if flag.is_truthy())
    }

    fn children(&self, row: RowId) -> Option<ListId> {
        if let Slot::Rows { list, .. } = self.nodes[row].slots.get("config")? { Some(*list) } else { None }
    }

    fn write(&mut self, row: RowId, key: &'a str, slot: Slot<'a>) {
        let before = self.slot(row, key);
        self.journal.entry((row, key)).or_insert(before);
        self.nodes[row].slots.insert(key, slot);
    }

    fn record(&mut self, row: RowId, kind: StepKind, entry: &Value) {
        let node = &mut self.nodes[row];
        if node.origin.steps.is_empty() {
            node.origin.steps.push(Step::inserted(&node.origin, node.written));
        }
        let line = entry.line().unwrap_or(1);
        node.origin.steps.push(Step { kind, layer: self.layer, line, keys: entry.clone() });
    }

    /// Credits the finished layer with each older row that it left different, and the groups around it.
    fn note_changes(&mut self) {
        let journal = std::mem::take(&mut self.journal);
        for (&(row, key), &before) in &journal {
            if self.nodes[row].origin.layer == self.layer {
                continue;
            }
            let changed = match (before, self.slot(row, key)) {
                (Some(Slot::Value(old)), Some(Slot::Value(new))) => !old.same_json(new),
                (Some(Slot::Rows { list: a, length: old }), Some(Slot::Rows { list: b, length: new }))
                    if a == b =>
                {
                    old != new
                }
                (Some(old @ Slot::Rows { .. }), Some(new @ Slot::Rows { .. })) => {
                    !self.slot_value(old, Some(&journal)).same_json(&self.slot_value(new, None))
                }
                _ => true,
            };
            for row in changed.then(|| self.path_to_root(row)).flatten().unwrap_or_default() {
                let changed_by = &mut self.nodes[row].origin.changed_by;
                if changed_by.last() != Some(&self.layer) {
                    changed_by.push(self.layer);
                }
            }
        }
    }

    /// A row and the groups around it; `None` once a replaced `config` has cut it off.
    fn path_to_root(&self, mut row: RowId) -> Option<Vec<RowId>> {
        let mut path = vec![row];
        while let Some(owner) = self.lists[self.nodes[row].list].owner {
            self.children(owner).filter(|&list| list == self.nodes[row].list)?;
            path.push(owner);
            row = owner;
        }
        Some(path)
    }

    /// A row as it is now, or as it was before the writes in `undone`.
    fn value(&self, row: RowId, undone: Option<&Journal<'a>>) -> Value {
        let Node { written, slots, url, .. } = &self.nodes[row];
        if slots.is_empty() && url.is_none() {
            return (*written).clone();
        }
        let mut map = Map::starting_at(written.start());
        let added = slots.keys().copied().filter(|key| written.get(key).is_none());
        for key in written.entries().map(|(key, _)| key).chain(added) {
            let slot = undone
                .and_then(|journal| journal.get(&(row, key)).copied())
                .unwrap_or_else(|| self.slot(row, key));
            let slot = if key == "name" { url.as_ref().map(Slot::Value).or(slot) } else { slot };
            if let Some(slot) = slot {
                map.push(key.to_owned(), self.slot_value(slot, undone), written.line_of(key));
            }
        }
        map.order_keys();
        Value::Map(map)
    }

    fn slot_value(&self, slot: Slot, undone: Option<&Journal<'a>>) -> Value {
        match slot {
            Slot::Value(value) => value.clone(),
            Slot::Rows { list, length } => Value::List(
                self.lists[list].rows[..length].iter().map(|&row| self.value(row, undone)).collect(),
            ),
        }
    }

    fn origin(&mut self, row: RowId) -> Origin {
        let children =
            self.children(row).map(|list| std::mem::take(&mut self.lists[list].rows)).unwrap_or_default();
        let children = children.into_iter().map(|child| self.origin(child)).collect();
        Origin { children, ..std::mem::take(&mut self.nodes[row].origin) }
    }
}

/// Node's `pathToFileURL` of a name that is a path.
fn file_url(name: &str, patch_file: &Path) -> Option<String> {
    if !(name.starts_with("./") || name.starts_with("../") || Path::new(name).has_root()) {
        return None;
    }
    let url = url::Url::from_file_path(base::files::clean(patch_file.parent()?.join(name))).ok()?;
    let escape = |c: char| if "[]^|~\\".contains(c) { format!("%{:02X}", u32::from(c)) } else { c.into() };
    Some(url.as_str().chars().map(escape).collect())
}
