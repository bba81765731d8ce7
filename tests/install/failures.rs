//! Each of these names its cause and changes nothing.

use crate::support::*;

fn with_a_profile() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    sandbox.write(".npmrc", "fetch-retries=0\nfetch-timeout=5000\n");
    sandbox.plugin("install").ok();
    sandbox
}

#[test]
fn an_unknown_package() {
    with_a_profile().refuses("plugin --profile web add leaf nowhere").says(&["no package named nowhere"]);
}

#[test]
fn a_failed_first_command_creates_no_profile() {
    let sandbox = Sandbox::new();
    sandbox.refuses("plugin --profile mine add nowhere");
    assert!(!sandbox.home.join("profiles/mine").exists());
}

#[test]
fn an_unsatisfiable_range_with_the_chain_that_asked_for_it() {
    let sandbox = with_a_profile();
    sandbox.publish(Package::new("top", "1.0.0").dep("middle", "1"));
    sandbox.publish(Package::new("middle", "1.0.0").dep("leaf", "^9.0.0"));
    sandbox.refuses("plugin --profile web add top").says(&["leaf", "^9.0.0", "middle@1.0.0 < top@1.0.0"]);
}

#[test]
fn an_unreachable_registry() {
    let sandbox = with_a_profile();
    sandbox.registry.stop();
    sandbox.refuses("plugin --profile web add leaf").says(&["cannot fetch", &sandbox.registry.url]);
}

#[test]
fn a_wrong_checksum() {
    let sandbox = with_a_profile();
    let other = Package::new("leaf", "1.0.0").file("extra.js", "").tarball();
    sandbox.registry.intercept(move |r| r.path.ends_with(".tgz").then(|| Response::new(200, other.clone())));
    sandbox.refuses("plugin --profile web add leaf").says(&["leaf 1.0.0", "sha512-"]);
}

#[test]
fn a_broken_yaml_file() {
    let sandbox = with_a_profile();
    sandbox.publish(Package::bundle("broken", "1.0.0").patch("- insert:\n  - id: [a\n"));
    sandbox.refuses("plugin --profile web add broken").says(&["cordis.patch.yml"]);
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), "overrides: {a\n");
    sandbox.refuses("plugin --profile web add leaf").says(&["pnpm-workspace.yaml"]);
    sandbox.write("extra.yml", "- id: tools\n  config: {a\n");
    sandbox.plugin("install").exits(1);
    std::fs::remove_file(sandbox.web("pnpm-workspace.yaml")).unwrap();
    sandbox.plugin("install").ok();
    sandbox.refuses("web --patch extra.yml --dump-config").says(&["extra.yml:"]);
}
