use dshpin_bundle::manifest::{Manifest, host_mismatch, is_host_package};

use super::*;

const WITH_CLIENT: &str = r#"{"name": "plugin", "dsh": {"client": {"platform": "web"}},
    "exports": {".": "./index.js", "./client": "./client.js", "./package.json": "./package.json"}}"#;

fn check_package(files: &[(&str, &str)]) -> Vec<Finding> {
    let world = World::new();
    world.install("plugin", files).checker().package(&world.path(PROFILE).join("node_modules/plugin"))
}

#[test]
fn a_manifest_reads_the_same_however_it_is_saved() {
    let world = World::new();
    let text = "\u{feff}{\"name\": \"a\", \"dsh\": {\"bundle\": {\"patch\": [\"a.yml\", \"b.yml\"]}}, \"scripts\": 1}";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
        std::fs::write(world.path("package.json"), bytes).unwrap();
        let manifest = Manifest::read(&world.root).unwrap();
        assert_eq!((manifest.name(), manifest.script("build")), (Some("a"), None));
        assert_eq!(manifest.patches(), ["a.yml", "b.yml"]);
    }
    assert!(Manifest::read(&world.write("list", &[("package.json", "[]")]).path("list")).is_err());
}

#[test]
fn peers_or_engines_decide_whether_a_host_fits() {
    let host = "0.1.1-rc.2".parse().unwrap();
    let mismatch =
        |name, range, engines, decide| host_mismatch([(name, range)].into_iter(), engines, &host, decide);
    let tools = "@deepseek-ai/dsh-tools";
    assert_eq!(mismatch(tools, "^0.1.0-rc.6", None, false), None);
    assert_eq!(mismatch(tools, "workspace:^9", None, false), None);
    assert_eq!(mismatch("@deepseek-ai/cordis", "^4", None, false), None);
    assert_eq!(mismatch(tools, "^0.2.0", Some("*"), false).unwrap(), "@deepseek-ai/dsh-tools ^0.2.0");
    assert_eq!(mismatch(tools, "^0.2.0", Some("*"), true), None);
    assert_eq!(mismatch(tools, "*", Some(">=0.2"), true).unwrap(), "engines.dsh >=0.2");
    assert!(
        is_host_package("@deepseek-ai/cordis-plugin-loader") && !is_host_package("@deepseek-ai/schemastery")
    );
}

#[test]
fn a_bundle_must_hold_its_patch() {
    let manifest =
        ("package.json", r#"{"name": "plugin", "dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}"#);
    assert_error(&check_package(&[manifest]), &["cordis.patch.yml is not in plugin"]);
    assert_clean(&check_package(&[manifest, ("cordis.patch.yml", "[]")]));
}

#[test]
fn a_published_package_cannot_depend_on_a_folder() {
    let manifest = ("package.json", r#"{"dependencies": {"x": "link:../x"}}"#);
    assert_error(&check_package(&[manifest]), &["depends on x at link:../x"]);
    assert_clean(&check_package(&[manifest, ("node_modules/x/index.js", "")]));
}

#[test]
fn a_client_script_must_register_the_packages_name() {
    let check = |script| check_package(&[("package.json", WITH_CLIENT), ("client.js", script)]);
    let wrong = "// built\nwindow.__ModuleLoader__.load({ factory() {}, id: 'other' })";
    assert_error(&check(wrong), &["client.js:2", "\"other\"", "\"plugin\""]);
    assert_error(&check("export function apply() {}"), &["never registers"]);
    assert_error(&check_package(&[("package.json", WITH_CLIENT)]), &["./client.js is not in"]);
    for script in [
        "window.__ModuleLoader__.load({\n\tid: \"plugin\",\n\tfactory() {} })",
        "(() => { __ModuleLoader__.load({ id: `plugin/client` }) })()",
        "window.__ModuleLoader__.load({ id: ID })",
        "const loader = window.__ModuleLoader__; loader.load({ id: 'plugin' })",
        "window.__ModuleLoader__.load({ id: 'chunk' }); window.__ModuleLoader__.load({ id: 'plugin' })",
    ] {
        assert_clean(&check(script));
    }
}

#[test]
fn a_fault_seen_from_a_row_and_from_its_package_is_reported_once() {
    let world = World::new();
    let script = "window.__ModuleLoader__.load({ id: 'other' })";
    world.install("plugin", &[("package.json", WITH_CLIENT), ("index.js", PLUGIN), ("client.js", script)]);
    let mut checker = world.checker();
    assert_error(&checker.tree(&inserting("{name: plugin}, {name: plugin}"), &|_| false), &["other"]);
    assert_clean(&checker.package(&world.path(PROFILE).join("node_modules/plugin")));
}

#[test]
fn a_linked_folder_with_its_own_host_packages_gets_one_warning() {
    let world = World::new();
    world.write("work", &[("package.json", "{}")]).link("work", &format!("{PROFILE}/node_modules/plugin"));
    let copies = [("cordis/index.js", ""), ("dsh-tools/index.js", ""), ("schemastery/index.js", "")];
    world.write("work/node_modules/@deepseek-ai", &copies);
    let findings = world.checker().package(&world.path(PROFILE).join("node_modules/plugin"));
    assert_warning(&findings, &["own copy of @deepseek-ai/cordis and 1 more"]);

    let versions = [
        ("cordis/package.json", r#"{"version": "0.1.0-rc.8"}"#),
        ("dsh-tools/package.json", r#"{"version": "0.2.0"}"#),
    ];
    world.write("work/node_modules/@deepseek-ai", &versions);
    let findings = world.checker().package(&world.path(PROFILE).join("node_modules/plugin"));
    assert_warning(&findings, &["own copy of @deepseek-ai/dsh-tools;"]);
}
