use dshpin_layers::{Dialect, Layer, RowState, Tree, compose};

use crate::{file, layers, tree, value};

const GROUP: &str =
    "- insert:\n  - {id: g, name: 'cordis:group', group: true, config: [{id: old, name: p}]}\n";
const REPLACED: &str =
    "- id: g\n  disabled: !!js off\n  config:\n  - {id: new, name: p}\n  - {name: q, disabled: true}\n";

#[test]
fn rows_include_replaced_children_and_inherit_state() {
    let tree = tree(&[GROUP, REPLACED]);
    let rows = tree.rows();
    let found: Vec<_> =
        rows.iter().map(|row| (row.id.as_deref(), row.state, row.layer, row.line, row.changed_by)).collect();
    assert_eq!(
        found,
        [
            (Some("g"), RowState::Conditional, 0, 2, &[1][..]),
            (Some("new"), RowState::Conditional, 1, 4, &[]),
            (None, RowState::Disabled, 1, 5, &[]),
        ]
    );
}

#[test]
fn later_hosts_address_the_new_children_and_not_the_old() {
    let layers = layers(&[GROUP, REPLACED, "- {id: old, x: 1}\n- {id: new, x: 1}\n"]);
    let skipped =
        |dialect| compose(&layers, dialect).warnings().iter().map(|skip| skip.line).collect::<Vec<_>>();
    assert_eq!(skipped(Dialect::default()), [2]);
    assert_eq!(skipped(Dialect { core_schema: true, ..Dialect::default() }), [1]);
}

#[test]
fn the_core_schema_has_no_binary_numbers() {
    let core = Dialect { core_schema: true, ..Dialect::default() };
    let layer = Layer::parse("1", file(), b"- x: [0b101, -0x1, 0x1F, -.5]", core).unwrap();
    assert_eq!(layer.entries(), [value("x: ['0b101', '-0x1', 31, -0.5]")]);
}

#[test]
fn paths_become_urls_but_are_locked_as_written() {
    let dialect = Dialect { file_urls: true, ..Dialect::default() };
    let text = "- insert: [{id: g, name: pkg, group: true, config: [{id: a, name: '../插 件#[1].js'}]}]";
    let layer =
        Layer::parse("1", &std::env::temp_dir().join("a/b/patch.yml"), text.as_bytes(), dialect).unwrap();
    let composed = compose(&[layer], dialect);
    let name = composed.row("a").unwrap().name.unwrap();
    assert!(
        name.starts_with("file:///") && name.ends_with("/a/%E6%8F%92%20%E4%BB%B6%23%5B1%5D.js"),
        "{name}"
    );
    assert_eq!(composed.locked(dshpin_layers::LockFormat::Two), tree(&[text]).to_value());
    assert_eq!(
        composed.digest(dshpin_layers::LockFormat::Two),
        tree(&[text]).digest(dshpin_layers::LockFormat::Two)
    );
}

#[test]
fn dropped_keys_are_named() {
    let tree = tree(&[
        "- insert: [{id: a, config: {x: 1, y: 2, z: {p: 1, q: 2}}}]",
        "- id: a\n  config: {x: 0, z: {p: 1}}",
    ]);
    let [dropped] = &tree.dropped_keys()[..] else { panic!() };
    assert_eq!((dropped.layer, dropped.line, dropped.row.as_str()), (1, 2, "a"));
    assert_eq!(dropped.keys, ["y", "z.q"]);
}

#[test]
fn a_patch_is_not_a_dump() {
    assert!(Tree::from_dump(GROUP, file()).is_err());
}
