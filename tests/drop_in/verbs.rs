use crate::support::*;

fn with_bundles(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    names.iter().for_each(|name| sandbox.publish(Package::bundle(name, "1.0.0").dep("leaf", "^1.0.0")));
    sandbox
}

fn specs(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.read_json(sandbox.web("package.json"))["dependencies"].take()
}

#[test]
fn pnpms_aliases_and_flags_are_taken() {
    let sandbox = with_bundles(&["a"]);
    for (add, remove) in [
        ("add -w a", "remove -w"),
        ("-w i a --ignore-scripts --reporter=append-only", "rm"),
        ("install a --prefer-offline --save-prod", "uninstall"),
        ("add --workspace-root --loglevel error a", "un"),
    ] {
        sandbox.plugin(add).ok().says(&["+ a 1.0.0"]);
        sandbox.plugin(&format!("{remove} a")).ok().says(&["- a 1.0.0"]);
    }
    sandbox.run("plugin add -E a --profile=web").ok();
    assert_eq!(specs(&sandbox), json!({ "a": "1.0.0" }));
    for line in ["ls", "list --depth 0", "up", "upgrade -L", "i --no-frozen-lockfile"] {
        sandbox.plugin(line).ok();
    }
}

#[test]
fn other_verbs_get_a_clear_message() {
    let sandbox = Sandbox::new();
    sandbox.plugin("dedupe").exits(2).says(&["`dedupe` is not one of", "run pnpm in the profile's folder"]);
    sandbox.plugin("link ./a").exits(2).says(&["add link:DIR"]);
    sandbox.plugin("remvoe a").exits(2).says(&["did you mean remove?"]);
}

#[test]
fn update_stays_in_the_range_and_latest_leaves_it() {
    let sandbox = with_bundles(&["caret", "exact", "tilde"]);
    sandbox.plugin("add caret exact@1.0.0 tilde@~1.0.0 alias@npm:leaf").ok();
    for version in ["1.0.1", "1.1.0", "2.0.0"] {
        ["caret", "exact", "tilde"].iter().for_each(|name| sandbox.publish(Package::bundle(name, version)));
        sandbox.publish(Package::new("leaf", version));
    }
    let outdated = sandbox.plugin("outdated tilde --json").ok().json();
    assert_eq!(["current", "wanted", "latest"].map(|key| &outdated[0][key]), ["1.0.0", "1.0.1", "2.0.0"]);

    sandbox.plugin("update tilde").ok().omits("caret");
    sandbox.plugin("update").ok();
    let expected =
        json!({ "alias": "npm:leaf@^1.1.0", "caret": "^1.1.0", "exact": "1.0.0", "tilde": "~1.0.1" });
    assert_eq!(specs(&sandbox), expected);
    sandbox.plugin("update --latest").ok();
    let expected =
        json!({ "alias": "npm:leaf@^2.0.0", "caret": "^2.0.0", "exact": "2.0.0", "tilde": "~2.0.0" });
    assert_eq!(specs(&sandbox), expected);
    sandbox.plugin("outdated").ok().says(&["up to date"]);
    sandbox.refuses("plugin --profile web update carte").says(&["did you mean caret?"]);
}

#[test]
fn a_star_in_a_name_stands_for_any_text() {
    let names = ["@acme/one", "@acme/two", "other"];
    let sandbox = with_bundles(&names);
    sandbox.plugin("add @acme/one @acme/two other").ok();
    names.iter().for_each(|name| sandbox.publish(Package::bundle(name, "2.0.0")));
    for line in ["list @*/*o*", "outdated @acme/*", "update --latest @acme/*"] {
        sandbox.plugin(line).ok().says(&names[..2]).omits("other");
    }
    assert_eq!(specs(&sandbox), json!({ "@acme/one": "^2.0.0", "@acme/two": "^2.0.0", "other": "^1.0.0" }));
    sandbox.refuses("plugin --profile web update @nobody/*").says(&["does not have @nobody/*"]);
}

