//! One patch file.

use std::path::{Path, PathBuf};

use base::{Code, Problem, Result, problem};

use crate::{LockFormat, Value, yaml};

/// The rules that differ between hosts. The default is that of 0.1.0-rc.8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// An inserted name that is a path becomes a `file://` URL, resolved beside its patch file.
    pub file_urls: bool,
    /// Scalars follow YAML 1.2's core schema, and children that replace a group's are addressable.
    pub core_schema: bool,
}

#[derive(Clone, Debug)]
pub struct Layer {
    /// A package name or an absolute path, as dumps show it.
    pub label: String,
    pub file: PathBuf,
    pub repair: Option<Repair>,
    /// The list of entries, as written.
    pub(crate) entries: Value,
}

/// A file whose meaning is clear, but which the host cannot read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    pub reason: String,
    /// The same file in a form that the host reads, comments kept.
    pub text: String,
}

impl Layer {
    pub fn parse(label: impl Into<String>, file: &Path, bytes: &[u8], dialect: Dialect) -> Result<Self> {
        let mut text = base::text::decode(bytes, file)?;
        let mut reasons = Vec::new();
        if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            reasons.push("it is saved as UTF-16");
        }
        if text.starts_with('\u{feff}') || text.contains("\n\u{feff}") {
            reasons.push("it has a stray byte-order mark");
            text = text.split_inclusive('\n').map(|line| line.trim_start_matches('\u{feff}')).collect();
        }
        let mut entries = yaml::parse_as(&text, file, dialect);
        let mended = match &entries {
            Ok(Value::Null) => with_empty_list(&text).map(|text| (text, "it has no entries, not even `[]`")),
            Err(_) => without_one_line_lists(&text, file, dialect)
                .map(|text| (text, "it has entries outside its `[...]` list")),
            Ok(_) => None,
        };
        if let Some((mended, reason)) = mended {
            entries = yaml::parse_as(&mended, file, dialect);
            text = mended.into();
            reasons.push(reason);
        }
        let checked = entries.and_then(|entries| check(&entries, file).map(|()| entries));
        let entries = checked.map_err(|problem| problem.code(Code::InvalidFile))?;
        let repair =
            (!reasons.is_empty()).then(|| Repair { reason: reasons.join(", and "), text: text.into() });
        Ok(Self { label: label.into(), file: file.to_owned(), repair, entries })
    }

    /// The entries as written.
    pub fn entries(&self) -> &[Value] {
        self.entries.items()
    }

    /// Covers the values alone, less the secrets.
    pub fn digest(&self, format: LockFormat) -> String {
        format.digest(&self.entries)
    }
}

impl Repair {
    /// None for a file that the host reads as it is, and for one whose meaning is not clear.
    pub fn of(bytes: &[u8], dialect: Dialect) -> Option<Self> {
        Layer::parse("", Path::new(""), bytes, dialect).ok()?.repair
    }
}

/// Adds `[]` to a file that holds only comments and document markers.
fn with_empty_list(text: &str) -> Option<String> {
    let content = |line: &'_ str| line.split('#').next().unwrap_or_default().trim().to_owned();
    if !text.lines().all(|line| matches!(content(line).as_str(), "" | "---" | "...")) {
        return None;
    }
    let line_end = yaml::line_end(text);
    let kept = text.lines().filter(|line| content(line) != "...");
    Some(kept.chain(["[]"]).flat_map(|line| [line, line_end]).collect())
}

/// Rewrites each unindented `[...]` line as block entries, so that it joins the entries around it.
fn without_one_line_lists(text: &str, file: &Path, dialect: Dialect) -> Option<String> {
    let has_second_document =
        text.lines().skip_while(|line| !line.starts_with('[')).any(|line| line.starts_with("---"));
    if text.len() > yaml::MAX_BYTES || has_second_document {
        return None;
    }
    let as_entries = |line: &str| {
        let items = yaml::parse_as(line, file, dialect).ok()?;
        let Value::List(items) = items else { return None };
        let entries: Vec<_> = items.iter().map(|item| format!("- {}", yaml::flow(item))).collect();
        let rest = &line[yaml::outline(line, dialect)?.end..];
        Some(
            entries.join(yaml::line_end(line))
                + if items.is_empty() { rest.trim_start_matches(' ') } else { rest },
        )
    };
    // An alias may copy a thousandfold on each line, so stop where the result would be refused anyway.
    let mut mended = String::new();
    for line in text.split_inclusive('\n') {
        mended += &if line.starts_with('[') { as_entries(line)? } else { line.to_owned() };
        if mended.len() > yaml::MAX_BYTES {
            return None;
        }
    }
    (mended != text).then(|| with_empty_list(&mended).unwrap_or(mended))
}

fn check(entries: &Value, file: &Path) -> Result<()> {
    let Value::List(entries) = entries else {
        return Err(problem!("a patch file must be a list of entries")
            .at(file, entries.line().unwrap_or(1))
            .hint("start each entry with `- `, as in `- id: NAME` or `- insert:`"));
    };
    for (entry, number) in entries.iter().zip(1..) {
        if entry.as_map().is_none() {
            return Err(problem!("entry {number} is not a mapping")
                .in_file(file)
                .hint("write `- id: NAME` to change a row, or `- insert:` above a list of rows"));
        }
        if let Some(rows) = entry.truthy("insert") {
            check_rows(rows, entry.line_of("insert"), file)?;
        }
    }
    Ok(())
}

fn check_rows(rows: &Value, line: Option<usize>, file: &Path) -> Result<()> {
    let here = |problem: Problem| problem.at(file, line.unwrap_or(1));
    let Value::List(rows) = rows else {
        return Err(here(problem!("`insert` must be a list of rows").hint("start each row with `- `")));
    };
    rows.iter().try_for_each(|row| match (row, row.get("config")) {
        (Value::Null, _) => Err(here(problem!("this list has an empty row").hint("remove the lone `-`"))),
        (_, Some(children @ Value::List(_))) if row.truthy("group").is_some() => {
            check_rows(children, row.line_of("config"), file)
        }
        _ => Ok(()),
    })
}
