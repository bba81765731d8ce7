//! `config set` and `config unset`.

use super::helpers::*;
use crate::support::*;

fn set(sandbox: &Sandbox, row_and_key: &str, value: &str) -> Output {
    sandbox.command(&format!("config set --profile web {row_and_key}")).arg(value).finish()
}

fn value_of(sandbox: &Sandbox, row_and_key: &str) -> serde_json::Value {
    sandbox.run(&format!("config explain --profile web {row_and_key} --json")).ok().json()["value"].clone()
}

#[test]
fn set_restates_the_other_keys_and_unset_takes_it_all_back() {
    let sandbox = Sandbox::new();
    let patch = "- insert:\n    - id: app\n      name: app\n      config:\n        host: !!js ctx.host ?? 'local'\n        port: 1\n";
    sandbox.publish(Package::bundle("app", "1.0.0").patch(patch));
    sandbox.plugin("add app").ok();
    let before = sandbox.read(sandbox.web(PATCH));

    set(&sandbox, "app port", "2").ok().says(&["~ config.port: 1 -> 2"]).omits("host");
    let entry = "- id: app\n  config:\n    host: !!js ctx.host ?? 'local'\n    port: 2\n";
    assert_eq!(sandbox.read(sandbox.web(PATCH)), before.replace("[]\n", entry));
    sandbox.run("lock --profile web --check").ok();

    sandbox.run("config unset --profile web app port").ok().says(&["2 -> 1"]);
    assert_eq!(sandbox.read(sandbox.web(PATCH)), before);
    sandbox.run("config unset --profile web app port").ok().says(&["- config.port: 1 (dropped)"]);
    assert_eq!(value_of(&sandbox, "app config"), json!({ "host": { "__jsExpr": "ctx.host ?? 'local'" } }));
    sandbox.run("config unset --profile web app").ok();
    assert_eq!(sandbox.read(sandbox.web(PATCH)), before);
}

#[test]
fn only_the_value_changes_in_an_awkward_file() {
    let sandbox = with_greeter();
    for before in [
        "# top\n\n-   id: tools # why\n    config:\n        # 重试\n        retries: 7 # few\n        mode: \"native\"\n# end\n",
        "- id: tools\r\n  config:\r\n    mode: native\r\n    retries: 7\r\n",
        "- id: tools\r  config:\r    retries: 7\r",
        "[{id: tools, config: {mode: native, retries: 7}}] # one line\n",
        "---\n- {\"id\": \"tools\", \"config\": {\"retries\": 7}}\n...\n",
        "- id: tools\n  config: {retries: 1}\n- id: tools\n  config: {retries: 7}\n",
        "  - config:\n      retries: 7\n      text: |\n        # no comment\n    id: tools\n",
    ] {
        sandbox.set_patch(before);
        set(&sandbox, "tools retries", "8").ok();
        assert_eq!(sandbox.read(sandbox.web(PATCH)), before.replace('7', "8"));
    }
}

#[test]
fn a_file_that_the_host_would_misread_is_mended_and_keeps_its_comments() {
    let sandbox = with_greeter();
    let utf16: Vec<_> = "\u{feff}# 注释\r\n[]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for before in ["# 注释\n".as_bytes(), "# 注释\n[]\n- id: greeter\n  disabled: true\n".as_bytes(), &utf16]
    {
        sandbox.write(sandbox.web(PATCH), before);
        set(&sandbox, "tools retries", "8").ok();
        assert!(std::fs::read_to_string(sandbox.web(PATCH)).unwrap().starts_with("# 注释"));
        assert_eq!(value_of(&sandbox, "tools config"), json!({ "mode": "native", "retries": 8 }));
    }
}

#[test]
fn rows_that_share_an_anchor_are_set_one_at_a_time() {
    let sandbox = with_greeter();
    for (row, other) in [("tools", "greeter"), ("greeter", "tools")] {
        sandbox.set_patch("- id: tools\n  config: &shared {retries: 7}\n- id: greeter\n  config: *shared\n");
        set(&sandbox, &format!("{row} retries"), "8").ok();
        assert_eq!([row, other].map(|row| value_of(&sandbox, &format!("{row} retries"))), [8, 7]);
    }
}

