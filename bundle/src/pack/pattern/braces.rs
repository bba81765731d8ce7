//! Expands `{a,b}`, `{1..3}` and `{a..c}`, as a shell does.

const MAX_STEPS: usize = 2048;

/// `None` when there are too many choices.
pub fn expand(pattern: &str) -> Option<Vec<String>> {
    let mut pending = vec![pattern.to_owned()];
    let mut done = Vec::new();
    for _ in 0..MAX_STEPS {
        let Some(text) = pending.pop() else { return Some(done) };
        match split(&text) {
            Some((before, choices, after)) if pending.len() < MAX_STEPS => {
                pending.extend(choices.iter().map(|choice| format!("{before}{choice}{after}")));
            }
            Some(_) => return None,
            None => done.push(text),
        }
    }
    None
}

/// Splits a text around the first pair of braces to close that offers a choice.
fn split(text: &str) -> Option<(&str, Vec<String>, &str)> {
    // For each open brace, its position and those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', _) => open.push(vec![at]),
            (b',', Some(marks)) => marks.push(at),
            (b'}', Some(marks)) => {
                marks.push(at);
                let before = &text[..marks[0]];
                let parts: Vec<_> = marks.windows(2).map(|pair| &text[pair[0] + 1..pair[1]]).collect();
                let choices = match parts[..] {
                    _ if before.ends_with('$') => None,
                    [only] => sequence(only),
                    _ => Some(parts.into_iter().map(String::from).collect()),
                };
                if let Some(choices) = choices {
                    return Some((before, choices, &text[at + 1..]));
                }
                open.pop();
            }
            _ => {}
        }
    }
    None
}

fn sequence(text: &str) -> Option<Vec<String>> {
    let (first, rest) = text.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<isize>().ok()?.unsigned_abs().max(1);
    let numbers = |from: i32, to: i32| {
        let steps = (0..=i64::from(from.abs_diff(to))).step_by(step).take(MAX_STEPS);
        steps.map(move |offset| i64::from(from) + if from < to { offset } else { -offset })
    };
    if let (&[from @ b'a'..=b'z'], &[to @ b'a'..=b'z']) = (first.as_bytes(), last.as_bytes()) {
        return Some(numbers(from.into(), to.into()).map(|code| char::from(code as u8).into()).collect());
    }
    let is_padded = [first, last].iter().any(|number| number.len() > 1 && number.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()) } else { 0 };
    Some(numbers(first.parse().ok()?, last.parse().ok()?).map(|number| format!("{number:0width$}")).collect())
}
