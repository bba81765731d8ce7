//! `new` and `pack`.

use super::*;

/// Each script appends its name to the file `ran`.
pub fn logging_scripts(package: Package) -> Package {
    let events =
        "prepublish prepublishOnly prepack prepare postpack publish postpublish postinstall".split(' ');
    let log = "require('fs').appendFileSync('../ran', process.env.npm_lifecycle_event + ' ')";
    events.fold(package.file("log.cjs", log), |package, event| {
        package.set(&format!("/scripts/{event}"), "node log.cjs")
    })
}

#[test]
fn a_new_bundle_runs_at_once_and_passes_the_strict_check() {
    let sandbox = with_minimal_host();
    for (dir, flags, tool) in
        [("My Tool", "", "my_tool"), ("插件", "--typescript --name @me/ts.tool", "ts_tool")]
    {
        let run = |command: &str, rest: &str| {
            sandbox.command(command).arg(dir).args(rest.split_whitespace()).finish()
        };
        run("new", flags).ok().says(&["README.md", &format!("--call {tool}")]);
        assert_eq!(run("try", &format!(r#"--call {tool} {{"name":"Ada"}}"#)).ok().stdout, "Hello, Ada!\n");
        run("check", "--strict").ok();
        assert_eq!(sandbox.read_json(format!("{dir}/package.json"))["keywords"], json!(["dsh-plugin"]));
        assert!(!sandbox.root.join(dir).join("node_modules").exists());
    }
}

#[test]
fn new_overwrites_nothing_and_needs_a_name_that_npm_takes() {
    let sandbox = Sandbox::new();
    sandbox.write("used/index.js", "mine");
    sandbox.refuses("new used").says(&["not empty"]);
    assert_eq!(sandbox.read("used/index.js"), "mine");
    sandbox.refuses("new 插件").says(&["--name"]);
    assert!(!sandbox.root.join("插件").exists());
}

#[test]
fn pack_lists_the_files_and_writes_the_same_bytes_each_time() {
    let sandbox = Sandbox::new();
    write(&sandbox, &tutorial());
    let pack = || {
        let output = sandbox.command("pack").current_dir(sandbox.root.join("hello")).finish().ok();
        output.says(&[
            "  cordis.patch.yml\n",
            "  package.json\nhello-1.0.0.tgz\n",
            "the store has no dsh host",
        ]);
        std::fs::read(sandbox.root.join("hello/hello-1.0.0.tgz")).unwrap()
    };
    let first = pack();
    write(&sandbox, &tutorial());
    assert!(first == pack());
    assert!(sandbox.registry.take_requests().is_empty());
    sandbox.plugin("add ./hello/hello-1.0.0.tgz").ok().says(&["+ row hello"]);
}

#[test]
fn pack_takes_a_plain_plugin_a_destination_and_a_dry_run() {
    let sandbox = Sandbox::new();
    write(&sandbox, &Package::new("@me/plain", "1.0.0").file("index.js", "export default class {}"));
    assert_eq!(sandbox.run("pack plain --dry-run --json").ok().json()["filename"], "me-plain-1.0.0.tgz");
    assert!(!sandbox.root.join("me-plain-1.0.0.tgz").exists());
    sandbox.run("pack plain --strict --pack-destination out").ok();
    assert!(sandbox.root.join("out/me-plain-1.0.0.tgz").exists());
}

#[test]
fn pack_runs_the_scripts_that_npm_runs() {
    let sandbox = Sandbox::new();
    write(&sandbox, &logging_scripts(tutorial()));
    sandbox.program(tools::NPM).args(["pack", "./hello", "--no-update-notifier"]).finish().ok();
    let by_npm = sandbox.read("ran");
    sandbox.run("pack hello").ok();
    assert_eq!(sandbox.read("ran"), by_npm.repeat(2));

    sandbox.run("pack hello --ignore-scripts").ok();
    sandbox.write(".npmrc", "ignore-scripts=true\n");
    sandbox.run("pack hello").ok();
    assert_eq!(sandbox.read("ran"), by_npm.repeat(2));
}

#[test]
fn what_a_script_builds_is_checked_and_packed() {
    let sandbox = Sandbox::new();
    let build = "console.log('noise'); require('fs').writeFileSync('index.js', 'export default () => {}')";
    write(
        &sandbox,
        &tutorial().without("index.js").file("b.cjs", build).set("/scripts/prepare", "node b.cjs"),
    );
    let packed = sandbox.run("pack hello --json").ok().json();
    assert_eq!(packed["files"][2]["path"], "index.js");
}

#[test]
fn an_error_or_a_failing_script_stops_the_pack() {
    let sandbox = Sandbox::new();
    for (package, words) in [
        (tutorial().set("/files", json!([])), "cordis.patch.yml"),
        (tutorial().set("/version", "one"), "no valid version"),
        (tutorial().set("/scripts/prepack", "exit 3"), "--ignore-scripts"),
        (
            tutorial().set("/scripts/prepare", "no-tsc").listed("devDependencies", "typescript", "*"),
            "npm install",
        ),
    ] {
        write(&sandbox, &package);
        sandbox.refuses("pack hello").says(&[words]);
    }
    write(&sandbox, &tutorial());
    sandbox.refuses("pack hello --strict").says(&["not declared"]);
    assert!(!sandbox.root.join("hello-1.0.0.tgz").exists());
}
