//! What travels in an export.

use super::helpers::*;
use crate::support::*;

#[test]
fn an_export_locks_pending_edits_and_imports_as_the_same_profile() {
    let sandbox = with_greeter();
    sandbox.write(sandbox.web("patches/leaf.patch"), LEAF_PATCH);
    sandbox.add_to_workspace("patchedDependencies:\n  leaf: patches/leaf.patch\n");
    sandbox.write("team.yml", "- id: webserver\n  config: {port: 4000}\n");
    sandbox.run("lock --profile web --patch team.yml").ok();
    sandbox.set_patch("# ours\n- id: greeter\n  config: {word: hi}\n");
    sandbox.run("profile export web -o web.tgz").ok().says(&["locked the pending edits"]);
    sandbox.run("lock --profile web --check").ok();
    let archive = sandbox.export("");
    assert_eq!(archive, sandbox.export(""));

    sandbox.publish(Package::new("leaf", "1.1.0"));
    let other = sandbox.colleague();
    other.import(&archive, "").ok();
    assert!(other.package_files() == sandbox.package_files());
    assert!(other.read(other.web("node_modules/leaf/index.js")).contains("ours"));
    assert_eq!(other.tree_of("web"), sandbox.tree_of("web"));
    COMMITTED
        .iter()
        .for_each(|name| assert_eq!(other.read(other.web(name)), sandbox.read(sandbox.web(name))));
}

#[test]
fn local_dependencies_travel_by_the_rules_of_pack() {
    let sandbox = with_greeter();
    let private =
        |package: Package| package.file(".env", "KEY=hunter2\n").file(".npmrc", "_authToken=hunter2\n");
    let linked =
        Package::bundle("linked", "0.1.0").file(".npmignore", "notes.txt\n").file("notes.txt", "hunter2");
    private(linked).dep("leaf", "^1.0.0").write_to(&sandbox.root.join("linked"));
    private(Package::bundle("@me/copied", "0.1.0")).write_to(&sandbox.root.join("copied"));
    sandbox.write("packed.tgz", private(Package::bundle("packed", "0.1.0")).tarball());
    sandbox.plugin("add link:./linked file:./copied ./packed.tgz").ok();
    std::fs::remove_dir_all(sandbox.root.join("copied")).unwrap();
    sandbox.publish(Package::new("leaf", "1.1.0"));
    let before = Sandbox::files_in(&sandbox.web(""));

    let archive = sandbox.export("");
    assert!(before == Sandbox::files_in(&sandbox.web("")));
    for private in ["hunter2", ".env", ".npmrc", "用户"] {
        assert!(!text_of(&archive).contains(private), "{private}");
    }
    let other = sandbox.colleague();
    other.import(&archive, "").ok();
    other.run("lock --profile web --check").ok();
    assert_eq!(other.tree_of("web"), sandbox.tree_of("web"));
    assert_eq!(other.installed("leaf").unwrap(), "1.0.0");
    assert_eq!(other.export(""), archive);
}

#[test]
fn folders_that_overrides_and_other_folders_name_travel_too() {
    let sandbox = with_greeter();
    Package::new("leaf", "9.0.0").write_to(&sandbox.root.join("fork"));
    sandbox.add_to_workspace("overrides:\n  leaf: file:../../../fork\n");
    Package::new("util", "0.1.0").write_to(&sandbox.root.join("util"));
    Package::bundle("mine", "0.1.0").dep("util", "file:../util").write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add file:./mine").ok();

    let other = Sandbox::cut_off();
    let archive = sandbox.export("--with-packages");
    other.import(&archive, "").ok();
    assert!(other.package_files() == sandbox.package_files());
    assert_eq!([other.installed("leaf").unwrap(), other.installed("util").unwrap()], ["9.0.0", "0.1.0"]);
    other.run("lock --profile web --check").ok();
    assert_eq!(other.export("--with-packages"), archive);
}

