//! The composed rows, and where each came from.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base::{Result, problem};
use indexmap::IndexSet;
use serde::Serialize;

use crate::{LockFormat, Value, key, secrets, yaml};

const HEADER: &str = "# == ";
const PATCHED_BY: &str = ", patched by ";

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(crate) sources: Vec<Source>,
    pub(crate) values: Vec<Value>,
    /// One for each of `values`.
    pub(crate) origins: Vec<Origin>,
    pub(crate) warnings: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub label: String,
    pub file: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub layer: usize,
    pub line: usize,
    pub changed_by: Vec<usize>,
    /// Whether an entry with the row's id reaches this row.
    pub addressable: bool,
    /// The name as written, where it has become a URL.
    pub written_name: Option<Value>,
    /// Empty for a row that no entry has addressed.
    pub steps: Vec<Step>,
    /// One for each item, where `config` is a list.
    pub children: Vec<Origin>,
}

/// An entry that reached a row.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub kind: StepKind,
    pub layer: usize,
    pub line: usize,
    /// The entry, or the row as it was inserted.
    pub keys: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Inserted,
    Set,
    /// Added rows to the group.
    Extended,
    /// Skipped, because its `name` is not the row's.
    Guarded,
    /// Has the row's id, but did not reach it.
    Unmatched,
}

impl Step {
    pub fn inserted(origin: &Origin, row: &Value) -> Self {
        Self { kind: StepKind::Inserted, layer: origin.layer, line: origin.line, keys: row.clone() }
    }

    /// What the step put under one of the row's own keys.
    pub fn wrote(&self, key: &str) -> Option<&Value> {
        let applies = self.kind == StepKind::Inserted || (self.kind == StepKind::Set && is_overridable(key));
        if applies { self.keys.get(key) } else { None }
    }
}

/// An entry that changed nothing, which the host warns about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub layer: usize,
    pub line: usize,
    pub message: String,
}

/// Keys that a row lost because an entry replaced its `config` without restating them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dropped {
    pub layer: usize,
    pub line: usize,
    pub row: String,
    /// Dotted paths inside `config`.
    pub keys: Vec<String>,
}

/// Ordered so that a row's state is the greatest of its own and its groups'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowState {
    Enabled,
    /// A `!!js` expression decides.
    Conditional,
    Disabled,
}

impl RowState {
    /// What a row's own `disabled` says.
    pub(crate) fn of(row: &Value) -> Self {
        match row.truthy("disabled") {
            None => Self::Enabled,
            Some(Value::Js(_)) => Self::Conditional,
            Some(_) => Self::Disabled,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub id: Option<String>,
    pub name: Option<&'a str>,
    pub value: &'a Value,
    pub is_group: bool,
    pub state: RowState,
    /// The place in [`Tree::rows`] of the group that holds it.
    pub parent: Option<usize>,
    /// The layer that inserted it, at `file` and `line`.
    pub layer: usize,
    pub file: &'a Path,
    pub line: usize,
    /// The later layers that changed it or a row inside it.
    pub changed_by: &'a [usize],
    pub(crate) origin: &'a Origin,
}

impl Row<'_> {
    /// The layer that has the last word on one of the row's own keys, and the line in its file.
    pub fn set_at(&self, key: &str) -> (usize, usize) {
        let last = self.origin.steps.iter().rfind(|step| step.wrote(key).is_some());
        let (layer, keys, line) =
            last.map_or((self.layer, self.value, self.line), |step| (step.layer, &step.keys, step.line));
        (layer, keys.line_of(key).unwrap_or(line))
    }

    /// The row's insertion, then each entry that reached it.
    pub(crate) fn steps(&self) -> Cow<'_, [Step]> {
        match self.origin.steps.as_slice() {
            [] => vec![Step::inserted(self.origin, self.value)].into(),
            steps => steps.into(),
        }
    }
}

/// The group plugin mounts its `config` as rows even where the `group` flag is left out.
pub(crate) fn is_group(row: &Value) -> bool {
    let name = row.get("name").and_then(Value::as_str);
    row.truthy("group").is_some() || matches!(name, Some("cordis:group" | "@deepseek-ai/cordis-plugin-group"))
}

