//! Notes, problems and progress on standard error.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use anstyle::Style;
use base::parallel::lock;
use base::{Problem, text};
use installer::Reporter;
use serde_json::{Value, json};

use super::text::{CYAN, PLAIN, RED, Text, WIDTH, YELLOW};

const REDRAW_AFTER: Duration = Duration::from_millis(60);

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
});
static SILENT: AtomicBool = AtomicBool::new(false);
/// When the progress line that is showing was drawn.
static DRAWN: Mutex<Option<Instant>> = Mutex::new(None);
/// Under `--json`, the errors so far, until a result has been printed.
static JSON_ERRORS: Mutex<Option<Vec<Problem>>> = Mutex::new(None);
/// Under `--json`, the warnings so far, which join the result.
static JSON_WARNINGS: Mutex<Option<Vec<Problem>>> = Mutex::new(None);

pub struct Terminal;

impl Terminal {
    /// Keeps an error for `--json`.
    pub fn keep_error(problem: &Problem) {
        lock(&JSON_ERRORS).iter_mut().for_each(|errors| errors.push(problem.clone()));
    }
}

impl Reporter for Terminal {
    fn note(&self, message: &str) {
        if !SILENT.load(Relaxed) {
            Text::default().add(CYAN.bold(), "note: ").message(message).print_aside();
        }
    }

    fn advise(&self, problem: &Problem) {
        self.note(&format!("{problem}; {}", super::remedies::hint(problem).unwrap_or_default()));
    }

    fn warn(&self, problem: &Problem) {
        lock(&JSON_WARNINGS).iter_mut().for_each(|warnings| warnings.push(problem.clone()));
        Text::default().problem(YELLOW, "warning", problem).print_aside();
    }

    fn error(&self, problem: &Problem) {
        Self::keep_error(problem);
        Text::default().problem(RED, "error", problem).print_aside();
    }

    fn progress(&self, activity: &str, done: usize, total: usize) {
        let mut drawn = lock(&DRAWN);
        if !*IS_TERMINAL
            || SILENT.load(Relaxed)
            || (total > 0 && drawn.is_some_and(|at| at.elapsed() < REDRAW_AFTER))
        {
            return;
        }
        let counter = if total > 0 { format!(" {done}/{total}") } else { "...".to_owned() };
        draw(&format!("{:.60}{counter}", text::printable(activity)));
        *drawn = Some(Instant::now());
    }
}

pub fn expect_json() {
    *lock(&JSON_ERRORS) = Some(Vec::new());
    *lock(&JSON_WARNINGS) = Some(Vec::new());
}

/// Adds the warnings that were printed to a report's own, if the report is an object.
pub(super) fn add_warnings(report: &mut Value) {
    let Some(fields) = report.as_object_mut() else { return };
    for warning in lock(&JSON_WARNINGS).take().into_iter().flatten().map(|warning| json!(warning)) {
        if let Value::Array(listed) = fields.entry("warnings").or_insert(json!([]))
            && !listed.contains(&warning)
        {
            listed.push(warning);
        }
    }
}

/// Standard output has one document, so errors go there only if no result has.
pub fn print_errors_if_json() {
    let errors = lock(&JSON_ERRORS).take();
    if let Some(errors) = errors
        && !super::text::has_printed()
    {
        _ = super::print_json(&json!({ "errors": errors }));
    }
}

pub fn silence_notes() {
    SILENT.store(true, Relaxed);
}

pub fn clear_progress() {
    if lock(&DRAWN).take().is_some() {
        draw("");
    }
}

fn draw(line: &str) {
    _ = std::io::stderr().write_all(format!("\r{:width$}\r{line}", "", width = WIDTH - 1).as_bytes());
}

impl Text {
    /// The one place where a problem becomes text.
    pub fn problem(&mut self, colour: Style, level: &str, problem: &Problem) -> &mut Self {
        self.add(colour.bold(), format!("{level}: ")).message(problem);
        if let Some(hint) = super::remedies::hint(problem) {
            self.add(CYAN.bold(), "  hint: ").lines(PLAIN, &hint.replace('\n', "\n        "));
        }
        self
    }
}
