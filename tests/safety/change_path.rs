//! Reports and dry runs change nothing, and a change that cannot be made is refused whole.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{add, add_refuses, with_profile};
use crate::support::*;

const ONLY_LOOKING: [&str; 32] = [
    "web --dump-config",
    "web --dump-default-config",
    "web --locked --dump-config",
    "plugin --profile web list --all",
    "plugin --profile web why memo",
    "plugin --profile web outdated",
    "plugin --profile web view scripted",
    "plugin --profile web approve-builds",
    "plugin --profile web version-exemptions",
    "config diff web",
    "config diff web@1 web",
    "config explain --profile web tools",
    "check --profile web",
    "lock --profile web --check",
    "host list",
    "profile list",
    "profile history web",
    "store verify --dry-run",
    "store prune --dry-run",
    "plugin --profile web add scripted@2 --allow-build scripted --dry-run",
    "plugin --profile web install --dry-run",
    "plugin --profile web update --latest --dry-run",
    "plugin --profile web remove memo --dry-run",
    "plugin --profile web approve-builds --all --dry-run",
    "config set --profile web tools mode code --dry-run",
    "lock --profile web --patch team.yml --dry-run",
    "host use 0.1.1-rc.2 --profile web --dry-run",
    "profile rollback web 1 --dry-run",
    "profile copy web copy --dry-run",
    "profile remove web --dry-run",
    "profile export web -o web.tgz --dry-run",
    "profile import team web --update --dry-run",
];

/// A bundle whose build script leaves a file in the user's home.
fn scripted(version: &str) -> Package {
    let script = "require('fs').writeFileSync(require('os').homedir() + '/ran', '')";
    Package::bundle("scripted", version)
        .file("build.cjs", script)
        .set("/scripts/postinstall", "node build.cjs")
}

fn with_memo() -> Sandbox {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    ["1.0.0", "2.0.0"].into_iter().for_each(|version| sandbox.publish(scripted(version)));
    sandbox
}

fn depend_on_scripted_by_hand(sandbox: &Sandbox) {
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dependencies"]["scripted"] = json!("1.0.0");
    sandbox.write(sandbox.web("package.json"), manifest.to_string());
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), "allowBuilds: {scripted: true}\n");
}

/// Everything but the store, which is a cache.
fn users_files(sandbox: &Sandbox) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = Sandbox::files_in(&sandbox.root);
    files.retain(|path, _| !sandbox.root.join(path).starts_with(&sandbox.store));
    files
}

