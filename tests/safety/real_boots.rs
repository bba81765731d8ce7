//! The cases in which only a boot of the real host shows that dshpin was right.

use super::{add, add_refuses};
use crate::support::*;

const BOOT: &str = "web --no-open --port 0";
const CALL: &str = r#"--call text_stats {"text":"one"}"#;

fn text_stats() -> Package {
    Package::from_folder(&fixture("text-stats"))
}

/// Boots, and waits for the page and for each of `lines`.
#[track_caller]
fn boots(sandbox: &Sandbox, arguments: &str, lines: &[&str]) -> Running {
    let mut web = sandbox.command(&BOOT.replacen(' ', &format!(" {arguments} "), 1)).start();
    assert!(http_get(&web.wait_for_url()).contains("<html"));
    lines.iter().for_each(|line| _ = web.wait_for(line));
    web
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_checks_find_nothing_in_the_hosts_own_profiles() {
    let sandbox = Sandbox::with_real_host();
    for profile in ["web", "headless"] {
        sandbox.run(&format!("check --profile {profile}")).ok().omits("warning").omits("error:");
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn awkward_but_valid_plugins_are_added_and_start() {
    let sandbox = Sandbox::with_real_host();
    let plugin = |name: &str| Package::bundle(name, "1.0.0");
    let body = |name: &str| String::from_utf8(plugin(name).files["index.js"].clone()).unwrap();
    let packages = [
        plugin("common")
            .set("/type", "commonjs")
            .file(
                "index.js",
                "exports.apply = () => console.error('started common', require('./data.json'));\n",
            )
            .file("data.json", "1"),
        plugin("starred")
            .file("index.js", "export * from './real.js';\nexport * from '@deepseek-ai/cordis';\n")
            .file("real.js", body("starred")),
        plugin("subpath")
            .set(
                "/exports",
                json!({ "./plugins/*": { "import": "./*.js" }, "./package.json": "./package.json" }),
            )
            .patch("- insert: [{id: subpath, name: subpath/plugins/index}]\n"),
        plugin("dynamic")
            .file("index.js", format!("await import('absent').catch(() => {{}});\n{}", body("dynamic"))),
        plugin("gated").patch(
            "- insert:\n  - {id: gated, name: gated}\n  - id: elsewhere\n    name: gated/absent.js\n    \
             disabled: !!js process.platform !== 'aix'\n",
        ),
    ];
    packages.into_iter().for_each(|package| _ = add(&sandbox, package));
    boots(
        &sandbox,
        "",
        &["started common", "started starred", "started subpath", "started dynamic", "started gated"],
    );
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_real_bundle_for_a_later_host_is_refused() {
    Sandbox::with_real_host().refuses("plugin --profile web add dsh-mnemon@0.5.13").says(&[HOST, "0.1.5"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn an_import_from_the_wrong_host_package_names_the_right_one() {
    let source = "import { defineTool } from '@deepseek-ai/dsh-base';\nexport function apply() {}\n";
    add_refuses(&Sandbox::with_real_host(), Package::bundle("tutorial", "1.0.0").file("index.js", source))
        .says(&["defineTool", "@deepseek-ai/dsh-tools"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_host_package_under_dependencies_comes_from_the_host() {
    let sandbox = Sandbox::with_real_host();
    add(
        &sandbox,
        text_stats().dep("@deepseek-ai/dsh-tools", "0.1.0-rc.6").dep("@deepseek-ai/schemastery", "^3"),
    );
    assert_eq!(sandbox.installed("@deepseek-ai/dsh-tools"), None);
    assert!(sandbox.installed("@deepseek-ai/schemastery").is_some());
    sandbox.run(&format!("try --profile web {CALL}")).ok().says(&["3 characters"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn patches_that_the_host_cannot_read_are_repaired_before_the_boot() {
    let sandbox = Sandbox::with_real_host();
    let marked = Package::new("marked", "1.0.0");
    let marked = marked.clone().file("package.json", format!("\u{feff}{}", marked.manifest));
    add(
        &sandbox,
        marked.file("index.js", "export const apply = (_, config) => console.error(config.say);\n"),
    );
    let (patch, manifest) = (sandbox.web("cordis.patch.yml"), sandbox.web("package.json"));
    let row = "- insert:\r\n    - {id: mine, name: marked, config: {say: 你好}}\r\n";

    sandbox.write(&patch, sandbox.read(&patch) + row);
    sandbox.write(&manifest, format!("\u{feff}{}", sandbox.read(&manifest)));
    boots(&sandbox, "", &["你好"]);
    sandbox.write(
        &patch,
        format!("\u{feff}{row}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    boots(&sandbox, "", &["你好"]);
    sandbox.write(&patch, "# - id: tools\n");
    sandbox.write(".dsh/cordis.patch.yml", format!("[{{id: tools, disabled: false}}]\n{row}"));
    boots(&sandbox, "", &["你好"]);
    assert!(sandbox.read(&patch).starts_with("# - id: tools\n"));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn linked_folders_and_patch_rows_get_the_hosts_packages() {
    let sandbox = Sandbox::with_real_host();
    let source = |name: &str| {
        let import = "import { Context } from '@deepseek-ai/cordis';";
        format!("{import}\nexport const apply = (ctx) => console.error('{name}', ctx instanceof Context);\n")
    };
    let folder = sandbox.root.join("linked");
    Package::bundle("linked", "1.0.0").file("index.js", source("linked")).write_to(&folder);
    Package::new("@deepseek-ai/cordis", "4.9.0").write_to(&folder.join("node_modules/@deepseek-ai/cordis"));
    let before = Sandbox::files_in(&folder);
    let added = sandbox.plugin("add ./linked").ok();
    assert_eq!(added.stderr.lines().filter(|line| line.contains("warning: ")).count(), 1, "{}", added.stderr);

    let with_tools = |name| format!("import '@deepseek-ai/dsh-tools';\n{}", source(name));
    Package::bundle("bare", "1.0.0")
        .file("index.js", with_tools("bare"))
        .write_to(&sandbox.root.join("bare"));
    sandbox.plugin("add ./bare").ok().says(&["only under dshpin"]);
    sandbox.write("loose/plugin.mjs", with_tools("loose"));
    let row = json!([{ "insert": [{ "id": "loose", "name": sandbox.row_name("loose/plugin.mjs") }] }]);
    sandbox.write("loose.yml", row.to_string());
    boots(&sandbox, "--patch loose.yml", &["linked true", "bare true", "loose true"]);
    assert!(before == Sandbox::files_in(&folder));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_boot_check_names_the_row_and_the_service_that_it_waits_for() {
    let sandbox = Sandbox::with_real_host();
    let source = "export const inject = ['database'];\nexport function apply() {}\n";
    sandbox.publish(Package::bundle("waiter", "1.0.0").file("index.js", source));
    sandbox.refuses("plugin --profile web add waiter --boot").says(&["waiter", "database"]);
    sandbox.plugin("add waiter --no-boot").ok();
    sandbox.run("check --profile web --boot").exits(1).says(&["waiter", "database"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_boot_check_names_a_tool_with_no_output_and_one_registered_twice() {
    let sandbox = Sandbox::with_real_host();
    let source = "import { defineTool } from '@deepseek-ai/dsh-tools';\nexport const inject = ['tools'];\n\
        export const apply = (ctx) => ctx.tools.register(defineTool({ \
        name: 'bare', description: 'x', parameters: {}, execute: async () => 'x' }));\n";
    sandbox.publish(Package::bundle("bare", "1.0.0").file("index.js", source));
    sandbox.refuses("plugin --profile web add bare --boot").says(&["row bare", "output"]).omits("    at ");
    sandbox.run("try bare --call bare {}").exits(1).says(&["bare", "output"]).omits("    at ");

    add(&sandbox, text_stats());
    let row = json!([{ "insert": [{ "id": "again", "name": text_stats().name() }] }]);
    sandbox.write("again.yml", row.to_string());
    sandbox.run("check --profile web --boot --patch again.yml").exits(1).says(&[
        "row ",
        "text_stats",
        "already",
    ]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_running_host_is_told_of_a_broken_edit_and_a_change_says_to_restart_it() {
    let sandbox = Sandbox::with_real_host();
    let mut web = boots(&sandbox, "", &[]);
    add(&sandbox, Package::bundle("memo", "1.0.0")).says(&["restart"]);
    sandbox.write(sandbox.web("cordis.patch.yml"), "- id: tools\n  config:\n\tmode: code\n");
    web.wait_for("cordis.patch.yml:3");
}
