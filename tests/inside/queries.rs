//! The stand-in beside the real pnpm.

use super::*;

fn real_pnpm() -> PathBuf {
    tools::from_npm("pnpm@12.31.0").join(".bin")
}

#[test]
fn queries_get_the_answers_that_pnpm_gives() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0").set("/description", "记忆"));
    sandbox.plugin("add a@1.0.0").ok();
    let newer = Package::bundle("a", "1.1.0").peer("@deepseek-ai/dsh", "*").set("/engines/dsh", "*");
    sandbox.publish(newer.set("/deprecated", "use b"));
    sandbox.publish(Package::bundle("a", "1.2.0"));
    sandbox.publish(Package::bundle("a", "2.0.0-rc.1").tagged("next"));
    let mut host = Booted::web(&sandbox);
    let pnpm = |line: &str| {
        let mut command = sandbox.program(real_pnpm().join(tools::PNPM));
        command.args(line.split_whitespace()).current_dir(sandbox.web("")).finish()
    };

    for line in [
        "view a@1.0.0 name version description dsh --json --config.fetch-retries=0",
        "view a@1.1.0 name version engines peerDependencies deprecated dsh --json",
        "view a@^1 name version peerDependencies --json",
        "view a@next version --json",
        "view a versions time dist-tags --json",
        "view a dist.tarball dist-tags.latest --json",
        "view a deprecated engines --json",
        "view a --json",
    ] {
        assert_eq!(host.manager(line).ok().json(), pnpm(line).ok().json(), "{line}");
    }
    for line in [
        "config get registry",
        "view a version",
        "view a name version",
        "view a deprecated --json",
        "root",
        "bin",
    ] {
        assert_eq!(host.manager(line).ok().stdout.trim(), pnpm(line).ok().stdout.trim(), "{line}");
    }
    for line in ["view gone name --json", "view a@9 name --json"] {
        let (ours, theirs) = (host.manager(line).exits(1).json(), pnpm(line).exits(1).json());
        assert_eq!(ours["error"]["code"], theirs["error"]["code"]);
        assert!(ours["error"]["message"].is_string());
    }
    assert!(Path::new(host.market("store path").ok().stdout.trim()).is_absolute());

    // pnpm reads these from a node_modules of its own making.
    let (list, outdated) =
        (host.manager("list --json --depth 0").ok(), host.manager("outdated --json").exits(1));
    pnpm("install").ok();
    assert_eq!(list.json(), pnpm("list --json --depth 0").ok().json());
    assert_eq!(outdated.json(), pnpm("outdated --json").exits(1).json());
}

#[test]
fn elsewhere_pnpm_is_the_users_own() {
    let sandbox = with_small_host();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    sandbox.write("project/package.json", "{}");
    let mut host =
        Booted::start(sandbox.command("web").env("PATH", path_with(&[real_pnpm()])), sandbox.web(""));
    let own = sandbox.program(real_pnpm().join(tools::PNPM)).arg("--version").finish().ok();
    assert_eq!(host.run("agent", &sandbox.root, "--version").ok().stdout, own.stdout);
    host.run("agent", &sandbox.root.join("project"), "add a").ok();
    assert!(sandbox.root.join("project/node_modules/.pnpm").exists() && sandbox.installed("a").is_none());

    host.manager("add a").ok();
    sandbox.run("profile history web").ok().says(&["add a (from the host)"]);
    host.run("agent", &sandbox.web(""), "pkg get name").ok().says(&["dsh-profile-web"]);
}
