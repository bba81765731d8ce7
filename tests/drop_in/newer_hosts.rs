//! What later versions of dsh do differently, on stand-ins for them.

use crate::support::*;

/// The dump of a profile on a host, after adding a package.
fn dump_on(host: &str, package: Package) -> Output {
    let sandbox = Sandbox::new();
    sandbox.publish_host(host);
    let line = format!("add {}", package.name());
    sandbox.publish(package);
    let added = sandbox.plugin(&line);
    if added.code == Some(0) { sandbox.run("web --dump-config") } else { added }
}

#[test]
fn an_inserted_path_becomes_a_url_beside_its_patch() {
    let package = Package::bundle("a", "1.0.0").patch("- insert: [{id: a, name: ./index.js}]\n");
    dump_on("0.1.3", package.clone()).ok().says(&["file:///", "/node_modules/a/index.js"]);
    dump_on("0.1.2", package).exits(1).says(&["./index.js"]);
}

#[test]
fn a_bundle_may_have_several_patches() {
    let package = Package::bundle("a", "1.0.0").file("more.yml", "- {id: a, config: second}\n");
    let package = package.set("/dsh/bundle/patch", json!(["./cordis.patch.yml", "./more.yml"]));
    dump_on("0.1.7", package.clone()).ok().says(&["# == a\n", "config: second"]);
    dump_on("0.1.6", package).exits(1);
}

#[test]
fn a_layer_may_be_for_other_platforms() {
    let package = Package::bundle("a", "1.0.0").set("/dsh/bundle/platforms", json!(["aix"]));
    dump_on("0.2.2", package.clone()).ok().omits("id: a");
    dump_on("0.2.1-rc.2", package).ok().says(&["id: a"]);
}

#[test]
fn engines_decide_in_place_of_peers() {
    let package =
        Package::bundle("a", "1.0.0").peer("@deepseek-ai/dsh-tools", "^0.1.0").set("/engines/dsh", ">=0.2.0");
    dump_on("0.2.1", package.clone()).ok();
    dump_on("0.2.0", package).exits(1).says(&["^0.1.0"]);
}

#[test]
fn patches_become_yaml_core() {
    let package = Package::bundle("a", "1.0.0").patch("- insert: [{id: a, name: a, config: 0b101}]\n");
    dump_on("0.2.2-rc.3", package.clone()).ok().says(&["config: 5"]);
    dump_on("0.2.2", package).ok().says(&["0b101"]);
}

#[test]
fn templates_and_reserved_names_follow_the_host() {
    let sandbox = Sandbox::new();
    sandbox.run("plugin --profile desktop install").ok();
    sandbox.publish_host("0.1.5");
    let app = Package::bundle("@deepseek-ai/dsh-acp-app", "0.1.5");
    sandbox.publish(Package::new("@deepseek-ai/cordis", "4.0.1").dep(app.name(), "0.1.5"));
    sandbox.publish(app);
    sandbox.run("host use 0.1.5 --profile acp").ok();
    sandbox.run("acp --dump-config").ok().says(&["id: dsh-acp-app"]);
    sandbox.run("profile remove desktop").ok();
    sandbox.refuses("host use 0.1.5 --profile desktop").says(&["reserves"]);
}

#[test]
fn an_exemption_lets_a_misfit_in() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("a", "1.0.0").peer("@deepseek-ai/dsh-tools", "^9.0.0"));
    sandbox.refuses("plugin --profile web add a");
    sandbox.plugin(&format!("allow-version a@1.0.0 --dsh-version {HOST}")).exits(2);
    sandbox.plugin(&format!("allow-version a@1.0.0 --dsh-version {HOST} --accept-risk")).ok();
    sandbox.plugin("add a").ok();
    assert_eq!(sandbox.read_json(sandbox.web("compatibility.json")), json!({ "a@1.0.0": [HOST] }));
    sandbox.plugin("revoke-version a@1.0.0").ok();
    assert_eq!(sandbox.plugin("version-exemptions --json").ok().json(), json!({}));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn only_the_host_dumps_a_schema() {
    let sandbox = Sandbox::new();
    sandbox.run("web --dump-config-schema").exits(1).says(&["0.1.7"]);
    sandbox.publish_host("0.1.7");
    sandbox.run("host use 0.1.7 --profile web").ok();
    let arguments = sandbox.run("web --dump-config-schema").ok().json();
    assert_eq!(arguments, json!(["--profile", "web", "--dump-config-schema"]));
}

