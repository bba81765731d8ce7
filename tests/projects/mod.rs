//! Profiles in a project's repository, and the agent's files in them.

mod agent_files;
mod choosing;
mod cloning;
mod review;

use std::path::Path;

use crate::support::*;

const PROFILE: &str = "shop/.dsh/profile";

fn run_in(sandbox: &Sandbox, folder: &str, line: &str) -> Output {
    std::fs::create_dir_all(sandbox.root.join(folder)).unwrap();
    sandbox.command(line).current_dir(sandbox.root.join(folder)).finish()
}

/// A command at the top of the project `shop`.
fn shop(sandbox: &Sandbox, line: &str) -> Output {
    run_in(sandbox, "shop", line)
}

fn write_agent(sandbox: &Sandbox, name: &str, content: impl AsRef<[u8]>) {
    sandbox.write(format!("{PROFILE}/agent/{name}"), content);
}

fn skill(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nDo it well.\n")
}

fn git(sandbox: &Sandbox, folder: impl AsRef<Path>, line: &str) -> Output {
    let mut git = sandbox.program("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(line.split_whitespace());
    git.current_dir(sandbox.root.join(folder)).finish().ok()
}

/// Commits all of `shop`, which becomes a repository if it is none.
fn commit(sandbox: &Sandbox) {
    for line in ["init -q -b main", "add -A", "commit -qm change"] {
        git(sandbox, "shop", line);
    }
}
