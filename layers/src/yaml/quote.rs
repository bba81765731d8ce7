//! How a string is written on one line.

use std::borrow::Cow;

use super::schema;
use crate::Dialect;

/// A string as a one-line scalar for a block key or value, quoted only if some reader needs it.
pub fn inline(text: &str) -> Cow<'_, str> {
    if is_typed_elsewhere(text) && text.chars().all(is_printable) {
        single_quoted(text).into()
    } else {
        one_line(text)
    }
}

/// As [`inline`], for the inside of `[]` or `{}`.
pub(super) fn inline_in_flow(text: &str) -> Cow<'_, str> {
    match inline(text) {
        Cow::Borrowed(plain) if plain.contains([',', '[', ']', '{', '}']) => single_quoted(plain).into(),
        written => written,
    }
}

/// The quoting that js-yaml chooses.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    if !text.chars().all(is_printable) {
        double_quoted(text).into()
    } else if is_plain(text) {
        text.into()
    } else {
        single_quoted(text).into()
    }
}

pub(super) fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~')
        || (c > '\u{a0}' && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'))
}

fn is_plain(text: &str) -> bool {
    !text.starts_with(|c| " -?:,[]{}#&*!|=>'\"%@`".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.as_bytes().windows(2).any(|pair| pair == b": " || pair == b" #")
        && !is_typed_in_yaml_1_1(text)
        && schema::resolve(text, Dialect::default()).is_none()
}

/// The old booleans, and base-60 numbers such as `12:30`.
pub(super) fn is_typed_in_yaml_1_1(text: &str) -> bool {
    const BOOLEANS: [&str; 16] =
        ["y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF"];
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(is_digit) {
        return BOOLEANS.contains(&text);
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.contains(':')
        && whole.split(':').all(|part| !part.is_empty() && part.chars().all(is_digit))
        && fraction.chars().all(is_digit)
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit() || c == '_'
}

/// What pnpm's fuller schema would take for a merge key, a date or a number, or any reader for the end.
fn is_typed_elsewhere(text: &str) -> bool {
    let is_date = text.split_once('-').is_some_and(|(year, rest)| {
        year.len() == 4 && year.chars().all(is_digit) && rest.starts_with(is_digit) && rest.contains('-')
    });
    let is_number = || schema::resolve(&text.replace('_', ""), Dialect::default()).is_some();
    let core = Dialect { core_schema: true, ..Dialect::default() };
    schema::resolve(text, core).is_some()
        || text == "<<"
        || text.starts_with("...")
        || is_date
        || (text.starts_with(is_digit) && text.contains('_') && is_number())
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn double_quoted(text: &str) -> String {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
    const LETTERS: &str = "0abtnvfre\"\\N_LP";
    let mut out = String::from('"');
    for c in text.chars() {
        match ESCAPED.chars().zip(LETTERS.chars()).find(|&(escaped, _)| escaped == c) {
            Some((_, letter)) => out.extend(['\\', letter]),
            None if is_printable(c) => out.push(c),
            None if c <= '\u{ff}' => out += &format!("\\x{:02X}", u32::from(c)),
            None => out += &format!("\\u{:04X}", u32::from(c)),
        }
    }
    out + "\""
}
