//! Checks the `!!js` expressions of a row, which the host evaluates when it mounts the row.

use base::{Severity, problem};
use layers::{Row, RowState, Tree, Value};
use oxc_span::SourceType;

use super::Checker;
use super::parsed::Parsed;

impl Checker {
    /// `severity` is what a failure of the row's plugin would amount to.
    pub(super) fn expressions(
        &mut self,
        tree: &Tree,
        row: &Row,
        severity: Severity,
        trusted: &dyn Fn(usize) -> bool,
    ) {
        // A group's config is its rows, which get their own turn.
        for key in ["disabled", "config"].into_iter().filter(|key| *key != "config" || !row.is_group) {
            let (layer, line) = row.set_at(key);
            if trusted(layer) {
                continue;
            }
            let Some(value) = row.value.get(key) else { continue };
            let is_decisive = key == "disabled" && row.parent.is_none() && row.state == RowState::Conditional;
            for (key, line) in unparsable(value, key, line) {
                // The expression may hold a secret, and so may the parser's message.
                let problem = problem!("the `!!js` expression of `{key}` has a syntax error")
                    .at(tree.file(layer), line);
                let problem = problem.hint("correct it, and quote it whole if it holds `: ` or ` #`");
                self.report(if is_decisive { Severity::Error } else { severity }, problem);
            }
        }
    }
}

/// The nearest key and the line of each expression that is no JavaScript.
fn unparsable<'a>(value: &'a Value, key: &'a str, line: usize) -> Vec<(&'a str, usize)> {
    if let Value::Js(text) = value {
        let is_broken = Parsed::parse(text, SourceType::cjs()).is_some_and(|source| source.fault.is_some());
        return Vec::from_iter(is_broken.then_some((key, line)));
    }
    let items = value.items().iter().flat_map(|item| unparsable(item, key, line));
    let entries =
        value.entries().flat_map(|(key, inner)| unparsable(inner, key, value.line_of(key).unwrap_or(line)));
    items.chain(entries).collect()
}
