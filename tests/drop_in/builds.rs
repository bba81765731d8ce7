use super::repository::Repository;
use crate::support::*;

/// With scripts that each add their name to built.txt.
pub fn building(name: &str, events: &[&str]) -> Package {
    let script = "require('fs').appendFileSync('built.txt', process.env.npm_lifecycle_event + ' ')";
    let package = Package::new(name, "1.0.0").file("build.cjs", script);
    events.iter().fold(package, |package, event| package.set(&format!("/scripts/{event}"), "node build.cjs"))
}

pub fn built(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.web(&format!("node_modules/{name}/built.txt"))).unwrap_or_default()
}

#[test]
fn a_script_waits_for_approval_and_then_runs_once_in_this_profile() {
    let sandbox = Sandbox::new();
    sandbox.publish(building("native", &["postinstall", "install", "preinstall", "prepare"]));
    sandbox.publish(Package::bundle("top", "1.0.0").dep("native", "1"));
    sandbox.plugin("add top").ok().says(&["approve-builds native"]);
    sandbox.plugin("approve-builds").ok().says(&["native", "postinstall: node build.cjs"]);
    assert_eq!(built(&sandbox, "native"), "");

    sandbox.plugin("approve-builds native").ok();
    sandbox.plugin("disable top").ok();
    assert_eq!(built(&sandbox, "native"), "preinstall install postinstall ");
    sandbox.run("plugin --profile other add top").ok();
    assert!(!sandbox.home.join("profiles/other/node_modules/native/built.txt").exists());
    sandbox.run("store verify").ok();

    sandbox.plugin("approve-builds !native").ok().omits("did not run");
    sandbox.plugin("approve-builds --all").ok();
    assert_eq!(built(&sandbox, "native"), "");
    sandbox.plugin("approve-builds nativ").ok().says(&["did you mean native?"]);
}

#[test]
fn pnpms_settings_approve_too() {
    for (settings, runs) in [
        ("allowBuilds: {native: true}", true),
        ("allowBuilds: {native@1.0.0 || 2.0.0: true}", true),
        ("onlyBuiltDependencies: [native]", true),
        ("dangerouslyAllowAllBuilds: true", true),
        ("allowBuilds: {native@2.0.0: true}", false),
        ("allowBuilds: {native: set this to true or false}", false),
        ("allowBuilds: {native: true, native@1.0.0: false}", false),
    ] {
        let sandbox = Sandbox::new();
        sandbox.publish(building("native", &["install"]));
        sandbox.write(sandbox.web("pnpm-workspace.yaml"), settings);
        sandbox.plugin("add native").ok();
        assert_eq!(built(&sandbox, "native") == "install ", runs, "{settings}");
    }
}

#[test]
fn ignore_scripts_puts_an_approved_script_off_until_install() {
    let sandbox = Sandbox::new();
    sandbox.publish(building("native", &["install"]));
    sandbox.plugin("add native --allow-build=native --ignore-scripts").ok();
    assert_eq!(built(&sandbox, "native"), "");
    sandbox.plugin("install").ok();
    assert_eq!(built(&sandbox, "native"), "install ");
}

#[test]
#[cfg(unix)]
fn an_addon_is_built_by_node_gyp_with_its_dependencies_commands_at_hand() {
    let sandbox = Sandbox::new();
    let gyp =
        Package::new("node-gyp", "1.0.0").set("/bin", "gyp").file("gyp", "#!/bin/sh\necho $1 > built.txt");
    sandbox.publish(gyp.clone());
    let addon = |name| Package::new(name, "1.0.0").dep("node-gyp", "1").file("binding.gyp", "{}");
    sandbox.publish(addon("addon"));
    let bundling = addon("bundling").set("/bundleDependencies", true);
    let bundling = bundling.file("node_modules/node-gyp/package.json", gyp.manifest.to_string());
    sandbox.publish(bundling.file("node_modules/node-gyp/gyp", "#!/bin/sh\necho bundled > built.txt"));

    sandbox.plugin("add addon bundling").ok().says(&["addon, bundling did not run"]);
    sandbox.plugin("approve-builds --all").ok();
    assert_eq!(["addon", "bundling"].map(|name| built(&sandbox, name)), ["rebuild\n", "bundled\n"]);
}

