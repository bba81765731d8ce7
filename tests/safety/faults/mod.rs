//! A kill or an error at each call by which a change alters the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use super::transactions::{CYCLE, with_big_plugin};
use crate::support::*;

const IO_ERROR: &str = "5";
const BUSY: &str = "16";

/// What is left once a command has ended. A killed one also leaves its lock and stage, which the
/// next change clears.
fn profile_files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = Sandbox::files_in(&sandbox.web(""));
    let is_leftover = |name: &str| name.starts_with(".dshpin-") || name.starts_with("package.json.lock");
    files.retain(|path, _| !is_leftover(&path.to_string_lossy()));
    files
}

/// Runs each change of the cycle with `fault` at its first call, its second, and so on to its last.
/// Each time, the profile must be the old or the new one. `judge` gets the output, and whether it is the new.
fn at_every_call(fault: &str, mut judge: impl FnMut(&Output, &Output, bool)) {
    let sandbox = with_big_plugin();
    // LD_PRELOAD takes no path with a space.
    let library = sandbox.root.with_file_name("faults.so");
    let mut build = Command::new("rustc");
    build.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(&library);
    build.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/safety/faults/library.rs")).finish().ok();

    let step = |index: usize| {
        sandbox.plugin(CYCLE[index % 3]).ok();
        profile_files(&sandbox)
    };
    let states: Vec<_> = (0..6).map(step).skip(3).collect();
    // The three changes take turns, so that none has to be taken back.
    let (mut next, mut calls, mut is_done) = (0, [0; 3], [false; 3]);
    while is_done != [true; 3] {
        calls[next] += 1;
        let mut command = sandbox.command(&format!("plugin --profile web {}", CYCLE[next]));
        let output =
            command.env("LD_PRELOAD", &library).env("FAULT", format!("{} {fault}", calls[next])).finish();
        is_done[next] |= !output.stderr.contains("fault in");

        let dump = sandbox.run("web --dump-config").ok();
        let found = profile_files(&sandbox);
        let is_new = found == states[next];
        assert!(
            is_new || found == states[(next + 2) % 3],
            "`{}` was left half done: {output:?}",
            CYCLE[next]
        );
        judge(&output, &dump, is_new);
        if is_new {
            next = (next + 1) % 3;
        }
    }
    assert!(calls.iter().all(|count| *count > 20), "{calls:?}");
    sandbox.plugin(CYCLE[next]).ok();
    assert!(Sandbox::files_in(&sandbox.web("")) == states[next]);
}

#[test]
fn a_kill_at_any_call_leaves_the_old_profile_or_the_new() {
    let mut finished_later = 0;
    at_every_call("kill", |output, next_command, is_new| {
        assert!(is_new || output.code.is_none());
        finished_later += usize::from(next_command.stderr.contains("interrupted"));
    });
    assert!(finished_later > 0, "no kill came during a commit");
}

#[test]
fn an_error_at_any_call_is_undone_and_the_exit_code_says_which() {
    let mut undone = 0;
    at_every_call(IO_ERROR, |output, _, is_new| {
        assert_eq!(output.code, Some(i32::from(!is_new)), "{output:?}");
        undone += usize::from(output.stderr.contains("stop what is using the profile"));
    });
    assert!(undone > 10, "few errors came during a commit");
}

#[test]
fn a_rename_of_a_commit_that_is_refused_once_is_tried_again() {
    at_every_call(BUSY, |output, _, _| {
        let was_undone = output.stderr.contains("stop what is using the profile");
        assert!(!(was_undone && output.stderr.contains("fault in rename")), "{output:?}");
    });
}
