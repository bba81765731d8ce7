//! `try --call`, on the minimal host.

use super::*;

#[test]
fn a_folder_a_tarball_and_a_published_package_all_answer() {
    let sandbox = with_minimal_host();
    write(&sandbox, &tutorial());
    sandbox.run("pack hello").ok();
    sandbox.publish(tutorial().file("index.js", tool("hello", "'Published'")));
    for (spec, answer) in
        [("./hello", "Hello!"), ("hello", "Hello!"), ("hello-1.0.0.tgz", "Hello!"), ("hello@1", "Published")]
    {
        let output = with_own_temp(&sandbox, &format!("try {spec} --call hello {{}}")).finish().ok();
        assert_eq!(output.stdout, format!("{answer}\n"));
    }
    assert!(left_in_temp(&sandbox).is_empty() && !sandbox.home.exists());
}

#[test]
fn a_plain_plugin_gets_a_row_and_its_dependencies_and_its_folder_is_left_alone() {
    let sandbox = with_minimal_host();
    sandbox.publish(Package::new("leaf", "1.2.0"));
    let source =
        "import { version } from 'leaf'\nconsole.log('noise')\n".to_owned() + &tool("plain", "version");
    write(&sandbox, &Package::new("plain", "1.0.0").dep("leaf", "^1.0.0").file("index.js", source));
    let before = Sandbox::files_in(&sandbox.root.join("plain"));
    assert_eq!(sandbox.run("try ./plain --call plain {}").ok().stdout, "1.2.0\n");
    assert!(before == Sandbox::files_in(&sandbox.root.join("plain")));
}

#[test]
fn a_call_that_fails_says_why() {
    let sandbox = with_minimal_host();
    write(&sandbox, &tutorial().file("index.js", tool("hello", "{ throw new Error('no luck') }")));
    sandbox.refuses("try ./hello --call hello {}").says(&["hello failed: no luck"]);
    assert_eq!(sandbox.run("try ./hello --json --call hello {}").exits(1).json()["isError"], true);
    sandbox.refuses("try ./hello --call helo {}").says(&["no tool named helo", "the tools are hello"]);
    sandbox.run("try ./hello --call hello {a:1}").exits(2).says(&["not JSON"]);
}

