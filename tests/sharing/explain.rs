use super::helpers::*;
use crate::support::*;

#[test]
fn each_layer_that_touched_a_key_is_listed_with_its_line() {
    let sandbox = with_greeter();
    sandbox.set_patch("# ours\n- id: tools\n  config:\n    retries: 3\n    mode: code\n");
    sandbox.write(sandbox.home.join(PATCH), "- id: tools\n  config: {retries: 4}\n");
    sandbox.write("try.yml", "- id: tools\n  name: other\n  config: {mode: both}\n");

    let report = sandbox.run("config explain --profile web tools mode --patch try.yml --json").ok().json();
    let touches = report["touches"].as_array().unwrap().iter();
    let touches: Vec<_> =
        touches.map(|it| json!([it["action"], it["line"], it["value"], it["won"]])).collect();
    assert_eq!(
        json!(touches),
        json!([
            ["inserted", 4, "native", false],
            ["set", 5, "code", false],
            ["dropped", 2, null, true],
            ["skipped", 3, "both", false]
        ])
    );
    sandbox.run("config explain --profile web tools retries").ok().says(&[
        "config.retries is 4",
        "inserted by @deepseek-ai/dsh-base\n",
        "cordis.patch.yml:4\n  3\n",
        "cordis.patch.yml (wins)\n",
    ]);
    sandbox.run("config explain --profile web tools").ok().says(&["is enabled", "drops mode"]);
    sandbox.refuses("config explain --profile web tool").says(&["did you mean `tools`?"]);
}

#[test]
fn settings_are_named_only_for_the_keys_that_they_set() {
    let sandbox = with_greeter();
    sandbox.write(sandbox.home.join("settings.yaml"), "other: {}\ntools:\n  timeout: 9\n  mode: code\n");
    let explain = |rest: &str| sandbox.run(&format!("config explain --profile web {rest}")).ok();
    explain("tools mode").says(&["overridden at run time by settings.yaml", "settings.yaml:4\n  code\n"]);
    explain("tools").says(&["settings.yaml:2\n  timeout: 9\n"]);
    for untouched in ["tools retries", "tools disabled", "greeter"] {
        explain(untouched).omits("settings.yaml");
    }
}

#[test]
fn presets_that_mount_the_row_are_named() {
    let sandbox = with_greeter();
    let preset = "- id: group\n  group: true\n  config:\n    - {id: greeter, name: greeter}\n- {id: only-here, name: x}\n";
    sandbox.write(sandbox.home.join(".agent-presets/terse/agent.cordis.yml"), preset);
    sandbox
        .run("config explain --profile web greeter")
        .ok()
        .says(&["agent preset terse", "agent.cordis.yml:4"]);
    sandbox.run("config explain --profile web tools").ok().omits("preset");
    sandbox
        .refuses("config explain --profile web only-here")
        .says(&["only agent presets", "agent.cordis.yml:5"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_real_hosts_presets_explain_a_disabled_tool() {
    let sandbox = Sandbox::with_real_host();
    sandbox.run("config explain --profile web tool-bash").ok().says(&[
        "is disabled",
        "set by @deepseek-ai/dsh-web-app (wins)",
        "agent preset standard",
    ]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_shell_section_overrides_both_shells() {
    let sandbox = Sandbox::with_real_host();
    sandbox.write(sandbox.home.join("settings.yaml"), "shell:\n  timeoutMs: 5\n");
    for row in ["bash-sandbox", "pwsh-sandbox"] {
        sandbox.run(&format!("config explain --profile web {row}")).ok().says(&["settings.yaml:1"]);
    }
}
