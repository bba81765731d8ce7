//! Going back.

use super::{add, with_profile};
use crate::support::*;

#[test]
fn a_rollback_restores_files_packages_and_host_with_no_network() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let before = Sandbox::files_in(&sandbox.web(""));
    sandbox.publish(Package::bundle("memo", "1.1.0"));
    sandbox.publish_host("0.1.1-rc.2");
    for line in [
        "plugin --profile web update",
        "host use 0.1.1-rc.2 --profile web",
        "config set --profile web memo size 2",
    ] {
        sandbox.run(line).ok();
    }
    sandbox.registry.stop();
    sandbox.run("profile history web").ok().says(&["add memo", "host use 0.1.1-rc.2"]);
    sandbox.run("profile rollback web 2").ok();
    assert!(before == Sandbox::files_in(&sandbox.web("")));
}

#[test]
fn an_edit_by_hand_is_saved_first_so_a_rollback_can_be_undone() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let (patch, edit) = (sandbox.web("cordis.patch.yml"), "# by hand\n- id: memo\n  disabled: true\n");
    sandbox.write(&patch, edit);
    sandbox.run("profile rollback web 1").ok();
    assert_eq!(sandbox.installed("memo"), None);
    sandbox.run("profile rollback web").ok();
    assert_eq!((sandbox.read(&patch), sandbox.installed("memo").unwrap()), (edit.into(), "1.0.0".into()));
}

#[test]
fn a_profile_whose_files_no_longer_parse_can_be_rolled_back() {
    let sandbox = with_profile();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let before = Sandbox::files_in(&sandbox.web(""));
    for file in ["package.json", "dshpin.lock", "cordis.patch.yml", "pnpm-workspace.yaml"] {
        sandbox.write(sandbox.web(file), "{ broken: [");
        sandbox.run("profile rollback web").ok();
        assert!(before == Sandbox::files_in(&sandbox.web("")), "{file}");
    }
}

#[test]
fn going_back_to_a_host_that_cannot_read_the_home_is_refused() {
    let sandbox = with_profile();
    sandbox.publish_host("0.1.1-rc.2");
    sandbox.run("host use 0.1.1-rc.2 --profile web").ok();
    sandbox.write(".dsh/.credentials.yaml", "version: 1\n");
    sandbox.refuses("profile rollback web").says(&[".credentials.yaml", HOST]);
}

#[test]
fn history_is_private_and_out_of_git() {
    let sandbox = with_profile();
    sandbox.run("config set --profile web tools apiKey sk-0123456789").ok();
    sandbox.run("profile history web").ok().omits("sk-0123456789");
    sandbox.program("git").arg("init").finish().ok();
    let status = sandbox.program("git").args(["status", "--porcelain", "--untracked-files"]).finish().ok();
    status.says(&["package.json"]).omits("history");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            sandbox.home.join("dshpin/history/web").metadata().unwrap().permissions().mode() & 0o077,
            0
        );
    }
}
