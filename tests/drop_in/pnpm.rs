//! dshpin and the official dsh, with its pnpm, taking turns on one profile.

use super::builds::{building, built};
use super::repository::Repository;
use crate::support::*;

#[track_caller]
fn official(sandbox: &Sandbox, line: &str) -> Output {
    tools::official_dsh(sandbox, &format!("plugin --profile web {line}")).finish().ok()
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn official_add_then_dshpin_add_then_official_add() {
    let mut sandbox = Sandbox::mirroring();
    sandbox.store = tools::cache().join("store");
    let names = ["first", "second", "third"];
    let release = |version| {
        sandbox.publish(Package::new("turns-leaf", version));
        for name in names {
            sandbox.publish(Package::bundle(name, version).dep("turns-leaf", "^1.0.0"));
        }
    };
    release("1.0.0");
    official(&sandbox, "add first");
    release("1.1.0");
    sandbox.publish(
        Package::bundle("second", "1.1.0").dep("turns-leaf", "1").dep("@deepseek-ai/dsh-tools", HOST),
    );
    sandbox.plugin("add second").ok();
    release("1.2.0");
    official(&sandbox, "add third");
    release("1.3.0");

    let line = "web --no-open --port 0";
    for mut program in [tools::official_dsh(&sandbox, line), sandbox.command(line)] {
        let mut web = program.start();
        for started in ["first 1.0.0", "second 1.1.0", "third 1.2.0"] {
            web.wait_for(&format!("started {started}"));
        }
        assert!(http_get(&web.wait_for_url()).contains("<html"));
        assert_eq!(sandbox.installed("turns-leaf").unwrap(), "1.0.0");
        assert_eq!(sandbox.installed("@deepseek-ai/dsh-tools"), None);
        assert_eq!(sandbox.read(sandbox.web("pnpm-lock.yaml")).matches("\n  turns-leaf@").count(), 2);
    }
}

/// Publishes a package of every kind, and returns the specs for them and a way to release newer ones.
fn every_source(sandbox: &Sandbox) -> (String, impl Fn()) {
    let plain = ["leaf", "core", "aliased", "extra"];
    plain.iter().for_each(|name| sandbox.publish(Package::new(name, "1.0.0")));
    sandbox.publish(Package::new("addon", "1.0.0").peer("core", "1"));
    sandbox.publish(Package::new("elsewhere", "1.0.0").set("/os", json!(["aix"])));
    let top =
        Package::bundle("top", "1.0.0").dep("addon", "1").dep("core", "1").dep("alias", "npm:aliased@1");
    sandbox.publish(top.listed("optionalDependencies", "elsewhere", "1"));
    let needs_leaf = |name| Package::bundle(name, "1.0.0").dep("leaf", "^1.0.0");
    let repository = Repository::of(sandbox, &needs_leaf("from-git"));
    needs_leaf("copied").write_to(&sandbox.root.join("copied"));
    Package::bundle("linked", "1.0.0").write_to(&sandbox.root.join("linked"));
    sandbox.write("packed.tgz", needs_leaf("packed").tarball());
    let site = Registry::start();
    site.publish(&needs_leaf("from-url"));
    let (git, url) = (repository.spec(), site.url + "from-url/-/from-url-1.0.0.tgz");
    let release = move || {
        plain.iter().for_each(|name| sandbox.publish(Package::new(name, "1.1.0")));
        repository.commit(&Package::bundle("from-git", "1.1.0"));
    };
    (format!("top file:./copied ./linked file:./packed.tgz {git} {url}"), release)
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn both_come_to_the_same_lockfile_for_every_source() {
    let sandbox = Sandbox::new();
    let (specs, release) = every_source(&sandbox);
    sandbox.plugin(&format!("add {specs}")).ok();
    let ours = sandbox.read(sandbox.web("dshpin.lock"));
    for name in ["dshpin.lock", "pnpm-lock.yaml", "node_modules"] {
        base::files::remove(&sandbox.web(name)).unwrap();
    }
    official(&sandbox, "install");
    release();

    assert_eq!(sandbox.plugin("install").ok().stdout, format!("+ host {HOST}\n"));
    assert_eq!(sandbox.read(sandbox.web("dshpin.lock")), ours);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn pnpm_keeps_every_source_that_dshpin_locked() {
    let sandbox = Sandbox::new();
    let (specs, release) = every_source(&sandbox);
    sandbox.plugin(&format!("add {specs}")).ok();
    let lock = sandbox.read(sandbox.web("dshpin.lock"));
    release();

    base::files::remove(&sandbox.web("node_modules")).unwrap();
    official(&sandbox, "install --frozen-lockfile");
    official(&sandbox, "add extra");
    for name in ["leaf", "core", "alias", "from-git"] {
        assert_eq!(sandbox.installed(name).unwrap(), "1.0.0", "{name}");
    }
    assert_eq!(sandbox.plugin("remove extra").ok().stdout, "- extra 1.1.0\n");
    assert_eq!(sandbox.read(sandbox.web("dshpin.lock")), lock);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn what_pnpm_changes_later_is_taken_in() {
    let sandbox = Sandbox::new();
    ["a", "b", "c"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
    // On Windows the official dsh splits a path at its spaces, and the root has one.
    Package::bundle("copied", "1.0.0").write_to(&sandbox.root.join("../copied"));
    sandbox.plugin("add a b file:../copied").ok();
    sandbox.publish(Package::bundle("a", "1.1.0"));
    Package::bundle("copied", "1.1.0").write_to(&sandbox.root.join("../copied"));
    for line in ["update a", "remove b", "add c file:../copied"] {
        official(&sandbox, line);
    }
    sandbox.publish(Package::bundle("a", "1.2.0"));

    sandbox.plugin("install").ok();
    let versions = ["a", "b", "c", "copied"].map(|name| sandbox.installed(name).unwrap_or_default());
    assert_eq!(versions, ["1.1.0", "", "1.0.0", "1.1.0"]);
    sandbox.run("lock --check --profile web").ok();
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn overrides_and_patches_hold_in_both_directions() {
    let sandbox = Sandbox::new();
    let top = Package::bundle("top", "1.0.0").dep("leaf", "1").dep("@deepseek-ai/dsh-tools", HOST);
    [top, Package::new("leaf", "1.0.0"), Package::new("leaf", "1.1.0"), Package::new("extra", "1.0.0")]
        .into_iter()
        .for_each(|package| sandbox.publish(package));
    official(&sandbox, "add extra");
    let settings = "overrides:\n  top>leaf: 1.0.0\npatchedDependencies:\n  leaf@1.0.0: patches/leaf.patch\n";
    sandbox.write(
        sandbox.web("pnpm-workspace.yaml"),
        sandbox.read(sandbox.web("pnpm-workspace.yaml")) + settings,
    );
    sandbox.write(sandbox.web("patches/leaf.patch"), super::take_over::PATCH);
    official(&sandbox, "add top @deepseek-ai/cordis");

    let check = || {
        assert!(sandbox.read(sandbox.web("node_modules/leaf/index.js")).contains("patched"));
        assert!(!sandbox.web("node_modules/@deepseek-ai/dsh-tools").exists());
        assert!(!sandbox.web("node_modules/@deepseek-ai/cordis").exists());
    };
    sandbox.plugin("remove extra").ok();
    check();
    official(&sandbox, "install --frozen-lockfile");
    official(&sandbox, "add extra");
    check();
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn pnpm_goes_on_after_scripts_that_wait_and_scripts_that_ran() {
    let sandbox = Sandbox::new();
    // On Windows pnpm fetches an npm of its own to prepare a git package.
    sandbox.registry.mirror_real_packages();
    [building("native", &["install"]), Package::new("a", "1.0.0"), Package::new("b", "1.0.0")]
        .into_iter()
        .for_each(|package| sandbox.publish(package));
    let git = Repository::of(&sandbox, &building("from-git", &["prepare"])).spec();
    sandbox.plugin(&format!("add native {git}")).ok();
    official(&sandbox, "add a");
    assert_eq!(built(&sandbox, "native") + &built(&sandbox, "from-git"), "");

    sandbox.plugin("approve-builds").ok().says(&["native\n", "from-git@git+"]);
    sandbox.plugin("approve-builds from-git native").ok();
    official(&sandbox, "add b");
    assert!(built(&sandbox, "native").contains("install") && built(&sandbox, "from-git").contains("prepare"));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn pnpm_goes_on_after_a_release_of_today() {
    let sandbox = Sandbox::new();
    let now = jiff::Timestamp::now().to_string();
    sandbox.publish(Package::new("extra", "1.0.0"));
    sandbox.publish(Package::bundle("fresh", "1.0.0").published_at(&now));
    // Abbreviated, as public registries answer.
    let registry = sandbox.registry.clone();
    sandbox.registry.intercept(move |request| {
        (request.path == "/fresh" && request.headers["accept"].contains("install-v1")).then_some(())?;
        let unconditional = Request { headers: Default::default(), ..request.clone() };
        let mut document: serde_json::Value =
            serde_json::from_slice(&registry.answer(&unconditional).body).unwrap();
        document.as_object_mut()?.remove("time");
        document["modified"] = now.clone().into();
        Some(Response::new(200, document.to_string()))
    });
    sandbox.plugin("add fresh").ok();
    official(&sandbox, "add extra");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn pnpm_is_told_where_a_registry_keeps_its_tarballs() {
    let (sandbox, files) = (Sandbox::new(), Registry::start());
    ["private", "a", "b"].iter().for_each(|name| sandbox.publish(Package::new(name, "1.0.0")));
    files.intercept(|_| Some(Response::new(200, Package::new("private", "1.0.0").tarball())));
    let url = format!("{}download/7", files.url);
    sandbox
        .registry
        .edit("private", |document| document["versions"]["1.0.0"]["dist"]["tarball"] = url.into());
    sandbox
        .registry
        .intercept(|request| request.path.starts_with("/private/-/").then(|| Response::new(404, "")));

    sandbox.plugin("add private").ok();
    sandbox.plugin("add a").ok();
    official(&sandbox, "add b");
    assert!(!sandbox.read(sandbox.web("dshpin.lock")).contains("download"));
}
