//! Notes, problems and progress on standard error.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use anstyle::Style;
use base::parallel::lock;
use base::{Problem, text};
use profiles::Reporter;

use super::text::{CYAN, PLAIN, RED, Text, WIDTH, YELLOW};

const REDRAW_AFTER: Duration = Duration::from_millis(60);

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
});
static SILENT: AtomicBool = AtomicBool::new(false);
/// When the progress line that is showing was drawn.
static DRAWN: Mutex<Option<Instant>> = Mutex::new(None);

pub struct Terminal;

impl Reporter for Terminal {
    fn note(&self, message: &str) {
        if !SILENT.load(Relaxed) {
            Text::default().add(CYAN.bold(), "note: ").line(PLAIN, message).print_aside();
        }
    }

    fn warn(&self, problem: &Problem) {
        Text::default().problem(YELLOW, "warning", problem).print_aside();
    }

    fn error(&self, problem: &Problem) {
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
        self.add(colour.bold(), format!("{level}: ")).line(PLAIN, problem);
        if let Some(hint) = super::remedies::hint(problem) {
            self.add(CYAN.bold(), "  hint: ").line(PLAIN, hint.replace('\n', "\n        "));
        }
        self
    }
}
