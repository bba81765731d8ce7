//! The `dshpin` command: arguments in, text out. The work is done by the `profiles` crate.

mod commands;
mod launcher;
mod output;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use base::{Problem, Result};
use clap::Parser;
use profiles::{Context, Reporter};

use crate::commands::Cli;
use crate::launcher::Invocation;
use crate::output::Terminal;

/// musl's allocator lets one thread in at a time.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FAILURE: i32 = 1;
const WRONG_USAGE: i32 = 2;

fn main() -> ExitCode {
    base::platform::tune_process();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let terminal = Arc::new(Terminal);
    let code = run(arguments, &terminal).unwrap_or_else(|problem| {
        terminal.error(&problem);
        FAILURE
    });
    output::clear_progress();
    ExitCode::from(code as u8)
}

fn run(arguments: Vec<OsString>, terminal: &Arc<Terminal>) -> Result<i32> {
    let context = Context::from_environment(terminal.clone())?;
    match launcher::parse(&arguments) {
        Ok(Invocation::Command) => Cli::parse_from(arguments).run(context),
        Ok(Invocation::Launch(launch)) => commands::launch(&context, &launch),
        Ok(Invocation::Version) => commands::version(&context, &arguments),
        Err(problem) => Ok(wrong_usage(&problem)),
    }
}

/// Reports a command line that makes no sense, and returns the exit code for that.
fn wrong_usage(problem: &Problem) -> i32 {
    Terminal.error(problem);
    WRONG_USAGE
}
