//! The line on standard error that shows long work.

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use base::parallel::lock;
use base::text;

/// Less than a narrow terminal has, so that the line never wraps.
const COLUMNS: usize = 79;
const REDRAW_AFTER: Duration = Duration::from_millis(60);

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
});
/// When the line that is showing was drawn.
static DRAWN: Mutex<Option<Instant>> = Mutex::new(None);

pub fn show(activity: &str, done: usize, total: usize) {
    let mut drawn = lock(&DRAWN);
    if !*IS_TERMINAL || (total > 0 && drawn.is_some_and(|at| at.elapsed() < REDRAW_AFTER)) {
        return;
    }
    let counter = if total > 0 { format!(" {done}/{total}") } else { "...".to_owned() };
    draw(&format!("{:.60}{counter}", text::printable(activity)));
    *drawn = Some(Instant::now());
}

pub fn clear_progress() {
    if lock(&DRAWN).take().is_some() {
        draw("");
    }
}

fn draw(line: &str) {
    _ = std::io::stderr().write_all(format!("\r{:COLUMNS$}\r{line}", "").as_bytes());
}
