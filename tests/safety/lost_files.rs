//! dshpin deletes only what it wrote, and every entry of the history can be restored with no network.

use std::path::PathBuf;

use super::{add, with_profile};
use crate::support::*;

const SETTINGS: &str = "node_modules/memo/data/settings.json";
const SCRIPT: &str = "node_modules/memo/index.js";
const EDIT: &str = "export function apply() {} // my fix\n";

/// The path that ends the line with `words`.
#[track_caller]
fn place_after(output: &Output, words: &str) -> PathBuf {
    let found = output.stderr.lines().find_map(|line| line.split_once(words));
    found.unwrap_or_else(|| panic!("no `{words}` in {output:?}")).1.into()
}

fn use_memo(sandbox: &Sandbox) {
    sandbox.write(sandbox.web(SETTINGS), "{}");
    sandbox.write(sandbox.web(SCRIPT), EDIT);
}

#[track_caller]
fn assert_memo_is_as_it_was_used(sandbox: &Sandbox) {
    assert_eq!(sandbox.installed("memo").unwrap(), "1.0.0");
    assert_eq!([SETTINGS, SCRIPT].map(|path| sandbox.read(sandbox.web(path))), ["{}", EDIT]);
}

/// A profile in which pnpm has installed bundles from the registry, and dshpin has never run.
pub fn made_by_pnpm(sandbox: &Sandbox, packages: &[Package]) {
    let names: Vec<_> = packages.iter().map(Package::name).collect();
    let mut manifest = json!({ "dsh": { "profile": { "bundles": names } } });
    packages.iter().for_each(|package| {
        manifest["dependencies"][package.name()] = json!(format!("^{}", package.version()))
    });
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    install_as_pnpm(sandbox, packages);
}

/// Leaves node_modules and pnpm-lock.yaml as pnpm would for these dependencies, which have none of their own.
pub fn install_as_pnpm(sandbox: &Sandbox, packages: &[Package]) {
    let manifest = sandbox.read_json(sandbox.web("package.json"));
    let mut lock = json!({ "lockfileVersion": "9.0", "packages": {} });
    for package in packages {
        let (name, version) = (package.name(), package.version());
        lock["importers"]["."]["dependencies"][name] =
            json!({ "specifier": manifest["dependencies"][name], "version": version });
        let integrity = store::Integrity::of(&package.tarball()).to_string();
        lock["packages"][format!("{name}@{version}")] = json!({ "resolution": { "integrity": integrity } });
        if sandbox.installed(name).as_deref() != Some(version) {
            base::files::remove(&sandbox.web("node_modules").join(name)).unwrap();
            package.write_to(&sandbox.web("node_modules").join(name));
        }
    }
    sandbox.write(sandbox.web("pnpm-lock.yaml"), format!("{lock:#}"));
    sandbox.write(sandbox.web("node_modules/.modules.yaml"), "{}");
}

#[test]
fn an_update_carries_added_files_over_saves_edits_and_can_be_taken_back() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0").file("old.js", ""));
    use_memo(&sandbox);
    sandbox.publish(Package::bundle("memo", "1.1.0"));
    let updated = sandbox.plugin("update").ok().says(&["memo takes its own files along: data/settings.json"]);
    assert_eq!(sandbox.read(place_after(&updated, "is kept as ")), EDIT);
    assert_eq!(sandbox.read(sandbox.web(SETTINGS)), "{}");
    assert!(
        sandbox.read(sandbox.web(SCRIPT)).contains("1.1.0")
            && !sandbox.web("node_modules/memo/old.js").exists()
    );

    // What was carried once is carried again.
    sandbox.publish(Package::bundle("memo", "1.2.0"));
    sandbox.plugin("update").ok().omits("was edited");
    assert_eq!(sandbox.read(sandbox.web(SETTINGS)), "{}");

    sandbox.registry.stop();
    sandbox.run("profile rollback web 2").ok();
    assert_memo_is_as_it_was_used(&sandbox);
}

