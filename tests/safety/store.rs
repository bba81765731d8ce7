//! What one profile or a damaged store can do to another profile: nothing.

use super::{add, with_profile};
use crate::support::*;

fn tarball_of(sandbox: &Sandbox, package: &Package) -> std::path::PathBuf {
    store::Store::new(&sandbox.store).tarball_path(&store::Integrity::of(&package.tarball()))
}

#[test]
fn an_edited_package_and_a_damaged_tarball_reach_no_other_profile() {
    let (sandbox, memo) = (with_profile(), Package::bundle("memo", "1.0.0"));
    add(&sandbox, memo.clone());
    sandbox.write(sandbox.web("node_modules/memo/index.js"), "// edited\n");
    sandbox.write(tarball_of(&sandbox, &memo), memo.clone().file("index.js", "// damaged\n").tarball());

    sandbox.run("plugin --profile second add memo --offline").exits(1);
    sandbox.run("plugin --profile second add memo").ok();
    assert_eq!(
        sandbox.read(".dsh/profiles/second/node_modules/memo/index.js").as_bytes(),
        memo.files["index.js"]
    );
}

#[test]
fn a_download_that_fails_its_integrity_check_is_refused() {
    let (sandbox, memo) = (with_profile(), Package::bundle("memo", "1.0.0"));
    let other = memo.clone().file("extra.js", "").tarball();
    sandbox.publish(memo);
    sandbox
        .registry
        .intercept(move |request| request.path.ends_with(".tgz").then(|| Response::new(200, &*other)));
    sandbox.refuses("plugin --profile web add memo").says(&["memo 1.0.0", "integrity"]);
}

#[test]
#[ignore = "needs Node 24"]
fn verify_finds_a_damaged_tarball_and_host_and_the_next_command_mends_them() {
    let (sandbox, memo) = (with_profile(), Package::bundle("memo", "1.0.0"));
    add(&sandbox, memo.clone());
    sandbox.run("store verify").ok();
    let host = base::files::children(&sandbox.store.join("v1/hosts")).pop().unwrap();
    sandbox.write(host.join("node_modules/@deepseek-ai/dsh/lib/bin.js"), "process.exit(9);\n");
    sandbox.write(tarball_of(&sandbox, &memo), "");

    sandbox.run("store verify").exits(1).says(&["bin.js", "2 problems"]);
    sandbox.run("web").ok();
    sandbox.run("store verify").ok();
}

#[test]
fn prune_keeps_what_profiles_and_their_history_need() {
    let sandbox = with_profile();
    let (kept, unused) = (Package::bundle("kept", "1.0.0"), Package::bundle("unused", "1.0.0"));
    add(&sandbox, kept);
    sandbox.publish_host("0.1.1-rc.2");
    sandbox.plugin("remove kept").ok();
    sandbox.publish(unused.clone());
    sandbox.plugin("add unused --dry-run").ok();
    sandbox.run("host use 0.1.1-rc.2 --profile web --dry-run").ok();

    assert_eq!(sandbox.run("store prune --json").ok().json()["hosts"], json!(["dsh 0.1.1-rc.2"]));
    assert!(!tarball_of(&sandbox, &unused).exists());
    sandbox.registry.stop();
    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.installed("kept").unwrap(), "1.0.0");
}

#[test]
fn prune_can_shorten_the_history_and_what_stays_of_it_still_restores() {
    let sandbox = with_profile();
    let [old, recent] = ["old", "recent"].map(|name| Package::bundle(name, "1.0.0"));
    for package in [&old, &recent] {
        add(&sandbox, package.clone());
        sandbox.plugin(&format!("remove {}", package.name())).ok();
    }
    sandbox.registry.stop();
    let planned = sandbox.run("store prune --keep 2 --dry-run --json").ok().json();
    assert_eq!([&planned["entries"], &planned["tarballs"]], [3, 1]);
    assert_eq!(sandbox.run("store prune --keep 2 --json").ok().json(), planned);
    assert!(!tarball_of(&sandbox, &old).exists());
    sandbox.run("profile history web").ok().omits("add old");
    sandbox.run("profile rollback web").ok().says(&["+ recent"]);
}

#[test]
#[ignore = "needs Node 24"]
fn prune_keeps_a_host_that_is_running() {
    let sandbox = Sandbox::new();
    let dsh = Package::new("@deepseek-ai/dsh", "0.1.0").dep("@deepseek-ai/dsh-base", HOST);
    sandbox.publish(dsh.file("lib/bin.js", "console.log('up'); setInterval(() => {}, 1000);\n"));
    sandbox.run("host use 0.1.0 --profile brief").ok();
    let mut host = sandbox.command("brief").start();
    host.wait_for("up");
    for folder in ["profiles/brief", "dshpin/history"] {
        std::fs::remove_dir_all(sandbox.home.join(folder)).unwrap();
    }
    assert_eq!(sandbox.run("store prune --json").ok().json()["hosts"], json!([]));
    drop(host);
    assert_eq!(sandbox.run("store prune --json").ok().json()["hosts"], json!(["dsh 0.1.0"]));
}

#[test]
fn the_files_of_a_large_package_are_deleted_after_the_command_has_ended() {
    let sandbox = with_profile();
    add(&sandbox, (0..300).fold(Package::bundle("large", "1.0.0"), |p, n| p.file(&format!("{n}.js"), "")));
    if cfg!(unix) {
        // The background process inherits this copy of the output, so reading to its end waits for that too.
        let remove = ["-c", r#"exec "$0" remove large 3>&1"#, env!("CARGO_BIN_EXE_dshpin")];
        sandbox.program("sh").args(remove).finish().ok();
    } else {
        sandbox.plugin("remove large").ok();
        sandbox.run("store sweep").ok();
    }
    assert!(Sandbox::files_in(&sandbox.web("")).keys().all(|path| !path.ends_with("0.js")));
    let trash = sandbox.home.join("dshpin/trash");
    assert!(trash.exists() && base::files::children(&trash).is_empty());
}

#[test]
fn an_edit_in_node_modules_stays_until_an_install_is_forced() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let (file, edit) = (sandbox.web("node_modules/memo/index.js"), "export function apply() {}\n");
    let before = Sandbox::files_in(&sandbox.web(""));
    sandbox.write(&file, edit);
    sandbox.plugin("install").ok();
    assert_eq!(sandbox.read(&file), edit);
    sandbox.plugin("install --force").ok();
    assert!(before == Sandbox::files_in(&sandbox.web("")));
}
