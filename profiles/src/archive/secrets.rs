//! The secrets that an export would carry away.

use std::path::Path;

use base::{Problem, problem, text};
use layers::{Dialect, Layer, secrets};

/// Its values are judged by their keys, and its comments as text.
pub fn in_layer(file: &Path, bytes: &[u8]) -> Vec<Problem> {
    let layer = Layer::parse("", file, bytes, Dialect::default());
    let in_values = layer.iter().flat_map(secrets::find).map(|secret| {
        problem!("{} holds a secret, which an export must not carry", secret.key).at(file, secret.line).hint(
            format!("take it from the environment: `{}: !!js process.env.{}`", secret.key, secret.variable()),
        )
    });
    let comments = |line: &str| line.split_once('#').is_some_and(|(_, comment)| secrets::is_in_line(comment));
    let in_comments = lines_where(file, bytes, comments).map(|line| {
        problem!("this comment holds a secret, which an export must not carry")
            .at(file, line)
            .hint("delete it")
    });
    in_values.chain(in_comments).collect()
}

pub fn in_text(file: &Path, bytes: &[u8]) -> Vec<Problem> {
    let hint = "move it to the environment, .npmrc or git's credential helper";
    lines_where(file, bytes, secrets::is_in_line)
        .map(|line| {
            problem!("this line holds a secret, which an export must not carry").at(file, line).hint(hint)
        })
        .collect()
}

fn lines_where(file: &Path, bytes: &[u8], is_secret: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
    let content = text::decode(bytes, file).unwrap_or_default();
    let lines = content.lines().zip(1..).filter(|(line, _)| is_secret(line));
    lines.map(|(_, number)| number).collect::<Vec<_>>().into_iter()
}
