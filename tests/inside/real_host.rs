//! Each installer's command lines, from inside the real host and with no pnpm on PATH.

use super::*;

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_installers_work_inside_the_real_host() {
    let sandbox = Sandbox::with_real_host();
    // It is linked, so it finds the host's package only through dshpin's hook.
    let installer = Package::bundle("installer", "1.0.0");
    let installer = installer.file("index.js", format!("import '@deepseek-ai/dsh-tools';\n{INSTALLER}"));
    installer.write_to(&sandbox.root.join("installer"));
    sandbox.plugin("add ./installer").ok();
    ["a", "b", "c"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    let throws = "export function apply() { throw new Error('no luck'); }";
    sandbox.publish(Package::bundle("thrower", "1.0.0").file("index.js", throws));
    let mut command = sandbox.command("web --no-open --port 0");
    let mut host = Booted::start(command.env("PATH", path_with(&[])), sandbox.web(""));

    host.run("plugin", &sandbox.root, "--version").ok();
    host.market("add -w a --reporter=ndjson").ok();
    sandbox.publish(Package::bundle("a", "2.0.0"));
    host.market(
        "add -w --config.minimumReleaseAge=0 --config.fetchTimeout=600000 a@latest --reporter=ndjson",
    )
    .ok();
    assert_eq!(sandbox.installed("a").unwrap(), "2.0.0");
    host.market("update").ok();
    host.market("install --no-frozen-lockfile --reporter=ndjson").ok();
    let refusal = host.market("add -w thrower --reporter=ndjson").exits(1).json();
    assert!(refusal["err"]["message"].as_str().unwrap().contains("no luck"), "{refusal}");
    host.market("store path").ok();
    host.restart();
    host.market("remove -w a --reporter=ndjson").ok();

    assert_eq!(host.manager("config get registry").ok().stdout.trim(), sandbox.registry.url);
    assert_eq!(host.manager("view b name version --json --config.fetch-retries=0").ok().json()["name"], "b");
    host.manager("add b --save-exact").ok();
    set_listed(&sandbox, "b", true);
    host.manager("install --frozen-lockfile").ok();
    host.manager("install --config.lockfile=false").ok();

    let flags = "--ignore-scripts --config.auto-install-peers=false --reporter=append-only";
    host.run("plugin", &sandbox.web(""), &format!("add thrower {flags}")).exits(1).says(&["no luck"]);
    host.run("plugin", &sandbox.web(""), &format!("add c --lockfile-only {flags}")).ok();
    set_listed(&sandbox, "c", true);

    assert_eq!(sandbox.installed("thrower"), None);
    sandbox.run("lock --check --profile web").ok();
    sandbox.run("profile history web").ok().says(&[
        "add a (",
        "add a@latest (",
        "remove a (",
        "add b (",
        "add c (",
    ]);
}
