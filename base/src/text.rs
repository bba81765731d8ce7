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
    serde_json::from_str(&text).map_err(|error| {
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

pub fn read_json<T: DeserializeOwned>(file: &Path) -> Result<T> {
    parse_json(&files::read(file)?, file)
}

/// The line, counted from 1, that holds a byte offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// Escapes control characters, so that text from a package or a file cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(unsafe_char) {
        return text.into();
    }
    text.chars().map(|c| if unsafe_char(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (typed.chars().count() / 3).clamp(1, 3);
    let near =
        candidates.into_iter().filter(|candidate| candidate.len().abs_diff(typed.len()) <= 4 * allowed);
    let (distance, best) = near.map(|candidate| (strsim::osa_distance(typed, candidate), candidate)).min()?;
    (distance <= allowed).then_some(best)
}
