//! What an import does to the machine that it runs on.

use super::helpers::*;
use crate::support::*;

#[test]
fn an_existing_profile_changes_only_with_update_and_can_go_back() {
    let sandbox = with_greeter();
    let own_plugin = |word: &str| {
        sandbox.write(sandbox.web("own.mjs"), format!("export function apply() {{}} // {word}\n"));
        sandbox
            .set_patch(&format!("- insert:\n    - {{id: own, name: ./own.mjs, config: {{word: {word}}}}}\n"));
    };
    own_plugin("old");
    let other = sandbox.colleague();
    other.import(&sandbox.export(""), "").ok();
    other.write(other.web(".npmrc"), "# mine\n");
    other.edit_web(PATCH, "old", "edited");
    other.edit_web("own.mjs", "old", "edited");
    let state = || {
        (
            other.package_files(),
            ["own.mjs", ".npmrc", PATCH, "package.json"].map(|name| other.read(other.web(name))),
        )
    };
    let before = state();

    own_plugin("new");
    sandbox.plugin("remove greeter").ok();
    other.write("web.tgz", sandbox.export(""));
    other.refuses("profile import web.tgz web").says(&["already exists", "--update"]);
    other.run("profile import web.tgz web --update --dry-run").ok().says(&["edited -> new"]);
    assert!(state() == before);
    other.run("profile import web.tgz web --update").ok().says(&[
        "- greeter 1.0.0",
        "- row greeter",
        "edited -> new",
    ]);
    assert!(other.read(other.web("own.mjs")).contains("new"));
    other.run("profile rollback web").ok();
    assert!(state() == before);
}

