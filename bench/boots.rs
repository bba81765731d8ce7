//! Booting, and changes that a boot proves.

use std::path::PathBuf;
use std::process::Command;

use crate::lab::Lab;
use crate::support::{HOST, Package, Run, json};
use crate::timing::{UNTIL, compare, heading, in_shell};

const RUNS: usize = 11;
const BOOT: &str = "web --no-open --port 0";

pub fn run(lab: &Lab) {
    let sandbox = &lab.sandbox;
    sandbox.run(&format!("host use {HOST} --profile web --no-boot")).ok();
    sandbox.run("store warm").ok();
    heading(&["Work", "dshpin", "Peers"]);
    boot(lab, "`web`, to its URL", &[]);
    if let Some(folders) = std::env::var_os("BENCH_PLUGINS") {
        let plugins: Vec<_> =
            std::env::split_paths(&folders).map(|dir| format!("file:{}", dir.display())).collect();
        boot(lab, &format!("`web` with {} real plugins, to its URL", plugins.len()), &plugins);
    }

    let no_node = lab.script_for_node();
    let without_node = || {
        let mut command = sandbox.command(BOOT);
        command.env("DSHPIN_NODE", &no_node);
        command
    };
    compare("`web`, with a shell script for Node", RUNS, &[("dshpin", &without_node)]);

    let small = |name: &str| Package::bundle(name, "1.0.0").dep("is-number", "^7");
    let script = "window.__ModuleLoader__.load({ id: 'paged', factory: () => ({ apply() {} }) });\n";
    let exports = json!({ ".": "./index.js", "./client": "./client.js", "./package.json": "./package.json" });
    sandbox.publish(small("plain"));
    sandbox.publish(
        small("paged")
            .set("/dsh/client", json!({ "platform": "web" }))
            .set("/exports", exports)
            .file("client.js", script),
    );
    add(lab, "A default `add`", "plain");
    add(lab, "A default `add`, with a client script", "paged");
}

fn boot(lab: &Lab, work: &str, plugins: &[String]) {
    let (home, official_home) = (new_home(lab), lab.folder());
    if !plugins.is_empty() {
        let add = "plugin --profile web add --ignore-scripts";
        lab.dshpin(&home, add).args(plugins).finish().ok();
        lab.dsh(&official_home, add).args(plugins).finish().ok();
    }
    // Node writes its compile cache when it exits, which the timed boots do not get to do.
    let mut first_boot = lab.dshpin(&home, BOOT).start();
    first_boot.wait_for_url();
    #[cfg(unix)]
    first_boot.signal("TERM");
    compare(
        work,
        RUNS,
        &[
            ("dshpin", &|| to_its_url(lab.dshpin(&home, BOOT))),
            ("dsh", &|| to_its_url(lab.dsh(&official_home, BOOT))),
        ],
    );
}

/// dsh's users learn whether a change works by booting.
fn add(lab: &Lab, work: &str, name: &str) {
    let (home, official_home) = (new_home(lab), lab.folder());
    let [add, remove] = ["add", "remove"].map(|verb| format!("plugin --profile web {verb} {name}"));
    lab.dshpin(&home, &add).finish().ok();
    lab.dsh(&official_home, &add).finish().ok();
    let ours = || {
        lab.dshpin(&home, &remove).finish().ok();
        Lab::settle(&home);
        lab.dshpin(&home, &add)
    };
    let official = || {
        lab.dsh(&official_home, &remove).finish().ok();
        let dsh = lab.dsh(&official_home, "");
        to_its_url(in_shell(&dsh, &format!(r#""$0" "$@" {add} >/dev/null && exec "$0" "$@" {BOOT}"#)))
    };
    compare(work, RUNS / 2, &[("dshpin", &ours), ("dsh's add and one boot", &official)]);
}

fn new_home(lab: &Lab) -> PathBuf {
    let home = lab.folder();
    lab.dshpin(&home, &format!("host use {HOST} --profile web")).finish().ok();
    home
}

fn to_its_url(mut command: Command) -> Command {
    command.env(UNTIL, "http://");
    command
}
