//! Estimates how deep the parser will recurse, since it has no limit of its own.

/// In the units of [`depth`]: 1,000 brackets, or 50,000 chained operators. Node's own stack ends near there.
pub const LIMIT: usize = 50_000;
const BRACKET: usize = 50;

/// Counts open brackets, and the operators and words of each unfinished expression, stopping past
/// [`LIMIT`]. Strings and comments count as code, which only shifts the estimate a little.
pub fn depth(source: &str) -> usize {
    let mut open = Vec::new();
    let (mut depth, mut deepest, mut previous) = (0, 0, b' ');
    for (at, byte) in source.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => {
                depth += BRACKET;
                open.push(depth);
            }
            b')' | b']' | b'}' => depth = open.pop().map_or(depth, |inside| inside - BRACKET + 1),
            b';' if source[at + 1..].trim_ascii_start().starts_with("else") => {}
            b',' | b';' => depth = open.last().copied().unwrap_or(0),
            b'!' | b'~' | b'=' | b'?' | b':' | b'<' | b'*' => depth += 1,
            b'+' | b'-' if !previous.is_ascii_alphanumeric() => depth += 1,
            b' ' | b'\t' | b'\r' | b'\n' if previous.is_ascii_lowercase() => depth += 1,
            _ => {}
        }
        previous = byte;
        deepest = deepest.max(depth);
        if deepest > LIMIT {
            break;
        }
    }
    deepest
}
