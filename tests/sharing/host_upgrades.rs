use super::helpers::*;
use crate::support::*;

const NEXT: &str = "0.2.0";
const TOOLS: &str = "@deepseek-ai/dsh-tools";

/// The next host changes a default and drops `defineTool`. Two plugins reject it, and one imports that.
fn before_an_upgrade() -> Sandbox {
    let sandbox = with_greeter();
    let importing =
        format!("import {{ defineTool }} from '{TOOLS}';\nexport function apply() {{ defineTool(); }}\n");
    sandbox.publish(Package::bundle("kept-up", "1.0.0").peer(TOOLS, "^0.1.0-rc.6"));
    sandbox.publish(Package::bundle("abandoned", "1.0.0").peer(TOOLS, "^0.1.0-rc.6"));
    sandbox.publish(Package::bundle("importer", "1.0.0").file("index.js", importing));
    sandbox.plugin("add kept-up abandoned importer").ok();

    sandbox.publish_host(NEXT);
    let base =
        format!("- insert:\n    - {{id: tools, name: '{TOOLS}', config: {{mode: code, retries: 2}}}}\n");
    sandbox.publish(Package::new("@deepseek-ai/dsh-base", NEXT).patch(&base));
    sandbox.publish(Package::new(TOOLS, NEXT).file("index.js", "export function apply() {}\n"));
    sandbox.publish(Package::bundle("kept-up", "2.0.0").peer(TOOLS, "^0.2.0"));
    sandbox.publish(Package::bundle("importer", "1.1.0"));
    sandbox
}

#[test]
fn a_dry_run_names_what_breaks_what_has_an_update_and_the_config_diff() {
    let sandbox = before_an_upgrade();
    let line = "host use 0.2.0 --profile web --dry-run";
    sandbox.refuses(line).omits("greeter").says(&[
        "~ host 0.1.0-rc.8 -> 0.2.0",
        "~ config.mode: native -> code",
        "abandoned 1.0.0 would break on dsh 0.2.0\n  hint: no other version fits",
        "importer 1.0.0 would break on dsh 0.2.0\n  hint: 1.1.0 fits; add --update",
        "kept-up 1.0.0 would break on dsh 0.2.0\n  hint: 2.0.0 fits; add --update",
        "defineTool",
    ]);
    let report = sandbox.refuses(&format!("{line} --json")).json();
    assert_eq!(report["breaks"][0], json!({ "name": "abandoned", "version": "1.0.0", "update": null }));
    assert_eq!(report["breaks"][2]["update"], "2.0.0");
}

#[test]
fn a_fresh_checkout_gets_the_same_diff() {
    let sandbox = before_an_upgrade();
    let line = "host use 0.2.0 --profile web --dry-run";
    assert_eq!(sandbox.clone_elsewhere().refuses(line).stdout, sandbox.refuses(line).stdout);
}

#[test]
#[ignore = "needs Node 24"]
fn update_moves_the_host_and_its_plugins_together_and_rollback_undoes_both() {
    let sandbox = before_an_upgrade();
    sandbox
        .refuses("host use 0.2.0 --profile web --update")
        .says(&["abandoned"])
        .omits("kept-up 1.0.0 would");
    sandbox.plugin("disable abandoned").ok();
    let before = sandbox.read(sandbox.web(LOCK));

    sandbox
        .run("host use 0.2.0 --profile web --update")
        .ok()
        .says(&["kept-up 1.0.0 -> 2.0.0", "importer 1.0.0 -> 1.1.0"]);
    sandbox.run("web --locked").ok();
    sandbox.run("profile rollback web").ok().says(&["host 0.2.0 -> 0.1.0-rc.8"]);
    assert_eq!(sandbox.read(sandbox.web(LOCK)), before);
}

#[test]
fn the_homes_files_are_copied_before_a_host_can_rewrite_them() {
    let sandbox = with_greeter();
    sandbox.publish_host(NEXT);
    let (own, copy) = (".dsh/.credentials.yaml", ".dsh/dshpin/before/0.2.0/.credentials.yaml");
    sandbox.write(own, "KEY: old\n");
    sandbox.run("host use 0.2.0 --dry-run").ok();
    assert!(!sandbox.root.join(copy).exists());
    sandbox.run("host use 0.2.0").ok().says(&["has a copy"]);
    sandbox.write(own, "version: 1\n");
    sandbox.run("host use 0.2.0 --profile other").ok().omits("has a copy");
    assert_eq!(sandbox.read(copy), "KEY: old\n");
}
