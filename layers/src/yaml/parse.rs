//! Text to values.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use base::{Code, Problem, Result, problem};
use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};

use super::{errors, schema};
use crate::value::{JS_KEY, Start};
use crate::{Dialect, Map, Value};

/// The most text in a file, before and after its aliases are expanded.
pub const MAX_BYTES: usize = 16 << 20;
/// The most keys and values in a file, with its aliases expanded.
pub const MAX_VALUES: usize = 1_000_000;
/// The deepest nesting of lists and maps, which is as deep as the host is sure to read.
pub const MAX_DEPTH: usize = 98;

/// Reads one document. A file without one is `Null`.
pub fn parse(text: &str, file: &Path) -> Result<Value> {
    parse_as(text, file, Dialect::default()).map_err(|problem| problem.code(Code::InvalidFile))
}

pub fn parse_documents(text: &str, file: &Path) -> Result<Vec<Value>> {
    let mut reader = Reader::new(text, file, Dialect::default())?;
    let mut documents = Vec::new();
    while reader.next_document()?.is_some() {
        documents.push(reader.root()?);
    }
    Ok(documents)
}

pub(crate) fn parse_as(text: &str, file: &Path, dialect: Dialect) -> Result<Value> {
    let mut reader = Reader::new(text, file, dialect)?;
    if reader.next_document()?.is_none() {
        return Ok(Value::Null);
    }
    let value = reader.root()?;
    match reader.next_document()? {
        None => Ok(value),
        Some(line) => Err(problem!("a second YAML document starts here")
            .at(file, line)
            .hint("remove the `---` or `...` line between the two")),
    }
}

pub(super) fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! {
        block_scalar_indent_at_least_one: true,
        simple_key_max_lookahead: 16 << 10,
    };
    Parser::new_from_str_with_options(text, options)
}

/// Whether a scalar is the null that stands where nothing is written.
pub(super) fn is_absent(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { implicit: true, .. })
}

