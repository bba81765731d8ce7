//! Installing the real host.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use crate::lab::Lab;
use crate::support::{HOST, Run, json, tools};
use crate::timing::{compare, heading, warm_memory};

const RUNS: usize = 3;
const PROJECT: [&str; 2] = ["package.json", "pnpm-workspace.yaml"];
const PEER_LOCKS: [&str; 4] = ["package.json", "pnpm-workspace.yaml", "bun.lock", "pnpm-lock.yaml"];
const PROFILE: [&str; 3] =
    ["profiles/web/package.json", "profiles/web/cordis.patch.yml", "profiles/web/dshpin.lock"];
const INSTALL: &str = "install --ignore-scripts";
const RESTORE: &str = "plugin --profile web install --frozen-lockfile";

pub fn run_nearby(lab: &Lab) {
    run(lab, 0);
}

pub fn run_far_away(lab: &Lab) {
    run(lab, 40);
}

fn run(lab: &Lab, latency: u64) {
    let (sandbox, pin) = (&lab.sandbox, format!("host use {HOST} --profile web --no-boot"));
    sandbox.run(&pin).ok();
    let project = lab.folder();
    let overrides = tools::host_overrides();
    let manifest = json!({ "dependencies": { "@deepseek-ai/dsh": HOST }, "overrides": overrides });
    sandbox.write(project.join(PROJECT[0]), manifest.to_string());
    sandbox.write(project.join(PROJECT[1]), tools::host_workspace());
    for peer in ["bun", "pnpm"] {
        lab.peer(peer, &sandbox.root, &project, &format!("{INSTALL} --lockfile-only")).finish().ok();
    }

    let cold_dshpin = |home: &Path, line: &str| {
        warm_memory();
        let mut command = lab.dshpin(home, line);
        command.env_remove("DSHPIN_STORE");
        command
    };
    let cold = |peer, files: &[&str]| {
        warm_memory();
        lab.peer(peer, &lab.folder(), &lab.folder_with(&project, files), INSTALL)
    };
    heading(&["Work", "dshpin", "Peers"]);
    lab.latency.store(latency, Relaxed);
    compare(
        &format!("Host, empty store, no lockfile, {latency} ms"),
        RUNS,
        &[
            ("dshpin", &|| cold_dshpin(&lab.folder(), &pin)),
            ("bun", &|| cold("bun", &PROJECT)),
            ("pnpm", &|| cold("pnpm", &PROJECT)),
        ],
    );
    compare(
        &format!("Host, empty store, lockfile, {latency} ms"),
        RUNS,
        &[
            ("dshpin", &|| cold_dshpin(&lab.folder_with(&sandbox.home, &PROFILE), RESTORE)),
            ("bun", &|| cold("bun", &PEER_LOCKS[..3])),
            ("pnpm", &|| cold("pnpm", &PEER_LOCKS)),
        ],
    );
    let warm =
        |peer, files: &[&str]| lab.peer(peer, &sandbox.root, &lab.folder_with(&project, files), INSTALL);
    compare(
        &format!("Restore a locked profile, host in the store, {latency} ms"),
        RUNS,
        &[
            ("dshpin", &|| lab.dshpin(&lab.folder_with(&sandbox.home, &PROFILE), RESTORE)),
            ("bun", &|| warm("bun", &PEER_LOCKS[..3])),
            ("pnpm", &|| warm("pnpm", &PEER_LOCKS)),
        ],
    );
}
