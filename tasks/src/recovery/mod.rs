//! When a profile does not boot: why, and how to go on without it.

mod outcome;
mod safe;

pub use self::outcome::{Diagnosis, diagnose, note_boot, watched_command};
pub use self::safe::safe_boot;