#[test]
fn a_failing_script_changes_nothing_unless_its_package_is_optional() {
    let sandbox = Sandbox::new();
    sandbox.publish(building("native", &["install"]).file("build.cjs", "throw 'no compiler'"));
    sandbox.publish(Package::new("top", "1.0.0").listed("optionalDependencies", "native", "1"));
    sandbox.refuses("plugin --profile web add native --allow-build native").says(&["no compiler"]);
    sandbox.plugin("add top --allow-build native").ok().says(&["no compiler"]);
}

#[test]
fn a_git_package_is_prepared_with_its_development_dependencies() {
    for event in ["prepare", "prepack"] {
        let sandbox = Sandbox::new();
        let compile = "require('fs').writeFileSync('lib.js', 'export function apply() {}')";
        sandbox.publish(
            Package::new("compiler", "1.0.0")
                .set("/bin", "c.cjs")
                .file("c.cjs", format!("#!/usr/bin/env node\n{compile}")),
        );
        let source = Package::bundle("greeter", "1.0.0").set("/main", "lib.js").without("index.js");
        let source = source.set(&format!("/scripts/{event}"), "compiler");
        let tools = json!({ "compiler": "1", "checkout": "link:../../dsh", "shared": "catalog:" });
        Repository::of(&sandbox, &source.set("/devDependencies", tools));

        sandbox
            .refuses("plugin --profile web add github:acme/greeter")
            .says(&["lib.js", "--allow-build greeter"]);
        sandbox.plugin("add github:acme/greeter --allow-build greeter").ok();
        assert!(sandbox.web("node_modules/greeter/lib.js").exists());
        assert_eq!(
            sandbox.installed("greeter/node_modules/compiler").or(sandbox.installed("compiler")),
            None
        );
    }
}

#[test]
fn a_git_package_is_approved_by_any_of_pnpms_keys() {
    for (reference, runs) in [
        ("git+https://github.com/acme/native.git#COMMIT", true),
        ("git+ssh://git@github.com/acme/native.git#COMMIT", true),
        ("https://codeload.github.com/acme/native/tar.gz/COMMIT", true),
        ("git+https://github.com/acme/native.git", true),
        ("git+https://github.com/other/native.git#COMMIT", false),
        ("git+https://github.com/acme/native.git#1111111111111111111111111111111111111111", false),
    ] {
        let sandbox = Sandbox::new();
        let commit = Repository::of(&sandbox, &building("native", &["prepare"])).git("rev-parse HEAD");
        let settings = format!("allowBuilds:\n  native@{}: true\n", reference.replace("COMMIT", &commit));
        sandbox.write(sandbox.web("pnpm-workspace.yaml"), settings);
        sandbox.plugin("add github:acme/native").ok();
        assert_eq!(built(&sandbox, "native") == "prepare ", runs, "{reference}");
    }
}

#[test]
fn a_repository_cannot_borrow_an_approved_name() {
    let sandbox = Sandbox::new();
    sandbox.publish(building("native", &["install"]));
    Repository::of(&sandbox, &building("native", &["install"]));
    sandbox.publish(Package::new("top", "1.0.0").dep("other", "github:acme/native"));
    sandbox.plugin("add native top --allow-build native").ok().says(&["native@git+", "did not run"]);
    assert_eq!(["native", "other"].map(|name| built(&sandbox, name)), ["install ", ""]);
}

#[test]
fn a_missing_tool_of_a_build_is_called_a_dev_dependency() {
    let sandbox = Sandbox::new();
    let unbuilt = building("from-git", &["prepare"]).listed("devDependencies", "compiler", "1");
    let spec = Repository::of(&sandbox, &unbuilt).spec();
    sandbox
        .refuses(&format!("plugin --profile web add {spec} --allow-build from-git"))
        .says(&["compiler is a devDependency that the build of from-git needs: there is no package named"]);
}
