//! One copy of the host, whichever host that is.

use crate::support::*;

#[test]
fn a_host_package_is_never_installed() {
    let sandbox = Sandbox::new();
    sandbox.publish(
        Package::bundle("a", "1.0.0").dep("@deepseek-ai/dsh-tools", HOST).dep("@deepseek-ai/cordis", "4"),
    );
    sandbox.plugin("add a @deepseek-ai/dsh-tools").ok().says(&["dsh-tools comes with the host"]);
    assert!(!sandbox.web("node_modules/@deepseek-ai").exists());
    assert_eq!(sandbox.read_json(sandbox.web("package.json"))["dependencies"], json!({ "a": "^1.0.0" }));
}

#[test]
fn pnpm_may_install_a_package_again_once_the_host_lacks_it() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("a", "1.0.0").dep("@deepseek-ai/dsh-tools", HOST));
    sandbox.write(sandbox.web("package.json"), "{}");
    sandbox.plugin("add a").ok();
    sandbox.publish(Package::new("@deepseek-ai/dsh", "0.2.0"));
    sandbox.run("host use 0.2.0 --profile web").ok();
    assert_eq!(sandbox.installed("@deepseek-ai/dsh-tools").unwrap(), HOST);
    assert!(!sandbox.read(sandbox.web("pnpm-workspace.yaml")).contains("dsh-tools"));
}

/// Registers a tool, calls it and prints the answer.
const TYPESCRIPT: &str = "
    import type { Context } from '@deepseek-ai/cordis';
    import { defineTool } from '@deepseek-ai/dsh-tools';
    export const inject: string[] = ['tools'];
    export async function apply(ctx: Context): Promise<void> {
      ctx.tools.register(defineTool({
        name: 'shout',
        description: 'Shouts.',
        parameters: { text: { type: 'string', required: true } },
        output: { schema: { type: 'string' }, render: (_: unknown, text: string) => [{ type: 'text', text }] },
        execute: async ({ text }: { text: string }) => text.toUpperCase(),
      }));
      const call = { callId: 'c', name: 'shout', arguments: { text: 'it works' }, signal: new AbortController().signal };
      console.log(JSON.stringify(await ctx.tools.execute(call)));
    }";

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_typescript_tool_in_a_bare_folder_works_through_patch() {
    let sandbox = Sandbox::with_real_host();
    sandbox.write("scratch/shout.ts", TYPESCRIPT);
    // Node would take a drive's letter for the scheme of a URL.
    let scheme = if cfg!(windows) { "file:///" } else { "" };
    let file = base::files::slashed(&sandbox.root.join("scratch/shout.ts"));
    let row = json!({ "id": "shout", "name": format!("{scheme}{file}") });
    sandbox.write("scratch/dev.yml", format!("- insert: [{row}]\n"));
    let mut web = sandbox.command("web --patch scratch/dev.yml --no-open --port 0").start();
    web.wait_for("IT WORKS");
    assert!(http_get(&web.wait_for_url()).contains("<html"));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_linked_plugin_gets_the_hosts_packages_and_add_says_so() {
    let sandbox = Sandbox::with_real_host();
    let plugin = Package::bundle("shout", "1.0.0").set("/main", "index.ts").file("index.ts", TYPESCRIPT);
    plugin.write_to(&sandbox.root.join("shout"));
    sandbox.plugin("add ./shout").ok().says(&["will boot only under dshpin"]);
    sandbox.command("web --no-open --port 0").start().wait_for("IT WORKS");
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_host_from_a_folder_and_one_from_the_store_run_side_by_side() {
    let sandbox = Sandbox::with_real_host();
    let plugin =
        "export function apply() { console.log('tools at', import.meta.resolve('@deepseek-ai/dsh-tools')); }";
    sandbox.publish(Package::bundle("where", "1.0.0").file("index.js", plugin));
    let official = tools::official_dsh(&sandbox, "");
    let checkout = std::path::Path::new(official.get_args().next().unwrap()).ancestors().nth(2).unwrap();
    sandbox.run("source --from-default-profile web --dump-config").ok();
    sandbox.command("host use --profile source").arg(checkout).finish().ok();

    let mut running = [("web", "/store/"), ("source", "/official-dsh/")]
        .map(|(profile, place)| {
            sandbox.run(&format!("plugin --profile {profile} add where")).ok();
            (sandbox.command(&format!("{profile} --no-open --port 0")), place)
        })
        .map(|(mut command, place)| (command.start(), place));
    let urls = running.each_mut().map(|(host, place)| {
        assert!(host.wait_for("tools at").contains(*place));
        host.wait_for_url()
    });
    assert!(urls.iter().all(|url| http_get(url).contains("<html")));
}

#[test]
fn a_checkout_must_be_dsh_and_built() {
    let sandbox = Sandbox::new();
    let dsh = Package::new("@deepseek-ai/dsh", "0.3.0");
    dsh.write_to(&sandbox.root.join("checkout/apps/cli"));
    sandbox.write(sandbox.web("package.json"), "{}");
    sandbox.refuses("host use ./nowhere --profile web").says(&["does not hold @deepseek-ai/dsh"]);
    sandbox.refuses("host use checkout --profile web").says(&["no lib/bin.js"]);
    sandbox.write("checkout/apps/cli/lib/bin.js", "");
    sandbox.run("host use checkout --profile web").ok();
}