#[test]
fn the_default_host_is_the_homes_then_the_one_on_path_then_the_newest_whole_one() {
    let with_three = || {
        let sandbox = Sandbox::new();
        ["0.1.1", "0.1.2", "0.1.3"].iter().for_each(|version| sandbox.publish_host(version));
        sandbox.publish(Package::new("@deepseek-ai/dsh", "0.1.5").dep("unpublished", "1"));
        sandbox
    };
    with_three().plugin("install").ok().says(&["+ host 0.1.3", "cannot serve all of 0.1.5"]);

    let chosen = |in_home: Option<&str>| {
        let sandbox = with_three();
        let install = |version, modules: &str| {
            Package::new("@deepseek-ai/dsh", version)
                .write_to(&sandbox.root.join(modules).join("@deepseek-ai/dsh"))
        };
        install("0.1.1", "npm/node_modules");
        sandbox.write("npm/dsh", "");
        in_home.iter().for_each(|version| install(version, ".dsh/profiles/node_modules"));
        sandbox.command("plugin --profile web install").env("PATH", sandbox.root.join("npm")).finish()
    };
    chosen(None).ok().says(&["+ host 0.1.1"]);
    chosen(Some("0.1.2")).ok().says(&["+ host 0.1.2"]);
    chosen(Some("0.1.5")).exits(1).says(&["cannot serve all of dsh 0.1.5"]);
}

#[test]
fn links_from_before_a_newer_host_do_not_choose_the_default() {
    let sandbox = Sandbox::new();
    sandbox.publish_host("0.1.7");
    Package::new("@deepseek-ai/dsh", HOST)
        .write_to(&sandbox.home.join("profiles/node_modules/@deepseek-ai/dsh"));
    sandbox.write(sandbox.home.join("settings.yaml.imported"), "{}");
    sandbox.plugin("install").ok().says(&["+ host 0.1.7"]);
}

fn on_host(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish_host(version);
    sandbox.run(&format!("host use {version} --profile web")).ok();
    sandbox
}

fn list_by_hand(sandbox: &Sandbox, bundle: &str) {
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dsh"]["profile"]["bundles"].as_array_mut().unwrap().push(bundle.into());
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
}

#[test]
fn a_missing_or_incompatible_bundle_is_left_out() {
    let sandbox = on_host("0.1.7");
    sandbox.publish(Package::bundle("a", "1.0.0").peer("@deepseek-ai/dsh-tools", "^9.0.0"));
    sandbox.refuses("plugin --profile web add a");
    sandbox.plugin("add a --force").ok();
    list_by_hand(&sandbox, "gone");
    let skipped = ["skipping profile bundle \"a\"", "skipping profile bundle \"gone\""];
    sandbox.run("web --dump-config").ok().says(&skipped).omits("id: a");
    sandbox.run("check --profile web").exits(1).says(&["gone"]);
    sandbox.plugin("allow-version a@1.0.0 --dsh-version 0.1.7 --accept-risk").ok();
    sandbox.run("web --dump-config").ok().says(&["id: a"]);
}

#[test]
#[ignore = "needs Node 24"]
fn only_later_hosts_boot_without_a_missing_bundle() {
    for (host, code) in [("0.1.6", 1), ("0.2.1", 0), ("9.0.0", 0)] {
        let sandbox = on_host(host);
        list_by_hand(&sandbox, "gone");
        sandbox.run("web").exits(code).says(&["gone"]);
    }
}

#[test]
fn a_retired_bundle_leaves_the_list() {
    let sandbox = on_host("0.2.1");
    list_by_hand(&sandbox, "@deepseek-ai/dsh-experimental-schedule-bundle");
    sandbox.run("web --dump-config").ok().omits("schedule");
    sandbox.plugin("install").ok();
    assert!(!sandbox.read(sandbox.web("package.json")).contains("schedule"));
}

#[test]
fn the_plugins_of_a_preset_are_checked() {
    let with_plugin = |name: &str| {
        let sandbox = on_host("0.1.7");
        sandbox.publish(Package::bundle("@deepseek-ai/dsh-agent-preset", "0.1.7"));
        let preset = "- insert:\n  - id: mine\n    name: '@deepseek-ai/dsh-agent-preset'\n    config:\n      plugins:\n";
        let package = Package::bundle("a", "1.0.0").dep("@deepseek-ai/dsh-agent-preset", "*");
        sandbox.publish(package.patch(&format!("{preset}        - {{id: inner, name: {name}}}\n")));
        sandbox.plugin("add a")
    };
    with_plugin("a").ok();
    with_plugin("gone").exits(1).says(&["cordis.patch.yml:6", "row `inner` cannot load \"gone\""]);
}

#[test]
fn the_types_of_a_rows_keys_come_to_matter() {
    for (row, key) in [
        ("{id: g, name: 'cordis:group', group: true}", "`config`"),
        ("{id: a, name: a, disabled: 'yes'}", "`disabled`"),
        ("{id: a, name: a, inject: tools}", "`inject`"),
    ] {
        let package = Package::bundle("a", "1.0.0").patch(&format!("- insert: [{row}]\n"));
        dump_on("0.2.2-rc.3", package.clone()).ok();
        dump_on("0.2.2", package).exits(1).says(&[key]);
    }
    let sound = "- insert: [{id: g, name: 'cordis:group', group: true, config: [], disabled: !!js a, isolate: {x: true}}]\n";
    dump_on("0.2.2", Package::bundle("a", "1.0.0").patch(sound)).ok();
}
