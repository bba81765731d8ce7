//! The web page, as a real browser shows it.

use std::path::Path;
use std::process::Command;

use super::{Package, Run, Sandbox, json, tools};

/// Boots the web profile and opens it in Chromium. Returns `works` or `blank`, or the text of an element.
pub fn look(sandbox: &Sandbox, selector: Option<&str>) -> String {
    let mut web = sandbox.command("web --no-open --port 0").start();
    let mut command = Command::new("node");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/support/chromium.mjs"));
    command.arg(tools::from_npm("playwright-core@1"));
    command.arg(web.wait_for_url()).args(selector).finish().ok().stdout.trim().to_owned()
}

/// A bundle whose script for the page has this factory.
pub fn client(name: &str, factory: &str) -> Package {
    let script =
        format!("window.__ModuleLoader__.load({{ id: '{name}', factory: (require) => {{ {factory} }} }});\n");
    Package::bundle(name, "1.0.0")
        .set(
            "/exports",
            json!({ ".": "./index.js", "./client": "./client.js", "./package.json": "./package.json" }),
        )
        .set("/dsh/client/platform", "web")
        .file("client.js", script)
}