/// What a value costs to copy.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Anchored {
    value: Value,
    size: Size,
    height: usize,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    file: &'a Path,
    dialect: Dialect,
    anchors: HashMap<usize, Anchored>,
    used: Size,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, file: &'a Path, dialect: Dialect) -> Result<Self> {
        if text.len() > MAX_BYTES {
            let limit = problem!("the file is larger than the limit of {} MiB for YAML", MAX_BYTES >> 20);
            return Err(limit.in_file(file).hint("check that this is the right file"));
        }
        if let Some(offset) = text.find('\0') {
            return Err(errors::control_character('\0').at(file, base::text::line_at(text, offset)));
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Ok(Self { events: events(text), text, file, dialect, anchors: HashMap::new(), used: Size::default() })
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let event = self.events.next_event().unwrap_or_else(|| Ok((Event::stream_end(), Span::default())));
        event.map_err(|error| errors::syntax(&error, self.text, self.file))
    }

    /// Moves to the next document and gives its line.
    fn next_document(&mut self) -> Result<Option<usize>> {
        loop {
            match self.next()? {
                (Event::DocumentStart { .. }, span) => return Ok(Some(span.start.line())),
                (Event::StreamEnd { .. }, _) => return Ok(None),
                _ => {}
            }
        }
    }

    fn root(&mut self) -> Result<Value> {
        let first = self.next()?;
        Ok(self.node(first, 0)?.0)
    }

    /// The value that starts with `event` inside `depth` collections, and how many it nests itself.
    fn node(&mut self, (event, span): (Event<'a>, Span), depth: usize) -> Result<(Value, usize)> {
        let (file, line) = (self.file, span.start.line());
        let here = |problem: Problem| problem.at(file, line);
        let (anchor, before) = (event.anchor_id(), self.used);
        self.spend(Size { values: 1, bytes: event.scalar().map_or(0, |(text, _)| text.len()) })
            .map_err(here)?;
        let (value, height) = match event {
            Event::Scalar { value, style, tag, .. } => {
                let scalar = self.scalar(value, style, tag.as_deref());
                (
                    scalar
                        .map_err(|problem| problem.at(file, span.tag_start.map_or(line, |at| at.line())))?,
                    0,
                )
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, depth).map_err(here)?,
            _ if depth >= MAX_DEPTH => return Err(here(errors::too_deep())),
            _ if self.is_indented_with_tab(span) => return Err(here(errors::tab_in_indentation())),
            Event::SequenceStart { tag, .. } => {
                check_collection_tag(tag.as_deref(), "seq").map_err(here)?;
                self.list(depth + 1)?
            }
            Event::MappingStart { tag, .. } => {
                check_collection_tag(tag.as_deref(), "map").map_err(here)?;
                self.map(depth + 1, Start { line, column: span.start.col() })?
            }
            _ => return Err(here(problem!("a value is missing").hint("correct the file at that line"))),
        };
        if let Some(anchor) = anchor {
            let size =
                Size { values: self.used.values - before.values, bytes: self.used.bytes - before.bytes };
            self.spend(size).map_err(here)?;
            self.anchors.insert(anchor, Anchored { value: value.clone(), size, height });
        }
        Ok((value, height))
    }

    fn list(&mut self, depth: usize) -> Result<(Value, usize)> {
        let (mut items, mut tallest) = (Vec::new(), 0);
        loop {
            let event = self.next()?;
            if matches!(event.0, Event::SequenceEnd { .. }) {
                return Ok((Value::List(items), tallest + 1));
            }
            let (item, height) = self.node(event, depth)?;
            tallest = tallest.max(height);
            items.push(item);
        }
    }

    fn map(&mut self, depth: usize, start: Start) -> Result<(Value, usize)> {
        let (mut map, mut tallest) = (Map::starting_at(Some(start)), 0);
        let mut is_expression = false;
        loop {
            let event = self.next()?;
            if matches!(event.0, Event::MappingEnd { .. }) {
                break;
            }
            let line = event.1.start.line();
            self.check_key(&event).map_err(|problem| problem.at(self.file, line))?;
            let key = key_text(self.node(event, depth)?.0).map_err(|problem| problem.at(self.file, line))?;
            is_expression |= key == JS_KEY;
            let event = self.next()?;
            let (value, height) = self.node(event, depth)?;
            tallest = tallest.max(height);
            let count = map.len();
            let place = map.push(key, value, Some(line));
            if place < count {
                let key = map.key_at(place).unwrap_or_default();
                let twice = problem!("the key `{key}` appears twice in one mapping");
                return Err(twice
                    .at(self.file, line)
                    .hint("remove one, or start a new list entry with `- `"));
            }
        }
        if is_expression {
            return match map.remove(JS_KEY) {
                Some(Value::String(source)) => Ok((Value::Js(source), 0)),
                _ => Err(problem!("`{JS_KEY}` must be a string")
                    .at(self.file, start.line)
                    .hint("quote the expression")),
            };
        }
        map.order_keys();
        Ok((Value::Map(map), tallest + 1))
    }

    /// The text before and after a token.
    fn around(&self, span: Span) -> (&'a str, &'a str) {
        let before = span.start.byte_offset().and_then(|start| self.text.get(..start));
        let after = span.end.byte_offset().and_then(|end| self.text.get(end..));
        (before.unwrap_or_default(), after.unwrap_or_default())
    }

    /// js-yaml allows no tab ahead of a block collection, even after enough spaces.
    fn is_indented_with_tab(&self, span: Span) -> bool {
        let before = self.around(span).0;
        let is_block = !self.text[before.len()..].starts_with(['[', '{']);
        let earlier = before.trim_end_matches([' ', '\t', '-']);
        is_block && before[earlier.len()..].contains('\t') && (earlier.is_empty() || earlier.ends_with('\n'))
    }

    /// YAML allows a key that is empty or away from its colon, but js-yaml only does after `?`.
    fn check_key(&self, (event, span): &(Event, Span)) -> Result<()> {
        let (before, after) = self.around(*span);
        let colon_is_below = || {
            after.trim_start_matches(' ').starts_with(['\r', '\n'])
                && after.trim_ascii_start().starts_with(':')
        };
        let fault = match event.scalar() {
            Some((_, style)) if is_absent(style) => {
                problem!("a key is missing").hint("write a key before the `:`")
            }
            Some(_) if span.start.line() != span.end.line() || colon_is_below() => {
                problem!("this key runs on to the next line").hint("add the `:` or `,` that is missing")
            }
            _ => return Ok(()),
        };
        if before.trim_end().ends_with('?') { Ok(()) } else { Err(fault) }
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<(Value, usize)> {
        let Some(&Anchored { size, height, .. }) = self.anchors.get(&anchor) else {
            return Err(problem!("this alias is inside the value that it names").hint("write the value out"));
        };
        if depth + height > MAX_DEPTH {
            return Err(errors::too_deep());
        }
        self.spend(size)?;
        Ok((self.anchors[&anchor].value.clone(), height))
    }

    fn spend(&mut self, size: Size) -> Result<()> {
        self.used = Size { values: self.used.values + size.values, bytes: self.used.bytes + size.bytes };
        if self.used.values <= MAX_VALUES && self.used.bytes <= MAX_BYTES {
            return Ok(());
        }
        let megabytes = MAX_BYTES >> 20;
        Err(problem!(
            "with its aliases expanded, the file passes the limit of {MAX_VALUES} values or {megabytes} MiB"
        )
        .hint("use fewer aliases, or split the file"))
    }

    fn scalar(&self, text: Cow<str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value> {
        check_characters(&text, style)?;
        let is_plain = matches!(style, ScalarStyle::Plain { .. });
        let resolved = || schema::resolve(&text, self.dialect);
        let Some(tag) = tag else {
            return Ok(is_plain.then(resolved).flatten().unwrap_or_else(|| Value::String(text.into_owned())));
        };
        let is_absent = is_absent(style);
        let value = match tag_name(tag).as_deref() {
            Some("!") if is_absent => Some(Value::Null),
            Some("str" | "!") => Some(Value::String(text.into_owned())),
            Some("js") => (!is_absent).then(|| Value::Js(text.into_owned())),
            Some("null") => {
                resolved().filter(|value| *value == Value::Null && (is_absent || !text.is_empty()))
            }
            Some("bool") => resolved().filter(|value| value.as_bool().is_some()),
            Some("int") => schema::integer(&text, self.dialect).map(Value::Number),
            Some("float") => schema::float(&text, self.dialect).map(Value::Number),
            Some("seq") => is_absent.then(|| Value::List(Vec::new())),
            Some("map") => is_absent.then(|| Value::Map(Map::default())),
            _ => None,
        };
        value.ok_or_else(|| errors::bad_tag(&tag.original()))
    }
}

/// `js` for `!!js`, and `!` for the tag that only says "a string".
fn tag_name(tag: &Tag) -> Option<Cow<'_, str>> {
    tag.suffix_in_namespace("tag:yaml.org,2002:").or_else(|| (tag.original() == "!").then(|| "!".into()))
}

fn check_collection_tag(tag: Option<&Tag>, kind: &str) -> Result<()> {
    match tag {
        Some(tag) if !tag_name(tag).is_some_and(|name| name == kind || name == "!") => {
            Err(errors::bad_tag(&tag.original()))
        }
        _ => Ok(()),
    }
}

fn check_characters(text: &str, style: ScalarStyle) -> Result<()> {
    let is_refused = |c: char| match style {
        ScalarStyle::DoubleQuoted { .. } => false,
        _ if matches!(c, '\t' | '\n' | '\u{85}') => false,
        ScalarStyle::SingleQuoted { .. } => c < ' ',
        _ => c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
    };
    text.chars()
        .find(|&c| !matches!(c, ' '..='~') && is_refused(c))
        .map_or(Ok(()), |c| Err(errors::control_character(c)))
}

fn key_text(key: Value) -> Result<String> {
    match key {
        Value::String(text) => Ok(text),
        Value::Js(_) => {
            Err(problem!("the `: ` in this expression makes it a mapping").hint(errors::QUOTE_EXPRESSION))
        }
        Value::List(items) if items.iter().any(|item| matches!(item, Value::List(_))) => {
            Err(problem!("a key cannot be a list of lists").hint("put the key in quotes"))
        }
        other => Ok(other.to_text().into_owned()),
    }
}
