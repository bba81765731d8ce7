use dshpin_layers::Action::*;
use dshpin_layers::{Action, Dialect, Explanation, explain};

use crate::{layers, value};

fn ask(row: &str, key: Option<&str>) -> base::Result<Explanation> {
    let layers = layers(&[
        "- {id: agent, config: {x: 9}}\n- insert:\n  - id: agent\n    name: p\n    config:\n      x: 1\n      a.b: [5, 6]\n      token: t0\n",
        "- id: agent\n  config:\n    x: 2\n    token: t1\n",
        "- {id: agent, name: other, config: {x: 3}}\n- {id: agent, disabled: true}\n",
    ]);
    explain(&layers, Dialect::default(), row, key, false)
}

fn touches(explanation: &Explanation) -> Vec<(&str, usize, Action, bool)> {
    explanation
        .touches
        .iter()
        .map(|touch| (touch.label.as_str(), touch.line, touch.action, touch.won))
        .collect()
}

#[test]
fn a_key_lists_each_entry_and_the_winner() {
    let x = ask("agent", Some("x")).unwrap();
    assert_eq!(
        touches(&x),
        [
            ("1", 1, Unmatched, false),
            ("1", 6, Inserted, false),
            ("2", 3, Set, true),
            ("3", 1, Skipped, false)
        ]
    );
    assert_eq!((x.key.as_deref(), x.value), (Some("config.x"), Some(value("2"))));
}

#[test]
fn a_dropped_key_with_dots_is_still_found() {
    let item = ask("agent", Some("a.b.1")).unwrap();
    assert_eq!(touches(&item), [("1", 7, Inserted, false), ("2", 2, Dropped, true)]);
    assert_eq!((&item.touches[0].value, &item.value), (&Some(value("6")), &None));
}

#[test]
fn a_whole_row_has_a_winner_for_each_key_and_no_secrets() {
    let row = ask("agent", None).unwrap();
    assert_eq!(
        row.touches.iter().map(|touch| touch.won).collect::<Vec<_>>(),
        [false, false, true, false, true]
    );
    assert_eq!(row.touches[2].dropped, ["a.b"]);
    let json = serde_json::to_string(&(row, ask("agent", Some("token")).unwrap())).unwrap();
    assert!(!json.contains("t0") && !json.contains("t1"), "{json}");
}

#[test]
fn an_unknown_row_gets_a_suggestion() {
    assert_eq!(ask("agnet", None).unwrap_err().hint.unwrap(), "did you mean `agent`?");
}
