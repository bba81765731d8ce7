//! When a real boot fails: the diagnosis, `--safe`, and the way back.

use super::*;

const WEB: &str = "web --no-open --port 0";
const THROWS: &str = "export function apply() { throw new Error('the kettle is empty'); }\n";

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_failed_boot_says_why_and_how_to_go_on() {
    let sandbox = Sandbox::with_real_host();
    add(&sandbox, Package::bundle("tea", "1.0.0"));
    sandbox.write(sandbox.web("node_modules/tea/index.js"), THROWS);
    let output = sandbox.run(WEB).exits(1).omits("    at ");
    let output = output.says(&["row tea", "the kettle is empty", "dshpin web --safe"]);
    assert!(output.stderr.lines().count() < 20, "{}", output.stderr);
    let log = output.stderr.lines().find_map(|line| line.split_once("the stack is in ")).unwrap().1;
    assert!(sandbox.read(log).contains("tea/index.js:1"));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_port_that_is_taken_is_not_blamed_on_the_profile() {
    let sandbox = Sandbox::with_real_host();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("web --no-open --port {}", taken.local_addr().unwrap().port());
    sandbox
        .run(&line)
        .exits(1)
        .says(&["row webserver", "EADDRINUSE", "--port"])
        .omits("rollback")
        .omits("    at ");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn safe_boots_the_template_alone_and_changes_no_file() {
    let sandbox = Sandbox::with_real_host();
    sandbox.run(&(adding(&sandbox, plugin("tea", THROWS)) + " --no-boot")).ok();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- id: [\n");
    sandbox.write(sandbox.web("package.json"), "{");
    sandbox.write(".dsh/cordis.patch.yml", "- {id: tools, config: {mode: nonsense}}\n");
    let before = Sandbox::files_in(&sandbox.web(""));

    let mut web = sandbox.command("web --safe --no-open --port 0").start();
    assert!(http_get(&web.wait_for_url()).contains("<html"));
    assert!(before == Sandbox::files_in(&sandbox.web("")));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_home_that_was_copied_with_its_links_followed_boots() {
    let sandbox = Sandbox::with_real_host();
    for name in ["@deepseek-ai/dsh-tools", "zod"] {
        Package::new(name, "0.0.1").write_to(&sandbox.home.join("profiles/node_modules").join(name));
    }
    let mut web = sandbox.command(WEB).start();
    assert!(http_get(&web.wait_for_url()).contains("<html"));
}

#[test]
fn a_bare_rollback_from_a_broken_state_goes_to_the_last_that_booted() {
    let sandbox = on_minimal_host();
    add(&sandbox, Package::bundle("memo", "1.0.0"));
    let good = sandbox.read(sandbox.web("cordis.patch.yml"));

    let row = "- insert: [{id: twice, name: memo}]\n";
    sandbox.write(sandbox.web("cordis.patch.yml"), row.repeat(2));
    add(&sandbox, Package::bundle("more", "1.0.0"));
    sandbox.run("check --profile web").exits(1).says(&["twice"]);
    sandbox.run("profile history web").ok().says(&["booted"]);

    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.read(sandbox.web("cordis.patch.yml")), good);
    assert_eq!(sandbox.installed("more"), None);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_hand_edit_that_booted_is_a_state_to_go_back_to() {
    let sandbox = Sandbox::with_real_host();
    let good = "- {id: tools, config: {mode: native}}\n";
    sandbox.write(sandbox.web("cordis.patch.yml"), good);
    let mut web = sandbox.command(WEB).start();
    web.wait_for_url();
    // The host is up a moment after it prints its address.
    while !sandbox
        .run("profile history web")
        .ok()
        .stdout
        .lines()
        .any(|line| line.contains("edited") && line.contains("booted"))
    {
        assert!(web.child.try_wait().unwrap().is_none());
    }
    drop(web);

    sandbox.write(sandbox.web("cordis.patch.yml"), "- {id: tools, config: {mode: nonsense}}\n");
    sandbox.run("config set --profile web system-prompt persona Tea").ok();
    sandbox.run(WEB).exits(1).says(&["row tools", "dshpin profile rollback web"]);
    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.read(sandbox.web("cordis.patch.yml")), good);
}
