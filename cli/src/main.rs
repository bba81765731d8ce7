//! The `dshpin` command: arguments in, text out. The work is done by the `tasks` crate.

mod commands;
mod launcher;
mod output;
mod pnpm;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use base::{Code, Problem, Result};
use installer::{Context, Reporter};
use runtime::StandIn;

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
    let code = run(&arguments).unwrap_or_else(|problem| {
        Terminal.error(&problem);
        output::print_errors_if_json();
        if problem.code == Code::Usage { WRONG_USAGE } else { FAILURE }
    });
    output::clear_progress();
    ExitCode::from(code as u8)
}

fn run(arguments: &[OsString]) -> Result<i32> {
    let mut context = Context::from_environment(Arc::new(Terminal))?;
    output::remedies::set_context(&context);
    if let [_, role, folder, rest @ ..] = arguments
        && (role == StandIn::AS_PNPM || role == StandIn::AS_DSH_PLUGIN)
    {
        return pnpm::run(context, folder.as_ref(), role == StandIn::AS_PNPM, rest);
    }
    match launcher::parse(arguments, Cli::has_command).map_err(|problem| problem.code(Code::Usage))? {
        Invocation::Command => {
            if arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json") {
                output::expect_json();
            }
            let arguments = &pnpm::settings::take(arguments, &mut context)?;
            let cli = Cli::read(arguments).unwrap_or_else(|error| {
                if error.use_stderr() {
                    output::keep_error(&Problem::new(error.kind().to_string()).code(Code::Usage));
                    output::print_errors_if_json();
                }
                error.exit()
            });
            cli.run(context)
        }
        Invocation::Launch(launch) => commands::launch(&context, &launch),
        Invocation::Version => commands::version(&context, arguments),
    }
}
