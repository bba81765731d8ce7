//! All that reaches the terminal. Results go to standard output, everything else to standard error.

pub mod changes;
mod reach;
pub mod remedies;
pub mod reports;
mod terminal;
mod text;

pub use self::terminal::{Terminal, clear_progress, expect_json, print_errors_if_json, silence_notes};
pub use self::text::{
    BOLD, DIM, GREEN, PLAIN, RED, Text, YELLOW, count, print_exact, print_json, print_line, show, size,
};
