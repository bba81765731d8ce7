use dshpin_bundle::reach::Reach;

use super::*;

fn reach(world: &World) -> Reach {
    Reach::of(&world.files, Some(&world.host.modules), &world.path(PROFILE), "plugin")
}

fn told(reach: &Reach) -> Vec<String> {
    let tell = |found: &dshpin_bundle::reach::Evidence| match &found.through {
        Some(package) => format!("{} through {package}", found.ability),
        None => found.ability.to_string(),
    };
    reach.0.iter().map(tell).collect()
}

fn of_files(files: &[(&str, &str)]) -> Vec<String> {
    told(&reach(World::new().install("plugin", files)))
}

#[track_caller]
fn assert_each(sources: &[&str], expected: &[&str]) {
    for source in sources {
        assert_eq!(of_files(&[("index.js", source)]), expected, "{source}");
    }
}

#[test]
fn starting_programs() {
    let sources = [
        "import { spawn } from 'node:child_process'",
        "\u{feff}#!/usr/bin/env node\r\nimport { spawn } from 'node:child_process'\r\n",
        "export * from 'child_process'",
        "export async function apply() { try { await import(`child_process`) } catch {} }",
        "function later() { return __require('child_process') }",
        "createRequire(import.meta.url)('child_process')",
        "process.getBuiltinModule('node:child_process')",
        "export const inject = ['tools', 'subprocess']",
        "export default class { static inject = { optional: ['shell'] } }",
        "export const apply = ctx => ctx.get('shell')",
    ];
    assert_each(&sources, &["starts programs"]);
}

#[test]
fn using_the_network() {
    let sources = [
        "import https from 'node:https'",
        "import { isIP, connect } from 'net'",
        "export const apply = () => fetch(address)",
        "const get = options.get ?? globalThis.fetch",
        "new WebSocket(address)",
        "exports.inject = ['web']",
    ];
    assert_each(&sources, &["uses the network"]);
}

#[test]
fn reading_secrets() {
    let sources = [
        "process.env.DEEPSEEK_API_KEY",
        "process.env?.['DEEPSEEK_API_KEY']",
        "const { DEEPSEEK_API_KEY: key, HOME } = process.env",
        "import { env } from 'node:process'; env.DEEPSEEK_API_KEY",
        "const all = process.env; all.DEEPSEEK_API_KEY",
        "const NAME = 'DEEPSEEK_API_KEY'; process.env[NAME] ?? fail('MISSING_API_KEY')",
        "readEnv('DEEPSEEK_API_KEY')",
    ];
    assert_each(&sources, &["reads DEEPSEEK_API_KEY"]);
    assert_each(&["JSON.stringify(process.env)"], &["reads every environment variable"]);
    let stored = ["export const inject = ['credentials']", "read(join(home, '.credentials.yaml'))"];
    assert_each(&stored, &["reads dsh's stored credentials"]);
}

#[test]
fn words_that_only_look_like_an_ability() {
    let sources = [
        "// import 'child_process'; fetch(process.env.API_KEY)\nconst text = \"require('https')\"",
        "import { isIP } from 'node:net'; require('http').METHODS",
        "lexer.fetch(); profiles.get('web')",
        "process.env.DSH_HOME; process.env.MAX_TOKENS; const kind = 'STRING_TOKEN'",
        "import '@deepseek-ai/dsh-tools'",
    ];
    assert_each(&sources, &[]);
}

#[test]
fn only_code_that_can_be_loaded_counts() {
    let release = ("scripts/release.js", "import 'child_process'");
    assert_eq!(of_files(&[("index.js", PLUGIN), release]), [""; 0]);
    assert_eq!(of_files(&[("index.js", "import('./scripts/' + name)"), release]), ["starts programs"]);
    let exports = r#"{"type": "module", "exports": {"./extra": "./scripts/release.js"}}"#;
    assert_eq!(of_files(&[("package.json", exports), release]), ["starts programs"]);
    let library = r#"{"type": "module", "exports": {"./*": "./scripts/*"}}"#;
    assert_eq!(of_files(&[("package.json", library), release]), ["starts programs"]);
}

#[test]
fn a_patch_runs_its_rows_and_its_expressions() {
    let manifest = r#"{"name": "plugin", "type": "module", "dsh": {"bundle": {"patch": "patch.yml"}}}"#;
    let patch = "- insert:\n  - name: other\n    config:\n      key: !!js process.env.GITHUB_TOKEN\n";
    let world = World::new();
    world.install("plugin", &[("package.json", manifest), ("patch.yml", patch)]);
    let found = reach(world.install("other", &[("index.js", "\nfetch(address)")]));
    assert_eq!(told(&found), ["uses the network through other", "reads GITHUB_TOKEN"]);
    let places: Vec<_> = found.0.iter().map(|it| (it.file.as_str(), it.line)).collect();
    assert_eq!(places, [("index.js", Some(2)), ("patch.yml", Some(4))]);
}

#[test]
fn dependencies_count_at_any_depth() {
    let world = World::new();
    let manifest = r#"{"type": "module", "dependencies": {"middle": "1", "addon": "1"}}"#;
    world.install("plugin", &[("package.json", manifest), ("index.js", "import 'middle'")]);
    world.install("middle", &[("index.js", "import './lib.js'"), ("lib.js", "import '@deep/end'")]);
    world.install(
        "middle/node_modules/@deep/end",
        &[("index.js", "require('tls'); require('./a.node')"), ("a.node", "")],
    );
    world.install("addon", &[("binding.gyp", "")]);
    let expected = [
        "uses the network through @deep/end",
        "has native code through @deep/end",
        "has native code through addon",
        "has install scripts through addon",
    ];
    assert_eq!(told(&reach(&world)), expected);
}

#[test]
fn a_page_script_is_read_for_calls_that_leave_its_host() {
    let manifest = r#"{"exports": {"./client": "./client.js"}, "dsh": {"client": {"platform": "web"}}}"#;
    let of_client = |source| of_files(&[("package.json", manifest), ("client.js", source)]);
    assert_eq!(of_client("fetch('/api/mine')"), ["runs in the web page"]);
    assert_eq!(
        of_client("fetch(`https://example.com/${key}`)"),
        ["runs in the web page", "calls other sites from the page"]
    );
}

#[test]
fn code_that_cannot_be_read_is_not_passed_as_harmless() {
    assert_each(&["import {", &"(".repeat(200_000)], &["has code that could not be read"]);
}

#[test]
fn an_update_tells_only_what_is_new() {
    let world = World::new();
    world.install("runner", &[("index.js", "import 'child_process'")]);
    let old = reach(world.install("plugin", &[("index.js", "import 'runner'; fetch(a)")]));
    let new =
        reach(world.install("plugin", &[("index.js", "\nimport 'runner'; import 'cluster'; fetch(b)")]));
    assert_eq!(told(&new.since(&old)), ["starts programs"]);
}
