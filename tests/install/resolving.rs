use crate::support::*;

fn with_versions(name: &str, versions: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    versions.iter().for_each(|version| sandbox.publish(Package::new(name, version)));
    sandbox
}

#[test]
fn ranges_tags_and_prereleases_choose_as_npm_does() {
    let sandbox = with_versions("lib", &["1.0.0", "1.4.0", "1.2.0"]);
    sandbox.publish(Package::new("lib", "2.0.0-rc.1").tagged("next"));
    sandbox.publish(Package::new("lib", "1.5.0").set("/deprecated", "broken").tagged("bad"));
    for (spec, chosen) in [
        ("lib", "1.2.0"),
        ("lib@^1.0.0", "1.2.0"),
        ("lib@>1.2.0", "1.4.0"),
        ("lib@1.5", "1.5.0"),
        ("lib@next", "2.0.0-rc.1"),
        ("lib@^2.0.0-rc.0", "2.0.0-rc.1"),
    ] {
        sandbox.plugin(&format!("add {spec}")).ok();
        assert_eq!(sandbox.installed("lib").unwrap(), chosen, "{spec}");
    }
    sandbox.refuses("plugin --profile web add lib@^2.0.0");
}

#[test]
fn an_empty_range_takes_any_version() {
    let sandbox = with_versions("lib", &["1.0.0"]);
    sandbox.write(sandbox.web("package.json"), r#"{"dependencies": {"lib": ""}}"#);
    sandbox.plugin("install").ok();
    assert_eq!(sandbox.installed("lib").unwrap(), "1.0.0");
}

#[test]
fn aliases_install_under_their_own_name() {
    let sandbox = with_versions("@acme/lib", &["1.0.0", "2.0.0"]);
    sandbox.publish(Package::new("top", "1.0.0").dep("old", "npm:@acme/lib@^1.0.0"));
    sandbox.plugin("add top new@npm:@acme/lib").ok();
    assert_eq!(["old", "new"].map(|name| sandbox.installed(name).unwrap()), ["1.0.0", "2.0.0"]);
    assert_eq!(sandbox.installed("@acme/lib"), None);
    assert_eq!(sandbox.read_json(sandbox.web("package.json"))["dependencies"]["new"], "npm:@acme/lib@^2.0.0");
}

#[test]
fn conflicts_nest_and_cycles_end() {
    let sandbox = with_versions("lib", &["1.0.0", "2.0.0"]);
    sandbox.publish(Package::new("a", "1.0.0").dep("b", "1").dep("lib", "1"));
    sandbox.publish(Package::new("b", "1.0.0").dep("a", "1"));
    sandbox.plugin("add a lib").ok();
    let versions = ["lib", "a/node_modules/lib", "b"].map(|path| sandbox.installed(path).unwrap());
    assert_eq!(versions, ["2.0.0", "1.0.0", "1.0.0"]);
}

#[test]
fn optional_packages_of_other_platforms_are_locked_and_not_installed() {
    let sandbox = Sandbox::new();
    let here = |name| Package::new(name, "1.0.0").set("/os", json!([base::platform::os()]));
    let optional = [
        here("fits").set("/cpu", json!(["!mips"])),
        here("other-cpu").set("/cpu", json!(["mips"])),
        here("other-libc").set("/libc", json!(["bionic"])),
        Package::new("other-os", "1.0.0").set("/os", json!(["aix"])).dep("below", "1"),
        Package::new("unmet", "1.0.0").dep("nowhere", "1"),
    ];
    let top = Package::new("top", "1.0.0").listed("optionalDependencies", "unpublished", "1");
    sandbox.publish(optional.iter().fold(top, |top, p| top.listed("optionalDependencies", p.name(), "1")));
    optional.into_iter().chain([Package::new("below", "1.0.0")]).for_each(|package| sandbox.publish(package));

    sandbox.plugin("add top").ok();
    assert!(sandbox.installed("fits").is_some());
    let lock = sandbox.read(sandbox.web("dshpin.lock"));
    for name in ["other-cpu", "other-libc", "other-os", "below"] {
        assert!(lock.contains(&format!("{name}@1.0.0:")) && sandbox.installed(name).is_none(), "{name}");
    }
    assert_eq!(sandbox.installed("unmet"), None);
}

#[test]
fn bundled_dependencies_come_from_the_tarball() {
    let sandbox = with_versions("inner", &["1.5.0"]);
    let top = Package::new("top", "1.0.0").dep("inner", "1").set("/bundleDependencies", true);
    sandbox.publish(top.file("node_modules/inner/package.json", r#"{"name":"inner","version":"1.0.0"}"#));
    sandbox.plugin("add top").ok();
    assert_eq!(sandbox.installed("top/node_modules/inner").unwrap(), "1.0.0");
    assert_eq!(sandbox.installed("inner"), None);
}

#[test]
fn a_peer_is_never_installed_and_is_the_copy_that_its_dependent_has() {
    let sandbox = with_versions("core", &["1.0.0", "2.0.0"]);
    sandbox.publish(Package::new("addon", "1.0.0").peer("core", "1"));
    sandbox.publish(Package::new("app", "1.0.0").dep("addon", "1").dep("core", "1"));
    sandbox.plugin("add addon").ok();
    assert_eq!(sandbox.installed("core"), None);

    sandbox.plugin("add app core").ok();
    assert_eq!(sandbox.installed("app/node_modules/core").unwrap(), "1.0.0");
    assert!(sandbox.installed("app/node_modules/addon").is_some());
}

#[test]
#[cfg(unix)]
fn commands_run_from_dot_bin_and_leave_with_their_package() {
    let sandbox = Sandbox::new();
    let script = "#!/usr/bin/env node\r\nconsole.log('ran');\r\n";
    let tool = |name| Package::new(name, "1.0.0").file("bin/deep/c.js", script);
    sandbox.publish(tool("@acme/a").set("/bin", "./bin/deep/c.js"));
    sandbox
        .publish(tool("map").set("/bin", json!({ "b": "bin/deep/c.js", "escape": "../@acme/a/index.js" })));
    sandbox.publish(tool("folder").set("/directories/bin", "bin"));
    sandbox.plugin("add @acme/a map folder").ok();

    let bin = sandbox.web("node_modules/.bin");
    for name in ["a", "b", "c.js"] {
        assert_eq!(sandbox.program(bin.join(name)).finish().ok().stdout, "ran\n");
    }
    sandbox.plugin("remove map folder").ok();
    assert_eq!(base::files::children(&bin), [bin.join("a")]);
}

#[test]
fn locked_versions_stay_until_a_command_moves_them() {
    let sandbox = with_versions("leaf", &["1.0.0"]);
    sandbox.publish(Package::new("a", "1.0.0").dep("leaf", "^1.0.0"));
    sandbox.plugin("add a").ok();
    sandbox.publish(Package::new("leaf", "1.1.0"));
    sandbox.publish(Package::new("a", "1.1.0").dep("leaf", "^1.0.0"));
    sandbox.publish(Package::new("b", "1.0.0").dep("leaf", "^1.0.0"));

    assert_eq!(sandbox.plugin("add b").ok().stdout, "+ b 1.0.0\n");
    std::fs::remove_dir_all(sandbox.web("node_modules")).unwrap();
    sandbox.plugin("install").ok();
    assert_eq!(["a", "leaf"].map(|name| sandbox.installed(name).unwrap()), ["1.0.0", "1.0.0"]);
}

#[test]
fn the_hosts_own_scope_is_resolved_as_of_its_release() {
    let sandbox = Sandbox::new();
    let later = |name| Package::new(name, "1.1.0").published_at("2026-06-01T00:00:00Z");
    for name in ["@deepseek-ai/kit", "third-party"] {
        sandbox.publish(Package::new(name, "1.0.0"));
        sandbox.publish(later(name));
    }
    sandbox.publish(
        Package::new("@deepseek-ai/cordis", "4.0.1").dep("@deepseek-ai/kit", "1").peer("third-party", "1"),
    );
    sandbox.plugin("install").ok();
    let lock = sandbox.read(sandbox.web("dshpin.lock"));
    assert!(lock.contains("@deepseek-ai/kit@1.0.0") && lock.contains("third-party@1.1.0"), "{lock}");
}
