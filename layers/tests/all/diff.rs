use dshpin_layers::{Tree, diff, yaml};

use crate::{file, tree};

const BASE: &str = "- insert:
  - {id: a, name: p, config: {x: 1, y: {z: 2}, apiKey: one}}
  - {id: g, name: 'cordis:group', group: true, config: [{id: b, name: p}]}
";

/// Each change as `row kind by layer`, then its details.
fn summary(old: &Tree, new: &Tree) -> Vec<String> {
    let mut lines = Vec::new();
    for change in diff(old, new, false) {
        lines.push(format!("{} {:?} by {}", change.row, change.kind, change.layer));
        lines.extend(
            change.moved.map(|moved| format!("in {:?} after {:?}", moved.new.group, moved.new.after)),
        );
        lines.extend(change.state.map(|state| format!("{:?}", state.new)));
        for key in change.keys {
            let [old, new] = [key.old, key.new].map(|value| value.as_ref().map_or("-".into(), yaml::flow));
            lines.push(format!("{} {:?} {old} {new} by {}", key.key, key.kind, key.layer));
        }
    }
    lines
}

fn rows(list: &str) -> Tree {
    tree(&[&format!("- insert: {list}")])
}

#[test]
fn keys_are_credited_to_the_layer_that_changed_them() {
    let new = tree(&[
        BASE,
        "- {id: a, config: {x: 2, y: {}, apiKey: one}}",
        "- {id: a, config: {x: 2, y: {}, apiKey: two, w: 1}}",
    ]);
    assert_eq!(
        summary(&tree(&[BASE]), &new),
        [
            "a Changed by 2",
            "config.x Changed 1 2 by 2",
            "config.y.z Dropped 2 - by 2",
            "config.apiKey Changed '***' '***' by 3",
            "config.w Added - 1 by 3",
        ]
    );
    assert_eq!(diff(&tree(&[BASE]), &new, true)[0].keys[2].new, Some("two".into()));
}

#[test]
fn a_group_switches_its_rows_and_undoing_it_names_the_same_layer() {
    let (on, off) = (tree(&[BASE]), tree(&[BASE, "- {id: g, disabled: true}"]));
    assert_eq!(summary(&on, &off), ["g Changed by 2", "Disabled", "b Changed by 2", "Disabled"]);
    assert_eq!(summary(&off, &on), ["g Changed by 2", "Enabled", "b Changed by 2", "Enabled"]);
}

#[test]
fn only_the_fewest_rows_move() {
    let old = rows("[{id: a}, {id: b}, {id: c}, {id: d}, {id: g, group: true, config: []}]");
    let new = rows("[{id: b}, {id: c}, {id: g, group: true, config: [{id: d}]}, {id: a}]");
    assert_eq!(
        summary(&old, &new),
        ["d Changed by 1", "in Some(\"g\") after None", "a Changed by 1", "in None after Some(\"g\")"]
    );
}

#[test]
fn rows_without_a_unique_id_find_their_equals() {
    let old = rows("[{name: p, config: {x: 1}}, {name: p, config: {x: 2}}, {id: d, x: 1}]");
    let new = rows("[{name: p, config: {x: 2}}, {id: d, x: 0}, {id: d, x: 1}]");
    assert_eq!(summary(&old, &new), ["p Removed by 1", "d Added by 1", "x Added - 0 by 1"]);
}

#[test]
fn a_saved_dump_is_a_side() {
    let patched = tree(&[BASE, "- {id: a, disabled: true}"]);
    let saved = Tree::from_dump(&patched.dump().replace('\n', "\r\n"), file()).unwrap();
    assert_eq!(diff(&patched, &saved, true), []);
    assert_eq!(summary(&tree(&[BASE]), &saved), ["a Changed by 2", "Disabled"]);
}