#[test]
#[ignore = "needs Node 24"]
fn plugin_files_travel_with_what_they_import() {
    let sandbox = with_greeter();
    sandbox.write(sandbox.web("own/main.mjs"), "import './util.mjs';\nexport function apply() {}\n");
    sandbox.write(sandbox.web("own/util.mjs"), "export {};\n");
    sandbox.write(sandbox.web("own/notes.txt"), "private");
    sandbox.write(sandbox.web("off.mjs"), "export function apply() {}\n");
    sandbox.set_patch("- insert:\n    - {id: own, name: ./own/main.mjs}\n    - {id: idle, name: ./off.mjs, disabled: true}\n");
    sandbox.run("profile export web -o web.tgz").ok().says(&["does not hold own/notes.txt"]);

    let other = sandbox.colleague();
    other.import(&sandbox.export(""), "--dry-run").ok();
    assert!(!other.web("").exists());
    other.import(&sandbox.export(""), "").ok();
    other.run("web --locked").ok();
    let there = ["own/util.mjs", "off.mjs", "own/notes.txt"].map(|name| other.web(name).exists());
    assert_eq!(there, [true, true, false]);
}

#[test]
#[ignore = "needs Node 24"]
fn with_packages_needs_neither_the_registry_nor_the_repository() {
    let sandbox = with_greeter();
    let repository = sandbox.root.join("repository");
    Package::bundle("from-git", "0.1.0").write_to(&repository);
    ["init", "add -A", "commit -m first"].iter().for_each(|line| _ = sandbox.git_in(&repository, line).ok());
    let path = repository.to_str().unwrap().replace('\\', "/").replace(' ', "%20");
    sandbox.plugin(&format!("add git+file:///{}", path.trim_start_matches('/'))).ok();
    let (plain, whole) = (sandbox.export(""), sandbox.export("--with-packages"));
    sandbox.colleague().import(&plain, "").ok().says(&["from-git"]);
    std::fs::rename(&repository, sandbox.root.join("gone")).unwrap();

    let other = Sandbox::cut_off();
    other.import(&whole, "--dry-run").ok();
    assert!(!other.home.join("dshpin/imported").exists());
    other.import(&whole, "").ok();
    other.run("web --locked").ok();
    other.run("profile copy web second").ok();
    assert!(other.package_files() == sandbox.package_files());
    assert!(other.registry.take_requests().is_empty());
}

#[test]
fn packages_of_other_platforms_come_only_when_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("native", "1.0.0").set("/os", json!(["aix"])));
    sandbox.publish(Package::bundle("greeter", "1.0.0").listed("optionalDependencies", "native", "1"));
    sandbox.plugin("add greeter").ok();
    let count = |flags| entries_of(&sandbox.export(flags)).len();
    assert_eq!(count("--with-packages --all-platforms"), count("--with-packages") + 1);
}

#[test]
fn an_export_needs_a_place_to_go() {
    let sandbox = with_greeter();
    sandbox.refuses("profile export web -o absent/web.tgz").says(&["a folder that exists"]);
    sandbox.refuses("profile export web -o .").says(&["no archive can be written"]);
    sandbox.refuses("profile export wbe -o web.tgz").says(&["did you mean web?"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_real_web_profile_imports_and_boots_with_the_registry_stopped() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    sandbox.plugin("add greeter").ok();
    let other = Sandbox::cut_off();
    other.import(&sandbox.export("--with-packages"), "").ok();
    assert_eq!(other.tree_of("web"), sandbox.tree_of("web"));
    assert_web_boots(&other);
    assert!(other.registry.take_requests().is_empty());
}

#[test]
fn a_dry_run_writes_no_archive_and_locks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("profile init web").ok();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- id: tools\n  disabled: true\n");
    sandbox.run("profile export web -o web.tgz --dry-run").ok().says(&["would write web.tgz"]);
    assert!(!sandbox.root.join("web.tgz").exists());
    sandbox.run("lock --profile web --check").exits(1);
}
