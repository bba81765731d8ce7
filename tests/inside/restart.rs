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

#[test]
fn a_projects_profile_takes_installs_and_restarts() {
    let sandbox = with_small_host();
    ["a", "b"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    let project = sandbox.root.join("project");
    sandbox.write("project/README.md", "");
    sandbox.command("init").current_dir(&project).finish().ok();
    let mut command = sandbox.command("run --locked");
    command.current_dir(&project).env("PATH", path_with(&[]));
    let mut host = Booted::start(&mut command, project.join(".dsh/profile"));
    host.market("add -w a").ok();
    host.restart();
    host.manager("add b").ok();
    let manifest = sandbox.read_json(host.profile.join("package.json"));
    assert_eq!(manifest["dependencies"], json!({ "a": "^1.0.0", "b": "^1.0.0" }));
    assert_eq!(sandbox.installed("a"), None);
}
