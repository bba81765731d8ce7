//! pnpm's command line: dshpin answers it inside a host that it booted, and takes its `--config.*` anywhere.

mod answers;
mod command_line;
mod failure;
pub mod settings;
mod stand_in;

pub use self::stand_in::run;
