use super::helpers::*;
use crate::support::*;

/// Returns the second machine.
fn assert_reproduces(sandbox: &Sandbox) -> Sandbox {
    sandbox.publish(Package::new("leaf", "1.0.0"));
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("leaf", "^1.0.0"));
    sandbox.plugin("add greeter").ok();
    sandbox.run("config set --profile web greeter word hello").ok();
    sandbox.publish(Package::new("leaf", "1.1.0"));
    sandbox.publish(Package::bundle("greeter", "1.1.0").dep("leaf", "^1.0.0"));

    let other = sandbox.clone_elsewhere();
    other.plugin("install --frozen-lockfile").ok();
    assert!(other.registry.take_requests().iter().any(|request| request.path.contains("dsh-base")));
    assert_eq!(other.installed("leaf").unwrap(), "1.0.0");
    assert!(other.package_files() == sandbox.package_files());
    assert_eq!(other.tree_of("web"), sandbox.tree_of("web"));
    for name in COMMITTED.iter().chain(&["pnpm-workspace.yaml", "pnpm-lock.yaml"]) {
        assert_eq!(other.read(other.web(name)), sandbox.read(sandbox.web(name)), "{name}");
    }
    let [ours, theirs] = [sandbox, &other].map(|machine| {
        let state = machine.read_json(machine.web("node_modules/.dshpin-state.json"));
        let mut files = Sandbox::files_in(state["host"]["dir"].as_str().unwrap().as_ref());
        // Each machine builds that for its own Node, after a boot.
        files.retain(|path, _| !path.starts_with("boot-cache"));
        files
    });
    assert!(!ours.is_empty() && ours == theirs, "the hosts differ");
    other
}

