//! The commands of the manual and of hints, typed into Windows' cmd.

use std::os::windows::process::CommandExt;
use std::path::Path;

use crate::support::*;

/// Runs a line in a folder of the sandbox, with the dshpin under test on PATH.
fn types(sandbox: &Sandbox, folder: &str, line: &str) -> Output {
    let bin = Path::new(env!("CARGO_BIN_EXE_dshpin")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let mut cmd = sandbox.program("cmd");
    cmd.env("PATH", path).current_dir(sandbox.root.join(folder));
    cmd.raw_arg(format!(r#"/d /s /c "{line}""#)).finish()
}

/// Types the first dshpin command that `line` advises with `verb` in it.
#[track_caller]
fn follows(sandbox: &Sandbox, line: &str, verb: &str) -> Output {
    let Output { stdout, stderr, .. } = types(sandbox, "", line);
    let output = stdout + &stderr;
    let hint = output.split('`').find(|piece| piece.starts_with("dshpin ") && piece.contains(verb));
    types(sandbox, "", hint.unwrap_or_else(|| panic!("`{line}` advises no `{verb}`:\n{output}")))
}

/// The dshpin commands in the manual that have more than plain words, less what it says to leave out in cmd.
fn commands_with_signs() -> Vec<String> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = [base::files::children(&top.join("docs")), base::files::children(&top)].concat();
    let pages = pages.iter().filter(|page| page.extension().is_some_and(|ending| ending == "md"));
    let text: String = pages.map(|page| base::text::read(page).unwrap()).collect();
    let commands = text.lines().filter_map(|line| line.strip_prefix("$ dshpin "));
    let commands = commands.map(|line| line.split("  #").next().unwrap().replace('\'', "\""));
    let commands = commands.flat_map(|line| Vec::from_iter(line.split(" && dshpin ").map(str::to_owned)));
    commands.filter(|line| line.contains(|c: char| !c.is_alphanumeric() && !" -./".contains(c))).collect()
}

#[test]
fn the_manuals_commands_keep_their_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("show.js", "console.log(JSON.stringify(process.argv.slice(2)))");
    let commands = commands_with_signs();
    assert!(commands.iter().any(|line| line.contains("--call")), "{commands:?}");
    for line in commands {
        // Every second piece is in quotes.
        let pieces = line.split('"').enumerate();
        let words = pieces.flat_map(|(index, piece)| match index % 2 {
            0 => piece.split_whitespace().collect(),
            _ => vec![piece],
        });
        let shown = types(&sandbox, "", &format!("node show.js {line}")).ok().json();
        assert_eq!(shown, json!(Vec::from_iter(words)), "dshpin {line}");
    }
}

#[test]
fn a_call_takes_its_arguments_inline_and_from_a_file_that_echo_wrote() {
    let mut sandbox = Sandbox::mirroring();
    sandbox.store = tools::cache().join("minimal-store");
    Package::from_folder(&fixture("text-stats")).write_to(&sandbox.root.join("my plugins/stats"));
    types(&sandbox, "", r#"echo {"text": "one two three"}> "my words.json""#).ok();
    let calls = [r#""{text: one two three}""#, r#""@my words.json""#, r#""@~/my words.json""#];
    let answers = calls.map(|it| {
        types(&sandbox, "", &format!(r#"dshpin try "./my plugins/stats" --call text_stats {it}"#)).ok().stdout
    });
    assert!(answers[0].contains("3 words") && answers.iter().all(|it| *it == answers[0]), "{answers:?}");

    // cmd leaves the single quotes of sh, and takes JSON's double ones.
    let as_in_sh = r#"dshpin try "./my plugins/stats" --call text_stats '{"text":"one"}'"#;
    types(&sandbox, "", as_in_sh).exits(2).says(&["not JSON", "@FILE"]);
}

#[test]
fn a_range_an_expression_and_a_path_below_the_home_arrive_whole() {
    let sandbox = Sandbox::new();
    ["2.0.0", "2.1.0"].iter().for_each(|version| sandbox.publish(Package::bundle("memo", version)));
    types(&sandbox, "", r#"dshpin plugin --profile web add "memo@^2.0.0""#).ok();
    assert_eq!(sandbox.installed("memo").unwrap(), "2.1.0");
    types(&sandbox, "", r#"dshpin config set --profile web tools apiKey "!!js process.env.API_KEY""#).ok();
    assert!(sandbox.read(sandbox.web("cordis.patch.yml")).contains("apiKey: !!js process.env.API_KEY"));
    types(&sandbox, "", "dshpin profile export web -o ~/web.tgz && dshpin profile import ~/web.tgz two").ok();
    assert!(sandbox.root.join("web.tgz").exists() && sandbox.home.join("profiles/two/dshpin.lock").exists());
}

#[test]
fn hints_name_a_profile_or_a_projects_folder_with_spaces_and_an_ampersand() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("native", "1.0.0").set("/scripts/install", "echo done> built"));
    follows(&sandbox, r#"dshpin --profile "R&D work" --dump-config"#, "profile init").ok();
    std::fs::create_dir(sandbox.root.join("R&D shop")).unwrap();
    types(&sandbox, "R&D shop", &format!("dshpin init --host {HOST}")).ok();

    let project = sandbox.root.join(r"R&D shop\.dsh\profile");
    // A final backslash has to be doubled, or it hides the quote.
    let profiles = [
        ("R&D work".to_owned(), sandbox.home.join("profiles/R&D work")),
        (format!(r"{}\\", sandbox.root.join("R&D shop").display()), project),
    ];
    for (name, folder) in profiles {
        follows(&sandbox, &format!(r#"dshpin plugin --profile "{name}" add native"#), "approve-builds").ok();
        assert!(folder.join("node_modules/native/built").exists());
        sandbox.write(folder.join("cordis.patch.yml"), "- {id: tools, disabled: true}\n");
        let check = format!(r#"dshpin lock --profile "{name}" --check"#);
        follows(&sandbox, &check, "lock").ok();
        types(&sandbox, "", &check).ok();
    }
}
