//! dshpin as npm installs it. On the first run its launcher stays beside the binary on Node 20, and becomes
//! it on Node 24.

use crate::support::*;

#[test]
fn the_launcher_passes_on_arguments_and_exit_codes() {
    let sandbox = Sandbox::mirroring();
    let dshpin = tools::dshpin_from_npm(&sandbox);
    let mut command = sandbox.program(&dshpin);
    command.arg("try").arg(fixture("text-stats")).args(["--call", "text_stats", r#"{"text":"a & b"}"#]);
    assert_eq!(command.finish().ok().stdout, "5 characters, 2 words\n");
    sandbox.program(&dshpin).args(["lock", "--nonsense"]).finish().exits(2).says(&["Usage: dshpin lock"]);
    #[cfg(unix)]
    assert_is_dsh_under_that_name(&dshpin);
}

#[test]
#[cfg(unix)]
fn after_its_first_run_the_command_starts_no_node_and_npm_still_manages_it() {
    let sandbox = Sandbox::new();
    let (packages, dshpin) = (tools::npm_packages(&sandbox), sandbox.root.join("global/bin/dshpin"));
    let npm = |verb: &str| {
        let mut command = sandbox.program(tools::NPM);
        command.args([verb, "--global", "--prefix", "global", "--install-links", "--no-audit", "--no-fund"]);
        command
    };
    let without_node = || sandbox.program(&dshpin).arg("--help").env("PATH", "").finish();
    for _ in ["install", "upgrade"] {
        npm("install").args(&packages).finish().ok();
        sandbox.program(&dshpin).arg("--help").finish().ok();
        without_node().ok().says(&["Usage: dshpin"]);
    }
    npm("uninstall").arg("dshpin").finish().ok();
    assert!(!dshpin.is_symlink());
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
    let launcher = dshpin.parent().unwrap().join("../dshpin/launcher.cjs");
    for program in [dshpin, &launcher] {
        let sandbox = Sandbox::new();
        sandbox.plugin("install").ok();
        let dsh = sandbox.root.join("dsh");
        std::os::unix::fs::symlink(program, &dsh).unwrap();
        assert_eq!(sandbox.program(dsh).arg("--version").finish().ok().stdout, format!("{HOST}\n"));
    }
}