#[test]
fn a_removal_says_where_the_files_are_and_a_rollback_brings_them_back() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    use_memo(&sandbox);
    for _ in 0..2 {
        let removed = sandbox.plugin("remove memo").ok().says(&["data/settings.json"]);
        assert_eq!(sandbox.read(place_after(&removed, "are kept in ").join("data/settings.json")), "{}");
        sandbox.run("store prune").ok();
        sandbox.run("profile rollback web").ok();
        assert_memo_is_as_it_was_used(&sandbox);
    }
    assert_eq!(base::files::children(&sandbox.home.join("dshpin/history/web/kept")).len(), 1);
}

#[test]
fn a_package_that_nobody_touched_leaves_nothing_behind_even_in_a_copied_home() {
    let sandbox = with_profile();
    sandbox.publish(
        Package::new("leaf", "1.0.0").set("/bin", "index.js").file("index.js", "#!/usr/bin/env node\n"),
    );
    add(&sandbox, Package::bundle("memo", "1.0.0").dep("leaf", "1"));
    base::files::copy_folder(&sandbox.web(""), &sandbox.home.join("profiles/copy"), &|_| true).unwrap();
    for profile in ["web", "copy"] {
        sandbox.run(&format!("plugin --profile {profile} remove memo")).ok().omits("kept");
        assert!(!sandbox.home.join("dshpin/history").join(profile).join("kept").exists());
    }
}

#[test]
fn the_files_of_a_nested_package_are_saved_too() {
    let sandbox = with_profile();
    ["1.0.0", "2.0.0"].iter().for_each(|version| sandbox.publish(Package::new("leaf", version)));
    sandbox.plugin("add leaf@2").ok();
    add(&sandbox, Package::bundle("memo", "1.0.0").dep("leaf", "1"));
    let cache = sandbox.web("node_modules/memo/node_modules/leaf/cache.db");
    sandbox.write(&cache, "rows");
    sandbox.plugin("remove memo").ok().says(&["the folder of leaf", "cache.db"]);
    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.read(cache), "rows");
}

