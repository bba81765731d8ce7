//! `check DIR`.

use super::*;

/// With the stand-in host in the store.
fn with_host() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    sandbox
}

fn demo() -> Package {
    Package::bundle("demo", "1.0.0")
}

fn importing(source: &str) -> Package {
    demo().file("index.js", format!("{source}\nexport function apply() {{}}\n"))
}

fn inserting(row: &str) -> Package {
    demo().patch(&format!("- insert:\n    - {row}\n"))
}

fn check(sandbox: &Sandbox, package: &Package, flags: &str) -> Output {
    base::files::remove(&sandbox.root.join("demo")).unwrap();
    write(sandbox, package);
    sandbox.run(&format!("check demo {flags}"))
}

#[test]
fn what_is_certain_to_fail_and_credentials_are_errors() {
    let sandbox = with_host();
    for (package, words) in [
        (demo().set("/files", json!(["index.js"])), "hint: list it under `files`"),
        (
            importing("import './a.js'").file("a.js", "").file(".npmignore", "a.js"),
            "index.js:1: cannot import",
        ),
        (demo().set("/main", "lib/main.js").without("index.js"), "hint: build it"),
        (importing("import 'left-pad'"), "left-pad is used but not declared"),
        (importing("import { gone } from '@deepseek-ai/dsh-tools'"), "no export `gone` in host 0.1.0-rc.8"),
        (demo().dep("util", "workspace:*"), "the package is in no workspace"),
        (inserting("{id: tools, name: demo}"), "`tools` is used by both the host and demo"),
        (
            inserting("{id: a, name: demo, config: {b: !!js 1 +}}"),
            "cordis.patch.yml:2: the `!!js` expression of `b`",
        ),
        (inserting("{id: a, name: demo, config: {apiKey: sk-hunter2hunter2}}"), "apiKey holds a secret"),
        (demo().file(".env", "KEY=hunter2"), ".env:1: this file holds what looks like a secret"),
    ] {
        check(&sandbox, &package, "").exits(1).says(&[words, "1 error,"]).omits("hunter2");
    }
}

#[test]
fn the_rest_warns_and_fails_only_with_strict() {
    let sandbox = with_host();
    for (package, words) in [
        (importing("import '@deepseek-ai/dsh-tools'"), "used but not declared"),
        (importing("import 'left-pad'").dep("other", "1"), "left-pad is used but not declared"),
        (demo().dep("@deepseek-ai/dsh-tools", HOST), "move it to `peerDependencies`"),
        (demo().peer("@deepseek-ai/dsh-tools", "^0.2.0"), "excludes host 0.1.0-rc.8"),
        (inserting("{id: a, name: demo, config: {dir: /home/me/data}}"), "absolute path"),
        (inserting("{id: webserver, name: demo}"), "`webserver` is used by both"),
    ] {
        check(&sandbox, &package, "").ok().says(&[words, "0 errors, 1 warning"]);
        sandbox.run("check demo --strict").exits(1);
    }
}

#[test]
fn a_file_that_is_not_packed_is_not_checked() {
    let package = demo().set("/files", json!(["cordis.patch.yml"])).file(".env", "KEY=hunter2");
    assert_eq!(check(&with_host(), &package, "--strict").ok().stdout, "no problem found\n");
}

#[test]
fn a_build_that_git_ignores_needs_a_prepare_script() {
    let sandbox = with_host();
    sandbox.program("git").args(["init", "--quiet"]).finish().ok();
    sandbox.write(".gitignore", "index.js\n");
    check(&sandbox, &demo(), "").ok().says(&["an install from git would lack index.js"]);
    check(&sandbox, &demo().set("/scripts/prepare", "tsc"), "--strict").ok();
}

#[test]
fn fix_writes_the_missing_peers_in_the_style_of_the_file() {
    let sandbox = with_host();
    let manifest = "{\r\n\t\"name\": \"demo\",\r\n\t\"version\": \"1.0.0\",\r\n\t\"type\": \"module\",\r\n\t\"main\": \"index.js\"";
    let plain =
        importing("import '@deepseek-ai/dsh-tools'").file("package.json", format!("{manifest}\r\n}}\r\n"));
    check(&sandbox, &plain, "--fix --strict").ok().says(&["made @deepseek-ai/dsh-tools ^0.1.0-rc.8 a peer"]);
    let peers = "\t\"peerDependencies\": {\r\n\t\t\"@deepseek-ai/dsh-tools\": \"^0.1.0-rc.8\"\r\n\t}";
    assert_eq!(
        std::fs::read_to_string(sandbox.root.join("demo/package.json")).unwrap(),
        format!("{manifest},\r\n{peers}\r\n}}\r\n")
    );

    for field in ["dependencies", "optionalDependencies"] {
        check(&sandbox, &demo().listed(field, "@deepseek-ai/cordis", "^4.0.0"), "--fix --strict").ok();
        assert_eq!(
            sandbox.read_json("demo/package.json")["peerDependencies"]["@deepseek-ai/cordis"],
            "^4.0.0"
        );
    }
}

#[test]
fn findings_come_as_json_too() {
    let found = check(&with_host(), &importing("\nimport './gone.js'"), "--json").exits(1).json();
    assert_eq!(
        (&found["findings"][0]["severity"], &found["findings"][0]["line"]),
        (&json!("error"), &json!(2))
    );
}

#[test]
fn boot_finds_what_only_running_shows() {
    let sandbox = with_minimal_host();
    check(&sandbox, &demo(), "--boot").ok().says(&["active   demo\nno problem found"]);
    let waiting = importing("export const inject = ['database']");
    check(&sandbox, &waiting, "--boot").exits(1).says(&["row demo (demo) waits for database"]);
}

#[test]
fn an_install_refuses_a_plugin_whose_dependency_cannot_load() {
    let sandbox = with_host();
    sandbox.publish(Package::new("widgets", "1.0.0").peer("react", "*").file("index.js", "import 'react'"));
    sandbox.publish(importing("import 'widgets'").dep("widgets", "1"));
    sandbox.refuses("plugin --profile web add demo").says(&["react is not installed"]);
    sandbox.publish(Package::new("react", "1.0.0"));
    sandbox.plugin("add react demo").ok();
}
