use std::collections::BTreeMap;

use super::helpers::*;
use crate::support::*;

fn diff(sandbox: &Sandbox, arguments: &str) -> String {
    sandbox.run(&format!("config diff {arguments}")).ok().stdout.replace('\\', "/")
}

const EDITS: &str = "\
- id: tools
  config: {mode: code, extra: [1]}
- id: greeter
  disabled: true
- insert:
    - {id: second, name: greeter, config: {word: 你好}}
";

#[test]
fn one_side_shows_what_the_users_layers_change() {
    let sandbox = with_greeter();
    sandbox.run("config diff web --exit-code").ok().says(&["there is no difference"]);
    sandbox.set_patch(EDITS);
    assert_eq!(
        diff(&sandbox, "web"),
        "\
~ row tools [profiles/web/cordis.patch.yml]
    ~ config.mode: native -> code
    - config.retries: 2 (dropped)
    + config.extra: [1]
~ row greeter [profiles/web/cordis.patch.yml]
    enabled -> disabled
+ row second [profiles/web/cordis.patch.yml]
    + name: greeter
    + config.word: 你好
"
    );
    sandbox.run("config diff web --exit-code").exits(1);
}

#[test]
fn with_a_patch_one_side_shows_only_what_that_changes() {
    let sandbox = with_greeter();
    sandbox.set_patch(EDITS);
    sandbox.write("try.yml", "- id: webserver\n  config: {port: 1}\n");
    sandbox.run("config diff web --patch try.yml").ok().says(&["try.yml]", "3080 -> 1"]).omits("greeter");
    sandbox.run("config diff web web --patch try.yml").ok().says(&["3080 -> 1"]);
}

#[test]
fn two_profiles_differ_in_host_packages_and_order() {
    let sandbox = with_greeter();
    sandbox.run("profile copy web next").ok();
    sandbox.publish_host("0.1.1-rc.2");
    sandbox.publish(Package::new("leaf", "1.1.0"));
    sandbox.run("host use 0.1.1-rc.2 --profile next").ok();
    sandbox.run("plugin --profile next update leaf").ok();
    sandbox.run("plugin --profile next move greeter --before @deepseek-ai/dsh-base").ok();
    assert_eq!(
        diff(&sandbox, "web next"),
        "\
~ host 0.1.0-rc.8 -> 0.1.1-rc.2
~ leaf 1.0.0 -> 1.1.0
~ row greeter [greeter]
    moved from after webserver to first
"
    );
    let report = sandbox.run("config diff web next --json").ok().json();
    assert_eq!(report["host"], json!([HOST, "0.1.1-rc.2"]));
    assert_eq!(report["packages"][0]["new"], "1.1.0");
    assert_eq!(report["rows"][0]["moved"]["old"]["after"], "webserver");
}

#[test]
fn a_history_entry_has_the_bundles_of_its_day() {
    let sandbox = with_greeter();
    let patch = "- insert:\n    - {id: greeter, name: greeter, config: {loud: true}}\n";
    sandbox.publish(Package::bundle("greeter", "1.1.0").patch(patch));
    sandbox.plugin("update").ok();
    sandbox.registry.stop();
    let before = Sandbox::files_in(&sandbox.web(""));
    assert_eq!(
        diff(&sandbox, "web@1 web"),
        "~ greeter 1.0.0 -> 1.1.0\n- leaf 1.0.0\n~ row greeter [greeter]\n    + config.loud: true\n"
    );
    assert_eq!(diff(&sandbox, "web@2 web"), "");
    assert!(before == Sandbox::files_in(&sandbox.web("")));
    sandbox.refuses("config diff web@9 web").says(&["no entry 9"]);
}

#[test]
fn a_saved_dump_is_a_side_however_it_was_saved() {
    let sandbox = with_greeter();
    let dump = sandbox.run("web --dump-config").ok().stdout;
    let from_powershell = format!("\u{feff}{}", dump.replace('\n', "\r\n"));
    sandbox.write("saved.yml", &dump);
    sandbox.write("utf16.txt", from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.set_patch(EDITS);
    assert_eq!(diff(&sandbox, "saved.yml web"), diff(&sandbox, "web"));
    assert_eq!(diff(&sandbox, "saved.yml utf16.txt"), "");
}

#[test]
fn a_side_that_is_none_of_these_is_explained() {
    let sandbox = with_greeter();
    sandbox.write("patch.yml", "- id: greeter\n  disabled: true\n");
    sandbox.write("team/package.json", "{}");
    sandbox.refuses("config diff patch.yml web").says(&["not a saved dump", "--patch"]);
    sandbox.refuses("config diff patch.yml").says(&["name a second side"]);
    sandbox.refuses("config diff absent.yml web").says(&["no such file"]);
    sandbox.refuses("config diff web ./team").says(&["this is no profile"]);
    sandbox.refuses("config diff wbe web").says(&["did you mean web?"]);
}

#[test]
fn of_a_long_text_only_the_lines_that_differ_are_shown() {
    let sandbox = with_greeter();
    let prompt = |rule: &str| {
        let same = "      A line that both sides have, and that is long enough to matter.\n".repeat(3);
        format!("- id: greeter\n  config:\n    prompt: |\n{same}      {rule}\n{same}")
    };
    sandbox.set_patch(&prompt("Be brief."));
    sandbox.write("try.yml", prompt("Be thorough."));
    assert!(
        diff(&sandbox, "web --patch try.yml")
            .ends_with("    ~ config.prompt:\n      - Be brief.\n      + Be thorough.\n")
    );
}

#[test]
fn colour_is_for_terminals() {
    let sandbox = with_greeter();
    sandbox.set_patch(EDITS);
    sandbox.run("config diff web").ok().omits("\x1b");
    let forced =
        sandbox.command("config diff web").env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").finish();
    forced.ok().says(&["\x1b[32m+ ", "\x1b[31m"]);
}

#[test]
#[ignore = "needs Node 24 and the real host"]
fn web_against_headless_fits_the_official_dumps_and_80_columns() {
    let sandbox = Sandbox::with_real_host();
    let shown = diff(&sandbox, "web headless");
    // The text of each row by its id, with no help from dshpin's own parser.
    let [web, headless] = ["web", "headless"].map(|profile| {
        let dump =
            tools::official_dsh(&sandbox, &format!("--profile {profile} --dump-config")).finish().ok().stdout;
        let rows: String =
            dump.lines().filter(|line| !line.starts_with("# ==")).flat_map(|line| ["\n", line]).collect();
        let rows = rows.split("\n- id: ").skip(1).map(|row| row.split_once('\n').unwrap());
        rows.map(|(id, rest)| (id.to_owned(), rest.to_owned())).collect::<BTreeMap<_, _>>()
    });
    let sign = |id| match (web.get(id), headless.get(id)) {
        (Some(_), None) => Some("-"),
        (None, _) => Some("+"),
        (old, new) => (old != new).then_some("~"),
    };
    let expected: BTreeMap<_, _> =
        web.keys().chain(headless.keys()).filter_map(|id| Some((id.as_str(), sign(id)?))).collect();
    let headings = shown.lines().filter_map(|line| line.split_once(" row "));
    let found: BTreeMap<_, _> =
        headings.map(|(sign, rest)| (rest.split(' ').next().unwrap(), sign)).collect();

    assert_eq!(found, expected);
    assert!(shown.contains("~ row tool-fs [@deepseek-ai/dsh-web-app]\n    disabled -> enabled\n"), "{shown}");
    assert!(shown.ends_with("\n56 rows removed, 23 changed, 2 added\n"), "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
}
