//! Full disks, failing networks and commands that run at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::with_profile;
use crate::support::*;

/// Each leads to the state that the next starts from, and the last back to the first.
#[cfg(unix)]
pub const CYCLE: [&str; 3] = ["add big@1.0.0 --row big", "update --latest", "remove big --rows"];

#[cfg(unix)]
pub fn with_big_plugin() -> Sandbox {
    let sandbox = with_profile();
    for version in ["1.0.0", "2.0.0"] {
        let mut big = Package::new("big", version).file("index.js", "export function apply() {}\n");
        for name in ["part-a", "part-b", "@scope/part-c", "@scope/part-d"] {
            sandbox.publish(Package::new(name, version).set("/bin", "index.js"));
            big = big.dep(name, version);
        }
        sandbox.publish(big);
    }
    super::add(&sandbox, Package::bundle("steady", "1.0.0").dep("part-a", "1.0.0"));
    sandbox
}

#[test]
fn eight_adds_at_once_all_land() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..8).map(|number| format!("bundle-{number}")).collect();
    names.iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    std::thread::scope(|scope| {
        let sandbox = &sandbox;
        names.iter().for_each(|name| _ = scope.spawn(move || sandbox.plugin(&format!("add {name}")).ok()));
    });
    sandbox.run("web --dump-config").ok().says(&names.iter().map(String::as_str).collect::<Vec<_>>());
    sandbox.run("lock --profile web --check").ok();
}

#[test]
fn a_change_waits_for_the_lock_that_dsh_holds_and_takes_over_a_dead_ones() {
    let sandbox = with_profile();
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    let mut owner = sandbox.program("node").args(["-e", "setInterval(() => {}, 1000)"]).start();
    sandbox.write(sandbox.web("package.json.lock"), format!("{}\n", owner.child.id()));

    let mut adding = sandbox.command("plugin --profile web add memo").start();
    adding.wait_for(&format!("waiting for process {}", owner.child.id()));
    assert_eq!(sandbox.installed("memo"), None);
    owner.child.kill().unwrap();
    assert!(adding.child.wait().unwrap().success());
    assert!(!sandbox.web("package.json.lock").exists());
}

#[test]
fn a_network_that_fails_at_any_request_changes_nothing() {
    for good_requests in 0.. {
        let (sandbox, served) = (with_profile(), AtomicUsize::new(0));
        sandbox.write(".npmrc", "fetch-retries=0\n");
        sandbox.publish(Package::new("leaf", "1.0.0"));
        sandbox.publish(Package::bundle("memo", "1.0.0").dep("leaf", "^1"));
        let cut_short = || Response::new(200, "{").header("content-length", "500");
        sandbox.registry.intercept(move |_| (served.fetch_add(1, Relaxed) >= good_requests).then(cut_short));
        let before = Sandbox::files_in(&sandbox.web(""));
        let output = sandbox.plugin("add memo");
        if output.code == Some(0) {
            return assert!(good_requests >= 4);
        }
        output.exits(1).says(&["cannot fetch", "hint: "]);
        assert!(before == Sandbox::files_in(&sandbox.web("")));
    }
}

#[test]
#[cfg(unix)]
fn a_disk_that_fills_at_any_size_leaves_the_old_profile_or_the_new() {
    let sandbox = with_big_plugin();
    let before = Sandbox::files_in(&sandbox.web(""));
    for blocks in 0.. {
        let script =
            format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" plugin --profile web {}", CYCLE[0]);
        let output = sandbox.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_dshpin")]).finish();
        if output.code == Some(0) {
            assert!(blocks > 2);
            break;
        }
        output.exits(1).says(&["hint: "]);
        assert!(before == Sandbox::files_in(&sandbox.web("")), "at {blocks} blocks");
    }
    sandbox.run("lock --profile web --check").ok();
    sandbox.run("store verify").ok();
}
