use super::helpers::*;
use crate::support::*;

const FROZEN: [&str; 4] = [
    "lock --profile web --check",
    "plugin --profile web install --frozen-lockfile",
    "web --locked",
    "web --locked --dump-config",
];

/// Every frozen command fails and says why, until `lock` has run.
#[track_caller]
fn assert_drifts(sandbox: &Sandbox, what: &str) {
    for line in FROZEN {
        sandbox.refuses(line).says(&[what, "dshpin lock --profile web"]);
    }
    let report = sandbox.run("lock --profile web --check --json").exits(1).json();
    assert!(report["upToDate"] == false && report["problem"]["message"].as_str().unwrap().contains(what));
    sandbox.run("lock --profile web").ok();
    FROZEN.iter().for_each(|line| _ = sandbox.run(line).ok());
}

#[test]
#[ignore = "needs Node 24"]
fn edits_to_package_json_are_drift() {
    let sandbox = with_greeter();
    sandbox.edit_web("package.json", "^1.0.0", "~1.0.0");
    assert_drifts(&sandbox, "dependency greeter is ~1.0.0 in package.json, but locked as ^1.0.0");
    sandbox.edit_web("package.json", r#""~1.0.0""#, r#""~1.0.0", "leaf": "1""#);
    assert_drifts(&sandbox, "dependency leaf is in package.json, but not locked");
    sandbox.edit_web("package.json", r#", "leaf": "1""#, "");
    assert_drifts(&sandbox, "dependency leaf is locked, but missing from package.json");

    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    let mut save = |key: &str, value| {
        manifest[key] = value;
        sandbox.write(sandbox.web("package.json"), manifest.to_string());
    };
    let (base, web) = ("@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app");
    save("dsh", json!({ "profile": { "bundles": [base, "greeter", web] } }));
    assert_drifts(&sandbox, "the layers are in another order");
    save("dsh", json!({ "profile": { "bundles": [base, web] } }));
    assert_drifts(&sandbox, "layer greeter is locked, but missing from the profile");
    sandbox.publish_host("0.1.1-rc.2");
    save("dshpin", json!({ "host": "0.1.1-rc.2" }));
    assert_drifts(&sandbox, "host is 0.1.1-rc.2 in package.json, but locked as 0.1.0-rc.8");
}

#[test]
#[ignore = "needs Node 24"]
fn edits_to_layers_are_drift_which_an_ordinary_boot_accepts() {
    let sandbox = with_greeter();
    sandbox.write("team.yml", "[]\n");
    sandbox.run("lock --profile web --patch team.yml").ok();
    for name in [PATCH, "overlays/team.yml"] {
        sandbox.write(sandbox.web(name), "- id: greeter\n  config: {word: hi}\n");
        assert_eq!(sandbox.run("web").ok().stderr, "");
        assert_drifts(&sandbox, &format!("layer {name} has changed"));
    }
    std::fs::remove_file(sandbox.web(PATCH)).unwrap();
    assert_drifts(&sandbox, "layer cordis.patch.yml is locked, but missing");
}

#[test]
#[ignore = "needs Node 24"]
fn overrides_and_package_patches_are_drift() {
    let sandbox = with_greeter();
    sandbox.add_to_workspace("overrides:\n  leaf: 1.0.0\n");
    assert_drifts(&sandbox, "override leaf is in pnpm-workspace.yaml, but not locked");

    sandbox.write(sandbox.web("patches/leaf.patch"), LEAF_PATCH);
    sandbox.add_to_workspace("patchedDependencies:\n  leaf: patches/leaf.patch\n");
    assert_drifts(&sandbox, "package patch leaf is in pnpm-workspace.yaml, but not locked");
    sandbox.edit_web("patches/leaf.patch", "ours", "mine");
    assert_drifts(&sandbox, "package patch leaf has changed");

    sandbox.clone_elsewhere().refuses(FROZEN[0]).says(&["pnpm-workspace.yaml", "missing"]);
}

#[test]
#[ignore = "needs Node 24"]
fn a_missing_or_edited_lockfile_is_drift() {
    let sandbox = with_greeter();
    sandbox.edit_web(LOCK, "port: 3080", "port: 1");
    assert_drifts(&sandbox, "its `tree` section does not follow from the profile");
    std::fs::remove_file(sandbox.web(LOCK)).unwrap();
    assert_drifts(&sandbox, "there is no lockfile");
}

#[test]
#[ignore = "needs Node 24"]
fn changes_in_local_folders_are_drift() {
    let sandbox = with_greeter();
    for name in ["linked", "copied"] {
        Package::bundle(name, "0.1.0").write_to(&sandbox.root.join(name));
    }
    sandbox.plugin("add link:./linked file:./copied").ok();
    sandbox.write("linked/cordis.patch.yml", "[]\n");
    assert_drifts(&sandbox, "layer linked has changed");

    // A boot runs the copy that was locked.
    sandbox.write("copied/index.js", "export function apply() {}\n");
    sandbox.run("web --locked").ok();
    FROZEN[..2]
        .iter()
        .for_each(|line| _ = sandbox.refuses(line).says(&["package copied@file:", "has changed"]));
}

#[test]
fn a_tarball_that_differs_from_the_lockfile_is_never_installed() {
    let other = with_greeter().clone_elsewhere();
    other.publish(Package::new("leaf", "1.0.0").file("index.js", "// replaced\n"));
    other.refuses(FROZEN[1]).says(&["leaf", "integrity"]);
}

#[test]
#[ignore = "needs Node 24"]
fn comments_line_ends_and_machine_layers_are_no_drift() {
    let sandbox = with_greeter();
    sandbox.set_patch("- id: greeter\n  config: {word: hi}\n");
    sandbox.run("lock --profile web").ok();
    let other = sandbox.clone_elsewhere();
    other.set_patch("# 问候\n- id: 'greeter'\n  config:\n    word: \"hi\" # why\n");
    other.write(other.home.join(PATCH), "- id: tools\n  disabled: true\n");
    other.write(other.web("pnpm-lock.yaml"), sandbox.read(sandbox.web("pnpm-lock.yaml")));
    let tracked = || COMMITTED.iter().chain(&["pnpm-lock.yaml"]).map(|name| other.web(name));
    tracked().for_each(|file| other.write(&file, other.read(&file).replace('\n', "\r\n")));

    let before: Vec<_> = tracked().map(|file| other.read(file)).collect();
    FROZEN.iter().for_each(|line| _ = other.run(line).ok());
    assert_eq!(tracked().map(|file| other.read(file)).collect::<Vec<_>>(), before);
}
