//! What only a boot finds is refused, in a few lines that name who is to blame.

use super::*;

const THROWS: &str = "export function apply() { throw new Error('the kettle is empty'); }\n";
const PROVIDES: &str = "export function apply(ctx) { ctx.provide('kettle', {}); }\n";
const NEEDS: &str = "export const inject = ['kettle'];\nexport function apply() {}\n";

#[test]
fn a_plugin_that_throws_or_waits_is_refused_with_its_row_package_and_cause() {
    let sandbox = on_minimal_host();
    let thrower = plugin("tea-maker", THROWS).patch("- insert: [{id: brew, name: tea-maker}]\n");
    let refusal = add_refuses(&sandbox, thrower).says(&["row brew", "tea-maker", "the kettle is empty"]);
    assert!(refusal.stderr.lines().count() < 6, "{}", refusal.stderr);
    add_refuses(&sandbox, plugin("cup", NEEDS)).says(&["row cup", "kettle"]);
    add_refuses(
        &sandbox,
        plugin("late", "export function apply() { Promise.reject(new Error('too late')); }\n"),
    )
    .says(&["too late"]);
    add_refuses(&sandbox, plugin("quitter", "export function apply() { process.exit(3); }\n"))
        .says(&["code 3"]);
}

#[test]
fn the_flags_that_skip_the_trial_yield_to_boot() {
    let sandbox = on_minimal_host();
    let line = adding(&sandbox, plugin("tea", THROWS));
    for flag in ["--dry-run", "--ignore-scripts"] {
        sandbox.run(&format!("{line} {flag} --boot")).exits(1).says(&["the kettle is empty"]);
    }
    for flag in ["--dry-run", "--no-boot", "--force", "--ignore-scripts"] {
        sandbox.run(&format!("{line} {flag}")).ok().omits("kettle");
        sandbox.plugin("remove tea");
    }
}

#[test]
fn taking_away_a_service_is_refused_with_both_sides() {
    let sandbox = on_minimal_host();
    add(&sandbox, plugin("stove", PROVIDES));
    add(&sandbox, plugin("cup", NEEDS));
    for verb in ["remove", "disable"] {
        sandbox.refuses(&format!("plugin --profile web {verb} stove")).says(&[
            "row cup",
            "kettle",
            "row stove",
        ]);
    }
    sandbox.plugin("remove cup stove").ok();
}

#[test]
fn a_conflict_names_both_parties() {
    let sandbox = on_minimal_host();
    add(&sandbox, plugin("first", &tool("stir")));
    add_refuses(&sandbox, plugin("second", &tool("stir"))).says(&["row first", "row second", "stir"]);

    sandbox.publish(plugin("stove", PROVIDES));
    add(
        &sandbox,
        Package::new("kitchen", "1.0.0").dep("stove", "1").patch("- insert: [{id: hob, name: stove}]\n"),
    );
    sandbox.refuses("plugin --profile web add stove").says(&["row hob", "kitchen", "row stove"]);
}

#[test]
fn only_new_failures_count() {
    let sandbox = on_minimal_host();
    for name in ["tea", "coffee"] {
        sandbox.run(&(adding(&sandbox, plugin(name, THROWS)) + " --no-boot")).ok();
    }
    add(&sandbox, plugin("stove", PROVIDES)).says(&["warning: ", "row tea"]);
    add_refuses(&sandbox, plugin("cocoa", THROWS)).says(&["error: row cocoa"]).omits("error: row tea");
    sandbox.plugin("remove tea").ok();
    sandbox.plugin("remove coffee").ok().omits("warning");
}

#[test]
fn the_trial_runs_the_packages_as_they_will_be() {
    let sandbox = on_minimal_host();
    let user = |name: &str, range: &str| {
        let source = "import { version } from 'water';\n\
            export function apply() { if (version.endsWith('.1')) throw new Error(`water ${version} is cold`); }\n";
        plugin(name, source).dep("water", range)
    };
    sandbox.publish(Package::new("water", "2.0.0"));
    sandbox.publish(Package::new("water", "1.0.0"));
    add(&sandbox, user("tea", "1"));
    add(&sandbox, user("urn", "2"));

    // Neither plugin's own folder changes: one finds its water beside it, and one within it.
    sandbox.publish(Package::new("water", "1.0.1"));
    sandbox.publish(Package::new("water", "2.0.1"));
    sandbox
        .refuses("plugin --profile web update water")
        .says(&["water 1.0.1 is cold", "water 2.0.1 is cold"]);
}

#[test]
fn a_build_that_is_not_approved_is_named() {
    let sandbox = on_minimal_host();
    let native = Package::new("grinder", "1.0.0")
        .file("index.js", "import { readFileSync } from 'node:fs';\nreadFileSync(new URL('built.node', import.meta.url));\n")
        .set("/scripts/install", "node -e \"require('fs').writeFileSync('built.node', '')\"");
    sandbox.publish(native);
    let line = adding(
        &sandbox,
        plugin("coffee", "import 'grinder';\nexport function apply() {}\n").dep("grinder", "1"),
    );
    sandbox.refuses(&line).says(&["row coffee", "--allow-build grinder"]);
    sandbox.run(&format!("{line} --allow-build grinder")).ok().omits("warning");
}

