use crate::support::*;

#[test]
fn unknown_keys_their_order_and_comments_survive() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("@deepseek-ai/dsh-tools", HOST));
    let manifest = "{\r\n\t\"zeta\": \"中文\",\r\n\t\"dsh\": {\r\n\t\t\"mine\": 1,\r\n\t\t\"profile\": {\r\n\t\t\t\"bundles\": []\r\n\t\t}\r\n\t},\r\n\t\"dependencies\": {}\r\n}\r\n";
    let (workspace, patch) = ("# why\nnodeLinker: hoisted # because\n", "# notes\n[]\n");
    sandbox.write(sandbox.web("package.json"), manifest);
    sandbox.write(sandbox.web("pnpm-workspace.yaml"), workspace);
    sandbox.write(sandbox.web("cordis.patch.yml"), patch);

    sandbox.plugin("add greeter").ok();
    sandbox.plugin("remove greeter").ok();
    assert_eq!(sandbox.read(sandbox.web("package.json")), manifest);
    assert_eq!(sandbox.read(sandbox.web("cordis.patch.yml")), patch);
    assert!(sandbox.read(sandbox.web("pnpm-workspace.yaml")).starts_with(workspace));
}

#[test]
fn bundles_join_the_list_in_order_and_a_library_gets_one_warning() {
    let sandbox = Sandbox::new();
    [Package::bundle("b", "1.0.0"), Package::bundle("a", "1.0.0"), Package::new("lib", "1.0.0")]
        .into_iter()
        .for_each(|package| sandbox.publish(package));
    let bundles = || sandbox.read_json(".dsh/profiles/mine/package.json")["dsh"]["profile"]["bundles"].take();

    sandbox.run("plugin --profile mine add b lib").ok().says(&["lib is not a bundle"]);
    sandbox.run("plugin --profile mine add a").ok().omits("not a bundle");
    assert_eq!(bundles(), json!(["@deepseek-ai/dsh-base", "b", "a"]));

    sandbox.publish(Package::bundle("lib", "1.1.0"));
    sandbox.publish(Package::new("b", "1.1.0"));
    sandbox.run("plugin --profile mine update").ok();
    assert_eq!(bundles(), json!(["@deepseek-ai/dsh-base", "a", "lib"]));
}

#[test]
fn a_dump_needs_no_node_and_with_no_bundles_no_host() {
    let sandbox = Sandbox::new();
    sandbox.command("web --dump-config").env("PATH", "").finish().ok().says(&["id: webserver"]);

    let bare = Sandbox::using(Registry::start());
    bare.write(bare.web("package.json"), "{}");
    bare.write(bare.web("cordis.patch.yml"), "- insert: [{id: a, name: a, config: {x: 1}}]\n");
    bare.write(".dsh/cordis.patch.yml", "- {id: a, config: {x: 2}}\n");
    bare.write("one.yml", "- {id: a, disabled: !!js ctx.off}\n");
    let dump = bare.command("web --patch one.yml --dump-config").env("PATH", "").finish().ok();
    dump.says(&["    x: 2\n  disabled: !!js ctx.off\n"]);
    assert!(bare.registry.take_requests().is_empty());
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn new_profiles_have_the_official_files() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    for name in ["web", "headless", "mine"] {
        let (line, dir) =
            (format!("plugin --profile {name} add greeter"), sandbox.home.join("profiles").join(name));
        let files = || ["package.json", "pnpm-workspace.yaml"].map(|file| sandbox.read(dir.join(file)));
        tools::official_dsh(&sandbox, &line).finish().ok();
        let official = files();
        std::fs::remove_dir_all(&dir).unwrap();
        sandbox.run(&line).ok();
        assert_eq!(files(), official);
    }
}

#[test]
fn a_package_patch_applies_in_a_profile_that_has_no_manifest_yet() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("lib", "1.0.0"));
    sandbox
        .write(sandbox.web("pnpm-workspace.yaml"), "patchedDependencies:\n  lib@1.0.0: patches/lib.patch\n");
    let patch = "diff --git a/new.js b/new.js\nnew file mode 100644\n--- /dev/null\n+++ b/new.js\n@@ -0,0 +1 @@\n+1\n";
    sandbox.write(sandbox.web("patches/lib.patch"), patch);
    sandbox.plugin("add lib").ok();
    assert_eq!(sandbox.read(sandbox.web("node_modules/lib/new.js")), "1\n");
}