#[test]
fn three_files_give_the_same_profile_after_newer_releases() {
    let sandbox = Sandbox::new();
    sandbox.run("profile init web").ok();
    sandbox.publish_host("0.1.1-rc.2");
    let other = assert_reproduces(&sandbox);
    other.run("profile list").ok().says(&[HOST]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn three_files_give_the_same_real_profile_and_it_boots() {
    assert_web_boots(&assert_reproduces(&Sandbox::with_real_host()));
}

#[test]
fn bumping_a_leaf_changes_only_its_own_two_lines() {
    let sandbox = with_greeter();
    sandbox.publish(Package::bundle("other", "1.0.0").dep("leaf", "1.x"));
    sandbox.plugin("add other").ok();
    let before = sandbox.read(sandbox.web(LOCK));
    sandbox.publish(Package::new("leaf", "1.1.0"));
    sandbox.plugin("update leaf").ok();

    let after = sandbox.read(sandbox.web(LOCK));
    let changed: Vec<_> = before.lines().zip(after.lines()).filter(|(old, new)| old != new).collect();
    assert_eq!((before.lines().count(), changed.len()), (after.lines().count(), 2));
    assert_eq!(changed[0], ("  leaf@1.0.0:", "  leaf@1.1.0:"));
    assert!(changed[1].1.starts_with("    integrity: "));
}

#[test]
fn lock_takes_in_edits_and_moves_no_version() {
    let sandbox = with_greeter();
    sandbox.publish(Package::new("leaf", "1.1.0"));
    sandbox.publish(Package::bundle("greeter", "1.1.0"));
    assert_eq!(sandbox.run("lock --profile web").ok().stdout, "nothing to change\n");

    sandbox.set_patch("- id: greeter\n  disabled: true\n");
    sandbox.edit_web("package.json", "^1.0.0", ">=1.0.0");
    sandbox.run("lock --profile web").ok().says(&[LOCK]);
    sandbox.run("lock --profile web --check").ok().says(&["up to date"]);
    assert_eq!([sandbox.installed("greeter").unwrap(), sandbox.installed("leaf").unwrap()], ["1.0.0"; 2]);
}

#[test]
fn the_lockfile_has_nothing_of_the_machine() {
    let (first, second) = (with_greeter(), with_greeter());
    second.write(second.home.join(PATCH), "- id: greeter\n  disabled: true\n");
    second.run("lock --profile web").ok();
    assert_eq!(first.read(first.web(LOCK)), second.read(second.web(LOCK)));
}

#[test]
#[ignore = "needs Node 24"]
fn a_locked_overlay_applies_at_every_boot() {
    let sandbox = with_greeter();
    sandbox.write("team.yml", "# ours\n- id: webserver\n  config: {port: 4000}\n");
    sandbox.refuses("lock --profile web --patch team.yml --check").says(&["overlays/team.yml", "not locked"]);
    sandbox.run("lock --profile web --patch team.yml").ok().says(&["3080 -> 4000", "overlays/team.yml"]);
    assert_eq!(sandbox.read(sandbox.web("overlays/team.yml")), sandbox.read("team.yml"));
    sandbox.run("lock --profile web --patch team.yml --check").ok();
    sandbox.run("web --locked").ok().says(&["--patch", "team.yml"]);

    sandbox.write("team.yml", "- id: webserver\n  config: {port: 5000}\n");
    sandbox.run("web --dump-config").ok().says(&["port: 4000"]);
    sandbox.run("lock --profile web --patch team.yml").ok().says(&["4000 -> 5000"]);
    sandbox.write("team.yml", "- insert:\n    - {id: x, name: not-installed}\n");
    sandbox.refuses("lock --profile web --patch team.yml").says(&["not-installed"]);
    assert_eq!(
        sandbox.read_json(sandbox.web("package.json"))["dshpin"]["overlays"],
        json!(["overlays/team.yml"])
    );

    sandbox.clone_elsewhere().refuses("lock --profile web --check").says(&["team.yml", "missing"]);
}

#[test]
fn overlays_that_cannot_be_locked_are_refused() {
    let sandbox = with_greeter();
    sandbox.write("a/team.yml", "[]\n");
    sandbox.write("b/team.yml", "- id: greeter\n  disabled: true\n");
    sandbox.write("broken.yml", "- id: greeter\n\tdisabled: true\n");
    sandbox.write("absent.yml", "- insert:\n    - {id: x, name: not-installed}\n");
    sandbox.refuses("lock --profile web --patch a/team.yml --patch b/team.yml").says(&["would both become"]);
    sandbox.refuses("lock --profile web --patch broken.yml").says(&["broken.yml:2"]);
    sandbox.refuses("lock --profile web --patch absent.yml").says(&["not-installed"]);
    sandbox.refuses("lock --profile web --patch nowhere.yml").says(&["no such file"]);
}

#[test]
fn check_and_export_name_what_nothing_pins() {
    let sandbox = with_greeter();
    Package::bundle("mine", "0.1.0").write_to(&sandbox.root.join("mine"));
    sandbox.plugin("add link:./mine").ok();
    for file in [PATCH, "settings.yaml", "skills/review.md", ".agent-presets/terse/agent.cordis.yml"] {
        sandbox.write(sandbox.home.join(file), "[]\n");
    }
    let named = ["the linked folder", "the home patch", "settings.yaml", "the skills in", "the presets in"];
    sandbox.run("lock --profile web --check").ok().says(&named);
    sandbox.run("profile export web -o web.tgz").ok().says(&named);
    let report = sandbox.run("lock --profile web --check --json").ok().json();
    assert_eq!(report["unpinned"].as_array().unwrap().len(), named.len());
}

#[test]
fn a_newer_format_is_refused_by_every_command() {
    let sandbox = with_greeter();
    sandbox.edit_web(LOCK, "lockVersion: 2", "lockVersion: 3");
    for line in ["lock --profile web", "web", "web --dump-config", "plugin --profile web install"] {
        sandbox.refuses(line).says(&["format 3", "upgrade dshpin"]);
    }
}
