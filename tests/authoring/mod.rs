//! From `new` to a published bundle, and the hosts that an author tries it on.

mod checking;
mod edit_loop;
mod finding;
mod minimal_host;
mod monorepos;
mod packing;
mod publishing;
mod real_profile;
mod release;
mod trusting;
mod trying;

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

/// A plugin whose tool answers with a JavaScript expression, which may read `config`.
fn tool(name: &str, answer: &str) -> String {
    format!(
        "import {{ defineTool }} from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx, config) {{
  if (config?.fail) throw new Error(config.fail)
  ctx.tools.register(defineTool({{
    name: '{name}', description: 'A test', parameters: {{}},
    output: {{ schema: {{ type: 'string' }}, render: (_, text) => [{{ type: 'text', text }}] }},
    execute: async () => {answer},
  }}))
}}
"
    )
}

/// The bundle of the usual tutorial, which imports dsh-tools and declares nothing.
fn tutorial() -> Package {
    Package::bundle("hello", "1.0.0").file("index.js", tool("hello", "'Hello!'"))
}

/// Writes a package into the folder of its unscoped name.
fn write(sandbox: &Sandbox, package: &Package) {
    package.write_to(&sandbox.root.join(package.name().rsplit('/').next().unwrap()));
}

/// With the real packages of the minimal host, in a store that tests share.
fn with_minimal_host() -> Sandbox {
    let mut sandbox = Sandbox::mirroring();
    sandbox.store = tools::cache().join("minimal-store");
    sandbox
}

/// dshpin with a temporary folder of its own.
fn with_own_temp(sandbox: &Sandbox, line: &str) -> Command {
    std::fs::create_dir_all(sandbox.root.join("temp")).unwrap();
    let mut command = sandbox.command(line);
    command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, sandbox.root.join("temp"))));
    command
}

fn left_in_temp(sandbox: &Sandbox) -> Vec<PathBuf> {
    base::files::children(&sandbox.root.join("temp"))
}

/// Makes a plugin say `pid N` when it loads.
const SAY_PID: &str = "console.error('pid', process.pid)\n";

fn next_pid(running: &mut Running) -> u32 {
    running.wait_for("pid ").split_whitespace().last().unwrap().parse().unwrap()
}
