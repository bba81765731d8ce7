//! `profile list`, `init`, `copy` and `remove`.

use super::helpers::*;
use crate::support::*;

#[test]
fn init_creates_what_list_shows() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("profile list --json").ok().json(), json!([]));
    sandbox.run("profile init work --template web").ok();
    sandbox.run("profile init 实验").ok();
    sandbox.write(sandbox.home.join("profiles/broken/package.json"), "{");
    assert_eq!(
        sandbox.run("profile list").ok().stdout,
        "broken  no host pinned  0 bundles\nwork    0.1.0-rc.8      2 bundles\n实验    0.1.0-rc.8      1 bundle\n"
    );
    sandbox.refuses("profile init work").says(&["already exists"]);
    sandbox.refuses("profile init other --template wbe").says(&["no template named wbe"]);
    sandbox.refuses("profile init node_modules").says(&["cannot be a profile's name"]);
}

#[test]
#[ignore = "needs Node 24"]
fn a_copy_has_its_own_files_and_outlives_the_original() {
    let sandbox = with_greeter();
    Package::bundle("inner", "0.1.0").write_to(&sandbox.web("plugins/inner"));
    sandbox.edit_web("package.json", r#""^1.0.0""#, r#""^1.0.0", "inner": "link:plugins/inner""#);
    sandbox.plugin("enable inner").ok();
    sandbox.write(sandbox.web("own.mjs"), "export function apply() {}\n");
    sandbox.write(sandbox.web(".env"), "A=1\n");
    sandbox.set_patch("- insert:\n    - {id: own, name: ./own.mjs}\n");
    sandbox.run("lock --profile web").ok();
    let (tree, lock) = (sandbox.tree_of("web"), sandbox.read(sandbox.web(LOCK)));
    sandbox.registry.stop();

    let copy = sandbox.home.join("profiles/copy");
    sandbox.run("profile copy web copy --dry-run").ok();
    assert!(!copy.exists());
    sandbox.run("profile copy web copy").ok();
    sandbox.refuses("profile copy web copy").says(&["already exists"]);
    sandbox.run("profile remove web").ok();

    sandbox.run("copy --locked").ok();
    assert_eq!((sandbox.tree_of("copy"), sandbox.read(copy.join(LOCK))), (tree, lock));
    assert_eq!(sandbox.read(copy.join(".env")), "A=1\n");
    assert_eq!(sandbox.read_json(copy.join("package.json"))["name"], "dsh-profile-copy");
}

#[test]
#[cfg(unix)]
fn a_copy_of_a_private_patch_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = with_greeter();
    base::platform::set_mode(&sandbox.web(PATCH), 0o600).unwrap();
    sandbox.run("profile copy web copy").ok();
    let copy = sandbox.home.join("profiles/copy").join(PATCH);
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_copy_replaces_no_file() {
    let sandbox = with_greeter();
    sandbox.write(sandbox.home.join("profiles/draft").join(PATCH), "# not done yet\n");
    sandbox.refuses("profile copy web draft").says(&["in the way"]);
    sandbox.refuses("profile copy absent other").says(&["no profile named absent"]);
}

#[test]
fn remove_follows_no_link_and_is_undone_to_the_byte() {
    let sandbox = with_greeter();
    Package::bundle("mine", "0.1.0").write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add link:./mine").ok();
    sandbox.write(sandbox.web("notes.txt"), "mine");
    sandbox.write(sandbox.web("node_modules/leaf/index.js"), "// edited in place\n");
    let files = || [sandbox.web(""), sandbox.root.join("mine")].map(|dir| Sandbox::files_in(&dir));
    let before = files();

    sandbox.run("profile remove web --dry-run").ok();
    assert!(files() == before);
    for _ in 0..2 {
        sandbox.run("profile remove web").ok().says(&["dshpin profile rollback web"]);
        assert!(!sandbox.web("").exists() && files()[1] == before[1]);
        sandbox.refuses("profile remove web").says(&["no profile named web"]);
        sandbox.run("store prune").ok();
        sandbox.run("profile rollback web --offline").ok();
        assert!(files() == before);
    }
}

#[test]
fn removing_a_linked_profile_leaves_its_folder_whole() {
    let sandbox = with_greeter();
    let (link, checkout) = (sandbox.home.join("profiles/web"), sandbox.root.join("checkout"));
    std::fs::rename(&link, &checkout).unwrap();
    base::platform::link_folder(&checkout, &link).unwrap();
    let before = Sandbox::files_in(&checkout);

    sandbox.run("profile remove web").ok();
    assert!(link.symlink_metadata().is_err() && Sandbox::files_in(&checkout) == before);
    sandbox.run("profile rollback web").ok();
    assert!(link.is_symlink());
}