#[track_caller]
fn assert_looking_changes_nothing(sandbox: &Sandbox) {
    sandbox.publish_host("0.1.1-rc.2");
    sandbox.write("team.yml", "- id: tools\n  disabled: true\n");
    sandbox.write("team/package.json", r#"{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base"]}}}"#);
    sandbox.write("team/cordis.patch.yml", "- insert: [{id: own, name: ./own.mjs}]\n");
    sandbox.write("team/own.mjs", "export function apply() {}\n");
    let before = users_files(sandbox);
    for line in ONLY_LOOKING {
        let output = sandbox.run(line);
        assert!(output.code == Some(0) || output.stderr.contains("out of date"), "`{line}`: {output:?}");
        assert!(before == users_files(sandbox), "`{line}` changed a file");
    }
}

#[test]
fn reports_and_dry_runs_change_nothing_in_a_clean_profile() {
    assert_looking_changes_nothing(&with_memo());
}

#[test]
fn reports_and_dry_runs_change_nothing_after_an_edit_by_hand() {
    let sandbox = with_memo();
    depend_on_scripted_by_hand(&sandbox);
    assert_looking_changes_nothing(&sandbox);
    sandbox.plugin("list").ok().says(&["scripted", "once it is installed"]);
    sandbox.plugin("install").ok().says(&["+ row scripted"]);
    assert!(sandbox.root.join("ran").exists());
}

#[test]
fn reports_and_dry_runs_change_nothing_once_the_state_is_lost() {
    let sandbox = with_memo();
    sandbox.write(sandbox.web("node_modules/.dshpin-state.json"), "");
    sandbox.write(sandbox.web("node_modules/memo/notes.txt"), "mine");
    assert_looking_changes_nothing(&sandbox);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn reports_and_dry_runs_change_nothing_in_a_profile_that_pnpm_made() {
    let sandbox = with_memo();
    std::fs::remove_dir_all(sandbox.web("")).unwrap();
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), "nodeLinker: hoisted\nallowBuilds: {scripted: true}\n");
    tools::official_dsh(&sandbox, "plugin --profile web add memo scripted@1 --ignore-scripts").finish().ok();
    sandbox.write(sandbox.web("node_modules/memo/index.js"), "export function apply() {}\n");
    assert_looking_changes_nothing(&sandbox);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn ignore_scripts_holds_in_a_trial_boot() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(scripted("1.0.0"));
    sandbox
        .plugin("add scripted --allow-build scripted --dry-run --ignore-scripts --boot")
        .ok()
        .omits("running the");
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
fn a_command_whose_name_is_too_long_for_the_disk_is_refused() {
    let sandbox = with_profile();
    add_refuses(
        &sandbox,
        Package::bundle("wordy", "1.0.0").set("/bin", json!({ "x".repeat(300): "index.js" })),
    );
    add(&sandbox, Package::bundle("memo", "1.0.0"));
}

#[test]
fn a_dry_import_writes_nothing_into_the_profile_even_for_a_moment() {
    let sandbox = with_memo();
    sandbox.write("team/package.json", r#"{"dependencies": {"scripted": "1"}}"#);
    sandbox.write("team/cordis.patch.yml", "- insert: [{id: own, name: ./own.mjs}]\n");
    sandbox.write("team/own.mjs", "export function apply() {}\n");
    let changed = || sandbox.web("").metadata().unwrap().modified().unwrap();
    let before = changed();
    sandbox.run("profile import team web --update --dry-run").ok().says(&["+ row own"]);
    assert_eq!(changed(), before);
}

#[test]
fn a_setting_that_only_looks_secret_is_drift_and_is_exported() {
    let sandbox = with_memo();
    let patch = "- id: memo\n  config: {credentials: {region: eu}, secondPass: quick, stopToken: end}\n";
    sandbox.write(sandbox.web("cordis.patch.yml"), patch);
    sandbox.run("profile export web -o web.tgz").ok();
    for (old, new) in [("eu", "us"), ("quick", "slow"), ("end", "stop")] {
        sandbox
            .write(sandbox.web("cordis.patch.yml"), patch.replace(&format!(": {old}"), &format!(": {new}")));
        sandbox.refuses("lock --profile web --check").says(&["layer cordis.patch.yml has changed"]);
    }
}

#[test]
fn something_else_in_the_place_of_the_lock_is_named() {
    let (sandbox, line) = (with_memo(), "plugin --profile web remove memo");
    let lock = sandbox.web("package.json.lock");
    std::fs::create_dir(&lock).unwrap();
    sandbox.refuses(line).says(&["package.json.lock", "delete it"]);
    std::fs::remove_dir(&lock).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", &lock).unwrap();
        sandbox.refuses(line).says(&["package.json.lock", "delete it"]);
    }
}

#[test]
#[ignore = "needs Node 24"]
fn a_boot_that_needs_no_check_still_minds_migrated_credentials() {
    let sandbox = with_memo();
    sandbox.run("web").ok();
    sandbox.write(".dsh/.credentials.yaml", "version: 1\n");
    sandbox.refuses("web").says(&[".credentials.yaml", HOST]);
}

/// Root can write anywhere, so this also shows that nothing is written.
#[test]
#[cfg(unix)]
fn lock_check_works_on_a_read_only_checkout() {
    let sandbox = with_memo();
    std::fs::remove_dir_all(sandbox.web("node_modules")).unwrap();
    base::platform::set_mode(&sandbox.web(""), 0o555).unwrap();
    let changed = || sandbox.web("").metadata().unwrap().modified().unwrap();
    let before = changed();
    sandbox.run("lock --profile web --check").ok();
    assert_eq!(changed(), before);
    base::platform::set_mode(&sandbox.web(""), 0o755).unwrap();
}

#[test]
fn a_failure_under_json_has_a_documented_code_and_a_subject() {
    let sandbox = with_memo();
    sandbox.publish(Package::bundle("picky", "1.0.0").peer("@deepseek-ai/dsh-tools", "^9"));
    sandbox.publish(Package::bundle("hollow", "1.0.0").without("cordis.patch.yml"));
    let documented = include_str!("../../docs/commands.md");
    for (line, code) in [
        ("plugin --profile web add absent", "not-found"),
        ("plugin --profile web add memo@9", "no-matching-version"),
        ("plugin --profile web add scripted --offline", "offline"),
        ("plugin --profile web add picky", "host-mismatch"),
        ("plugin --profile web add hollow", "missing-patch"),
        ("plugin --profile web remove absent", "not-in-profile"),
        ("plugin --profile absent list", "no-such-profile"),
        ("profile init web", "profile-exists"),
    ] {
        let error = &sandbox.refuses(&format!("{line} --json")).json()["errors"][0];
        assert!(error["code"] == code && error["hint"].is_string(), "`{line}`: {error}");
        assert!(documented.contains(&format!("`{code}`")), "{code}");
    }
    assert_eq!(sandbox.plugin("add picky --json").json()["errors"][0]["package"], "picky");
    assert_eq!(sandbox.plugin("add --json").exits(2).json()["errors"][0]["code"], "usage");
}
