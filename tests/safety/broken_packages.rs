//! Packages that install without complaint elsewhere, and then stop the boot.

use super::{add, add_refuses, with_profile};
use crate::support::*;

fn bundle() -> Package {
    Package::bundle("faulty", "1.0.0")
}

#[test]
fn a_main_that_is_not_in_the_package() {
    add_refuses(&with_profile(), bundle().without("index.js").set("/main", "lib/index.js"))
        .says(&["lib/index.js"]);
}

#[test]
fn a_patch_that_is_not_in_the_package() {
    add_refuses(&with_profile(), bundle().without("cordis.patch.yml")).says(&["cordis.patch.yml", "`files`"]);
}

#[test]
fn a_patch_that_does_not_parse() {
    add_refuses(&with_profile(), bundle().patch("- insert:\n  - id: a\n   name: b\n"))
        .says(&["cordis.patch.yml:3"]);
}

#[test]
fn a_client_script_with_another_id() {
    let package = bundle()
        .set("/dsh/client", json!({}))
        .set(
            "/exports",
            json!({ ".": "./index.js", "./client": "./client.js", "./package.json": "./package.json" }),
        )
        .file("client.js", "window.__ModuleLoader__.load({ id: 'template', factory() {} });\n");
    add_refuses(&with_profile(), package).says(&["template", "faulty"]);
}

#[test]
fn a_dependency_on_the_authors_own_folder() {
    add_refuses(&with_profile(), bundle().dep("sibling", "link:../x")).says(&["sibling", "link:../x"]);
}

#[test]
fn an_import_that_the_host_does_not_export() {
    let source = "import { gone } from '@deepseek-ai/dsh-settings';\nexport function apply() {}\n";
    add_refuses(&with_profile(), bundle().file("index.js", source)).says(&["gone", HOST, "index.js:1"]);
}

#[test]
fn a_typescript_entry() {
    let package = bundle()
        .without("index.js")
        .set("/main", "index.ts")
        .file("index.ts", "export function apply(): void {}\n");
    add_refuses(&with_profile(), package).says(&["index.ts", "build"]);
}

#[test]
fn a_row_id_that_another_bundle_has() {
    let sandbox = with_profile();
    let with_row =
        |name| Package::bundle(name, "1.0.0").patch(&format!("- insert: [{{id: memory, name: {name}}}]\n"));
    add(&sandbox, with_row("first"));
    add_refuses(&sandbox, with_row("second")).says(&["memory", "first", "second"]);
}

#[test]
#[ignore = "needs Node 24"]
fn force_commits_and_the_old_fault_blocks_neither_another_change_nor_its_repair() {
    let sandbox = with_profile();
    add_refuses(&sandbox, bundle().without("index.js"));
    sandbox.plugin("add faulty --force").ok().says(&["warning: "]);
    sandbox.run("web").exits(1).says(&["index.js", "hint: "]).omits("    at ");

    add(&sandbox, Package::bundle("sound", "1.0.0")).says(&["errors from before"]);
    sandbox.plugin("remove faulty").ok().omits("warning");
    sandbox.run("web").ok();
}

#[test]
fn a_dry_run_shows_the_effect_and_changes_nothing() {
    let sandbox = with_profile();
    sandbox.publish(Package::bundle("sound", "1.0.0"));
    let before = Sandbox::files_in(&sandbox.home.join("profiles"));
    let planned = sandbox.plugin("add sound --dry-run").ok().stdout;
    assert!(before == Sandbox::files_in(&sandbox.home.join("profiles")));
    assert_eq!(planned, sandbox.plugin("add sound").ok().stdout);
}

#[test]
fn a_replaced_config_names_the_keys_that_it_drops() {
    let sandbox = with_profile();
    add(&sandbox, bundle().patch("- id: tools\n  config: {mode: code}\n")).says(&["retries", "drop"]);
    sandbox.run("web --dump-config").ok().says(&["mode: code"]).omits("retries");
}

#[test]
fn a_plain_plugin_is_mounted_only_when_asked() {
    let sandbox = with_profile();
    let plain = Package::new("plain", "1.0.0").file("index.js", "export function apply() {}\n");
    add(&sandbox, plain).says(&["- id: plain", "name: plain"]);
    sandbox.run("web --dump-config").ok().omits("plain");
    sandbox.plugin("add plain --row mine").ok().says(&["+ row mine"]);
    sandbox.run("web --dump-config").ok().says(&["- id: mine\n  name: plain\n"]);
}

#[test]
fn a_script_that_nobody_approved_is_named_and_not_run() {
    let sandbox = with_profile();
    let script = "node -e \"require('fs').writeFileSync('built', '')\"";
    sandbox.publish(Package::new("native", "1.0.0").set("/scripts/postinstall", script));
    add(&sandbox, bundle().dep("native", "^1")).says(&["native", "approve-builds"]);
    assert!(!sandbox.web("node_modules/native/built").exists());
    add(&sandbox, Package::bundle("later", "1.0.0"));
}
