use crate::support::*;

#[test]
fn try_calls_a_tool_on_the_minimal_host() {
    let sandbox = Sandbox::mirroring();
    let mut command = sandbox.command("try");
    command.arg(fixture("text-stats")).args(["--call", "text_stats", r#"{"text":"Everything is a Plugin"}"#]);
    assert_eq!(command.finish().ok().stdout, "22 characters, 4 words\n");
    assert!(!sandbox.home.join("profiles").exists());
}

#[test]
fn add_shows_in_the_dump_and_remove_restores_it() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("greeter", "1.0.0").dep("leaf", "^1.0.0"));
    sandbox.publish(Package::new("leaf", "1.2.0"));
    let before = sandbox.run("web --dump-config").ok().stdout;

    assert_eq!(
        sandbox.plugin("add greeter").ok().stdout,
        "+ greeter 1.0.0\n+ leaf 1.2.0\n+ row greeter [greeter]\n"
    );
    sandbox.run("web --dump-config").ok().says(&["# == greeter\n- id: greeter\n"]);

    sandbox.plugin("remove greeter").ok();
    assert_eq!(sandbox.run("web --dump-config").ok().stdout, before);
    assert_eq!(sandbox.installed("leaf"), None);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn web_installs_the_real_host_and_stays_up() {
    let sandbox = Sandbox::mirroring();
    let mut web = sandbox.command("web --no-open --port 0").start();
    let url = web.wait_for_url();
    assert!(http_get(&url).contains("<html"));
    // A host that lacks the releases of its day prints its URL too, and fails before it watches the patch.
    sandbox.write(sandbox.web("late.mjs"), "export function apply() { console.error('mounted late'); }\n");
    sandbox.write(sandbox.web("cordis.patch.yml"), "- insert: [{name: ./late.mjs}]\n");
    web.wait_for("mounted late");
    assert!(http_get(&url).contains("<html"));
    #[cfg(unix)]
    assert_eq!(web.signal("TERM"), Some(0));
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn dumps_equal_those_of_the_official_dsh() {
    let sandbox = Sandbox::with_real_host();
    for profile in ["web", "headless"] {
        for flag in ["--dump-config", "--dump-default-config"] {
            let line = format!("--profile {profile} {flag}");
            assert_eq!(
                sandbox.run(&line).ok().stdout,
                tools::official_dsh(&sandbox, &line).finish().ok().stdout
            );
        }
    }
}
