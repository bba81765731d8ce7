//! Notes, problems and progress on standard error.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstyle::Style;
use base::Problem;
use installer::Reporter;

use super::text::{CYAN, PLAIN, RED, Text, YELLOW};
use super::{json, progress};

static SILENT: AtomicBool = AtomicBool::new(false);

pub struct Terminal;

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
        json::keep_warning(problem);
        Text::default().problem(YELLOW, "warning", problem).print_aside();
    }

    fn error(&self, problem: &Problem) {
        json::keep_error(problem);
        Text::default().problem(RED, "error", problem).print_aside();
    }

    fn progress(&self, activity: &str, done: usize, total: usize) {
        if !SILENT.load(Relaxed) {
            progress::show(activity, done, total);
        }
    }
}

pub fn silence_notes() {
    SILENT.store(true, Relaxed);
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
