//! These run on a test thread's 2 MiB stack.

use dshpin_layers::{Dialect, Tree, compose, diff, yaml};

use crate::{file, read, tree};

fn refusal(text: &str) -> String {
    read(text).unwrap_err().message
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn aliases_cannot_multiply_without_bound() {
    for first in ["x".to_owned(), "x".repeat(100_000)] {
        let level = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
        let text = format!("- &a0 {first}\n") + &(0..12).map(level).collect::<String>();
        assert!(refusal(&text).contains("aliases expanded"));
    }
}

#[test]
fn nesting_is_limited_however_it_is_reached() {
    assert!(yaml::parse(&nested(yaml::MAX_DEPTH), file()).is_ok());
    let through_alias = format!("- &a {}\n- [[*a]]\n", nested(yaml::MAX_DEPTH - 2));
    for text in [nested(yaml::MAX_DEPTH + 1), nested(100_000), "- ".repeat(100_000), through_alias] {
        assert!(refusal(&text).contains("nested deeper"));
    }
}

#[test]
fn size_is_limited() {
    assert!(refusal(&"#".repeat(yaml::MAX_BYTES + 1)).contains("larger than"));
}

#[test]
fn groups_inserted_into_groups_stop_at_the_limit() {
    let config = nested(yaml::MAX_DEPTH - 5);
    let entry =
        |n: usize| format!("- {{id: g{n}, insert: [{{id: g{}, group: true, x: {config}}}]}}\n", n + 1);
    let tree = tree(&["- insert: [{id: g0, group: true}]", &(0..200).map(entry).collect::<String>()]);
    assert!(tree.warnings()[0].message.contains("nested deeper"));
    assert_eq!(diff(&Tree::default(), &tree, false).len(), yaml::MAX_DEPTH + 1);
    assert_eq!(
        (tree.dump().matches("id: ").count(), tree.digest(dshpin_layers::LockFormat::Two).len()),
        (yaml::MAX_DEPTH + 1, 64)
    );
}

#[test]
fn thousands_of_rows_compose_under_hundreds_of_layers() {
    let rows: String = (0..5000).map(|n| format!("    - {{id: r{n}, name: p}}\n")).collect();
    let mut layers =
        vec![read(format!("- insert:\n  - id: g\n    group: true\n    config:\n{rows}")).unwrap()];
    layers.extend((0..200).map(|n| read(format!("- {{id: r{n}, disabled: true}}")).unwrap()));
    let tree = compose(&layers, Dialect::default());
    assert_eq!(tree.rows()[0].changed_by.len(), 200);
    assert_eq!(diff(&compose(&layers[..1], Dialect::default()), &tree, false).len(), 200);
}