#[test]
fn adding_again_moves_a_package_only_with_a_tag_or_range() {
    let sandbox = with_bundles(&["a"]);
    sandbox.plugin("add a@~1.0.0").ok();
    sandbox.publish(Package::bundle("a", "2.0.0"));
    sandbox.plugin("add a").ok().says(&["nothing to change", "update a"]);
    sandbox.plugin("add a@latest").ok();
    assert_eq!(specs(&sandbox), json!({ "a": "~2.0.0" }));
    sandbox.plugin("update a@1.0.0").ok();
    assert_eq!(specs(&sandbox), json!({ "a": "1.0.0" }));
}

#[test]
fn list_says_when_all_rows_of_a_bundle_are_disabled() {
    let sandbox = Sandbox::new();
    let rows = "- insert:\n    - {id: one, name: pair}\n    - {id: two, name: pair}\n";
    sandbox.publish(Package::bundle("pair", "1.0.0").patch(rows));
    sandbox.plugin("add pair").ok();
    sandbox.write(sandbox.web("cordis.patch.yml"), "- {id: one, disabled: true}\n");
    sandbox.plugin("list pair").ok().says(&["enabled"]).omits("disabled");
    sandbox.write(".dsh/cordis.patch.yml", "- {id: two, disabled: true}\n");
    sandbox.plugin("list pair").ok().says(&["all rows disabled"]);
    assert_eq!(sandbox.plugin("list pair --json").ok().json()[0]["allRowsDisabled"], true);
}

#[test]
fn list_and_why_tell_what_is_there() {
    let sandbox = with_bundles(&["a", "b"]);
    sandbox.plugin("add b a").ok();
    let listed = sandbox.plugin("list --json").ok().json();
    assert_eq!([2, 3].map(|index| &listed[index]["name"]), ["b", "a"]);
    sandbox.plugin("list").ok().omits("leaf");
    sandbox.plugin("list --all").ok().says(&["leaf"]);
    assert_eq!(
        sandbox.plugin("why leaf").ok().stdout,
        "web > a@1.0.0 > leaf@1.0.0\nweb > b@1.0.0 > leaf@1.0.0\n"
    );
    sandbox.plugin("why @deepseek-ai/cordis").ok().says(&["host > "]);
    sandbox.refuses("plugin --profile web why laef").says(&["did you mean leaf?"]);
}

#[test]
fn bundles_are_turned_off_and_on_and_moved() {
    let sandbox = with_bundles(&["a", "b", "c"]);
    sandbox.run("plugin --profile mine add a b leaf").ok();
    let after = |line: &str| {
        sandbox.run(&format!("plugin --profile mine {line}")).ok();
        let dump = sandbox.run("mine --dump-config").ok().stdout;
        dump.lines().filter_map(|line| line.strip_prefix("- id: ")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(after("disable a"), "tools b");
    assert_eq!(after("add c"), "tools b c");
    assert_eq!(after("enable a"), "tools b c a");
    assert_eq!(after("move a --before c"), "tools b a c");
    assert_eq!(after("move b --after a"), "tools a b c");
    assert_eq!(after("move c --first"), "c tools a b");
    assert_eq!(after("move c --last"), "tools a b c");
    for line in ["enable leaf", "enable nope", "disable nope", "move a --before nope", "remove nope"] {
        sandbox.refuses(&format!("plugin --profile mine {line}"));
    }
}

#[test]
fn a_frozen_install_refuses_what_was_not_locked() {
    let sandbox = with_bundles(&["a"]);
    sandbox.plugin("install").ok();
    let edited = sandbox.read(sandbox.web("package.json")).replace("{}", r#"{"a": "1"}"#);
    sandbox.write(sandbox.web("package.json"), edited);
    sandbox.refuses("plugin --profile web install --frozen-lockfile").says(&["out of date"]);
    sandbox.plugin("install").ok().says(&["+ row a"]);
    sandbox.plugin("install --frozen-lockfile").ok();
}
