//! Help, colour and pipes.

use std::process::Stdio;

use crate::support::*;

#[test]
fn every_command_and_argument_has_help() {
    let (sandbox, mut pending, mut seen) = (Sandbox::new(), vec![String::new()], 0);
    while let Some(command) = pending.pop() {
        let help = sandbox.run(&format!("{command} --help")).ok().stdout;
        let is_bare = |line: &&str| !line.trim().is_empty() && line.ends_with("  ");
        assert_eq!(help.lines().find(is_bare), None, "in `{command} --help`");
        let listed =
            help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|l| !l.is_empty());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        pending.extend(
            names.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")),
        );
        seen += 1;
    }
    assert!(seen > 40);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().run(&format!("completions {shell}")).ok().says(&["rollback", "frozen-lockfile"]);
    }
}

#[test]
fn a_pipe_gets_no_colour_or_progress_and_a_package_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("memo", "1.0.0").set("/description", "\u{1b}[2Jcleared"));
    let added = sandbox.plugin("add memo").ok().omits("\u{1b}");
    assert_eq!(added.stderr, "note: created profile web\n");
    sandbox.plugin("view memo").ok().says(&["cleared"]).omits("\u{1b}");
}

#[test]
fn a_packages_text_cannot_break_or_reorder_a_line() {
    let (sandbox, odd) = (Sandbox::new(), "a\nerror: forged\u{202e}b\u{9b}c");
    let patch = format!(
        "- insert:\n  - {{id: {0}, name: memo}}\n- {{id: {1}}}\n",
        json!(odd),
        json!(format!("{odd}?"))
    );
    let memo = Package::bundle("memo", "1.0.0").set("/description", odd).set("/scripts/postinstall", odd);
    sandbox.publish(memo.patch(&patch.replace('\u{9b}', "\\x9b")));
    for line in ["view memo", "add memo --dry-run", "view memo --json", "add memo --dry-run --json"] {
        let escaped =
            if line.ends_with("json") { r"forged\u202eb\u009bc" } else { r"forged\u{202e}b\u{9b}c" };
        sandbox.plugin(line).ok().says(&[escaped]).omits("\nerror").omits("\u{202e}").omits("\u{9b}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new();
    for line in ["web --dump-config", "plugin --profile web list", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{line}");
    }
}

#[test]
fn a_slip_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    sandbox.run("plugn").exits(2).says(&["did you mean plugin?"]);
    sandbox.run("wbe").exits(1).says(&["did you mean web?"]);
    sandbox.run("config explain --profile web tols").exits(1).says(&["did you mean `tools`?"]);
    sandbox.plugin("add -D memo").exits(2).says(&["hint: leave out -D"]);
}
