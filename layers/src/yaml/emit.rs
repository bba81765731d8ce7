//! Values to text, byte for byte as js-yaml writes them.

use std::iter::repeat_n;

use super::{quote, schema};
use crate::{Map, Value};

const LINE_WIDTH: usize = 80;
const NARROWEST_LINE: usize = 40;
const LONGEST_IMPLICIT_KEY: usize = 1024;

/// A whole document in block style.
pub fn emit(value: &Value) -> String {
    let mut out = String::new();
    node(&mut out, value, 0);
    out + "\n"
}

/// Appends a list that is not empty, without the last line break.
pub(crate) fn emit_list(out: &mut String, items: &[Value]) {
    list(out, items, 0);
}

/// Any value on one line.
pub fn flow(value: &Value) -> String {
    flow_with(value, quote::inline)
}

/// A value on one line, for the inside of `[]` or `{}`.
pub(super) fn nested_flow(value: &Value) -> String {
    flow_with(value, quote::inline_in_flow)
}

fn flow_with(value: &Value, quoted: fn(&str) -> std::borrow::Cow<str>) -> String {
    match value {
        Value::Null | Value::Bool(_) => value.to_text().into(),
        Value::Number(number) => schema::number_text(*number),
        Value::String(text) => quoted(text).into(),
        Value::Js(source) => format!("!!js {}", quoted(source)),
        Value::List(items) => format!("[{}]", items.iter().map(nested_flow).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => {
            let pairs = map
                .iter()
                .map(|(key, value)| format!("{}: {}", quote::inline_in_flow(key), nested_flow(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Whether a value is written as lines of entries.
pub(super) fn is_block(value: &Value) -> bool {
    !value.items().is_empty() || value.entries().next().is_some()
}

fn node(out: &mut String, value: &Value, level: usize) {
    match value {
        Value::String(text) => string(out, text, level),
        Value::Js(source) => {
            out.push_str("!!js ");
            string(out, source, level);
        }
        Value::List(items) if !items.is_empty() => list(out, items, level),
        Value::Map(entries) if !entries.is_empty() => map(out, entries, level),
        _ => out.push_str(&flow(value)),
    }
}

fn new_line(out: &mut String, level: usize) {
    out.push('\n');
    out.extend(repeat_n("  ", level));
}

fn list(out: &mut String, items: &[Value], level: usize) {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            new_line(out, level);
        }
        out.push_str("- ");
        node(out, item, level + 1);
    }
}

fn map(out: &mut String, map: &Map, level: usize) {
    for (index, (key, value)) in map.iter().enumerate() {
        if index > 0 {
            new_line(out, level);
        }
        let key = quote::one_line(key);
        let is_explicit = is_wider(&key, LONGEST_IMPLICIT_KEY);
        if is_explicit {
            out.extend(["? ", &key]);
            new_line(out, level);
        } else {
            out.push_str(&key);
        }
        out.push(':');
        if is_block(value) && !is_explicit {
            new_line(out, level + 1);
        } else {
            out.push(' ');
        }
        node(out, value, level + 1);
    }
}

/// JavaScript measures text in UTF-16 units.
fn width_of(text: &str) -> usize {
    text.encode_utf16().count()
}

fn is_wider(text: &str, width: usize) -> bool {
    text.len() > width && width_of(text) > width
}

fn string(out: &mut String, text: &str, level: usize) {
    let level = level.max(1);
    let width = LINE_WIDTH.saturating_sub(2 * level).max(NARROWEST_LINE);
    let folds =
        text.len() > width && text.split('\n').any(|line| is_wider(line, width) && !line.starts_with(' '));
    let is_block_scalar = (folds || text.contains('\n'))
        && text.chars().all(|c| c == '\n' || quote::is_printable(c))
        && !quote::is_typed_in_yaml_1_1(text);
    if !is_block_scalar {
        return out.push_str(&quote::one_line(text));
    }
    out.push(if folds { '>' } else { '|' });
    if text.trim_start_matches('\n').starts_with(' ') {
        out.push('2');
    }
    let body = text.strip_suffix('\n');
    out.push_str(match body {
        None => "-",
        Some(body) if body.is_empty() || body.ends_with('\n') => "+",
        Some(_) => "",
    });
    let mut follows_folded_line = false;
    for line in body.unwrap_or(text).split('\n') {
        if line.is_empty() {
            out.push('\n');
            continue;
        }
        let is_folded = folds && !line.starts_with(' ');
        // A reader joins two folded lines, so a real break between them takes an empty line.
        if is_folded && follows_folded_line {
            out.push('\n');
        }
        follows_folded_line = is_folded;
        new_line(out, level);
        if is_folded { fold(out, line, width, level) } else { out.push_str(line) }
    }
}

/// Fills lines greedily, breaking only at the last space before a word.
fn fold(out: &mut String, line: &str, width: usize, level: usize) {
    let bytes = line.as_bytes();
    let breaks =
        (1..bytes.len()).filter(|&at| bytes[at] == b' ' && bytes.get(at + 1).is_some_and(|&b| b != b' '));
    let (mut start, mut used) = (0, 0);
    for end in breaks.chain([line.len()]) {
        let word = &line[start..end];
        let length = width_of(word);
        if start > 0 && used + 1 + length > width {
            new_line(out, level);
            used = 0;
        } else if start > 0 {
            out.push(' ');
            used += 1;
        }
        out.push_str(word);
        (start, used) = (end + 1, used + length);
    }
}
