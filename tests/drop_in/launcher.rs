use crate::support::*;

/// Run with each program: a plugin that prints the app's arguments and echoes its input.
const APP: &str = "
    import { readFileSync } from 'node:fs';
    export const inject = ['cmdlineArgs'];
    export function apply(ctx, config) {
      console.log(JSON.stringify([ctx.cmdlineArgs.get(), config, readFileSync(0, 'utf8')]));
      process.exit(7);
    }";

#[test]
#[ignore = "needs Node 24 and the real host"]
fn the_app_gets_what_the_official_dsh_gives_it() {
    let sandbox = Sandbox::with_real_host();
    sandbox.write(sandbox.web("package.json"), "{}");
    sandbox.write(sandbox.web("app.mjs"), APP);
    sandbox.write(sandbox.web("cordis.patch.yml"), "- insert: [{id: app, name: ./app.mjs}]\n");
    sandbox.write("one.yml", "- {id: app, config: 1}\n");
    sandbox.write("two.yml", "- {id: app, config: 2}\n");
    for line in [
        "web",
        "web --help",
        "web --version",
        "web --profile other",
        "web task --dump-config",
        "web --patch one.yml --patch=two.yml -x --patch one.yml",
        "web -- --patch one.yml",
        "web -- -- a",
        "web a -- b",
        "web --unknown -- b",
        "web --dump-config=1",
        "--profile=web -h",
        "--profile other --patch one.yml --profile web 任务 a",
        "--profile web -- --profile a",
    ] {
        let (ours, official) = (sandbox.run(line), tools::official_dsh(&sandbox, line).finish().exits(7));
        assert_eq!((ours.code, ours.stdout), (official.code, official.stdout), "{line}: {}", ours.stderr);
    }
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn what_the_official_dsh_refuses_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("one.yml", "[]");
    for (line, code) in [
        ("--dump-config", 2),
        ("--profile", 2),
        ("--profile=", 2),
        ("web --patch", 2),
        ("web --patch=", 2),
        ("web --dump-config extra", 2),
        ("web --dump-config --dump-default-config", 2),
        ("web --dump-default-config --patch one.yml", 2),
        ("--profile web plugin add a", 2),
        ("plugin --profile web", 2),
        ("--profile missing", 1),
        ("--profile ../up", 1),
        ("--profile node_modules --dump-config", 1),
        ("web --patch missing.yml --dump-config", 1),
    ] {
        assert_eq!(sandbox.run(line).exits(code).stdout, "", "{line}");
        tools::official_dsh(&sandbox, line).finish().exits(1);
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Node 24 and the real host"]
fn an_interrupt_ends_the_host_with_130() {
    let sandbox = Sandbox::with_real_host();
    let mut web = sandbox.command("web --no-open --port 0").start();
    web.wait_for_url();
    assert_eq!(web.signal("INT"), Some(130));
}

#[test]
#[cfg(unix)]
fn under_the_name_dsh_the_version_is_the_hosts() {
    let sandbox = Sandbox::new();
    let dsh = sandbox.root.join("dsh");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_dshpin"), &dsh).unwrap();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    let run =
        |line: &str| sandbox.program(&dsh).env("PATH", &sandbox.root).args(line.split(' ')).finish().ok();
    run("plugin --profile web add greeter");
    run("web --dump-config").says(&["id: greeter"]);
    assert_eq!(run("--version").stdout, format!("{HOST}\n"));
    sandbox.run("-V").ok().says(&["dshpin "]);
}

#[test]
fn the_default_dump_does_not_read_the_users_files() {
    let sandbox = Sandbox::new();
    sandbox.plugin("install").ok();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- {broken");
    sandbox.write(".dsh/cordis.patch.yml", "- {broken");
    sandbox.run("web --dump-default-config").ok().says(&["id: webserver"]);
}

#[test]
fn dsh_home_may_be_blank_or_start_with_a_tilde() {
    let sandbox = Sandbox::new();
    for (value, folder) in [(" ", ".dsh"), ("~/other", "other"), ("relative", "relative")] {
        sandbox.command("web --dump-config").env("DSH_HOME", value).finish().ok();
        assert!(sandbox.root.join(folder).join("profiles/web/package.json").exists(), "{value}");
    }
}

#[test]
fn from_default_profile_creates_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.run("mine --from-default-profile headless --dump-config").ok().says(&["id: headless-runner"]);
    sandbox.run("mine --from-default-profile web --dump-config").ok().omits("id: webserver");
    sandbox.refuses("other --from-default-profile acp").says(&["no template named acp"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs Node 24 and the real host"]
fn a_patch_may_come_through_a_pipe() {
    let sandbox = Sandbox::with_real_host();
    sandbox.publish(Package::bundle("greeter", "1.0.0"));
    sandbox.plugin("add greeter").ok();
    sandbox.plugin("disable greeter").ok();
    let piped = |line: &str| {
        let script = format!(r#"exec "$0" {line} --patch <(echo '- insert: [{{name: greeter}}]') "$@""#);
        let mut command = sandbox.program("bash");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_dshpin")]);
        command
    };
    piped("web").args(["--no-open", "--port", "0"]).start().wait_for("started greeter");
    piped("check --profile web --boot").finish().ok().says(&["active   greeter"]);
}
