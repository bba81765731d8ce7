//! The agent's files are locked, checked, explained, kept in history and exported.

use super::*;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    shop(&sandbox, "init").ok().says(&["created profile"]);
    sandbox
}

#[test]
fn init_makes_an_isolated_profile_once() {
    let sandbox = project();
    let manifest = sandbox.read_json(format!("{PROFILE}/package.json"));
    assert_eq!(manifest["dshpin"], json!({ "agent": "agent", "isolated": true, "host": HOST }));
    assert_eq!(manifest["dsh"]["profile"]["bundles"][1], "@deepseek-ai/dsh-web-app");
    shop(&sandbox, "init").exits(1).says(&["already has a profile"]);
    run_in(&sandbox, "other", "init --dry-run").ok();
    run_in(&sandbox, "other", "init --template wbe").exits(1);
    assert!(Sandbox::files_in(&sandbox.root.join("other")).is_empty());
}

#[test]
fn an_edit_is_drift_and_line_ends_comments_and_litter_are_not() {
    let sandbox = project();
    write_agent(&sandbox, "skills/审查/SKILL.md", skill("review", "Reviews"));
    write_agent(&sandbox, "settings.yaml", "tools: {mode: code}\n");
    shop(&sandbox, "install --frozen-lockfile")
        .exits(1)
        .says(&["file agent/skills/审查/SKILL.md is in the profile"]);
    shop(&sandbox, "lock").ok();

    write_agent(&sandbox, "skills/审查/SKILL.md", skill("review", "Reviews").replace('\n', "\r\n"));
    write_agent(&sandbox, "settings.yaml", "\u{feff}# Ours\r\ntools:\r\n  mode: code\r\n");
    write_agent(&sandbox, "skills/.DS_Store", "\0");
    write_agent(&sandbox, "skills/审查/__pycache__/a.pyc", "\0");
    shop(&sandbox, "lock --check").ok();

    write_agent(&sandbox, "settings.yaml", "tools: {mode: native}\n");
    shop(&sandbox, "run --locked --dump-config").exits(1).says(&["file agent/settings.yaml has changed"]);
}

#[test]
fn a_rollback_brings_files_back_and_takes_new_ones_away() {
    let sandbox = project();
    let file = |name: &str| sandbox.root.join(format!("{PROFILE}/agent/skills/{name}.md"));
    write_agent(&sandbox, "skills/old.md", skill("old", "Old"));
    shop(&sandbox, "lock").ok();
    std::fs::remove_file(file("old")).unwrap();
    shop(&sandbox, "profile rollback").ok().says(&["+ file agent/skills/old.md"]);

    write_agent(&sandbox, "skills/new.md", skill("new", "New"));
    shop(&sandbox, "profile rollback").ok().says(&["- file agent/skills/new.md"]);
    assert!(file("old").exists() && !file("new").exists());
    shop(&sandbox, "profile rollback").ok();
    assert!(file("new").exists());
}

#[test]
fn a_package_that_a_preset_names_cannot_be_removed() {
    let sandbox = project();
    sandbox.publish(Package::new("linter", "1.0.0").file("index.js", "export function apply() {}\n"));
    write_agent(&sandbox, "presets/team/agent.cordis.yml", "- {id: lint, name: linter}\n");
    write_agent(&sandbox, "skills/git/review/SKILL.md", skill("review", "Reviews"));
    shop(&sandbox, "check").exits(1).says(&["linter is not installed", "one folder deep"]);
    shop(&sandbox, "add linter").ok();
    shop(&sandbox, "remove linter").exits(1).says(&["agent.cordis.yml:1", "linter is not installed"]);
}

#[test]
fn explain_gives_the_value_that_the_host_uses() {
    let sandbox = project();
    sandbox.write(sandbox.home.join("settings.yaml"), "tools: {mode: home, retries: 9}\n");
    sandbox.write(sandbox.home.join("cordis.patch.yml"), "- {id: tools, config: {retries: 7}}\n");
    write_agent(&sandbox, "settings.yaml", "tools: {mode: code}\nagent-presets: {default: team}\n");
    let value =
        |line: &str| shop(&sandbox, &format!("config explain {line} --json")).ok().json()["value"].clone();
    assert_eq!([value("tools mode"), value("tools retries")], [json!("code"), json!(2)]);
    assert_eq!(
        [value("tools mode --profile web"), value("tools retries --profile web")],
        [json!("home"), json!(9)]
    );
    shop(&sandbox, "config explain tools mode").ok().says(&["config.mode is code", "settings.yaml (wins)"]);

    let rows =
        "- insert: [{id: agent-presets, name: '@deepseek-ai/dsh-settings', config: {default: standard}}]\n";
    sandbox.write(format!("{PROFILE}/cordis.patch.yml"), rows);
    write_agent(
        &sandbox,
        "presets/team/agent.cordis.yml",
        "- {id: persona, name: x, config: {text: Be brief}}\n",
    );
    assert_eq!(value("persona text"), "Be brief");
    shop(&sandbox, "config explain persona").ok().says(&["enabled in a new session, by the preset team"]);
    shop(&sandbox, "config set tools mode other").ok().says(&["warning", "settings.yaml:1", "overrides"]);
    shop(&sandbox, "config set tools retries 3").ok().omits("overrides");
    write_agent(&sandbox, "settings.yaml", "tools:\n\tmode: code\n");
    shop(&sandbox, "config explain tools mode").exits(1).says(&["settings.yaml:2"]);
}