pub(crate) fn id_of(row: &Value) -> Option<Cow<'_, str>> {
    row.truthy("id").map(Value::to_text)
}

impl Tree {
    /// Reads what [`Self::dump`] or the host's `--dump-config` printed.
    pub fn from_dump(text: &str, file: &Path) -> Result<Self> {
        // A patch looks much like a dump, but its entries need no `name`.
        let has_headers = text.lines().any(|line| line.starts_with(HEADER));
        let is_row = |row: &Value| {
            row.as_map().is_some()
                && row.get("insert").is_none()
                && (has_headers || row.get("name").is_some())
        };
        let values = match yaml::parse(text, file)? {
            Value::Null => Vec::new(),
            Value::List(rows) if rows.iter().all(is_row) => rows,
            _ => {
                let wrong = problem!("this is not a saved dump, which is a list of rows").in_file(file);
                return Err(wrong.hint("save one with `--dump-config`, or pass a patch file with `--patch`"));
            }
        };
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let mut headers =
            lines.filter_map(|(text, line)| Some((text.strip_prefix(HEADER)?, line))).peekable();
        let unlabelled = file.display().to_string();
        let mut labels = IndexSet::new();
        let mut header = unlabelled.as_str();
        let mut origins = Vec::new();
        for row in &values {
            while let Some((next, _)) = headers.next_if(|&(_, line)| Some(line) < row.line()) {
                header = next;
            }
            let (inserter, patchers) = header.split_once(PATCHED_BY).unwrap_or((header, ""));
            let layer = labels.insert_full(inserter).0;
            let changed_by =
                patchers.split_terminator(", ").map(|label| labels.insert_full(label).0).collect();
            origins.push(Origin { changed_by, ..dumped_origin(row, layer) });
        }
        let sources =
            labels.into_iter().map(|label| Source { label: label.into(), file: file.into() }).collect();
        Ok(Self { sources, values, origins, warnings: Vec::new() })
    }

    /// Rows that one layer holds as they are, such as the plugins of a preset.
    pub fn of_rows(rows: &[Value], label: &str, file: &Path) -> Self {
        Self {
            sources: vec![Source { label: label.into(), file: file.into() }],
            values: rows.to_vec(),
            origins: rows.iter().map(|row| dumped_origin(row, 0)).collect(),
            warnings: Vec::new(),
        }
    }

    /// What the host prints for `--dump-config`.
    pub fn dump(&self) -> String {
        let headers: Vec<_> = self.origins.iter().map(|origin| self.header(origin)).collect();
        let (mut out, mut start) = (String::new(), 0);
        for run in headers.chunk_by(|a, b| a == b) {
            out.extend([HEADER, &run[0], "\n"]);
            yaml::emit_list(&mut out, &self.values[start..start + run.len()]);
            out.truncate(out.trim_end().len());
            out.push('\n');
            start += run.len();
        }
        if out.is_empty() { "\n".into() } else { out }
    }

    fn header(&self, origin: &Origin) -> String {
        let mut layers: Vec<_> =
            [origin.layer].into_iter().chain(origin.changed_by.iter().copied()).collect();
        // The several patch files of one bundle are one layer to the host.
        layers.dedup_by(|a, b| self.label(*a) == self.label(*b) && self.file(*a) != self.file(*b));
        let mut header = self.label(origin.layer).to_owned();
        for (index, &layer) in layers[1..].iter().enumerate() {
            header.extend([if index == 0 { PATCHED_BY } else { ", " }, self.label(layer)]);
        }
        header
    }

    pub fn label(&self, layer: usize) -> &str {
        self.sources.get(layer).map_or("", |source| &source.label)
    }

    pub fn file(&self, layer: usize) -> &Path {
        self.sources.get(layer).map_or(Path::new(""), |source| &source.file)
    }

    pub fn warnings(&self) -> &[Skipped] {
        &self.warnings
    }

    /// The list of top-level rows.
    pub fn to_value(&self) -> Value {
        Value::List(self.values.clone())
    }

