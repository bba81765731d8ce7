use crate::read;

#[test]
fn repairs_keep_the_meaning_and_the_comments() {
    for (broken, mended) in [
        ("", "[]\n"),
        ("# - id: a\r\n", "# - id: a\r\n[]\r\n"),
        ("# top\n[]\n- id: a\n", "# top\n\n- id: a\n"),
        ("[] # none\n  - id: a\n", "# none\n  - id: a\n"),
        ("[{id: a}, {id: b}] # two\n- id: c\n", "- {id: a}\n- {id: b} # two\n- id: c\n"),
        ("- id: a\n[]\n", "- id: a\n\n"),
        ("- id: a\n\u{feff}- id: b\n", "- id: a\n- id: b\n"),
    ] {
        let (layer, repaired) = (read(broken).unwrap(), read(mended).unwrap());
        assert_eq!(layer.repair.as_ref().unwrap().text, mended);
        assert_eq!(layer.entries(), repaired.entries());
        assert_eq!(repaired.repair, None);
    }
}

#[test]
fn utf16_needs_repair_but_a_utf8_mark_does_not() {
    let text = "\u{feff}- id: 名字 # 注释\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap().repair.unwrap().text, "- id: 名字 # 注释\r\n");
    assert_eq!(read(text).unwrap().repair, None);
}

#[test]
fn what_would_crash_the_host_is_refused() {
    for text in ["null", "- insert: abc", "- insert:\n  -\n", "- insert: [{group: true, config: [~]}]"] {
        assert!(read(text).is_err(), "{text}");
    }
}

#[test]
fn a_digest_covers_values_but_not_form_or_secrets() {
    let digest = |text: &str| read(text).unwrap().digest(dshpin_layers::LockFormat::Two);
    let original = digest("- id: a\n  config: {x: 1, apiKey: one}\n");
    assert_eq!(original, digest("# note\r\n- {id: 'a', config: {x: 1.0, apiKey: two}}\r\n"));
    assert_ne!(original, digest("- id: a\n  config: {x: 2, apiKey: one}\n"));
}

#[test]
fn a_slip_from_pasting_is_named_at_its_line() {
    for (text, line, hint) in [
        ("- id: a\n\tdisabled: true\n", 2, "not tabs"),
        ("```yaml\n- id: a\n```\n", 1, "Markdown"),
        ("- id:\u{a0}a\n  disabled: true\n", 1, "ordinary space"),
    ] {
        let problem = read(text).unwrap_err();
        assert!(problem.line == Some(line) && problem.hint.as_ref().unwrap().contains(hint), "{problem:?}");
    }
}
