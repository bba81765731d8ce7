//! The command lines that change a profile.

use super::*;

const BUILD: &str = "node -e \"require('fs').writeFileSync('built', '')\"";

fn with_native_plugin() -> Sandbox {
    let sandbox = with_small_host();
    sandbox.publish(Package::new("@me/native", "1.0.0").set("/scripts/install", BUILD));
    sandbox.publish(Package::bundle("a", "1.0.0").dep("@me/native", "1"));
    sandbox
}

#[test]
fn the_manager_installs_under_its_own_lock_and_lists_the_bundle_itself() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    let (mut host, listed) = (Booted::web(&sandbox), bundles(&sandbox));

    host.manager(&format!("add a --save-exact --registry={}", sandbox.registry.url)).ok();
    assert_eq!(sandbox.read_json(sandbox.web("package.json"))["dependencies"], json!({ "a": "1.0.0" }));
    assert_eq!(bundles(&sandbox), listed);
    set_listed(&sandbox, "a", true);
    sandbox.run("lock --check --profile web").ok();
    sandbox.run("profile history web").ok().says(&["add a (from the host)"]).omits("edited outside");

    set_listed(&sandbox, "a", false);
    host.manager("remove a").ok();
    assert_eq!(sandbox.installed("a"), None);
    sandbox.run("lock --check --profile web").ok();
}

#[test]
fn a_bundle_is_checked_as_if_it_were_listed() {
    let sandbox = with_small_host();
    sandbox
        .publish(Package::bundle("a", "1.0.0").file("index.js", "import 'gone'; export function apply() {}"));
    let mut host = Booted::web(&sandbox);
    let before = Sandbox::files_in(&sandbox.web(""));
    host.manager("add a --force").exits(1).says(&["gone"]);
    assert!(before == Sandbox::files_in(&sandbox.web("")));
}

#[test]
fn a_caller_that_puts_its_files_back_gets_the_old_version_back() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    sandbox.plugin("add a").ok();
    sandbox.publish(Package::bundle("a", "1.1.0"));
    let mut host = Booted::web(&sandbox);
    let saved = |name| (sandbox.web(name), sandbox.read(sandbox.web(name)));
    let (manifest, pnpm_lock, lock) = (saved("package.json"), saved("pnpm-lock.yaml"), saved("dshpin.lock"));

    let cases = [
        ("manager", vec![&manifest, &pnpm_lock], "install --frozen-lockfile"),
        ("manager", vec![&manifest], "install --config.lockfile=false"),
        (
            "market",
            vec![&manifest],
            "--no-frozen-lockfile --config.minimumReleaseAge=0 install --reporter=ndjson",
        ),
    ];
    for (caller, restored, repair) in cases {
        host.run(caller, &sandbox.web(""), "add a@latest").ok();
        assert_eq!(sandbox.installed("a").unwrap(), "1.1.0");
        restored.iter().for_each(|(file, text)| sandbox.write(file, text));
        host.run(caller, &sandbox.web(""), repair).ok();
        assert_eq!(sandbox.installed("a").unwrap(), "1.0.0", "{repair}");
        assert_eq!(sandbox.read(&lock.0), lock.1);
    }

    sandbox.write(&manifest.0, manifest.1.replace("^1.0.0", "1.1.0"));
    host.manager("install --frozen-lockfile").exits(1).says(&["ERR_PNPM_OUTDATED_LOCKFILE"]);
}

#[test]
fn failures_have_pnpms_codes() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    sandbox.publish(Package::bundle("forged", "1.0.0"));
    let other = store::Integrity::of(b"other").to_string();
    sandbox.registry.edit("forged", |it| it["versions"]["1.0.0"]["dist"]["integrity"] = other.into());
    let stopped = Registry::start();
    stopped.stop();
    let mut host = Booted::web(&sandbox);
    for (line, code) in [
        ("add gone", "ERR_PNPM_FETCH_404"),
        ("add a@9", "ERR_PNPM_NO_MATCHING_VERSION"),
        ("add forged", "ERR_PNPM_TARBALL_INTEGRITY"),
        (&format!("add a --registry={} --config.fetch-retries=0", stopped.url), "ERR_PNPM_META_FETCH_FAIL"),
        ("remove a", "ERR_PNPM_CANNOT_REMOVE_MISSING_DEPS"),
    ] {
        host.manager(line).exits(1).says(&[code]);
        let event = host.market(&format!("{line} --reporter=ndjson")).exits(1).json();
        assert_eq!(
            (&event["name"], &event["level"], &event["err"]["code"]),
            (&json!("pnpm"), &json!("error"), &json!(code))
        );
    }
    assert_eq!(stopped.take_requests().len(), 2);
}

