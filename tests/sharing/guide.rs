use crate::support::*;

#[test]
fn the_guide_to_reproducible_profiles_runs_as_written() {
    let sandbox = Sandbox::new();
    sandbox.publish_host("0.2.0");
    sandbox.publish(Package::bundle("greeter", "1.0.0").peer("@deepseek-ai/dsh-tools", "^0.1.0-rc.6"));
    sandbox.publish(Package::bundle("greeter", "2.0.0").peer("@deepseek-ai/dsh-tools", "^0.2.0"));
    sandbox.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    Guide::read("docs/reproducible-profiles.md").run(&sandbox);
}
