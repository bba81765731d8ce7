//! `try ./dir` and `--watch`, which stay up and follow each save.

use super::*;

const KEPT: &str = "the last good tree stays mounted";

/// `try ./hello` once it is up, and the host's process id.
fn trying(package: Package) -> (Sandbox, Running, u32) {
    let sandbox = with_minimal_host();
    write(&sandbox, &package.file("index.js", SAY_PID.to_owned() + &tool("hello", "''")));
    let mut running = with_own_temp(&sandbox, "try ./hello").start();
    let pid = next_pid(&mut running);
    running.wait_for("tools: hello");
    (sandbox, running, pid)
}

#[test]
fn a_saved_plugin_is_reloaded_even_from_a_file_that_it_loads_late() {
    let (sandbox, mut running, first) = trying(tutorial());
    sandbox.write("hello/lib/late.js", "console.error('late one')");
    sandbox
        .write("hello/index.js", "await import('./lib/' + 'late.js')\n".to_owned() + &tool("second", "''"));
    running.wait_for("tools: second");
    assert!(!base::platform::is_running(first));
    sandbox.write("hello/lib/late.js", "console.error('late again')");
    running.wait_for("late again");
}

#[test]
fn a_saved_patch_takes_effect_and_a_broken_one_keeps_the_last_good_tree() {
    let (sandbox, mut running, pid) = trying(tutorial());
    let save = |keys: &str| {
        sandbox.write(
            "hello/cordis.patch.yml",
            format!("- insert:\n    - id: hello\n      name: hello\n{keys}\n"),
        )
    };
    save("      disabled: a: b");
    let patch = sandbox.root.join("hello").join("cordis.patch.yml");
    running.wait_for(&format!("{}:4", patch.display()));
    running.wait_for(KEPT);
    save("      config: {fail: no luck}");
    running.wait_for("failed   hello: no luck");
    running.wait_for("tools: hello");
    running.wait_for(KEPT);
    save("      disabled: true");
    running.wait_for("tools: none");
    assert!(base::platform::is_running(pid));
}

#[test]
fn broken_code_keeps_the_host_up_until_any_file_cures_it() {
    let (sandbox, mut running, pid) = trying(tutorial());
    sandbox.write("hello/index.js", "export function apply( {");
    running.wait_for("syntax error");
    running.wait_for(KEPT);
    sandbox.write("hello/index.js", "export * from './moved.js'");
    running.wait_for("cannot import \"./moved.js\"");
    assert!(base::platform::is_running(pid));
    sandbox.write("hello/moved.js", tool("moved", "''"));
    running.wait_for("tools: moved");
}

#[test]
fn a_crash_waits_for_the_next_save() {
    let (sandbox, mut running, _) = trying(tutorial());
    sandbox.write("hello/index.js", "export function apply() { process.exit(3) }");
    running.wait_for("exited with 3; waiting for a change");
    sandbox.write("hello/index.js", tool("again", "''"));
    running.wait_for("tools: again");
}

#[test]
fn a_dependency_that_the_folder_gains_is_installed() {
    let (sandbox, mut running, _) = trying(tutorial());
    sandbox.publish(Package::new("leaf", "1.2.0"));
    let source = "import 'leaf'\n".to_owned() + &tool("leafy", "''");
    write(&sandbox, &tutorial().dep("leaf", "1").file("index.js", source));
    running.wait_for("tools: leafy");
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_no_process_and_no_folder() {
    for (signal, code) in [("INT", 130), ("TERM", 0)] {
        let (sandbox, mut running, pid) = trying(tutorial());
        assert_eq!(running.signal(signal), Some(code));
        assert!(!base::platform::is_running(pid) && left_in_temp(&sandbox).is_empty());
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn web_watch_restarts_for_a_linked_plugin_and_for_one_in_a_patch() {
    let sandbox = Sandbox::with_real_host();
    let saying = |words: &str| format!("export function apply() {{ console.error('{words}') }}\n");
    write(&sandbox, &tutorial().file("index.js", SAY_PID.to_owned() + &saying("linked")));
    sandbox.plugin("add ./hello").ok();
    sandbox.write("loose.mjs", saying("loose"));
    sandbox.write(
        "more.yml",
        json!([{ "insert": [{ "id": "loose", "name": sandbox.row_name("loose.mjs") }] }]).to_string(),
    );
    let mut web = sandbox.command("web --watch --patch more.yml --no-open --port 0").start();
    let (url, _) = (web.wait_for_url(), next_pid(&mut web));

    sandbox
        .write("hello/index.js", "import { gone } from '@deepseek-ai/dsh-tools'\n".to_owned() + &saying(""));
    web.wait_for(KEPT);
    assert!(http_get(&url).contains("<html"));
    sandbox.write("hello/index.js", SAY_PID.to_owned() + &saying("linked again"));
    web.wait_for("linked again");
    let _ = (web.wait_for_url(), next_pid(&mut web));
    sandbox.write("loose.mjs", saying("loose again"));
    web.wait_for("loose again");
    assert!(http_get(&web.wait_for_url()).contains("<html"));
    #[cfg(unix)]
    {
        let pid = next_pid(&mut web);
        assert_eq!(web.signal("TERM"), Some(0));
        assert!(!base::platform::is_running(pid));
    }
}
