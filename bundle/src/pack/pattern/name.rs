//! The pattern for one file name: `*`, `?`, `[a-z]`, and groups such as `@(a|b)` and `!(a|b)`.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MAX_GROUP_DEPTH: usize = 4;

pub struct NamePattern(Vec<Token>);

enum Token {
    Text(String),
    Star,
    /// One character. `?` is the negation of no ranges.
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    /// `kind` is the character before the parenthesis.
    Group {
        kind: char,
        choices: Vec<Vec<Token>>,
    },
}

/// Byte offsets in a name.
type Positions = BTreeSet<usize>;

impl NamePattern {
    /// `None` when groups nest too deeply.
    pub fn parse(text: &str) -> Option<Self> {
        tokens(text, 0).map(Self)
    }

    pub fn matches_only_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        match &self.0[..] {
            [] => name.is_empty(),
            [Token::Star] => !name.is_empty(),
            [Token::Text(text)] => name == text,
            [Token::Star, Token::Text(end)] => name.ends_with(end),
            [Token::Text(start), ..] if !name.starts_with(start) => false,
            tokens => starts(tokens, name, [name.len()].into()).contains(&0),
        }
    }
}

fn tokens(mut text: &str, depth: usize) -> Option<Vec<Token>> {
    let mut found = Vec::new();
    while let Some((first, rest)) = split_first(text) {
        let token;
        (token, text) = match first {
            '?' | '*' | '+' | '@' | '!' if let Some((choices, rest)) = group(rest) => {
                let parse = |choice| (depth < MAX_GROUP_DEPTH).then(|| tokens(choice, depth + 1))?;
                let choices = choices.into_iter().map(parse).collect::<Option<_>>()?;
                (Token::Group { kind: first, choices }, rest)
            }
            '[' if let Some(class) = class(rest) => class,
            '*' => (Token::Star, rest),
            '?' => (Token::Class { negated: true, ranges: Vec::new() }, rest),
            _ => literal(text).map(|(c, rest)| (Token::Text(c.into()), rest))?,
        };
        match (found.last_mut(), token) {
            (Some(Token::Text(earlier)), Token::Text(more)) => earlier.push_str(&more),
            (Some(Token::Star), Token::Star) => {}
            (_, token) => found.push(token),
        }
    }
    Some(found)
}

fn split_first(text: &str) -> Option<(char, &str)> {
    let mut chars = text.chars();
    Some((chars.next()?, chars.as_str()))
}

/// The first character, which a backslash may escape, and the rest.
fn literal(text: &str) -> Option<(char, &str)> {
    text.strip_prefix('\\').and_then(split_first).or_else(|| split_first(text))
}

/// The choices of the `(a|b)` that `text` starts with, and the rest.
fn group(text: &str) -> Option<(Vec<&str>, &str)> {
    let text = text.strip_prefix('(')?;
    let (mut choices, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b'|' | b')' if depth == 0 => {
                choices.push(&text[start..at]);
                start = at + 1;
                if byte == b')' {
                    return Some((choices, &text[start..]));
                }
            }
            _ => {}
        }
    }
    None
}

/// The class whose `[` came just before `text`, and the rest.
fn class(text: &str) -> Option<(Token, &str)> {
    const NAMED: [(&str, &[RangeInclusive<char>]); 6] = [
        ("[:alpha:]", &['a'..='z']),
        ("[:lower:]", &['a'..='z']),
        ("[:upper:]", &['a'..='z']),
        ("[:digit:]", &['0'..='9']),
        ("[:alnum:]", &['a'..='z', '0'..='9']),
        ("[:space:]", &[' '..=' ', '\t'..='\r']),
    ];
    let negated = text.starts_with(['!', '^']);
    let mut text = &text[usize::from(negated)..];
    let mut ranges = Vec::new();
    while ranges.is_empty() || !text.starts_with(']') {
        if let Some((name, named)) = NAMED.iter().find(|(name, _)| text.starts_with(name)) {
            ranges.extend_from_slice(named);
            text = &text[name.len()..];
            continue;
        }
        let (low, rest) = literal(text)?;
        let high = rest.strip_prefix('-').filter(|high| !high.starts_with(']')).and_then(literal);
        let (high, rest) = high.unwrap_or((low, rest));
        ranges.push(low..=high);
        text = rest;
    }
    Some((Token::Class { negated, ranges }, &text[1..]))
}

/// The positions from which `tokens` match up to one of `ends`. Going backwards over sets of
/// positions needs no backtracking, and tells a `!(...)` what must follow it.
fn starts(tokens: &[Token], name: &str, ends: Positions) -> Positions {
    tokens.iter().rev().fold(ends, |ends, token| token.starts(name, ends))
}

impl Token {
    fn starts(&self, name: &str, ends: Positions) -> Positions {
        let Some(&last) = ends.last() else { return ends };
        let heads = ends.iter().map(|&end| &name[..end]);
        match self {
            Self::Text(text) => heads.filter_map(|head| head.strip_suffix(text)).map(str::len).collect(),
            Self::Star => (0..=last).filter(|&at| name.is_char_boundary(at)).collect(),
            Self::Class { negated, ranges } => {
                let accepts = |c| ranges.iter().any(|range| range.contains(&c)) != *negated;
                heads.filter_map(|head| head.strip_suffix(accepts)).map(str::len).collect()
            }
            Self::Group { kind, choices } => {
                let once = |ends: &Positions| -> Positions {
                    choices.iter().flat_map(|choice| starts(choice, name, ends.clone())).collect()
                };
                let mut found = once(&ends);
                if matches!(kind, '*' | '+') {
                    let mut fresh = found.clone();
                    while !fresh.is_empty() {
                        fresh = &once(&fresh) - &found;
                        found.extend(&fresh);
                    }
                }
                match kind {
                    '!' => &Self::Star.starts(name, ends) - &found,
                    '?' | '*' => &found | &ends,
                    _ => found,
                }
            }
        }
    }
}
