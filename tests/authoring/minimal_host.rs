//! A profile on the minimal host: the states of its rows, and live edits of its patch.

use super::*;

/// The profile `web`, with some plugin files in it.
fn with_rows(rows: &str) -> Sandbox {
    let sandbox = with_minimal_host();
    sandbox.run("host use minimal --profile web").ok();
    for (name, source) in [
        ("tool", SAY_PID.to_owned() + &tool("hello", "config.answer")),
        ("provider", "export function apply(ctx) { ctx.provide('clock', {}) }".to_owned()),
        ("consumer", "export const inject = ['clock']; export function apply() {}".to_owned()),
    ] {
        sandbox.write(sandbox.web(&format!("{name}.mjs")), source);
    }
    save(&sandbox, rows);
    sandbox
}

fn save(sandbox: &Sandbox, rows: &str) {
    sandbox.write(sandbox.web("cordis.patch.yml"), format!("- insert: [{rows}]\n"));
}

#[test]
fn each_row_is_active_disabled_failed_or_waiting() {
    let sandbox = with_rows(
        "{id: a, name: ./tool.mjs},
         {id: b, name: ./tool.mjs, config: {fail: !!js \"'no ' + 'luck'\"}},
         {id: c, name: ./consumer.mjs},
         {id: d, name: ./provider.mjs, disabled: !!js 1 < 2},
         {id: e, name: 'cordis:group', group: true, disabled: true, config: [{id: f, name: ./provider.mjs}]},
         {name: ./consumer.mjs}",
    );
    sandbox.run("check --profile web --boot").exits(1).says(&[
        "active   a\nfailed   b: no luck\nwaiting  c: for clock\ndisabled d\ndisabled e\n",
        "disabled f\n",
        "waiting  ./consumer.mjs: for clock\n",
    ]);
}

#[test]
fn a_boot_check_goes_on_past_errors_that_do_not_stop_the_host() {
    let sandbox = with_rows("{id: a, name: ./tool.mjs}");
    sandbox.publish(Package::bundle("ahead", "1.0.0").peer("@deepseek-ai/dsh-tools", "^9"));
    sandbox.plugin("add ahead --force").ok();
    let output = sandbox.run("check --profile web --boot").exits(1).says(&["active   ahead", "1 error"]);
    assert_eq!((output.stdout + &output.stderr).matches("needs @deepseek-ai/dsh-tools").count(), 1);

    save(&sandbox, "{id: a");
    sandbox.run("check --profile web --boot").exits(1).says(&["cordis.patch.yml:", "nothing was booted"]);
}

#[test]
fn a_plugin_waits_for_its_service_and_its_tools_go_with_it() {
    let sandbox = with_rows("{id: a, name: ./tool.mjs, inject: [clock]}");
    let mut running = sandbox.command("web").start();
    running.wait_for("waiting  a: for clock");
    running.wait_for("tools: none");
    let pid = next_pid(&mut running);
    save(
        &sandbox,
        "{id: a, name: ./tool.mjs, inject: [clock]}, {id: g, name: 'cordis:group', group: true, config: [{id: p, name: ./provider.mjs}]}",
    );
    running.wait_for("tools: hello");
    save(&sandbox, "{id: a, name: ./tool.mjs, inject: [clock]}");
    running.wait_for("tools: none");
    assert!(base::platform::is_running(pid));
}

#[test]
fn a_broken_edit_keeps_the_last_good_tree() {
    let sandbox = with_rows("{id: a, name: ./tool.mjs}");
    let mut running = sandbox.command("web").start();
    running.wait_for("tools: hello");
    for (rows, cause) in [
        ("{id: a", "cordis.patch.yml:1"),
        ("{id: a, name: ./gone.mjs}", "failed   a"),
        ("{id: b, name: ./provider.mjs}, {id: b, name: ./consumer.mjs}", "duplicate"),
    ] {
        save(&sandbox, rows);
        running.wait_for(cause);
        running.wait_for("the last good tree stays mounted");
    }
    running.wait_for("tools: hello");
    save(&sandbox, "");
    running.wait_for("tools: none");
}

#[test]
fn with_patch_reload_startup_an_edit_takes_a_restart() {
    let sandbox = with_rows("{id: a, name: ./tool.mjs}");
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dsh"]["profile"]["patchReload"] = json!("startup");
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    let mut running = sandbox.command("web").start();
    running.wait_for("tools: hello");
    save(&sandbox, "");
    running.wait_for("takes effect at the next start");
}