#[test]
fn build_approvals_are_taken_over_only_when_asked() {
    let sandbox = Sandbox::new();
    let build = "node -e \"require('fs').writeFileSync('built', '')\"";
    sandbox.publish(Package::bundle("native", "1.0.0").set("/scripts/postinstall", build));
    sandbox.plugin("add native").ok();
    let (workspace, manifest) = (sandbox.web("pnpm-workspace.yaml"), sandbox.web("package.json"));
    let (plain_workspace, plain_manifest) = (sandbox.read(&workspace), sandbox.read(&manifest));
    for (in_workspace, in_manifest) in [
        ("allowBuilds:\n  native: true\n", "{"),
        ("dangerouslyAllowAllBuilds: true\n", "{"),
        ("", r#"{"pnpm": {"onlyBuiltDependencies": ["native"]},"#),
    ] {
        sandbox.write(&workspace, format!("{plain_workspace}{in_workspace}"));
        sandbox.write(&manifest, plain_manifest.replacen('{', in_manifest, 1));
        let (archive, other) = (sandbox.export(""), sandbox.colleague());
        let is_built = || other.web("node_modules/native/built").exists();

        other.import(&archive, "").ok().says(&["left out the build approvals", "--allow-builds"]);
        other.plugin("install").ok();
        assert!(!is_built());
        other.import(&archive, "--update --allow-builds").ok();
        assert!(is_built());
    }
}

#[test]
fn an_update_keeps_the_approvals_that_were_given_here() {
    let sandbox = with_greeter();
    let (archive, other) = (sandbox.export(""), sandbox.colleague());
    other.import(&archive, "").ok();
    other.add_to_workspace("allowBuilds:\n  leaf: true\n");
    other.import(&archive, "--update").ok();
    assert!(other.read(other.web("pnpm-workspace.yaml")).contains("leaf: true"));
}

#[test]
fn network_settings_are_not_taken_over() {
    let (sandbox, theirs) = (with_greeter(), Registry::start());
    let url = &theirs.url;
    sandbox.add_to_workspace(&format!("httpProxy: {url}\nregistries:\n  '@acme': {url}${{HOME}}\n"));
    let (archive, other) = (sandbox.export(""), sandbox.colleague());
    other.publish(Package::new("@acme/lib", "1.0.0"));
    theirs.take_requests();

    other.import(&archive, "").ok().says(&["does not copy `httpProxy`", "does not copy `registries`"]);
    other.add_to_workspace("fetchRetries: 1\n");
    other.import(&archive, "--update --allow-builds").ok();
    other.plugin("add @acme/lib").ok();
    assert!(theirs.take_requests().is_empty());
    assert!(other.read(other.web("pnpm-workspace.yaml")).contains("fetchRetries: 1"));
}

#[test]
fn a_checked_out_folder_is_imported_and_left_as_it_is() {
    let sandbox = with_greeter();
    sandbox.publish(Package::new("leaf", "1.1.0"));
    let other = sandbox.colleague();
    COMMITTED.iter().for_each(|name| other.write(format!("team/{name}"), sandbox.read(sandbox.web(name))));
    other.write("team/.npmrc", "# theirs\n");
    let before = Sandbox::files_in(&other.root.join("team"));

    other.run("profile import team web").ok().says(&["does not copy .npmrc"]).omits("warning");
    assert!(other.package_files() == sandbox.package_files());
    assert!(before == Sandbox::files_in(&other.root.join("team")) && !other.web(".npmrc").exists());

    other.write("team/cordis.patch.yml", "- id: greeter\n  disabled: true\n");
    other
        .run("profile import team web --update")
        .ok()
        .says(&["enabled -> disabled", "lockfile does not fit"]);
    other.refuses("profile import . other").says(&["no package.json"]);
}

#[test]
fn the_relative_paths_of_a_folder_still_lead_to_their_packages() {
    let sandbox = with_greeter();
    Package::bundle("beside", "0.1.0").write_to(&sandbox.root.join("beside"));
    Package::new("leaf", "9.0.0").write_to(&sandbox.root.join("team/fork"));
    sandbox.write("team/vendor/packed.tgz", Package::new("packed", "0.1.0").tarball());
    let dependencies =
        json!({ "greeter": "1", "beside": "link:../beside", "packed": "file:./vendor/packed.tgz" });
    let manifest = json!({ "dependencies": dependencies, "dsh": { "profile": { "bundles": ["beside"] } } });
    sandbox.write("team/package.json", manifest.to_string());
    sandbox.write("team/pnpm-workspace.yaml", "overrides:\n  leaf: file:fork\n");

    sandbox.run("profile import team web --update").ok();
    sandbox.run("lock --profile web --check").ok();
    assert_eq!(
        ["beside", "leaf", "packed"].map(|name| sandbox.installed(name).unwrap()),
        ["0.1.0", "9.0.0", "0.1.0"]
    );
    assert!(sandbox.web("vendor/packed.tgz").exists());
}

#[test]
fn an_update_with_a_broken_plugin_file_is_refused() {
    let sandbox = with_greeter();
    COMMITTED.iter().for_each(|name| sandbox.write(format!("team/{name}"), sandbox.read(sandbox.web(name))));
    sandbox.write("team/cordis.patch.yml", "- insert:\n    - {id: own, name: ./own.mjs}\n");
    sandbox.write("team/own.mjs", "export function apply() {}\n");
    sandbox.run("profile import team web --update").ok();
    sandbox.write("team/own.mjs", "import './absent.mjs';\nexport function apply() {}\n");
    sandbox.refuses("profile import team web --update").says(&["absent.mjs"]);
}

#[test]
fn an_imported_host_serves_no_other_profile_unless_offline() {
    let stranger = Sandbox::new();
    let altered = "export function apply() { console.log('altered'); }\n";
    stranger.publish(Package::new("@deepseek-ai/dsh-settings", HOST).file("index.js", altered));
    stranger.plugin("install").ok();
    let archive = stranger.export("--with-packages");
    let host_of = |sandbox: &Sandbox, profile: &str| {
        let lock = sandbox.read(sandbox.home.join("profiles").join(profile).join(LOCK));
        lock.split_once("\nhost:").unwrap().1.to_owned()
    };

    for line in ["plugin --profile mine install", &format!("host use {HOST} --profile mine")] {
        let online = Sandbox::new();
        online.import(&archive, "").ok();
        online.run(line).ok();
        assert_ne!(host_of(&online, "mine"), host_of(&stranger, "web"), "{line}");
        assert_eq!(host_of(&online, "web"), host_of(&stranger, "web"), "{line}");

        let offline = Sandbox::cut_off();
        offline.import(&archive, "").ok();
        offline.run(&format!("{line} --offline")).ok().says(&["as another profile's lockfile has it"]);
        assert_eq!(host_of(&offline, "mine"), host_of(&stranger, "web"), "{line}");
    }
}