#[test]
fn arguments_may_be_json_a_file_or_yaml_with_no_quotes() {
    let sandbox = with_minimal_host();
    sandbox.registry.publish(&Package::from_folder(&fixture("text-stats")));
    sandbox.write("words.json", r#"{"text": "a & b"}"#);
    let mut command = sandbox.command("try text-stats");
    for arguments in [r#"{"text":"a & b"}"#, "@words.json", "{text: a & b}"] {
        command.args(["--call", "text_stats", arguments]);
    }
    assert_eq!(command.finish().ok().stdout, "5 characters, 2 words\n".repeat(3));
    // What is left of JSON in single quotes, by cmd and by Windows PowerShell.
    for mangled in ["'{text:hello}'", "{text:hello}"] {
        sandbox.run(&format!("try text-stats --call text_stats {mangled}")).exits(2).says(&["{text: hello}"]);
    }
}

#[test]
fn repeated_calls_share_one_boot_and_any_failure_fails_the_command() {
    let sandbox = with_minimal_host();
    let source = "let count = 0\n".to_owned() + &tool("hello", "String(++count)");
    write(&sandbox, &tutorial().file("index.js", source));
    sandbox.write("none.json", "\u{feff}{}\r\n");
    assert_eq!(sandbox.run("try ./hello --call hello {} --call hello @none.json").ok().stdout, "1\n2\n");

    let output = sandbox.run("try ./hello --json --call hello {} --call helo {} --call hello {}").exits(1);
    let results = output.says(&["the tools are hello"]).json();
    let told =
        |index: usize| json!([results[index]["tool"], results[index]["isError"], results[index]["value"]]);
    assert_eq!(
        [0, 1, 2].map(told),
        [json!(["hello", false, "1"]), json!(["helo", true, null]), json!(["hello", false, "2"])]
    );
    sandbox.refuses("try ./hello --call hello @lost.json").says(&["lost.json", "no such file"]);
}

#[test]
fn one_file_is_a_plugin_and_a_patch_configures_or_mounts_it() {
    let sandbox = with_minimal_host();
    sandbox.write("first step/#1.mjs", tool("hello", "config?.word ?? 'plain'"));
    let run = |line: &str| sandbox.command(line).current_dir(sandbox.root.join("first step")).finish();
    assert_eq!(run("try #1.mjs --call hello {}").ok().stdout, "plain\n");

    sandbox.write("first step/set.yml", "- {id: '#1', config: {word: patched}}");
    assert_eq!(run("try #1.mjs --patch set.yml --call hello {}").ok().stdout, "patched\n");
    sandbox.write("first step/tool.js", tool("hello", "config.word"));
    sandbox.write("first step/mount.yml", "- insert: [{id: mine, name: ./tool.js, config: {word: mounted}}]");
    assert_eq!(run("try --patch mount.yml --call hello {}").ok().stdout, "mounted\n");
    run("try ./lost.js --call hello {}").exits(1).says(&["lost.js: there is no such file"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn a_typescript_file_answers_several_calls_on_both_hosts() {
    let sandbox = Sandbox::with_real_host();
    sandbox.write("plugin.ts", "let count: number = 0\n".to_owned() + &tool("hello", "String(++count)"));
    sandbox.write("mount.yml", "- insert: [{id: mine, name: ./plugin.ts}]");
    for what in ["plugin.ts", "plugin.ts --profile web", "--patch mount.yml --profile web"] {
        assert_eq!(
            sandbox.run(&format!("try {what} --call hello {{}} --call hello {{}}")).ok().stdout,
            "1\n2\n"
        );
    }
}

#[test]
fn a_plugin_that_does_not_come_up_is_named_with_a_way_out() {
    let sandbox = with_minimal_host();
    let source = |source: &str| tutorial().file("index.js", source);
    for (package, words) in [
        (
            source("export function apply() { throw new Error('no luck') }"),
            ["row hello (hello) failed", "no luck"],
        ),
        (source(&tool("hello", "''").replace("output:", "result:")), ["row hello", "has no `output`"]),
        (
            source("export const inject = ['llm']; export function apply() {}"),
            ["waits for llm", "--profile web"],
        ),
        (
            source("import '@deepseek-ai/dsh-web-app'; export function apply() {}"),
            ["no package", "--profile web"],
        ),
        (source("export function apply() { process.exit(3) }"), ["did not come up", "code 3"]),
        (tutorial().peer("@deepseek-ai/dsh-tools", "^9.0.0"), ["^9.0.0", "--force"]),
    ] {
        write(&sandbox, &package);
        sandbox.refuses("try ./hello --call hello {}").says(&words).omits("    at ");
    }
    sandbox.run("try ./hello --force --call hello {}").ok();
}

#[cfg(unix)]
#[test]
fn a_signal_during_a_call_leaves_no_process_and_no_folder() {
    let sandbox = with_minimal_host();
    write(
        &sandbox,
        &tutorial().file("index.js", tool("hello", &format!("new Promise(() => {{ {SAY_PID} }})"))),
    );
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let mut running = with_own_temp(&sandbox, "try ./hello --call hello {}").start();
        let pid = next_pid(&mut running);
        assert_eq!(running.signal(signal), Some(code));
        assert!(!base::platform::is_running(pid) && left_in_temp(&sandbox).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_during_the_install_leaves_no_folder() {
    let sandbox = with_minimal_host();
    let (asked, was_asked) = std::sync::mpsc::channel();
    sandbox.registry.intercept(move |request| {
        if request.path == "/slow" {
            asked.send(()).unwrap();
            // The answer never comes.
            loop {
                std::thread::park();
            }
        }
        None
    });
    let mut running = with_own_temp(&sandbox, "try slow").start();
    was_asked.recv().unwrap();
    assert_eq!(left_in_temp(&sandbox).len(), 1);
    assert_eq!(running.signal("INT"), Some(130));
    assert!(left_in_temp(&sandbox).is_empty());
}
