use crate::support::*;

#[test]
fn the_guide_to_reproducible_profiles_runs_as_written() {
    let sandbox = Sandbox::new();
    sandbox.publish_host("0.2.0");
    sandbox.publish(Package::bundle("greeter", "1.0.0").peer("@deepseek-ai/dsh-tools", "^0.1.0-rc.6"));
    sandbox.publish(Package::bundle("greeter", "2.0.0").peer("@deepseek-ai/dsh-tools", "^0.2.0"));
    sandbox.publish(Package::new("tickets-mcp", "1.0.0"));
    // The stand-in gets the other plugins and the row of the real host that the guide names.
    for name in
        ["persona", "mcp-client", "agent-default-model"].map(|name| format!("@deepseek-ai/dsh-{name}"))
    {
        sandbox.publish(Package::new(&name, HOST).file("index.js", "export function apply() {}\n"));
        sandbox
            .registry
            .edit("@deepseek-ai/dsh", |it| it["versions"][HOST]["dependencies"][&name] = HOST.into());
    }
    let rows = "- insert:\n    - {id: agent-default-model, name: '@deepseek-ai/dsh-agent-default-model'}\n";
    sandbox.publish(Package::new("@deepseek-ai/dsh-web-app", HOST).patch(rows));
    sandbox.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    Guide::read("docs/reproducible-profiles.md").run(&sandbox);
}
