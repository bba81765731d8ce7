//! When a real boot fails: the diagnosis, `--safe`, and the way back.

use super::*;

const WEB: &str = "web --no-open --port 0";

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
    sandbox.run("web").exits(1).says(&["twice"]);
    sandbox.run("profile history web").ok().says(&["booted"]);

    sandbox.run("profile rollback web").ok();
    assert_eq!(sandbox.read(sandbox.web("cordis.patch.yml")), good);
    assert_eq!(sandbox.installed("more"), None);
}
