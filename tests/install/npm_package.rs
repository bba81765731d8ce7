//! dshpin as npm installs it. Its launcher stays beside the binary on Node 20, and becomes it on Node 24.

use crate::support::*;

#[test]
fn the_launcher_passes_on_arguments_and_exit_codes() {
    let sandbox = Sandbox::mirroring();
    let dshpin = tools::dshpin_from_npm(&sandbox);
    let mut command = sandbox.program(&dshpin);
    command.arg("try").arg(fixture("text-stats")).args(["--call", "text_stats", r#"{"text":"a & b"}"#]);
    assert_eq!(command.finish().ok().stdout, "5 characters, 2 words\n");
    sandbox.program(&dshpin).arg("lock").finish().exits(2).says(&["Usage: dshpin lock"]);
    #[cfg(unix)]
    assert_is_dsh_under_that_name(&dshpin);
}

#[test]
#[cfg(unix)]
#[ignore = "needs Node 24 and the real host"]
fn the_launcher_boots_the_real_host() {
    let sandbox = Sandbox::with_real_host();
    let dshpin = tools::dshpin_from_npm(&sandbox);
    let mut web = sandbox.program(&dshpin).args(["web", "--no-open", "--port", "0"]).start();
    assert!(http_get(&web.wait_for_url()).contains("<html"));
    assert_eq!(web.signal("TERM"), Some(0));
    assert_is_dsh_under_that_name(&dshpin);
}

#[cfg(unix)]
fn assert_is_dsh_under_that_name(dshpin: &std::path::Path) {
    let sandbox = Sandbox::new();
    sandbox.plugin("install").ok();
    let dsh = sandbox.root.join("dsh");
    std::os::unix::fs::symlink(dshpin, &dsh).unwrap();
    assert_eq!(sandbox.program(dsh).arg("--version").finish().ok().stdout, format!("{HOST}\n"));
}