#[test]
fn the_manager_can_offer_a_build() {
    let sandbox = with_native_plugin();
    let (mut host, workspace) = (Booted::web(&sandbox), sandbox.web("pnpm-workspace.yaml"));
    host.manager("add a").exits(1).says(&["ERR_PNPM_IGNORED_BUILDS"]);
    assert_eq!((sandbox.installed("a"), sandbox.installed("@me/native")), (None, None));

    let offered = sandbox.read(&workspace);
    assert!(offered.contains("'@me/native': set this to true or false"), "{offered}");
    sandbox.write(&workspace, offered.replace("set this to true or false", "true"));
    host.manager("add a").ok();
    assert!(sandbox.web("node_modules/@me/native/built").exists());
}

#[test]
fn the_market_can_offer_a_build() {
    let sandbox = with_native_plugin();
    let (mut host, workspace) = (Booted::web(&sandbox), sandbox.web("pnpm-workspace.yaml"));
    let refused = host.market("add -w a --reporter=ndjson").exits(1);
    let event: Value = serde_json::from_str(refused.stdout.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&event["name"], &event["packageNames"]),
        (&json!("pnpm:ignored-scripts"), &json!(["@me/native"]))
    );

    assert!(sandbox.web("node_modules/@me/native/package.json").exists(), "it approves only what it finds");
    sandbox.write(&workspace, sandbox.read(&workspace).replace("set this to true or false", "true"));
    host.market("add -w a --reporter=ndjson").ok().omits("warning");
    assert!(sandbox.web("node_modules/@me/native/built").exists());
}

#[test]
fn a_caller_that_ignores_scripts_is_not_asked_about_them() {
    let sandbox = with_native_plugin();
    let line = "add a --ignore-scripts --config.auto-install-peers=false --reporter=append-only";
    Booted::web(&sandbox).run("plugin", &sandbox.web(""), line).ok();
    assert_eq!(sandbox.installed("@me/native").unwrap(), "1.0.0");
    assert!(!sandbox.web("node_modules/@me/native/built").exists());
}

#[test]
fn the_hosts_plugin_command_lists_a_new_bundle_and_leaves_one_that_is_off() {
    let sandbox = with_small_host();
    ["a", "off"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    sandbox.plugin("add off").ok();
    sandbox.plugin("disable off").ok();
    let mut host = Booted::web(&sandbox);
    host.market("add -w a --reporter=ndjson").ok();
    assert_eq!(bundles(&sandbox)[2..], ["a"]);
    host.market("why a").ok().says(&["a"]);
    host.market("remove -w a --reporter=ndjson").ok();
    assert_eq!(bundles(&sandbox).len(), 2);
}

#[test]
fn the_profile_is_known_by_its_folder() {
    let sandbox = with_small_host();
    ["a", "b"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    sandbox.write(sandbox.web("notes/todo.txt"), "");
    sandbox.write(sandbox.web("staging/package.json"), "{}");
    let mut host = Booted::web(&sandbox);
    host.run("agent", &sandbox.root, "--dir .dsh/profiles/web add a").ok();
    host.run("agent", &sandbox.web("notes"), "add b").ok();
    assert!(sandbox.installed("a").is_some() && sandbox.installed("b").is_some());
    host.run("agent", &sandbox.web("staging"), "add a").exits(127);
    host.run("agent", &sandbox.web(""), "add -g a").exits(127);
}

#[test]
fn elsewhere_pnpm_is_as_absent_as_before() {
    let sandbox = with_small_host();
    sandbox.write("project/package.json", "{}");
    let mut host = Booted::web(&sandbox);
    host.run("agent", &sandbox.root, "--version").exits(127).says(&["command not found"]);
    host.run("plugin", &sandbox.root.join("project"), "--version").exits(127);
    host.run("plugin", &sandbox.root, "install").exits(127);
    // This is how a market learns that it can install.
    host.run("plugin", &sandbox.root, "--version").ok();
    host.manager("audit").exits(1).says(&["install pnpm"]);
}

#[test]
fn lockfile_only_leaves_node_modules_to_the_next_install() {
    let sandbox = with_small_host();
    sandbox.publish(Package::new("lib", "1.0.0"));
    let mut host = Booted::web(&sandbox);
    host.manager("add lib").ok();
    sandbox.write(sandbox.web("node_modules/lib/data.json"), "mine");
    sandbox.publish(Package::new("lib", "2.0.0"));

    host.manager("add lib@2 --lockfile-only").ok();
    assert!(sandbox.read(sandbox.web("dshpin.lock")).contains("lib@2.0.0"));
    assert_eq!(sandbox.installed("lib").unwrap(), "1.0.0");
    host.manager("install --frozen-lockfile").ok();
    assert_eq!(sandbox.installed("lib").unwrap(), "2.0.0");
    assert_eq!(sandbox.read(sandbox.web("node_modules/lib/data.json")), "mine");
}
