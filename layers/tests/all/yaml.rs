use dshpin_layers::{Value, yaml};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{file, value};

fn strings() -> impl Strategy<Value = String> {
    prop_oneof![
        "[-a0-2 :#'\"\\[\\]{},.?&*!|>\n\t\\\\中😀\u{85}\u{a0}]{0,8}",
        "([a-z中]{1,12}[ \n]| ){0,30}",
        "null|true|yes|~|0x1F|1e3|12:30|\\.inf|<<|\\.\\.\\.|[a-c]",
    ]
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        prop::num::f64::NORMAL.prop_map(Value::Number),
        strings().prop_map(Value::String),
        strings().prop_map(Value::Js),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::vec((strings(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn under(key: &str, value: &Value) -> Value {
    Value::from_iter([(key.to_owned(), value.clone())])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(key in strings(), original in values()) {
        let document = under(&key, &original);
        prop_assert_eq!(&value(&yaml::emit(&document)), &document);
        prop_assert_eq!(&value(&format!("{}: {}", yaml::inline(&key), yaml::flow(&original))), &document);
    }

    #[test]
    fn any_value_can_be_set_over_any_other(old in values(), new in values(), in_flow: bool) {
        let document = under("key", &old);
        let text = format!("# above\n{}\n# below\n", if in_flow { yaml::flow(&document) } else { yaml::emit(&document) });
        let edited = yaml::set(&text, file(), &["key"], Some(&new)).unwrap();
        prop_assert_eq!(value(&edited), under("key", &new));
        prop_assert!(edited.starts_with("# above\n") && edited.ends_with("# below\n"));
    }
}

#[test]
fn json_is_the_hosts() {
    let json = serde_json::to_string(&value("{b: 1.0, 2: !!js a.b, c: [.inf, 0.5, ~]}")).unwrap();
    assert_eq!(json, r#"{"2":{"__jsExpr":"a.b"},"b":1,"c":[null,0.5,null]}"#);
}

#[test]
fn documents_and_lines() {
    assert_eq!(value("# nothing\n"), Value::Null);
    let documents = yaml::parse_documents("---\na: 1\n---\n\nb: 2\n", file()).unwrap();
    assert_eq!(documents, [value("a: 1"), value("b: 2")]);
    assert_eq!(documents[1].line_of("b"), Some(5));
}

#[test]
fn inline_quotes_what_pnpm_would_misread() {
    let written = ["1.2.3", "a@1.0.0", "@a/b", "1.0", "2024-01-02", "1_000"].map(yaml::inline);
    assert_eq!(written, ["1.2.3", "a@1.0.0", "'@a/b'", "'1.0'", "'2024-01-02'", "'1_000'"]);
}

#[test]
fn errors_name_the_line_and_the_remedy() {
    for (text, line, hint) in [
        ("a:\n\tb: 1\n", 2, "tabs"),
        ("a: 1\nname: @scope/x\n", 2, "'@scope/name'"),
        ("a: 1\nb: !js x\n", 2, "two exclamation"),
        ("a: 1\nb: !!js x ? 1 : 2\n", 2, "whole expression"),
        ("- !!js x ? 1 : 2\n", 1, "whole expression"),
        ("a: !!js [1]\n", 1, "whole expression"),
        ("a: 1\nb：2\nc: 3\n", 2, "full-width colon"),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", 2, "keep one side"),
        ("a: \"C:\\Users\\me\"\n", 1, "single quotes"),
        ("description: use it: now\n", 1, "contains `: `"),
        ("a: 1\na: 2\n", 2, "remove one"),
        ("a: \x1b[0m\n", 1, "escape"),
        ("a:\n  \tb: 1\n", 2, "tabs"),
        ("{a\n : 1}\n", 1, "is missing"),
        ("a: 1\n: 2\n", 2, "write a key"),
        ("{a\n b: 1}\n", 1, "is missing"),
        ("a: &a [*a]\n", 1, "write the value out"),
    ] {
        let problem = yaml::parse(text, file()).unwrap_err();
        assert!(!problem.message.ends_with(' '), "{problem:?}");
        assert_eq!(problem.line, Some(line), "{text}");
        assert!(problem.hint.as_ref().unwrap().contains(hint), "{text}: {problem:?}");
    }
}

#[test]
fn set_changes_only_its_own_lines() {
    for (before, after) in [
        ("", "a:\n  '@s/b': true\n"),
        ("# top\r\nx: 1", "# top\r\nx: 1\r\na:\r\n  '@s/b': true\r\n"),
        ("a:\n    c: 1 # c\n\n# z\nz: 1\n", "a:\n    c: 1 # c\n    '@s/b': true\n\n# z\nz: 1\n"),
        ("a:\n  \"@s/b\": maybe # why\n", "a:\n  \"@s/b\": true # why\n"),
        ("\u{feff}a: {c: 1}\n", "\u{feff}a: {c: 1, '@s/b': true}\n"),
        ("a: {} # none\n", "a: # none\n  '@s/b': true\n"),
        ("a:\nz: 1\n", "a:\n  '@s/b': true\nz: 1\n"),
    ] {
        assert_eq!(yaml::set(before, file(), &["a", "@s/b"], Some(&true.into())).unwrap(), after);
    }
    assert!(yaml::set("a: [1]\n", file(), &["a", "b"], Some(&true.into())).is_err());
}

#[test]
fn set_removes_a_key() {
    for (before, after) in [
        ("a:\n  b:\n  - 1\n  # c\n  c: 2\n", "a:\n  # c\n  c: 2\n"),
        ("a:\n  b: 1\nz: 1\n", "a: {}\nz: 1\n"),
        ("a: {b: 1, c: 2}\n", "a: {c: 2}\n"),
        ("a: {c: 2, b: 1}\n", "a: {c: 2}\n"),
        ("z: 1", "z: 1"),
    ] {
        assert_eq!(yaml::set(before, file(), &["a", "b"], None).unwrap(), after);
    }
}
