//! Bytes to text and JSON, and text that is safe to show.

use std::borrow::Cow;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Code, Result, files, problem};

/// Parsed, JSON can take forty times its size.
pub const MAX_JSON_BYTES: usize = 8 << 20;

/// UTF-8, or the encoding that a byte-order mark names.
pub fn decode<'a>(bytes: &'a [u8], file: &Path) -> Result<Cow<'a, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten().or_else(|| text.find('\0')) {
        None => Ok(text),
        Some(offset) => Err(problem!("this is not UTF-8 text")
            .code(Code::InvalidFile)
            .at(file, line_at(&text, offset))
            .hint("save the file again with the encoding UTF-8")),
    }
}

/// As [`decode`], but with U+FFFD for what is not text, as Node reads it. Never for text to be saved again.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub fn read(file: &Path) -> Result<String> {
    Ok(decode(&files::read(file)?, file)?.into_owned())
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8], file: &Path) -> Result<T> {
    if bytes.len() > MAX_JSON_BYTES {
        let limit = problem!("the file is larger than the limit of {} MiB for JSON", MAX_JSON_BYTES >> 20)
            .code(Code::InvalidFile);
        return Err(limit.in_file(file).hint("check that this is the right file"));
    }
    let text = decode(bytes, file)?;
    serde_json::from_str(&without_lone_surrogates(&text)).map_err(|error| {
        let line = error.line().max(1);
        let problem = match text.lines().nth(line - 1).unwrap_or_default().trim_start().get(..2) {
            Some("<<") => problem!("the file has git conflict markers")
                .hint("keep what both sides need, and remove the marker lines"),
            Some("//" | "/*") => problem!("JSON has no comments").hint("delete the comment"),
            Some("``") => problem!("this line is Markdown, not JSON").hint("delete the ``` lines"),
            None if text.trim().is_empty() => problem!("the file is empty").hint("restore it"),
            _ => problem!("invalid JSON: {error}").hint("correct the file at that line"),
        };
        problem.code(Code::InvalidFile).at(file, line)
    })
}

/// JavaScript writes half an emoji as `\ud83d` where it has cut a text short. Rust's strings cannot hold that.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut done) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < done {
            continue;
        }
        done = at + 2;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => done = at + 12,
            (Some(0xd800..0xe000), _) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
            _ => {}
        }
    }
    mended
}

pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    parse_json(&files::read(file)?, file)
}

/// The line, counted from 1, that holds a byte offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Whether a character can drive the terminal, break the line or reorder it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a package or a file as one line, with what [is unprintable](is_unprintable) escaped.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_escaped = |c: char| is_unprintable(c) && c != '\t';
    if !text.contains(is_escaped) {
        return text.into();
    }
    text.chars().map(|c| if is_escaped(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (typed.chars().count() / 3).clamp(1, 3);
    let near =
        candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= 4 * allowed);
    let (distance, best) = near.map(|candidate| (strsim::osa_distance(typed, candidate), candidate)).min()?;
    (distance <= allowed).then_some(best)
}
