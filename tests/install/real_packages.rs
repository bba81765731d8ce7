use std::path::{Path, PathBuf};

use crate::support::*;

fn host_folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.read_json(sandbox.web("node_modules/.dshpin-state.json"))["host"]["dir"].as_str().unwrap().into()
}

/// Node's own search, and node-semver, on every edge. Returns the number of packages.
fn check_edges(sandbox: &Sandbox, modules: &Path, with_peers: bool) -> u64 {
    sandbox.write("edges.mjs", include_str!("edges.mjs"));
    let mut node = sandbox.program("node");
    node.arg("edges.mjs").arg(modules).arg(tools::from_npm("semver@7.8.6").join("semver"));
    let report = node.args(with_peers.then_some("peers")).finish().ok().json();
    assert_eq!(report["wrong"], json!([]), "in {}", modules.display());
    assert!(report["edges"].as_u64() >= report["packages"].as_u64(), "{report}");
    report["packages"].as_u64().unwrap()
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn every_edge_of_the_host_resolves_in_its_range() {
    let sandbox = Sandbox::with_real_host();
    assert!(check_edges(&sandbox, &host_folder(&sandbox).join("node_modules"), true) > 400);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_hosts_native_helpers_work_with_no_script_run() {
    let sandbox = Sandbox::with_real_host();
    // On Windows a terminal would keep Node running.
    let script = "require('koffi'); const pty = require('node-pty').spawn(process.execPath, ['-p', '6 * 7']); \
        pty.onData(console.log); pty.onExit(() => process.exit())";
    sandbox
        .program("node")
        .current_dir(host_folder(&sandbox))
        .args(["-e", script])
        .finish()
        .ok()
        .says(&["42"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn every_edge_of_five_large_packages_resolves_in_its_range() {
    let sandbox = Sandbox::with_real_host();
    let large = ["jest@29.7.0", "eslint@8.57.0", "webpack-dev-server@4.15.2", "gulp@4.0.2", "nyc@15.1.0"];
    // Each joins those before it, so that their versions have to share one tree.
    let counts = large.map(|spec| {
        sandbox.plugin(&format!("add {spec}")).ok();
        check_edges(&sandbox, &sandbox.web("node_modules"), false)
    });
    assert!(counts[0] > 200 && counts[4] > 700, "{counts:?}");
}

#[test]
fn a_bundle_imports_the_mcp_sdk() {
    let sandbox = Sandbox::mirroring();
    let plugin = "
        import { defineTool } from '@deepseek-ai/dsh-tools';
        import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
        export const inject = ['tools'];
        export function apply(ctx) {
          const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] };
          const execute = async () => new McpServer({ name: 'a', version: '1' }).constructor.name;
          ctx.tools.register(defineTool({ name: 'mcp', description: 'd', parameters: {}, output, execute }));
        }";
    sandbox.publish(
        Package::bundle("uses-mcp", "1.0.0")
            .dep("@modelcontextprotocol/sdk", "^1.0.0")
            .file("index.js", plugin),
    );
    assert_eq!(sandbox.run("try uses-mcp --call mcp {}").ok().stdout, "McpServer\n");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_published_tool_answers_inside_the_real_host() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(Package::from_folder(&fixture("text-stats")));
    let before = sandbox.run("web --dump-config").ok().stdout;

    sandbox.plugin("add text-stats").ok();
    sandbox.run("web --dump-config").ok().says(&["# == text-stats\n"]);
    let mut call = sandbox.command("try --profile web --call text_stats");
    call.arg(r#"{"text":"Everything is a Plugin"}"#);
    assert_eq!(call.finish().ok().stdout, "22 characters, 4 words\n");

    sandbox.plugin("remove text-stats").ok();
    assert_eq!(sandbox.run("web --dump-config").ok().stdout, before);
}