    /// The rows as a lockfile shows them, with no secret in them.
    pub fn locked(&self, format: LockFormat) -> Value {
        let rows = format.without_secrets(&self.portable());
        if format == LockFormat::One { rows } else { secrets::mask(&rows) }
    }

    pub fn digest(&self, format: LockFormat) -> String {
        format.digest(&self.portable())
    }

    /// The rows as they are on every machine, with their names as written.
    fn portable(&self) -> Value {
        let mut rows = self.values.clone();
        restore_names(&mut rows, &self.origins);
        Value::List(rows)
    }

    /// Every row, each group followed by the rows inside it.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        self.collect_rows(&self.values, &self.origins, None, &mut rows);
        rows
    }

    /// The row that an entry with this id would reach, or else the last that has it.
    pub fn row(&self, id: &str) -> Result<Row<'_>> {
        let rows = self.rows();
        let with_id = rows.iter().filter(|row| row.id.as_deref() == Some(id));
        with_id.max_by_key(|row| row.origin.addressable).cloned().ok_or_else(|| {
            let named = rows.iter().find(|row| row.name == Some(id)).and_then(|row| row.id.as_deref());
            let near =
                named.or_else(|| base::text::closest(id, rows.iter().filter_map(|row| row.id.as_deref())));
            let hint = near.map_or("list the rows with `--dump-config`".into(), |near| {
                format!("did you mean `{near}`?")
            });
            problem!("there is no row `{id}`").hint(hint)
        })
    }

    fn collect_rows<'a>(
        &'a self,
        values: &'a [Value],
        origins: &'a [Origin],
        parent: Option<usize>,
        rows: &mut Vec<Row<'a>>,
    ) {
        let inherited = parent.map_or(RowState::Enabled, |parent| rows[parent].state);
        for (value, origin) in values.iter().zip(origins) {
            rows.push(Row {
                id: id_of(value).map(Cow::into_owned),
                name: value.get("name").and_then(Value::as_str),
                value,
                is_group: is_group(value),
                state: RowState::of(value).max(inherited),
                parent,
                layer: origin.layer,
                file: self.file(origin.layer),
                line: origin.line,
                changed_by: &origin.changed_by,
                origin,
            });
            if is_group(value)
                && let Some(config) = value.get("config")
            {
                self.collect_rows(config.items(), &origin.children, Some(rows.len() - 1), rows);
            }
        }
    }

    /// In the order of the layers. A later layer may have set such a key again.
    pub fn dropped_keys(&self) -> Vec<Dropped> {
        let mut dropped = Vec::new();
        for row in self.rows() {
            let configs: Vec<_> =
                row.origin.steps.iter().filter_map(|step| Some((step, step.wrote("config")?))).collect();
            for (&(_, old), &(step, new)) in configs.iter().zip(configs.iter().skip(1)) {
                let keys = key::dropped(old, new);
                if !keys.is_empty() {
                    let line = step.keys.line_of("config").unwrap_or(step.line);
                    dropped.push(Dropped {
                        layer: step.layer,
                        line,
                        row: row.id.clone().unwrap_or_default(),
                        keys,
                    });
                }
            }
        }
        dropped.sort_by_key(|dropped| (dropped.layer, dropped.line));
        dropped
    }
}

fn dumped_origin(row: &Value, layer: usize) -> Origin {
    let children = row.get("config").map(Value::items).unwrap_or_default();
    let children = children.iter().map(|child| dumped_origin(child, layer)).collect();
    Origin { layer, line: row.line().unwrap_or(1), children, ..Origin::default() }
}

fn restore_names(rows: &mut [Value], origins: &[Origin]) {
    for (row, origin) in rows.iter_mut().zip(origins) {
        if let (Some(name), Some(written)) = (row.get_mut("name"), &origin.written_name) {
            *name = written.clone();
        }
        if let Some(Value::List(children)) = row.get_mut("config") {
            restore_names(children, &origin.children);
        }
    }
}

/// Whether an entry's key is copied to the row, rather than saying which row is meant.
pub(crate) fn is_overridable(key: &str) -> bool {
    !matches!(key, "id" | "name" | "insert")
}
