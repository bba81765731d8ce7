//! Lockfiles that git has merged, or failed to.

use super::helpers::*;
use crate::support::*;

/// Runs one change on a branch and another on main, and merges the branch.
fn merge(sandbox: &Sandbox, style: &str, theirs: &dyn Fn(), ours: &dyn Fn()) -> Output {
    let git = |line: &str| sandbox.git_in(&sandbox.web(""), line);
    let commit = || _ = (git("add -A").ok(), git("commit -m change").ok());
    sandbox.write(sandbox.web(".gitignore"), "node_modules\n");
    git("init -b main").ok();
    commit();
    git("checkout -b theirs").ok();
    theirs();
    commit();
    git("checkout main").ok();
    ours();
    commit();
    git(&format!("-c merge.conflictStyle={style} merge --no-edit theirs"))
}

#[test]
fn a_conflict_is_resolved_from_package_json_with_the_pins_of_both_sides() {
    for style in ["merge", "diff3"] {
        let sandbox = with_greeter();
        let publish = |version| {
            for name in ["left", "right"] {
                sandbox.publish(Package::new(&format!("{name}-lib"), version));
                sandbox.publish(Package::bundle(name, version).dep(&format!("{name}-lib"), "^1.0.0"));
            }
        };
        publish("1.0.0");
        merge(&sandbox, style, &|| _ = sandbox.plugin("add right").ok(), &|| {
            _ = sandbox.plugin("add left").ok()
        })
        .exits(1)
        .says(&["Merge conflict in dshpin.lock"]);
        publish("1.1.0");
        sandbox.refuses("lock --profile web").says(&["package.json:", "conflict markers"]);

        sandbox.git_in(&sandbox.web(""), "checkout --ours package.json").ok();
        let mut manifest = sandbox.read_json(sandbox.web("package.json"));
        manifest["dependencies"]["right"] = "^1.0.0".into();
        manifest["dsh"]["profile"]["bundles"].as_array_mut().unwrap().push("right".into());
        sandbox.write(sandbox.web("package.json"), manifest.to_string());
        sandbox.refuses("lock --profile web --check").says(&["git conflict markers"]);

        sandbox.run("lock --profile web").ok();
        sandbox.run("lock --profile web --check").ok();
        for name in ["left", "left-lib", "right", "right-lib"] {
            assert_eq!(sandbox.installed(name).unwrap(), "1.0.0", "{name}");
        }
        assert!([LOCK, "pnpm-lock.yaml"].iter().all(|name| !sandbox.read(sandbox.web(name)).contains("<<<")));
    }
}

#[test]
fn bumps_of_neighbouring_packages_merge_cleanly() {
    let sandbox = Sandbox::new();
    let publish = |version| ["one", "two"].map(|name| sandbox.publish(Package::new(name, version)));
    publish("1.0.0");
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("one", "1").dep("two", "1"));
    sandbox.plugin("add greeter").ok();
    sandbox.write(sandbox.web(".gitattributes"), "pnpm-lock.yaml merge=union\n");
    publish("1.1.0");
    merge(&sandbox, "merge", &|| _ = sandbox.plugin("update one").ok(), &|| {
        _ = sandbox.plugin("update two").ok()
    })
    .ok();

    sandbox.plugin("install --frozen-lockfile").ok();
    assert_eq!(["one", "two"].map(|name| sandbox.installed(name).unwrap()), ["1.1.0"; 2]);
}

#[test]
fn a_bump_survives_a_conflict_with_an_edit_beside_it() {
    for is_ours in [true, false] {
        let sandbox = with_greeter();
        sandbox.publish(Package::new("leaf", "1.1.0"));
        // Their entries come just before and after that of leaf.
        ["kite", "moss"].iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0")));
        let (bump, add) =
            (|| _ = sandbox.plugin("update leaf").ok(), || _ = sandbox.plugin("add kite moss").ok());
        let (theirs, ours): (&dyn Fn(), &dyn Fn()) = if is_ours { (&add, &bump) } else { (&bump, &add) };
        merge(&sandbox, "merge", theirs, ours).exits(1).says(&["Merge conflict in dshpin.lock"]);
        sandbox.publish(Package::new("leaf", "1.2.0"));

        sandbox.run("lock --profile web").ok();
        assert_eq!(
            ["leaf", "kite", "moss"].map(|name| sandbox.installed(name).unwrap()),
            ["1.1.0", "1.0.0", "1.0.0"]
        );
    }
}

#[test]
#[ignore = "needs Node 24"]
fn of_two_bumps_of_one_package_the_newer_stays() {
    let sandbox = with_greeter();
    let bump = |version| {
        sandbox.publish(Package::new("leaf", version));
        sandbox.plugin("update leaf").ok();
    };
    merge(&sandbox, "merge", &|| bump("1.1.0"), &|| bump("1.2.0")).exits(1);
    sandbox.publish(Package::new("leaf", "1.3.0"));

    sandbox.run("web").ok();
    assert_eq!(sandbox.installed("leaf").unwrap(), "1.2.0");
    sandbox.run("lock --profile web --check").ok();
}

#[test]
fn a_new_host_merges_with_a_new_setting() {
    let sandbox = with_greeter();
    sandbox.publish_host("0.1.1-rc.2");
    let theirs = || {
        sandbox.run("host use 0.1.1-rc.2 --profile web").ok();
        sandbox.plugin("disable greeter").ok();
    };
    merge(&sandbox, "merge", &theirs, &|| _ = sandbox.run("config set --profile web webserver port 1").ok())
        .exits(1);

    sandbox.run("lock --profile web").ok();
    sandbox.run("profile list").ok().says(&["0.1.1-rc.2"]);
    sandbox.run("web --locked --dump-config").ok().says(&["port: 1"]).omits("greeter");
}

#[test]
fn of_two_new_hosts_the_one_in_package_json_is_locked_whole() {
    for (side, version) in [("--ours", "0.1.1-rc.1"), ("--theirs", "0.1.1-rc.2")] {
        let sandbox = with_greeter();
        let move_to = |version| {
            sandbox.publish_host(version);
            sandbox.run(&format!("host use {version} --profile web")).ok();
        };
        merge(&sandbox, "merge", &|| move_to("0.1.1-rc.2"), &|| move_to("0.1.1-rc.1"))
            .exits(1)
            .says(&["Merge conflict in dshpin.lock"]);
        sandbox.git_in(&sandbox.web(""), &format!("checkout {side} package.json")).ok();

        sandbox.run("lock --profile web").ok();
        let branch = if side == "--ours" { "main" } else { "theirs" };
        let wanted = sandbox.git_in(&sandbox.web(""), &format!("show {branch}:{LOCK}")).ok().stdout;
        assert!(wanted.contains(&format!("version: {version}")));
        assert_eq!(sandbox.read(sandbox.web(LOCK)), wanted);
    }
}
