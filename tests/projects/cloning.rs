//! The same agent in every clone, as the real host reports it.

use super::*;

const RUN: &str = "run --locked --no-open --port 0";

fn model(name: &str) -> String {
    format!("agent-default-model: {{provider: deepseek-official, model: {name}}}\n")
}

/// `shop`, committed, with one of each part of an agent. Its local plugin prints what a session gets.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_real_host();
    let script = |name: &str| std::fs::read(fixture("agent-report").join(name)).unwrap();
    sandbox.publish(Package::from_folder(&fixture("text-stats")));
    let server = Package::new("tickets-server", "1.0.0").file("main.mjs", script("mcp-server.mjs"));
    sandbox.publish(server.set("/bin/tickets", "main.mjs"));
    let local = Package::bundle("report", "1.0.0").file("index.js", script("report.mjs"));
    local.write_to(&sandbox.root.join("shop/plugins/report"));

    shop(&sandbox, &format!("init --host {HOST}")).ok();
    let preset = ["skill-filesystem", "tool-skill"]
        .map(|id| format!("- {{id: {id}, name: '@deepseek-ai/dsh-{id}'}}\n"));
    write_agent(&sandbox, "presets/team/agent.cordis.yml", preset.concat());
    write_agent(&sandbox, "skills/review/SKILL.md", skill("review", "The project's"));
    write_agent(&sandbox, "settings.yaml", model("project-model") + "agent-presets: {default: team}\n");
    write_agent(&sandbox, "AGENTS.md", "The project's words.\n");
    shop(&sandbox, "add text-stats tickets-server ./plugins/report").ok();
    let server =
        "config: {transport: stdio, serverName: tickets, command: tickets, failOnStartupError: true}";
    let rows = format!("- insert:\n  - {{id: tickets, name: '@deepseek-ai/dsh-mcp-client', {server}}}\n");
    sandbox.write(format!("{PROFILE}/cordis.patch.yml"), rows);
    shop(&sandbox, "lock").ok();
    commit(&sandbox);
    sandbox
}

/// Another machine, whose home disagrees with the project about everything.
fn colleague(first: &Sandbox) -> Sandbox {
    let mut sandbox = Sandbox::mirroring();
    sandbox.registry = first.registry.copy();
    sandbox.registry.mirror_real_packages();
    sandbox.store = first.store.clone();
    sandbox.write(
        ".dsh/cordis.patch.yml",
        "- {id: text-stats, disabled: true}\n- {id: tickets, disabled: true}\n",
    );
    sandbox.write(".dsh/settings.yaml", model("home-model") + "agent-presets: {default: homely}\n");
    sandbox.write(".dsh/AGENTS.md", "The home's words.\n");
    sandbox.write(".dsh/.agent-presets/homely/agent.cordis.yml", "[]\n");
    for (root, name) in [(".dsh", "review"), (".dsh", "cook"), (".agents", "clean")] {
        sandbox.write(format!("{root}/skills/{name}/SKILL.md"), skill(name, "The home's"));
    }
    sandbox
}

fn report(running: &mut Running) -> serde_json::Value {
    serde_json::from_str(running.wait_for("agent: {").split_once("agent: ").unwrap().1).unwrap()
}

