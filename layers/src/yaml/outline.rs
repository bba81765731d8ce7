//! Where the parts of a document are in its text. Offsets are in bytes.

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, StructureStyle};

use super::parse::{events, is_absent};
use super::schema;
use crate::Dialect;

pub struct Node {
    /// Ahead of the node's anchor and tag.
    pub start: usize,
    pub end: usize,
    pub anchor: Option<usize>,
    pub shape: Shape,
}

pub enum Shape {
    /// A scalar, or anything else that can only be replaced whole.
    Opaque,
    Alias(usize),
    Block(Vec<Member>),
    Flow(Vec<Member>),
}

/// An item of a list or a pair of a map.
pub struct Member {
    pub start: usize,
    pub key: Option<String>,
    /// Just past the `-` or `:`, where there is one.
    pub slot: usize,
    pub value: Node,
}

/// The line break that a file uses.
pub fn line_end(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}

/// The first document of a text that has been parsed before, and so is within the limits.
pub fn outline(text: &str, dialect: Dialect) -> Option<Node> {
    let mut outliner = Outliner { events: events(text), text, dialect, at: 0 };
    outliner.next()?;
    if let (Event::DocumentStart { explicit: true, .. }, span) = outliner.next()? {
        outliner.at = span.end.byte_offset()?;
    }
    let first = outliner.next()?;
    outliner.node(first)
}

struct Outliner<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    dialect: Dialect,
    /// The end of what has been read. Events do not say where punctuation is.
    at: usize,
}

impl<'a> Outliner<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        self.events.next_event()?.ok()
    }

    /// Where the next token starts, past space and comments.
    fn next_token(&self) -> usize {
        let mut rest = &self.text[self.at..];
        loop {
            rest = rest.trim_ascii_start();
            match rest.strip_prefix('#') {
                Some(comment) => rest = comment.trim_start_matches(|c| c != '\n'),
                None => return self.text.len() - rest.len(),
            }
        }
    }

    fn take(&mut self, punctuation: &[char]) -> bool {
        let token = self.next_token();
        let found = self.text[token..].starts_with(punctuation);
        if found {
            self.at = token + 1;
        }
        found
    }

    fn node(&mut self, (event, span): (Event<'a>, Span)) -> Option<Node> {
        let (start, anchor) = (self.next_token(), event.anchor_id());
        for _ in 0..usize::from(anchor.is_some()) + usize::from(event.tag().is_some()) {
            let property = &self.text[self.next_token()..];
            let rest =
                property.trim_start_matches(|c: char| !c.is_ascii_whitespace() && !",[]{}".contains(c));
            self.at = self.text.len() - rest.len();
        }
        let shape = match event {
            Event::Alias { anchor_id, .. } => {
                self.at = span.end.byte_offset()?;
                Shape::Alias(anchor_id)
            }
            Event::Scalar { style, .. } => {
                if !is_absent(style) {
                    self.at = self.scalar_end(span)?;
                }
                Shape::Opaque
            }
            Event::SequenceStart { style, .. } => self.collection(style, false)?,
            Event::MappingStart { style, .. } => self.collection(style, true)?,
            _ => return None,
        };
        Some(Node { start: start.min(self.at), end: self.at, anchor, shape })
    }

    /// A block scalar's span runs on over blank lines, which belong to it only under `|+`.
    fn scalar_end(&self, span: Span) -> Option<usize> {
        let start = self.next_token();
        let source = self.text.get(start..span.end.byte_offset()?)?;
        if !source.starts_with(['|', '>']) {
            return Some(start + source.len());
        }
        let keeps_blank_lines = source.split_ascii_whitespace().next()?.contains('+');
        let last = if keeps_blank_lines { source.rfind('\n')? } else { source.trim_ascii_end().len() };
        let end =
            self.text[start + last..].find('\n').map_or(self.text.len(), |length| start + last + length);
        Some(self.text[..end].trim_end_matches('\r').len())
    }

    fn collection(&mut self, style: StructureStyle, is_map: bool) -> Option<Shape> {
        let is_block = style == StructureStyle::Block;
        // A pair inside a flow list is a map without braces.
        let has_brackets = !is_block && self.take(&[if is_map { '{' } else { '[' }]);
        let mut members = Vec::new();
        loop {
            if has_brackets {
                self.take(&[',']);
            }
            let mut event = self.next()?;
            if !event.0.is_node() {
                break;
            }
            let start = self.next_token();
            let mut key = None;
            if is_map {
                key = Some(self.key(event)?);
                self.take(&[':']);
                event = self.next()?;
            } else if is_block {
                self.take(&['-']);
            }
            let slot = if is_block || is_map { self.at } else { start };
            members.push(Member { start, key, slot, value: self.node(event)? });
        }
        Some(match (is_block, has_brackets && self.take(&[']', '}'])) {
            (true, _) => Shape::Block(members),
            (_, true) => Shape::Flow(members),
            _ => Shape::Opaque,
        })
    }

    fn key(&mut self, event: (Event<'a>, Span)) -> Option<String> {
        let (text, style) = event.0.scalar()?;
        let is_typed = matches!(style, ScalarStyle::Plain { .. }) && event.0.tag().is_none();
        let typed = if is_typed { schema::resolve(text, self.dialect) } else { None };
        let key = typed.as_ref().map_or(text.into(), |value| value.to_text()).into_owned();
        if self.text[self.next_token()..].starts_with("? ") {
            self.take(&['?']);
        }
        self.node(event)?;
        Some(key)
    }
}
