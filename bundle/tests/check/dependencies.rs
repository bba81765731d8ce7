use super::*;

/// The findings for a plugin that imports `lib`, whose index.js imports its deep.js.
fn check(manifest: &str, entry: &str, deep: &str) -> Vec<Finding> {
    let (world, entry) = (World::new(), format!("import './deep.js'\n{entry}"));
    let manifest = format!(r#"{{"name": "lib", "type": "module", {manifest}}}"#);
    world.install("lib", &[("package.json", &manifest), ("index.js", &entry), ("deep.js", deep)]);
    world.install("plugin", &[("index.js", &format!("import 'lib'\n{PLUGIN}"))]).check("{name: plugin}")
}

#[test]
fn the_entry_of_a_dependency_must_find_its_modules() {
    assert_error(
        &check(r#""main": "index.js""#, "import 'gone'", ""),
        &["lib/index.js:2", "gone is not installed"],
    );
    assert_error(
        &check(r#""main": "index.js""#, "import './unbuilt.js'", ""),
        &["lib/index.js:2", "no such file"],
    );
}

#[test]
fn a_dependency_that_counts_on_other_packages_is_followed_to_the_end() {
    let peer = r#""peerDependencies": {"react": "*"}"#;
    assert_error(&check(peer, "", "import 'react'"), &["lib/deep.js:1", "react is not installed"]);
    let host = r#""peerDependencies": {"@deepseek-ai/dsh-settings": "*"}"#;
    assert_error(
        &check(host, "", "import { gone } from '@deepseek-ai/dsh-settings'"),
        &["lib/deep.js:1", "`gone`"],
    );
}

#[test]
fn what_may_work_in_a_dependency_is_not_reported() {
    let doubtful = "import 'node:later'; import 'zod'; const load = () => import('react'); require('gone')";
    assert_clean(&check(r#""peerDependencies": {"react": "*"}"#, doubtful, doubtful));
    assert_clean(&check(r#""scripts": {"install": "make"}"#, "import './built.js'", ""));
}