#[test]
fn check_judges_the_files_that_are_installed() {
    let sandbox = on_minimal_host();
    add(&sandbox, plugin("tea", "export function apply() {}\n"));
    sandbox.run("check --profile web").ok().omits("tea");
    sandbox.run("check --profile web --boot").ok().says(&["tea"]);
    assert_eq!(sandbox.run("check --profile web --json").ok().json()["rows"][0]["state"], "active");

    sandbox.write(sandbox.web("node_modules/tea/index.js"), THROWS);
    for flag in ["", "--boot"] {
        sandbox
            .run(&format!("check --profile web {flag}"))
            .exits(1)
            .says(&["row tea", "the kettle is empty"]);
    }
    sandbox.run("check --profile web --no-boot").ok();
}

#[test]
fn publish_refuses_a_bundle_that_does_not_start() {
    let sandbox = on_minimal_host();
    plugin("tea", THROWS).write_to(&sandbox.root.join("tea"));
    sandbox.run("publish tea").exits(1).says(&["row tea", "the kettle is empty"]);
    assert!(sandbox.registry.take_requests().iter().all(|request| request.method != "PUT"));
    sandbox.run("publish tea --dry-run").ok();
}

#[test]
fn a_host_that_the_probe_does_not_understand_is_not_verified() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&adding(&sandbox, plugin("tea", THROWS)));
    command.env_remove("DSHPIN_NO_BOOT").finish().ok().says(&[UNVERIFIED, "this host"]);
}

#[test]
fn a_change_commits_without_a_node_and_says_so() {
    let sandbox = on_minimal_host();
    let mut command = sandbox.command(&adding(&sandbox, plugin("tea", THROWS)));
    command
        .env("PATH", "")
        .env("DSHPIN_STORE", sandbox.root.join("no-node"))
        .finish()
        .ok()
        .says(&[UNVERIFIED, "Node"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_config_that_a_schema_rejects_is_refused_with_its_key() {
    let sandbox = Sandbox::with_real_host();
    let set = |words: &str| format!("config set --profile web {words}");
    sandbox.refuses(&set("tools mode nonsense")).says(&["row tools", "mode", "nonsense"]);
    for port in ["banana", "80800", "80800 --boot"] {
        let refusal =
            sandbox.refuses(&set(&format!("webserver port {port}"))).says(&["row webserver", "port"]);
        assert!(refusal.stderr.lines().count() < 8, "{}", refusal.stderr);
    }
    let source = "import z from '@deepseek-ai/schemastery';\n\
        export const Config = z.object({ leaves: z.string().required() });\nexport function apply() {}\n";
    add_refuses(&sandbox, plugin("tea", source)).says(&["row tea", "leaves"]);
    sandbox.run(&set("tools mdoe native")).ok().says(&["warning: ", "mdoe", "did you mean mode?"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn disabling_the_base_bundle_is_refused_in_a_few_lines() {
    let sandbox = Sandbox::with_real_host();
    let refusal = sandbox.refuses("plugin --profile web disable @deepseek-ai/dsh-base");
    let refusal = refusal.says(&["@deepseek-ai/dsh-web-app", "@deepseek-ai/dsh-base", "waits for"]);
    assert!(
        refusal.stderr.lines().filter(|line| line.starts_with("error")).count() < 6,
        "{}",
        refusal.stderr
    );
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn check_finds_settings_that_do_not_parse() {
    let sandbox = Sandbox::with_real_host();
    sandbox.write(".dsh/settings.yaml", "apiKey: sk-4f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c\nshell: [\n");
    sandbox.run("check --profile web").exits(1).says(&["settings.yaml"]).omits("4f9a8b7c").omits("dshpin-");
    add(&sandbox, Package::bundle("memo", "1.0.0")).says(&["warning: "]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn an_mcp_server_that_does_not_start_gets_a_warning() {
    let sandbox = Sandbox::with_real_host();
    let server = |name: &str, command: &str| {
        let config =
            json!({ "transport": "stdio", "serverName": name, "command": command, "args": ["absent.js"] });
        let row = json!({ "id": name, "name": "@deepseek-ai/dsh-mcp-client", "config": config });
        Package::new(name, "1.0.0").patch(&json!([{ "insert": [row] }]).to_string())
    };
    add(&sandbox, server("crashing", "node")).omits("MCP server");
    add(&sandbox, server("missing", "no-such-program")).says(&[
        "warning: ",
        "row missing",
        "no-such-program",
    ]);
    sandbox.run("check --profile web --boot").ok().says(&["MCP server of row crashing"]);
}