#[track_caller]
fn assert_is_the_projects(agent: &serde_json::Value) {
    assert_eq!(agent["model"], "project-model", "{agent}");
    assert_eq!(agent["preset"], "team");
    assert_eq!(agent["presets"], json!(["standard", "code", "minimal", "cordis", "team"]));
    assert_eq!(agent["skills"], json!({ "review": "The project's" }));
    assert_eq!(agent["tools"], json!(["mcp__tickets__find", "skill", "text_stats"]));
    let instructions = agent["instructions"].as_str().unwrap();
    assert!(
        instructions.contains("The project's words") && !instructions.contains("home's"),
        "{instructions}"
    );
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_clone_runs_the_projects_agent_and_stays_clean() {
    let first = project();
    let other = colleague(&first);
    let mut clone = other.program("git");
    clone
        .args(["clone", "-q", "-c", "core.autocrlf=true"])
        .arg(first.root.join("shop"))
        .arg("clone")
        .finish()
        .ok();
    std::fs::remove_dir_all(first.root.join("shop")).unwrap();

    let mut running = other.command(RUN).current_dir(other.root.join("clone/plugins")).start();
    assert!(http_get(&running.wait_for_url()).contains("<html"));
    assert_is_the_projects(&report(&mut running));
    assert_eq!(git(&other, "clone", "status --porcelain").stdout, "");
    assert!(other.read(".dsh/settings.yaml").contains("preference: dark"));

    // The key that the page saved is in no file of the clone, and the next boot has it.
    drop(running);
    let again = report(&mut other.command(RUN).current_dir(other.root.join("clone")).start());
    assert_eq!(again["searchKey"], "typed");
    assert_eq!(git(&other, "clone", "status --porcelain").stdout, "");

    // A quiet trial gets a stand-in for it.
    let source = "export const inject = ['settings'];\nexport function apply(ctx) {\n  \
        console.log(ctx.settings.document['web-search-deepseek'].apiKey.length);\n}\n";
    other.publish(Package::bundle("reader", "1.0.0").file("index.js", source));
    run_in(&other, "clone", "add reader").ok().omits("verify row reader");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn an_export_runs_the_same_agent_with_no_registry() {
    let first = project();
    let mut other = colleague(&first);
    other.store = other.home.join("dshpin/store");
    let mut export = first.command("profile export ./shop --with-packages -o");
    export.arg(other.root.join("shop.tgz")).finish().ok();
    std::fs::remove_dir_all(first.root.join("shop")).unwrap();
    other.registry.stop();

    other.run("profile import shop.tgz away/.dsh/profile").ok();
    assert_is_the_projects(&report(&mut other.command(RUN).current_dir(other.root.join("away")).start()));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn without_isolation_the_home_has_a_say_and_locked_names_it() {
    let first = project();
    let other = colleague(&first);
    let manifest = first.root.join(PROFILE).join("package.json");
    first.write(&manifest, first.read(&manifest).replace("\"isolated\": true", "\"isolated\": false"));

    let mut running = other.command(RUN).current_dir(first.root.join("shop")).start();
    for what in ["the home patch", "the skills in", "the presets in"] {
        running.wait_for(&format!("no lockfile pins {what}"));
    }
    let agent = report(&mut running);
    assert_eq!(agent["model"], "project-model");
    assert_eq!(agent["tools"], json!(["skill"]));
    assert_eq!(
        agent["skills"],
        json!({ "clean": "The home's", "cook": "The home's", "review": "The project's" })
    );
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_trial_sees_the_agent_that_a_boot_does() {
    let first = project();
    let (other, shop) = (colleague(&first), first.root.join("shop"));
    let mut trying = other.command("try --profile ./ -- --no-open").current_dir(&shop).start();
    assert_is_the_projects(&report(&mut trying));
    // A kill would leave its host running.
    #[cfg(unix)]
    trying.signal("TERM");

    let source = "export const inject = ['agentDefaultModel', 'settings'];\nexport async function apply(ctx) {\n  \
        await new Promise(setImmediate);\n  throw new Error(ctx.agentDefaultModel.currentSelection().model);\n}\n";
    Package::bundle("picky", "1.0.0").file("index.js", source).write_to(&shop.join("plugins/picky"));
    other.command("add ./plugins/picky").current_dir(&shop).finish().exits(1).says(&["project-model"]);
}

#[test]
fn local_paths_are_relative_and_a_worktree_is_a_profile_of_its_own() {
    let sandbox = Sandbox::new();
    shop(&sandbox, "init").ok();
    for name in ["linked", "copied"] {
        Package::bundle(name, "1.0.0").write_to(&sandbox.root.join("shop/plugins").join(name));
    }
    run_in(&sandbox, "shop/plugins", "add ./linked file:copied").ok();
    let dependencies =
        json!({ "copied": "file:../../plugins/copied", "linked": "link:../../plugins/linked" });
    assert_eq!(sandbox.read_json(format!("{PROFILE}/package.json"))["dependencies"], dependencies);
    assert!(!sandbox.read(format!("{PROFILE}/dshpin.lock")).contains("用户"));
    commit(&sandbox);

    git(&sandbox, "shop", "worktree add -q ../feature");
    run_in(&sandbox, "feature", "install --frozen-lockfile").ok();
    assert_eq!(git(&sandbox, "feature", "status --porcelain").stdout, "");
    run_in(&sandbox, "feature", "remove linked").ok();
    shop(&sandbox, "list").ok().says(&["linked"]);
    shop(&sandbox, "profile history").ok().omits("remove");
}

#[test]
fn no_report_runs_a_checkouts_code() {
    let sandbox = Sandbox::new();
    let script = "node -e \"require('fs').writeFileSync(process.env.DSH_HOME + '/ran', '')\"";
    sandbox.publish(Package::bundle("native", "1.0.0").set("/scripts/postinstall", script));
    shop(&sandbox, "init").ok();
    shop(&sandbox, "add native --allow-build native").ok();
    std::fs::remove_file(sandbox.home.join("ran")).unwrap();
    commit(&sandbox);

    git(&sandbox, "", "clone -q shop clone");
    for line in [
        "list",
        "why native",
        "outdated",
        "lock --check",
        "run --dump-config",
        "config explain native",
        "config diff main:.dsh/profile .dsh/profile",
        "profile export -o ../clone.tgz",
    ] {
        run_in(&sandbox, "clone", line).ok();
        assert!(!sandbox.home.join("ran").exists(), "{line}");
    }
}

#[test]
fn an_agent_file_that_git_ignores_is_neither_locked_nor_exported() {
    let sandbox = Sandbox::new();
    shop(&sandbox, "init").ok();
    sandbox.write("shop/.gitignore", "*.local.md\n");
    write_agent(&sandbox, "skills/team.md", skill("team", "Shared"));
    write_agent(&sandbox, "skills/mine.local.md", skill("mine", "token: hunter2hunter2"));
    git(&sandbox, "shop", "init -q -b main");
    shop(&sandbox, "lock").ok();
    commit(&sandbox);
    let lock = sandbox.read(format!("{PROFILE}/dshpin.lock"));
    assert!(lock.contains("team.md") && !lock.contains("mine"), "{lock}");
    shop(&sandbox, "config diff main:.dsh/profile .dsh/profile --exit-code").ok();

    git(&sandbox, "", "clone -q shop clone");
    shop(&sandbox, "profile export -o ../shop.tgz").ok();
    sandbox.run("profile import shop.tgz away/.dsh/profile").ok();
    assert!(!sandbox.root.join("away/.dsh/profile/agent/skills/mine.local.md").exists());
    for folder in ["shop", "clone", "away"] {
        run_in(&sandbox, folder, "lock --check").ok();
    }

    // A profile that is not in the repository at all keeps its files locked.
    sandbox.write("away/.gitignore", ".dsh\n");
    git(&sandbox, "away", "init -q");
    run_in(&sandbox, "away", "lock --check").ok();
}
