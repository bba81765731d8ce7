//! pnpm's `--config.*` on dshpin's own command line, and the home's settings across hosts.

use super::*;

/// As dsh 0.1.7 does it, with each line of the file standing for a setting of the row `tools`.
const IMPORTS: &str = r#"
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
const file = join(process.env.DSH_HOME, "settings.yaml");
const patch = join(process.env.DSH_HOME, "profiles", process.argv[3], "cordis.patch.yml");
if (existsSync(file)) {
  await rename(file, `${file}.imported`);
  const mode = readFileSync(`${file}.imported`, "utf8").match(/mode: (\w+)/)[1];
  writeFileSync(patch, `- {id: tools, config: {mode: ${mode}, retries: 2}}\n`);
}
console.log(readFileSync(patch, "utf8"));
"#;
const READS: &str = "import fs from 'node:fs'; console.log(fs.readFileSync(`${process.env.DSH_HOME}/settings.yaml`, 'utf8'));";

fn with_two_hosts() -> Sandbox {
    let sandbox = Sandbox::new();
    publish_host_running(&sandbox, "0.1.7", IMPORTS);
    publish_host_running(&sandbox, HOST, READS);
    sandbox.write(sandbox.home.join("settings.yaml"), "tools: {mode: mine}\n");
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    sandbox.run(&format!("host use {HOST} --profile headless")).ok();
    sandbox
}

#[test]
fn every_profile_keeps_its_settings_across_an_upgrade_and_its_rollback() {
    let sandbox = with_two_hosts();
    sandbox.run("host use 0.1.7 --profile web").ok();
    sandbox.run("web --locked").ok().says(&["without --locked"]).omits("mode: mine");
    sandbox.run("web").ok().says(&["mode: mine"]);
    sandbox.run("headless").ok().says(&["mode: mine"]);
    sandbox.run("host use 0.1.7 --profile headless").ok();
    sandbox.run("headless").ok().says(&["id: tools", "mode: mine"]);

    // What the page saves afterwards is not overwritten.
    sandbox.write(sandbox.web("cordis.patch.yml"), "- {id: tools, config: {mode: later, retries: 2}}\n");
    sandbox.run("web").ok().says(&["mode: later"]);

    sandbox.run("config explain --profile web tools mode").ok().says(&["later"]).omits("mine");

    sandbox.run("profile rollback web 1").ok();
    sandbox.run("web").ok().says(&["tools: {mode: mine}"]);
    sandbox.write(sandbox.home.join("settings.yaml"), "tools: {mode: newest}\n");
    sandbox.run("host use 0.1.7 --profile web").ok();
    sandbox.run("web").ok().says(&["mode: newest"]);
}

#[test]
fn settings_that_dsh_moved_by_itself_come_back() {
    let sandbox = with_two_hosts();
    std::fs::rename(sandbox.home.join("settings.yaml"), sandbox.home.join("settings.yaml.imported")).unwrap();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- {id: tools, config: {mode: later, retries: 2}}\n");
    sandbox.run("host use 0.1.7 --profile web").ok();
    sandbox.run("headless").ok().says(&["restored", "mode: mine"]);
    sandbox.run("web").ok().says(&["mode: later"]);
}

#[test]
fn config_flags_go_before_the_files() {
    let sandbox = Sandbox::new();
    sandbox.plugin("install").ok();
    sandbox.publish(Package::bundle("a", "1.0.0"));
    sandbox.publish(Package::bundle("a", "1.1.0").published_at(&jiff::Timestamp::now().to_string()));
    sandbox.plugin("add a --config.minimum-release-age 60").ok();
    assert_eq!(sandbox.installed("a").unwrap(), "1.0.0");

    let workspace = sandbox.web("pnpm-workspace.yaml");
    sandbox.write(&workspace, sandbox.read(&workspace) + "minimumReleaseAge: 60\n");
    sandbox.refuses("plugin --profile web add a@1.1.0");
    sandbox.plugin("--config.minimumReleaseAge=0 add a@latest --config.saveExact=true").ok();
    assert_eq!(sandbox.read_json(sandbox.web("package.json"))["dependencies"]["a"], "1.1.0");

    let stopped = Registry::start();
    stopped.stop();
    sandbox.refuses(&format!(
        "plugin --profile web add b --config.registry={} --config.fetchRetries=1",
        stopped.url
    ));
    assert_eq!(stopped.take_requests().len(), 2);
}

#[test]
fn other_config_flags_are_harmless() {
    let sandbox = Sandbox::new();
    sandbox
        .plugin("install --config.auto-install-peers=false --config.confirmModulesPurge=false")
        .ok()
        .omits("warning");
    sandbox
        .plugin("install --config.dangerouslyAllowAllBuilds=true")
        .ok()
        .says(&["means nothing", "--allow-build"]);
    sandbox.plugin("install --config.fetchTimeout=soon").exits(2).says(&["whole number"]);
}
