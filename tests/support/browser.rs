//! The web page, as a real browser shows it.

use std::path::Path;
use std::process::Command;

use super::{Run, Sandbox, tools};

/// Boots the web profile and opens it in Chromium. Returns `works` or `blank`, or the text of an element.
pub fn look(sandbox: &Sandbox, selector: Option<&str>) -> String {
    let mut web = sandbox.command("web --no-open --port 0").start();
    let mut command = Command::new("node");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/support/chromium.mjs"));
    command.arg(tools::from_npm("playwright-core@1"));
    command.arg(web.wait_for_url()).args(selector).finish().ok().stdout.trim().to_owned()
}
