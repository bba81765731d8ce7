//! A mirror that lacks or refuses some of what the registry has.

use resolver::Platform;

use crate::support::*;

/// The binaries of `native`: this platform's, and another's.
fn binaries() -> [Package; 2] {
    let Platform { os, cpu, .. } = Platform::current();
    [(os, cpu), ("aix", "ppc64")].map(|(os, cpu)| {
        Package::new(&format!("@img/native-{os}-{cpu}"), "1.0.0")
            .set("/os", json!([os]))
            .set("/cpu", json!([cpu]))
    })
}

/// Both the plugin `greeter` and the host 0.1.0-rc.9 need `native`, whose binaries are optional.
fn with_native() -> Sandbox {
    let sandbox = Sandbox::new();
    let optional =
        |native: Package, binary: &Package| native.listed("optionalDependencies", binary.name(), "1.0.0");
    sandbox.publish(binaries().iter().fold(Package::new("native", "1.0.0"), optional));
    binaries().into_iter().for_each(|binary| sandbox.publish(binary));
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("native", "1"));
    sandbox.publish(Package::new("other", "1.0.0"));
    sandbox.plugin("install").ok();
    sandbox.publish_host("0.1.0-rc.9");
    sandbox.registry.edit("@deepseek-ai/dsh", |document| {
        document["versions"]["0.1.0-rc.9"]["dependencies"]["native"] = "1".into();
    });
    sandbox
}

/// Answers with `status` for a package's document or, with `only_tarball`, for that.
fn withhold(sandbox: &Sandbox, name: &str, status: u16, only_tarball: bool) {
    let start = format!("/{name}{}", if only_tarball { "/-/" } else { "" });
    sandbox
        .registry
        .intercept(move |request| request.path.starts_with(&start).then(|| Response::new(status, "")));
}

fn catch_up(sandbox: &Sandbox) {
    sandbox.registry.intercept(|_| None);
}

#[test]
fn a_missing_optional_package_is_a_warning_and_an_update_fetches_it_later() {
    let [ours, theirs] = binaries().map(|binary| binary.name().to_owned());
    for (name, status, only_tarball, updated) in [
        (&ours, 404, false, "greeter"),
        (&ours, 403, false, &ours),
        (&theirs, 404, false, &theirs),
        (&ours, 404, true, &ours),
        (&ours, 403, true, "greeter"),
    ] {
        let sandbox = with_native();
        withhold(&sandbox, name, status, only_tarball);
        sandbox.plugin("add greeter").ok().says(&["warning: ", name, &format!("update {name}")]);
        assert_eq!(sandbox.installed(&ours).is_some(), *name != ours);
        sandbox.plugin("disable greeter --offline").ok().omits("warning");

        catch_up(&sandbox);
        sandbox.plugin(&format!("update {updated}")).ok().omits("warning");
        assert!(sandbox.installed(&ours).is_some());
        assert!(sandbox.read(sandbox.web("dshpin.lock")).contains(&format!("{name}@1.0.0")));
    }
}

#[test]
fn a_locked_optional_package_is_dropped_only_by_an_update_that_names_it() {
    let (sandbox, [ours, _]) = (with_native(), binaries());
    sandbox.plugin("add greeter").ok();
    for folder in [sandbox.web("node_modules"), sandbox.store.join("v1/tarballs")] {
        base::files::remove(&folder).unwrap();
    }
    withhold(&sandbox, ours.name(), 404, true);
    let update = format!("update {}", ours.name());
    sandbox.refuses("plugin --profile web install").says(&[&update]);
    sandbox.plugin(&update).ok().says(&["warning: ", "left out"]);
}

#[test]
fn a_registry_that_is_down_drops_no_optional_package() {
    for only_tarball in [false, true] {
        let sandbox = with_native();
        sandbox.write(".npmrc", "fetch-retries=0\n");
        withhold(&sandbox, binaries()[0].name(), 503, only_tarball);
        sandbox.refuses("plugin --profile web add greeter").says(&["503"]);
    }
}

#[test]
fn a_host_without_this_platforms_binary_is_refused_and_not_kept() {
    let [ours, _] = binaries();
    for only_tarball in [false, true] {
        let sandbox = with_native();
        withhold(&sandbox, ours.name(), 404, only_tarball);
        sandbox.refuses("host use 0.1.0-rc.9 --profile web").says(&[ours.name()]);
        let kept = format!("{:?}", base::files::children(&sandbox.store.join("v1/hosts")));
        assert!(kept.contains(HOST) && !kept.contains("rc.9"), "{kept}");

        catch_up(&sandbox);
        sandbox.run("host use 0.1.0-rc.9 --profile later").ok();
        let lock = sandbox.read(sandbox.home.join("profiles/later/dshpin.lock"));
        assert!(lock.contains(&format!("{}@1.0.0", ours.name())));
    }
}

#[test]
fn a_host_without_another_platforms_binary_is_a_warning() {
    let (sandbox, [_, theirs]) = (with_native(), binaries());
    withhold(&sandbox, theirs.name(), 404, false);
    sandbox.run("host use 0.1.0-rc.9 --profile web").ok().says(&["warning: ", theirs.name()]);
}

#[test]
fn what_the_mirror_lacks_names_the_mirror() {
    let sandbox = with_native();
    withhold(&sandbox, "other", 404, true);
    for wanted in ["greeter@2.0.0", "greeter@beta", "nowhere", "other"] {
        sandbox.refuses(&format!("plugin --profile web add {wanted}")).says(&[&sandbox.registry.url]);
    }
}

#[test]
fn a_version_that_fits_only_under_another_tag_is_named() {
    let sandbox = Sandbox::new();
    let plugin = |version, hosts| Package::bundle("greeter", version).peer("@deepseek-ai/dsh-tools", hosts);
    sandbox.publish(plugin("1.0.0", "^9.0.0"));
    sandbox.publish(plugin("2.0.0-rc.1", HOST).tagged("next"));
    sandbox.refuses("plugin --profile web add greeter").says(&["greeter@2.0.0-rc.1"]);
    sandbox.refuses("plugin --profile web add greeter@^2.0.0").says(&["2.0.0-rc.1"]);
}

#[test]
fn json_has_each_warning_once() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0").listed("optionalDependencies", "absent", "1"));
    for flag in ["--dry-run", ""] {
        let warnings = sandbox.plugin(&format!("add greeter --json {flag}")).ok().json()["warnings"].take();
        assert_eq!(warnings.as_array().unwrap().len(), 1, "{warnings}");
        assert_eq!([&warnings[0]["code"], &warnings[0]["package"]], ["not-found", "absent"]);
        assert!(warnings[0]["hint"].as_str().unwrap().contains("update absent"));
    }
}
