//! A plugin starts the host's program again.

use super::*;

#[test]
fn a_restart_comes_back_under_dshpin() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    sandbox.write("kept.yml", "[]\n");
    sandbox.write("once.yml", "[]\n");
    sandbox.run("lock --profile web --patch kept.yml").ok();
    let mut command = sandbox.command("web --locked --patch once.yml --port 0");
    let mut host = Booted::start(command.env("PATH", path_with(&[])), sandbox.web(""));
    let first = host.describe();
    host.market("add -w a").ok();

    for _ in 0..2 {
        host.restart();
        let next = host.describe();
        assert_ne!(next["pid"], first["pid"]);
        assert_eq!((&next["args"], &next["cwd"]), (&first["args"], &first["cwd"]));
        sandbox.refuses("profile remove web").says(&["running"]);
    }
    host.market("remove -w a").ok();
    host.run("agent", &sandbox.root, "--version").exits(127);
}