#[test]
fn a_take_over_keeps_a_plugins_files_and_a_package_that_was_copied_in() {
    let (sandbox, memo) = (Sandbox::new(), Package::bundle("memo", "1.0.0"));
    sandbox.publish(memo.clone());
    made_by_pnpm(&sandbox, &[memo]);
    use_memo(&sandbox);
    Package::bundle("by-hand", "1.0.0").write_to(&sandbox.web("node_modules/by-hand"));
    let manifest = sandbox.read(sandbox.web("package.json"));
    sandbox.write(sandbox.web("package.json"), manifest.replace(r#"["memo"]"#, r#"["memo","by-hand"]"#));

    let taken = sandbox.plugin("install").ok();
    assert_eq!(sandbox.read(place_after(&taken, "is kept as ")), EDIT);
    assert_eq!(sandbox.read(sandbox.web(SETTINGS)), "{}");
    sandbox.run("web --dump-config").ok().says(&["id: by-hand"]);
    sandbox.run("lock --profile web --check").ok().says(&["no lockfile pins", "by-hand"]);
    sandbox.run("profile rollback web").ok();
    assert_memo_is_as_it_was_used(&sandbox);
}

#[test]
fn the_first_change_to_a_pnpm_profile_is_taken_back_with_no_network() {
    for change in ["remove memo", "update memo"] {
        let sandbox = Sandbox::new();
        let packages = ["memo", "other"].map(|name| Package::bundle(name, "1.0.0"));
        packages.iter().for_each(|package| sandbox.publish(package.clone()));
        made_by_pnpm(&sandbox, &packages);
        use_memo(&sandbox);
        sandbox.publish(Package::bundle("memo", "1.1.0"));
        sandbox.plugin(change).ok().says(&["kept"]);
        sandbox.registry.stop();
        sandbox.run("profile rollback web").ok();
        assert_memo_is_as_it_was_used(&sandbox);
    }
}

#[test]
fn a_version_that_only_pnpm_still_had_comes_back() {
    let sandbox = Sandbox::new();
    made_by_pnpm(&sandbox, &[Package::bundle("memo", "1.0.0")]);
    sandbox.plugin("install").ok();
    sandbox.publish(Package::bundle("memo", "1.1.0"));
    sandbox.plugin("update").ok();
    sandbox.registry.stop();
    sandbox.run("store prune").ok();
    sandbox.run("profile rollback web").ok();
    assert!(sandbox.read(sandbox.web(SCRIPT)).contains("memo 1.0.0"));
}

#[test]
fn a_built_package_comes_back_without_its_script() {
    let sandbox = with_profile();
    let script = "const fs = require('fs'); fs.copyFileSync(require('os').homedir() + '/download', `${require('./package.json').version}.bin`)";
    let built = |version| {
        Package::bundle("memo", version).file("get.cjs", script).set("/scripts/install", "node get.cjs")
    };
    sandbox.write("download", "binary");
    sandbox.publish(built("1.0.0"));
    sandbox.plugin("add memo --allow-build memo").ok();
    sandbox.write(sandbox.web(SETTINGS), "{}");
    sandbox.publish(built("1.1.0"));
    sandbox.plugin("update").ok().says(&["along: data/settings.json\n"]);

    std::fs::remove_file(sandbox.root.join("download")).unwrap();
    sandbox.registry.stop();
    for (there, gone) in [("1.0.0", "1.1.0"), ("1.1.0", "1.0.0")] {
        sandbox.run("profile rollback web").ok().omits("running the");
        let binary = |version| sandbox.web(&format!("node_modules/memo/{version}.bin"));
        assert!(
            sandbox.read(binary(there)) == "binary"
                && !binary(gone).exists()
                && sandbox.web(SETTINGS).exists()
        );
    }
}

#[test]
fn a_home_that_was_moved_keeps_its_history_when_another_home_prunes() {
    let mut sandbox = Sandbox::new();
    sandbox.store = sandbox.root.join("shared store");
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    sandbox.plugin("remove memo").ok();
    let (other, moved) = (sandbox.root.join("other"), sandbox.root.join("moved"));
    std::fs::rename(&sandbox.home, &moved).unwrap();
    sandbox.home = moved;
    sandbox.plugin("list").ok();

    sandbox.command("store prune").env("DSH_HOME", other).finish().ok();
    sandbox.registry.stop();
    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.installed("memo").unwrap(), "1.0.0");
}

/// A bundle in a tar that is not compressed, with a file of that many MiB.
fn large_tarball(mebibytes: usize) -> Vec<u8> {
    let mut plain = Vec::new();
    let small = Package::bundle("large", "1.0.0").tarball();
    let mut archive = tar::Builder::new(&mut plain);
    let mut header = tar::Header::new_gnu();
    header.set_size((mebibytes << 20) as u64);
    archive.append_data(&mut header, "package/model.bin", vec![0; mebibytes << 20].as_slice()).unwrap();
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(small.as_slice())).entries().unwrap() {
        let entry = entry.unwrap();
        archive.append(&entry.header().clone(), entry).unwrap();
    }
    drop(archive);
    let mut stored = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    std::io::copy(&mut plain.as_slice(), &mut stored).unwrap();
    stored.finish().unwrap()
}

#[test]
fn a_package_of_66_mib_in_the_profile_is_exported_imported_removed_and_stored_once() {
    let sandbox = with_profile();
    sandbox.write(sandbox.web("vendor/large.tgz"), large_tarball(66));
    sandbox.plugin("add file:.dsh/profiles/web/vendor/large.tgz").ok();
    (0..3).for_each(|size| _ = sandbox.run(&format!("config set --profile web large size {size}")).ok());
    sandbox.run("profile export web -o web.tgz").ok();
    sandbox.run("profile import web.tgz other").ok().says(&["+ large 1.0.0"]);
    sandbox.plugin("remove large").ok();
    let history: usize =
        Sandbox::files_in(&sandbox.home.join("dshpin/history/web")).values().map(Vec::len).sum();
    assert_eq!(history >> 20, 66);

    std::fs::remove_file(sandbox.web("vendor/large.tgz")).unwrap();
    sandbox.run("profile rollback web 3").ok();
    assert!(sandbox.installed("large").is_some() && sandbox.web("vendor/large.tgz").exists());
}
