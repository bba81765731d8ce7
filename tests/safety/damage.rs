//! Power cuts, containers and builds; and that the lock decides, whatever else is on the disk.

use std::path::{Path, PathBuf};

use super::lost_files::install_as_pnpm;
use super::{add, add_refuses, with_profile};
use crate::support::*;

fn with_memo() -> Sandbox {
    let sandbox = with_profile();
    sandbox.publish(Package::new("leaf", "1.0.0").file("empty.js", ""));
    add(&sandbox, Package::bundle("memo", "1.0.0").dep("leaf", "1"));
    sandbox
}

pub fn host_modules(sandbox: &Sandbox) -> PathBuf {
    base::files::children(&sandbox.store.join("v1/hosts")).pop().unwrap().join("node_modules")
}

fn empty_all(folder: &Path) {
    Sandbox::files_in(folder).keys().for_each(|path| std::fs::write(folder.join(path), "").unwrap());
}

/// Makes every install that had not reached the disk one of an earlier boot.
pub fn restart_the_machine(sandbox: &Sandbox) {
    for mark in base::files::children(&sandbox.store.join("v1/flushed")) {
        sandbox.write(&mark, sandbox.read(&mark).replace(&base::platform::boot_id(), "earlier"));
    }
}

#[test]
fn after_a_power_cut_the_next_command_mends_the_host_the_packages_and_their_tarballs() {
    for line in ["plugin --profile web install", "lock --profile web", "config set --profile web memo size 1"]
    {
        let sandbox = with_memo();
        let folders =
            [sandbox.web("node_modules/leaf"), sandbox.web("node_modules/memo"), host_modules(&sandbox)];
        let before = folders.each_ref().map(|folder| Sandbox::files_in(folder));
        sandbox.write(folders[0].join("index.js"), [0; 32]);
        std::fs::remove_file(folders[1].join("index.js")).unwrap();
        sandbox.write(folders[2].join("@deepseek-ai/dsh-tools/index.js"), "");
        empty_all(&sandbox.store.join("v1/tarballs"));
        restart_the_machine(&sandbox);

        sandbox
            .run(line)
            .ok()
            .says(&["leaf, memo will be unpacked again", "will be installed again"])
            .omits("edited");
        assert!(before == folders.each_ref().map(|folder| Sandbox::files_in(folder)), "{line}");
        sandbox.run("store verify").says(&["0 problems"]);
    }
}

#[test]
fn a_restart_that_damaged_nothing_is_silent_and_keeps_edits() {
    let sandbox = with_memo();
    sandbox.write(sandbox.web("node_modules/leaf/index.js"), "// my fix\n");
    restart_the_machine(&sandbox);
    sandbox.registry.stop();
    assert_eq!(sandbox.plugin("install").ok().stderr, "");
    assert_eq!(sandbox.read(sandbox.web("node_modules/leaf/index.js")), "// my fix\n");
}

#[test]
fn an_emptied_patch_is_never_locked_or_dumped() {
    let sandbox = with_memo();
    let (lock, dump) =
        (sandbox.read(sandbox.web("dshpin.lock")), sandbox.run("web --dump-config").ok().stdout);
    for patch in [sandbox.web("node_modules/memo"), host_modules(&sandbox).join("@deepseek-ai/dsh-base")] {
        sandbox.write(patch.join("cordis.patch.yml"), "");
        assert_eq!(sandbox.run("web --dump-config").ok().stdout, dump);
        sandbox.run("lock --profile web").ok();
        assert_eq!(sandbox.read(sandbox.web("dshpin.lock")), lock);
        assert_ne!(sandbox.read(patch.join("cordis.patch.yml")), "");
    }
}

