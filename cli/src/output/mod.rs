//! All that reaches the terminal. Results go to standard output, everything else to standard error.

pub mod changes;
mod json;
mod progress;
mod reach;
pub mod remedies;
pub mod reports;
mod terminal;
mod text;

pub use self::json::{expect_json, keep_error, print_errors_if_json, print_json, show};
pub use self::progress::clear_progress;
pub use self::terminal::{Terminal, silence_notes};
pub use self::text::{BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW, count, print_exact, print_line, size};
