use dshpin_layers::{Dialect, edit};

use crate::{file, layers, value};

const BUNDLE: &str = "- insert:
  - {id: a, name: p, config: {x: 1, home: !!js home(), list: [1, 2]}}
  - {id: b, name: p, disabled: true}
  - {id: computed, name: p, config: !!js all()}
  - {id: g, name: 'cordis:group', group: true, config: []}
- {id: g, config: [{id: hidden, name: p}]}
";
const TEMPLATE: &str = "# Your patch\n[]\n";

fn set(text: &str, row: &str, key: &str, new: &str) -> base::Result<String> {
    edit::set(&layers(&[BUNDLE]), text, file(), Dialect::default(), row, key, value(new))
}

fn unset(text: &str, row: &str, key: Option<&str>) -> base::Result<String> {
    edit::unset(&layers(&[BUNDLE]), text, file(), Dialect::default(), row, key)
}

#[test]
fn set_restates_the_config_and_unset_undoes_it() {
    let text = set(TEMPLATE, "a", "list.2", "3").unwrap();
    assert_eq!(
        text,
        "# Your patch\n- id: a\n  config:\n    x: 1\n    home: !!js home()\n    list:\n      - 1\n      - 2\n      - 3\n"
    );
    assert_eq!(unset(&text, "a", Some("list")).unwrap(), TEMPLATE);
    for (row, key) in
        [("a", "x"), ("a", "new.deep.key"), ("b", "new.key"), ("b", "disabled"), ("b", "config.disabled")]
    {
        let text = set(TEMPLATE, row, key, "false").unwrap();
        assert_eq!(unset(&text, row, Some(key)).unwrap(), TEMPLATE, "{key}");
        assert_eq!(unset(&text, row, None).unwrap(), TEMPLATE, "{key}");
    }
}

#[test]
fn set_edits_in_place_in_the_files_own_style() {
    for (before, after) in [
        (
            "- id: b # why\r\n  config:\r\n      x: 1 # one\r\n",
            "- id: b # why\r\n  config:\r\n      x: 2 # one\r\n",
        ),
        (
            "- id: b\n  inject: [s]\n\n# next\n- id: a\n",
            "- id: b\n  inject: [s]\n  config:\n    x: 2\n\n# next\n- id: a\n",
        ),
        ("[{id: b, config: {'y': 1}}]", "[{id: b, config: {'y': 1, x: 2}}]\n"),
        (
            "- insert:\n  - id: b\n    name: mine\n",
            "- insert:\n  - id: b\n    name: mine\n    config:\n      x: 2\n",
        ),
        ("- {id: b, name: other}\n", "- {id: b, name: other}\n- id: b\n  config:\n    x: 2\n"),
        ("# only comments\n", "# only comments\n- id: b\n  config:\n    x: 2\n"),
    ] {
        assert_eq!(set(before, "b", "x", "2").unwrap(), after);
    }
}

#[test]
fn a_group_is_edited_where_it_is_inserted() {
    let text = |extra: &str| {
        format!("- insert: [{{id: h, group: true, config: [{{id: c}}]{extra}}}]\n- {{id: c, x: 1}}\n")
    };
    assert_eq!(set(&text(""), "h", "disabled", "true").unwrap(), text(", disabled: true"));
}

#[test]
fn a_shared_value_changes_for_one_row_only() {
    let text = "- {id: a, config: &both {x: 1}}\n- {id: b, config: *both}\n";
    assert_eq!(
        set(text, "a", "x", "2").unwrap(),
        "- {id: a, config: &both {x: 2}}\n- {id: b, config: {x: 1}}\n"
    );
    assert_eq!(
        set(text, "b", "x", "2").unwrap(),
        "- {id: a, config: &both {x: 1}}\n- {id: b, config: {x: 2}}\n"
    );
    assert_eq!(unset(text, "a", None).unwrap(), "- {id: b, config: {x: 1}}\n");
}

#[test]
fn text_of_several_lines_does_not_swallow_a_comment() {
    let text = set("- id: b\n  config:\n    x: 1\n      # note\n", "b", "x", r#""one\ntwo""#).unwrap();
    assert_eq!(text, "- id: b\n  config:\n    x: \"one\\ntwo\"\n      # note\n");
}

#[test]
fn unset_never_brings_back_what_it_took_away() {
    let again = |text: String, key: &str| unset(&text, "a", Some(key)).unwrap();
    for key in ["x", "list", "config"] {
        let dropped = again(TEMPLATE.to_owned(), key);
        assert_ne!(dropped, TEMPLATE);
        assert_eq!(again(dropped.clone(), key), dropped);
    }
    let emptied = ["list.0"; 3].into_iter().fold(TEMPLATE.to_owned(), again);
    assert_eq!(value(&emptied), value("- {id: a, config: {x: 1, home: !!js home(), list: []}}"));
}

#[test]
fn unset_takes_away_what_a_bundle_sets() {
    assert_eq!(
        value(&unset(TEMPLATE, "a", Some("list")).unwrap()),
        value("- {id: a, config: {x: 1, home: !!js home()}}")
    );
    assert!(unset(TEMPLATE, "b", Some("disabled")).is_err());
    let own = "- insert:\n  - id: c\n    name: p\n";
    assert_eq!(unset(&format!("{own}    disabled: true\n"), "c", Some("disabled")).unwrap(), own);
    assert_eq!(unset("# Your patch\n- {id: gone, disabled: true}\n", "gone", None).unwrap(), TEMPLATE);
}

#[test]
fn edits_that_cannot_work_are_refused() {
    for (row, key, cause) in [
        ("nobody", "x", "no row"),
        ("computed", "x", "expression"),
        ("a", "x.y", "single value"),
        ("a", "list.7", "no place"),
        ("a", "x..", "not a key"),
        ("g", "x", "is a group"),
        ("hidden", "x", "no patch can reach"),
    ] {
        assert!(set(TEMPLATE, row, key, "1").unwrap_err().message.contains(cause), "{cause}");
    }
    assert!(unset(TEMPLATE, "a", Some("missing")).is_err());
    assert!(unset(TEMPLATE, "nobody", None).is_err());
}

#[test]
fn rows_are_inserted_and_removed_with_their_overrides() {
    let text = edit::insert_row(TEMPLATE, file(), "c", "@s/c").unwrap();
    assert_eq!(text, "# Your patch\n- insert:\n    - id: c\n      name: '@s/c'\n");
    assert!(edit::insert_row(&text, file(), "c", "other").is_err());
    let remove = |text: &str| edit::remove_rows(text, file(), |_, name| name == Some("@s/c")).unwrap();
    assert_eq!(remove(&set(&text, "c", "x", "1").unwrap()), TEMPLATE);
    let mixed = "- insert:\n  - {id: c, name: '@s/c'}\n  # stays\n  - {id: d, name: d}\n- {id: c, disabled: true}\n- {id: a, x: 1}\n";
    assert_eq!(remove(mixed), "- insert:\n  # stays\n  - {id: d, name: d}\n- {id: a, x: 1}\n");
}
