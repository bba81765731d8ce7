//! Estimates how deep the parser will recurse, since it has no limit of its own.
//!
//! oxc cannot do this job: its lexer is private, and a stack overflow in its parser cannot be caught, so
//! one generated file in a dependency would end the process.

use oxc_span::SourceType;

const BASE_STACK_BYTES: usize = 16 << 20;
const STACK_BYTES_PER_LEVEL: usize = 4 << 10;
/// In the units of [`depth`]: 1,000 brackets, or 50,000 chained operators.
const LIMIT: usize = 50_000;
const BRACKET: usize = 50;
/// In TypeScript any `<` may open type arguments, and the parser tries that for each in turn.
const ANGLE: usize = 250;

/// Runs `parse` on a stack that is deep enough for `text`; `None` if it nests too deeply for any.
pub fn with_room_to_parse<T>(text: &str, source_type: SourceType, parse: impl FnOnce() -> T) -> Option<T> {
    let depth = depth(text, source_type.is_typescript());
    if depth > LIMIT {
        return None;
    }
    Some(stacker::grow(BASE_STACK_BYTES + depth * STACK_BYTES_PER_LEVEL, parse))
}

/// Counts open brackets, and the operators and words of each unfinished expression, stopping past
/// [`LIMIT`]. Comments, templates and regular expressions count as code, which shifts it only a little.
fn depth(source: &str, is_typescript: bool) -> usize {
    let mut open = Vec::new();
    let (mut depth, mut angles, mut deepest, mut previous) = (0, 0_usize, 0, b' ');
    let mut rest = source.as_bytes();
    while let [byte, after @ ..] = rest
        && deepest <= LIMIT
    {
        rest = after;
        match byte {
            b'\\' => rest = rest.get(1..).unwrap_or(rest),
            b'"' | b'\'' => rest = after_string(rest, *byte).unwrap_or(rest),
            b'(' | b'[' | b'{' => {
                depth += BRACKET;
                open.push(depth);
            }
            b')' | b']' | b'}' => depth = open.pop().map_or(depth, |inside| inside - BRACKET + 1),
            b';' if rest.trim_ascii_start().starts_with(b"else") => {}
            b';' => (depth, angles) = (open.last().copied().unwrap_or(0), 0),
            b',' => depth = open.last().copied().unwrap_or(0),
            b'<' if is_typescript => angles += 1,
            b'>' => angles = angles.saturating_sub(1),
            b'!' | b'~' | b'=' | b'?' | b':' | b'*' => depth += 1,
            b'+' | b'-' if !previous.is_ascii_alphanumeric() => depth += 1,
            b' ' | b'\t' | b'\r' | b'\n' if previous.is_ascii_lowercase() => depth += 1,
            _ => {}
        }
        previous = *byte;
        deepest = deepest.max(depth + angles * ANGLE);
    }
    deepest
}

/// What follows the closing quote, if there is one on this line.
fn after_string(text: &[u8], quote: u8) -> Option<&[u8]> {
    let mut bytes = text.iter();
    loop {
        match *bytes.next()? {
            b'\n' => return None,
            b'\\' => _ = bytes.next(),
            byte if byte == quote => return Some(bytes.as_slice()),
            _ => {}
        }
    }
}