#[test]
#[ignore = "needs Node 24"]
fn a_boot_mends_emptied_files_even_with_no_sign_of_a_crash() {
    let sandbox = with_memo();
    sandbox.run("web").ok();
    let entry = host_modules(&sandbox).join("@deepseek-ai/dsh/lib/bin.js");
    for file in
        [entry, sandbox.web("node_modules/memo/index.js"), sandbox.web("node_modules/leaf/package.json")]
    {
        let content = sandbox.read(&file);
        sandbox.write(&file, "");
        empty_all(&sandbox.store.join("v1/tarballs"));
        sandbox.run("web").ok().says(&[r#""--profile","web""#]);
        assert_eq!(sandbox.read(file), content);
    }
}

#[test]
fn verify_counts_nothing_as_sound_that_it_could_not_compare() {
    let sandbox = with_memo();
    let script = host_modules(&sandbox).join("@deepseek-ai/dsh-tools/index.js");
    sandbox.write(&script, "");
    base::files::remove(&sandbox.store.join("v1/tarballs")).unwrap();
    sandbox
        .run("store verify --dry-run")
        .exits(1)
        .says(&["dsh-tools/index.js".replace('/', std::path::MAIN_SEPARATOR_STR).as_str()]);

    base::files::remove(&sandbox.store.join("v1/tarballs")).unwrap();
    sandbox.write(".npmrc", "fetch-retries=0\n");
    sandbox.registry.stop();
    sandbox.run("store verify").exits(1).says(&["could not be compared"]);
    assert!(script.exists(), "the only copy of the host was removed");
}

#[test]
fn the_path_that_a_build_script_saw_leads_to_the_package_after_the_commit() {
    let sandbox = with_profile();
    let script = "require('fs').writeFileSync('where.txt', __dirname)";
    sandbox.publish(
        Package::bundle("memo", "1.0.0")
            .file("note.cjs", script)
            .set("/scripts/postinstall", "node note.cjs"),
    );
    sandbox.plugin("add memo --allow-build memo").ok();
    add(&sandbox, Package::bundle("other", "1.0.0"));
    sandbox.run("store prune").ok();
    let seen = PathBuf::from(sandbox.read(sandbox.web("node_modules/memo/where.txt")));
    assert_eq!(
        base::files::real(&seen).unwrap(),
        base::files::real(sandbox.web("node_modules/memo")).unwrap()
    );
}

/// Runs dshpin in a user namespace of its own, where it owns the sandbox. As `root` it may mount, and
/// otherwise it has no more rights than any user. `setup` is a shell command.
#[cfg(target_os = "linux")]
fn in_namespace(sandbox: &Sandbox, root: bool, setup: &str, line: &str) -> Output {
    let mut command = sandbox.program("unshare");
    command.args(if root { ["--map-root-user", "--mount"] } else { ["--map-user=1000", "--map-group=1000"] });
    command
        .args(["sh", "-ec", &format!("{setup}\nexec \"$0\" {line}"), env!("CARGO_BIN_EXE_dshpin")])
        .finish()
}

#[test]
#[cfg(target_os = "linux")]
fn a_build_that_leaves_read_only_folders_stops_no_later_change() {
    let sandbox = with_profile();
    let script = "mkdir cache && touch cache/file && chmod 555 cache .";
    sandbox.publish(Package::bundle("memo", "1.0.0").set("/scripts/postinstall", script));
    sandbox
        .publish(Package::bundle("fails", "1.0.0").set("/scripts/postinstall", format!("{script} && false")));
    let run = |line: &str| in_namespace(&sandbox, false, "", &format!("plugin --profile web {line}"));
    run("add fails --allow-build fails").exits(1).says(&["postinstall"]);
    for line in ["add memo --allow-build memo", "install --force", "remove memo", "add memo"] {
        run(line).ok();
    }
    assert!(!sandbox.web(".dshpin-change").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_plugin_from_the_lower_layer_of_an_overlay_is_updated() {
    let sandbox = with_memo();
    sandbox.write(sandbox.web("node_modules/memo/data/settings.json"), "{}");
    sandbox.publish(Package::bundle("memo", "1.1.0"));
    let mount = "mkdir -p upper work; mount -t overlay -o userxattr,lowerdir=.dsh,upperdir=upper,workdir=work overlay .dsh";
    in_namespace(&sandbox, true, mount, "plugin --profile web update").ok().says(&["1.0.0 -> 1.1.0"]);
    in_namespace(&sandbox, true, mount, "plugin --profile web list")
        .ok()
        .says(&["1.1.0"])
        .omits("once it is installed");
    in_namespace(&sandbox, true, mount, "profile rollback web").ok().says(&["1.1.0 -> 1.0.0"]);
    assert_eq!(sandbox.read("upper/profiles/web/node_modules/memo/data/settings.json"), "{}");
}

#[test]
#[cfg(unix)]
fn a_copy_that_was_interrupted_can_be_repeated() {
    let sandbox = with_memo();
    sandbox.write(sandbox.web("plugins/own.mjs"), "export function apply() {}\n");
    base::files::remove(&sandbox.store.join("v1/tarballs")).unwrap();
    let (asked, was_asked) = std::sync::mpsc::channel();
    let is_first = std::sync::atomic::AtomicBool::new(true);
    sandbox.registry.intercept(move |request| {
        if request.path.ends_with(".tgz") && is_first.swap(false, std::sync::atomic::Ordering::SeqCst) {
            asked.send(()).unwrap();
            loop {
                std::thread::park();
            }
        }
        None
    });
    let mut copying = sandbox.command("profile copy web copy").start();
    was_asked.recv().unwrap();
    copying.signal("INT");
    sandbox.run("profile copy web copy").ok();
    assert!(sandbox.home.join("profiles/copy/plugins/own.mjs").exists());
}

#[test]
fn a_local_plugin_installs_frozen_from_a_checkout_with_crlf() {
    let sandbox = with_profile();
    Package::bundle("mine", "1.0.0")
        .file("logo.png", b"\x89PNG\r\n\0")
        .write_to(&sandbox.web("plugins/mine"));
    sandbox.plugin("add file:.dsh/profiles/web/plugins/mine").ok();
    sandbox.write(sandbox.web(".gitignore"), "node_modules\npnpm-lock.yaml\n");
    let other = Sandbox::using(sandbox.registry.copy());
    let git = |line: &str| {
        let mut git = sandbox.program("git");
        git.current_dir(sandbox.web(""))
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(line.split(' '));
        git
    };
    ["init -q", "add -A", "commit -qm profile"].into_iter().for_each(|line| _ = git(line).finish().ok());
    git("clone -q -c core.autocrlf=true .").arg(other.web("")).finish().ok();
    assert!(other.read(other.web("plugins/mine/index.js")).contains('\r'));
    other.plugin("install --frozen-lockfile").ok();
    assert!(
        Sandbox::files_in(&other.web("node_modules/mine"))
            == Sandbox::files_in(&sandbox.web("node_modules/mine"))
    );
}

#[test]
fn a_stray_folder_satisfies_no_import_and_is_left_alone() {
    let sandbox = with_memo();
    Package::new("stray", "1.0.0").write_to(&sandbox.web("node_modules/stray"));
    let careless = Package::bundle("careless", "1.0.0")
        .file("index.js", "import 'stray';\nexport function apply() {}\n");
    add_refuses(&sandbox, careless).says(&["stray"]);
    sandbox.plugin("add careless --force").ok();
    sandbox.run("check --profile web").exits(1).says(&["stray"]);
    sandbox.plugin("remove memo").ok();
    assert!(sandbox.installed("stray").is_some());
}

#[test]
fn when_git_restores_the_committed_files_dshpin_lock_outvotes_pnpm() {
    for line in ["install", "install --frozen-lockfile"] {
        let sandbox = with_profile();
        add(&sandbox, Package::bundle("memo", "1.0.0"));
        let committed = ["package.json", "dshpin.lock"].map(|name| sandbox.read(sandbox.web(name)));
        let newer = Package::bundle("memo", "1.1.0");
        sandbox.publish(newer.clone());
        sandbox.write(sandbox.web("package.json"), committed[0].replace("^1.0.0", "^1.1.0"));
        install_as_pnpm(&sandbox, &[newer]);

        sandbox.write(sandbox.web("package.json"), &committed[0]);
        sandbox.plugin(line).ok();
        assert_eq!(
            (sandbox.installed("memo").unwrap(), sandbox.read(sandbox.web("dshpin.lock"))),
            ("1.0.0".into(), committed[1].clone())
        );
    }
}
