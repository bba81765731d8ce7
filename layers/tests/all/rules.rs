//! Each folder under `rules` holds layers, and what dsh 0.1.0-rc.8 printed for them.

use std::fs;
use std::path::Path;

use dshpin_layers::{Dialect, Layer, Tree, compose};

fn read_layers(case: &Path) -> base::Result<Vec<Layer>> {
    let files = (1..).map(|number| format!("{number}.yml")).take_while(|name| case.join(name).exists());
    files
        .map(|name| Layer::parse(&name, &case.join(&name), &fs::read(case.join(&name))?, Dialect::default()))
        .collect()
}

#[test]
fn dumps_and_warnings_equal_the_hosts() {
    let cases = base::files::children(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules"));
    assert!(cases.len() >= 35);
    for case in cases {
        let layers = read_layers(&case);
        if case.join("refused").exists() {
            let problem = layers.expect_err(&case.display().to_string());
            assert_eq!(problem.file, Some(case.join("1.yml")));
            assert!(problem.hint.is_some());
            continue;
        }
        let tree = compose(&layers.unwrap(), Dialect::default());
        let expected = fs::read_to_string(case.join("expected.out")).unwrap();
        assert_eq!(tree.dump(), expected, "{case:?}");
        let warnings =
            tree.warnings().iter().map(|skip| format!("[{}] {}\n", tree.label(skip.layer), skip.message));
        let expected_warnings = fs::read_to_string(case.join("expected.warn")).unwrap_or_default();
        assert_eq!(warnings.collect::<String>(), expected_warnings, "{case:?}");
        assert_eq!(Tree::from_dump(&expected, &case).unwrap().dump(), expected, "{case:?}");
    }
}
