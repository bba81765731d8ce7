//! Secrets among the string literals of a `!!js` expression.

use std::ops::Range;

use super::{names, text};

/// Under a secret key, any literal that the expression may yield is a secret.
pub fn secrets(source: &str, under_secret_key: bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let (mut done, mut follows_secret_name, mut previous) = (0, false, "");
    while let Some(length) = source[done..].find(['\'', '"', '`']) {
        let (code, start) = (&source[done..done + length], done + length + 1);
        let end = closing_quote(source, start);
        let literal = &source[start..end];
        done = source.len().min(end + 1);
        follows_secret_name = names_secret(previous, code).unwrap_or(follows_secret_name);
        let is_secret = (under_secret_key || follows_secret_name) && !is_operand(code, &source[done..]);
        let is_template = source[..start].ends_with('`');
        let mut ranges = text::secrets(literal, is_secret);
        if is_template && ranges.is_empty() && !literal.contains('`') {
            ranges = secrets(literal, is_secret);
        }
        found.extend(ranges.into_iter().map(|range| start + range.start..start + range.end));
        previous = literal;
    }
    found
}

fn closing_quote(source: &str, start: usize) -> usize {
    let bytes = source.as_bytes();
    let mut at = start;
    while at < bytes.len() && bytes[at] != bytes[start - 1] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// Whether `code` ends in the value of a secret name, as in `{token: ` or `process.env.API_KEY ?? `.
/// `None` where it only continues the value that the `previous` literal was part of.
fn names_secret(previous: &str, code: &str) -> Option<bool> {
    let clause = code.rsplit([',', '{', '}', ';']).next().unwrap_or_default();
    let starts_clause = clause.len() < code.len();
    let clause = clause.replace("??", "|").replace("?.", ".");
    let mut names = clause.split_inclusive([':', '|']).filter_map(|part| part.strip_suffix([':', '|']));
    let is_secret = names.any(|before| {
        let before = before.trim_end_matches([' ', ']', ')']);
        let name = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        names::is_secret(if before.is_empty() && !starts_clause { previous } else { name })
    });
    (is_secret || starts_clause).then_some(is_secret)
}

/// Whether the literal between these is an index, an argument or one side of a comparison.
fn is_operand(before: &str, after: &str) -> bool {
    let (before, after) = (before.trim_end(), after.trim_start());
    if ["String(", "atob(", "btoa(", "Buffer.from("].iter().any(|conversion| before.ends_with(conversion)) {
        return false;
    }
    let is_applied = before.strip_suffix(['(', '[']).is_some_and(|callee| {
        callee.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | ')' | ']' | '.'))
    });
    is_applied
        || (before.ends_with([',', '{']) && after.starts_with([')', ':', ',']))
        || ["==", "!="].iter().any(|operator| before.ends_with(operator) || after.starts_with(operator))
}