#[test]
fn values_keep_what_was_typed() {
    let sandbox = with_greeter();
    for (typed, meant) in [
        ("-0.5", json!(-0.5)),
        ("false", json!(false)),
        ("no", json!("no")),
        ("", json!("")),
        ("007", json!("007")),
        ("12345678901234567890", json!("12345678901234567890")),
        ("a: b # c", json!("a: b # c")),
        ("C:\\用户 a\\x", json!("C:\\用户 a\\x")),
        ("two\nlines", json!("two\nlines")),
        ("[a, {b: 1}]", json!(["a", { "b": 1 }])),
        ("!!js ready ? 1 : 2", json!({ "__jsExpr": "ready ? 1 : 2" })),
    ] {
        set(&sandbox, "greeter a.b", typed).ok();
        assert_eq!(value_of(&sandbox, "greeter a.b"), meant);
    }
    set(&sandbox, "--string greeter a.b", "1.10").ok();
    assert_eq!(value_of(&sandbox, "greeter a.b"), "1.10");
    sandbox.refuses("config set --profile web greeter a [1,").says(&["--string"]);
    set(&sandbox, "greeter a", "!!js 1 +").exits(1).says(&["cordis.patch.yml:"]);
    sandbox.refuses("config set --profile web greeter a !!js").says(&["no expression"]);
    sandbox.refuses("config set --profile web greeter a.b.c 1").says(&["a single value"]);
}

#[test]
fn disabled_takes_only_a_switch() {
    let sandbox = with_greeter();
    sandbox.refuses("config set --profile web greeter disabled no").says(&["true, false"]);
    set(&sandbox, "greeter disabled", "true").ok().says(&["enabled -> disabled"]);
    set(&sandbox, "greeter disabled", "!!js !process.env.GREET").ok().says(&["true -> !!js"]);
    sandbox.run("config unset --profile web greeter disabled").ok();
    assert_eq!(sandbox.run("config diff web").ok().stdout, "");
}

#[test]
fn set_says_when_a_later_layer_has_the_last_word() {
    let sandbox = with_greeter();
    let home_patch = "- id: tools\n  config: {token: hunter2}\n- insert:\n    - {id: mine, name: greeter}\n";
    sandbox.write(sandbox.home.join(PATCH), home_patch);
    set(&sandbox, "tools retries", "8")
        .ok()
        .says(&["cordis.patch.yml:2: this later layer overrides the change"]);
    assert!(!sandbox.read(sandbox.web(PATCH)).contains("hunter2"));
    set(&sandbox, "greeter word", "hi").ok().omits("later layer");
    sandbox.refuses("config set --profile web mine word hi").says(&["cordis.patch.yml:4", "cannot reach it"]);
}

#[test]
fn a_dry_run_a_slip_and_a_broken_patch_change_nothing() {
    let sandbox = with_greeter();
    let before = Sandbox::files_in(&sandbox.web(""));
    set(&sandbox, "--dry-run tools retries", "8").ok().says(&["2 -> 8"]);
    assert!(before == Sandbox::files_in(&sandbox.web("")));
    sandbox.refuses("config set --profile web greter a 1").says(&["did you mean `greeter`?"]);
    sandbox.refuses("config unset --profile web tools absent").says(&["has no `config.absent`"]);
    sandbox.set_patch("- id: tools\n  config:\n    a: !!js ready ? 1 : 2\n");
    sandbox.refuses("config set --profile web tools b 1").says(&["cordis.patch.yml:3", "quote"]);
}

#[test]
#[cfg(unix)]
fn a_patch_that_is_a_dangling_link_stays_a_link() {
    let (sandbox, target) = (with_greeter(), "dotfiles/web.yml");
    std::fs::remove_file(sandbox.web(PATCH)).unwrap();
    std::os::unix::fs::symlink(sandbox.root.join(target), sandbox.web(PATCH)).unwrap();
    sandbox.run("config set --profile web tools retries 5").ok();
    assert!(sandbox.web(PATCH).is_symlink() && sandbox.read(target).contains("retries: 5"));
}
