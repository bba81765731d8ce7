//! When the real host gets a boot cache, and that it boots without one.

use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

const BOOT: &str = "web --no-open --port 0";

/// Says whether a class of the host came through Node's loader with its comments, and is the one that the host uses.
const PLUGIN: &str = "import { Context } from '@deepseek-ai/cordis';\n\
    export function apply(ctx) {\n\
      console.error('cached:', !String(Context).includes('/**'), 'shared:', Context.prototype.isPrototypeOf(ctx));\n\
    }\n";

fn with_cache(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.command(line);
    command.env_remove("DSHPIN_NO_BOOT_CACHE");
    command
}

#[track_caller]
fn boots(mut command: Command, is_cached: bool) {
    let mut web = command.start();
    assert!(http_get(&web.wait_for_url()).contains("<html"));
    web.wait_for(&format!("cached: {is_cached} shared: true"));
}

fn caches(sandbox: &Sandbox) -> Vec<PathBuf> {
    let hosts = base::files::children(&sandbox.store.join("v1/hosts"));
    let files = hosts.iter().flat_map(|host| base::files::children(&host.join("boot-cache")));
    files.filter(|file| file.extension().is_none()).collect()
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_boot_asks_for_the_cache_and_never_needs_it() {
    let sandbox = Sandbox::mirroring();
    sandbox.publish(Package::bundle("asks", "1.0.0").file("index.js", PLUGIN));
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    sandbox.plugin("add asks").ok();

    sandbox.registry.intercept(|request| request.path.contains("rolldown").then(|| Response::new(404, "")));
    sandbox.run("store warm").exits(1).says(&["gets no boot cache", "rolldown"]);

    let (asked, heard) = std::sync::mpsc::channel();
    sandbox.registry.intercept(move |request| {
        if request.path.contains("rolldown") {
            _ = asked.send(());
        }
        None
    });
    boots(with_cache(&sandbox, BOOT), false);
    heard.recv_timeout(std::time::Duration::from_secs(300)).expect("nothing builds the cache");
    // It waits for that builder.
    sandbox.run("store warm").ok().says(&["1 host with a boot cache"]);
    boots(with_cache(&sandbox, BOOT), true);
    boots(sandbox.command(BOOT), false);
    let mut with_conditions = with_cache(&sandbox, BOOT);
    with_conditions.env("NODE_OPTIONS", "--conditions=other");
    boots(with_conditions, false);

    // The links that the host keeps for other programs are still mended.
    let link = sandbox.home.join("profiles/node_modules/zod");
    base::platform::remove_link(&link).unwrap();
    boots(with_cache(&sandbox, BOOT), true);
    assert!(link.join("package.json").exists());

    assert_eq!(caches(&sandbox).len(), 1);
    // A trial loads the page with the cached scripts, and without them if their file is damaged.
    let page = caches(&sandbox)[0].with_extension("page");
    assert!(page.metadata().unwrap().len() > 1 << 20);
    sandbox.publish(browser::client("thrower", "return { apply() { throw new Error('no kettle'); } };"));
    let add = || with_cache(&sandbox, "plugin --profile web add thrower").finish().exits(1);
    add().says(&["web page", "no kettle"]);
    sandbox.write(page, "damaged");
    add().says(&["web page", "no kettle"]);

    sandbox.run("store verify").ok();
    assert_eq!(caches(&sandbox).len(), 0);
}