#[test]
fn lock_check_fails_on_a_secret_and_says_how_to_move_it() {
    let sandbox = project();
    write_agent(&sandbox, "settings.yaml", "# Ours\nweb-search-deepseek:\n  apiKey: hunter2hunter2\n");
    shop(&sandbox, "lock").ok().says(&["warning", "holds a secret"]);
    shop(&sandbox, "lock --check").exits(1).says(&["settings.yaml:3", "apiKeyEnv"]).omits("hunter2");
    for saved in ["a: {}\rb:\r  apiKey: hunter2hunter2\r", "\u{feff}---\r\n{b: {apiKey: hunter2hunter2}}"] {
        write_agent(&sandbox, "settings.yaml", saved);
        shop(&sandbox, "lock --check").exits(1).says(&["holds a secret"]);
    }
    write_agent(&sandbox, "settings.yaml", "web-search-deepseek:\n  apiKeyEnv: SEARCH_KEY\n");
    shop(&sandbox, "config set tools apiKey hunter2hunter2").ok();
    shop(&sandbox, "lock --check").exits(1).says(&["cordis.patch.yml:", "!!js process.env.API_KEY"]);
    shop(&sandbox, "config unset tools apiKey").ok();
    shop(&sandbox, "lock --check").ok();

    sandbox.run("config set tools apiKey hunter2hunter2").ok();
    sandbox.run("lock --check").ok();
}

#[test]
fn capture_copies_the_homes_agent_without_its_secrets_or_looks() {
    let sandbox = project();
    let settings =
        "ui-theme: {preference: dark}\ntools: {mode: code}\nsearch: {apiKey: hunter2hunter2, depth: 2}\n";
    sandbox.write(".dsh/settings.yaml", settings);
    sandbox.write(".dsh/AGENTS.md", "Be brief.\n");
    sandbox.write(".dsh/skills/review/SKILL.md", skill("review", "The home's"));
    sandbox.write(".dsh/skills/broken/SKILL.md", "No front matter");
    sandbox.write(".agents/skills/deploy.md", skill("deploy", "Deploys"));
    sandbox.write(".dsh/.agent-presets/terse/agent.cordis.yml", "[]\n");
    write_agent(&sandbox, "skills/review/SKILL.md", skill("review", "Ours"));

    shop(&sandbox, "profile capture")
        .ok()
        .says(&["has its own", "holds a secret", "drops this"])
        .omits("hunter2");
    let files = Sandbox::files_in(&sandbox.root.join(PROFILE).join("agent"));
    let names: Vec<_> = files.keys().map(|name| base::files::slashed(name)).collect();
    let skills = ["skills/deploy.md", "skills/review/SKILL.md"];
    assert_eq!(
        names,
        [&["AGENTS.md", "presets/terse/agent.cordis.yml", "settings.yaml"][..], &skills].concat()
    );
    assert!(sandbox.read(format!("{PROFILE}/agent/skills/review/SKILL.md")).contains("Ours"));
    let captured = sandbox.read(format!("{PROFILE}/agent/settings.yaml"));
    assert!(captured.contains("mode: code") && captured.contains("depth: 2"), "{captured}");
    assert!(!captured.contains("hunter2") && !captured.contains("ui-theme"), "{captured}");
    shop(&sandbox, "lock --check").ok();
    shop(&sandbox, "profile capture").ok().says(&["nothing to change"]);

    sandbox.run("profile capture web").ok();
    assert_eq!(sandbox.read_json(sandbox.web("package.json"))["dshpin"], json!({ "agent": "agent" }));
}

#[test]
fn an_export_holds_every_file_that_a_row_refers_to() {
    let sandbox = project();
    let patch = "- insert:\n  - id: audit\n    name: ../../tools/audit.mjs\n    config:\n      \
        rules: !!js new URL('rules/', baseUrl)\n      prompt: ./prompt.md\n";
    sandbox.write(format!("{PROFILE}/cordis.patch.yml"), patch);
    sandbox.write(format!("{PROFILE}/rules/a/one.txt"), "1");
    sandbox.write(format!("{PROFILE}/prompt.md"), "Hello");
    sandbox.write("shop/tools/audit.mjs", "export { apply } from '../lib/apply.mjs';\n");
    sandbox.write("shop/lib/apply.mjs", "export function apply() {}\n");
    write_agent(&sandbox, "skills/review/SKILL.md", skill("review", "Reviews"));
    let before = Sandbox::files_in(&sandbox.root.join("shop"));
    shop(&sandbox, "profile export -o ../shop.tgz").ok().omits("does not hold");
    assert!(before == Sandbox::files_in(&sandbox.root.join("shop")));

    std::fs::remove_dir_all(sandbox.root.join("shop")).unwrap();
    sandbox.run("profile import shop.tgz web").ok();
    for name in ["rules/a/one.txt", "prompt.md", "agent/skills/review/SKILL.md"] {
        assert!(sandbox.web(name).exists(), "{name}");
    }
    sandbox.run("check --profile web").ok();
    sandbox.run("lock --check").ok();
}

#[test]
fn a_copy_has_the_agent_and_still_finds_the_projects_plugins() {
    let sandbox = project();
    Package::bundle("audit", "1.0.0").write_to(&sandbox.root.join("shop/audit"));
    write_agent(&sandbox, "AGENTS.md", "Be brief.\n");
    shop(&sandbox, "add ./audit").ok();
    sandbox.run("profile copy ./shop web").ok();
    assert_eq!(sandbox.read(sandbox.web("agent/AGENTS.md")), "Be brief.\n");
    assert_eq!(sandbox.installed("audit").unwrap(), "1.0.0");
}
