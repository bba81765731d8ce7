//! Output under `--json`: one document, with the warnings and errors that came before it.

use std::fmt::Write;
use std::sync::Mutex;

use base::parallel::lock;
use base::{Problem, Result, problem, text};
use serde::Serialize;
use serde_json::{Value, json};

use super::remedies;
use super::text::{Text, has_printed, print_exact};

/// The errors so far, until a result has been printed.
static ERRORS: Mutex<Option<Vec<Problem>>> = Mutex::new(None);
/// The warnings so far, which join the result.
static WARNINGS: Mutex<Option<Vec<Problem>>> = Mutex::new(None);

pub fn keep_error(problem: &Problem) {
    lock(&ERRORS).iter_mut().for_each(|errors| errors.push(problem.clone()));
}

pub fn keep_warning(problem: &Problem) {
    lock(&WARNINGS).iter_mut().for_each(|warnings| warnings.push(problem.clone()));
}

pub fn expect_json() {
    *lock(&ERRORS) = Some(Vec::new());
    *lock(&WARNINGS) = Some(Vec::new());
}

/// Adds the warnings that were printed to a report's own, if the report is an object.
fn add_warnings(report: &mut Value) {
    let Some(fields) = report.as_object_mut() else { return };
    for warning in lock(&WARNINGS).take().into_iter().flatten().map(|warning| json!(warning)) {
        if let Value::Array(listed) = fields.entry("warnings").or_insert(json!([]))
            && !listed.contains(&warning)
        {
            listed.push(warning);
        }
    }
}

/// Standard output has one document, so errors go there only if no result has.
pub fn print_errors_if_json() {
    let errors = lock(&ERRORS).take();
    if let Some(errors) = errors
        && !has_printed()
    {
        _ = print_json(&json!({ "errors": errors }));
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut report = serde_json::to_value(value).map_err(|error| problem!("cannot write JSON: {error}"))?;
    add_warnings(&mut report);
    remedies::word_all(&mut report);
    // JSON itself escapes only the first 32 control characters.
    let mut json = String::new();
    for c in format!("{report:#}\n").chars() {
        if c != '\n' && text::is_unprintable(c) {
            _ = write!(json, "\\u{:04x}", u32::from(c));
        } else {
            json.push(c);
        }
    }
    print_exact(&json)
}

/// Prints a report as JSON, or as `render` words it.
pub fn show<T: Serialize>(value: &T, json: bool, render: impl FnOnce(&mut Text, &T)) -> Result<()> {
    if json {
        return print_json(value);
    }
    let mut text = Text::default();
    render(&mut text, value);
    text.print()
}
