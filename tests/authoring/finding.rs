//! `search` and `plugin view`.

use super::*;

/// Answers a search whose query has `wanted` with `packages`, and any other with none.
fn offer(sandbox: &Sandbox, wanted: &'static str, packages: serde_json::Value) {
    sandbox.registry.intercept(move |request| {
        let found = if request.path.contains(wanted) { &packages.as_array().unwrap()[..] } else { &[] };
        let objects: Vec<_> = found.iter().map(|package| json!({ "package": package })).collect();
        Some(Response::new(200, json!({ "objects": objects }).to_string()))
    });
}

#[test]
fn search_asks_for_the_keyword() {
    let sandbox = Sandbox::new();
    let hit =
        json!({ "name": "memo", "version": "1.2.0", "description": "记忆", "keywords": ["dsh-plugin"] });
    offer(&sandbox, "/-/v1/search?text=keywords%3Adsh-plugin+long+memory&", json!([hit]));
    assert_eq!(sandbox.run("search long memory").ok().stdout, "memo 1.2.0\n  记忆\n");
    assert_eq!(sandbox.run("search long memory --json").ok().json(), json!([hit]));
    assert_eq!(sandbox.run("search other").ok().says(&["no bundle matches"]).stdout, "");
}

#[test]
fn a_registry_without_qualifiers_still_shows_only_bundles() {
    let sandbox = Sandbox::new();
    let packages = json!([
        { "name": "memo", "dist-tags": { "latest": "1.0.0" }, "keywords": "ai, dsh-plugin" },
        { "name": "@me/dsh-memo", "version": "2.0.0" },
        { "name": "memoize", "version": "3.0.0" },
        { "name": "memo-spreadsheet", "version": "4.0.0", "keywords": ["excel"] },
    ]);
    offer(&sandbox, "text=memo&", packages);
    assert_eq!(sandbox.run("search memo").ok().stdout, "memo 1.0.0\n@me/dsh-memo 2.0.0\n");
}

#[test]
fn a_search_that_cannot_be_made_says_why() {
    let sandbox = Sandbox::new();
    sandbox.refuses("search memo --offline").says(&["--offline"]);
    assert!(sandbox.registry.take_requests().is_empty());
    sandbox.refuses("search memo").says(&["this registry has no search"]);
}

#[test]
fn view_shows_versions_scripts_and_rows_and_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("host use {HOST} --profile web")).ok();
    let script = "node -e \"require('fs').writeFileSync(process.env.DSH_HOME + '/ran', '')\"";
    sandbox.publish(Package::new("native", "1.0.0").set("/scripts/install", script));
    let patch = "- insert: [{id: memo, name: memo}]\n- {id: tools, config: {mode: code, retries: 2}}\n";
    sandbox.publish(Package::bundle("memo", "1.0.0").dep("native", "1").patch(patch));
    sandbox.publish(Package::bundle("memo", "2.0.0").peer("@deepseek-ai/dsh-tools", "^0.2.0"));
    let before = Sandbox::files_in(&sandbox.home.join("profiles"));

    sandbox.plugin("view memo").ok().says(&[
        "memo 1.0.0\n",
        "2.0.0  needs @deepseek-ai/dsh-tools ^0.2.0",
        "1.0.0  fits",
        "native 1.0.0 install: node",
        "+ row memo",
        "native -> code",
    ]);
    sandbox.plugin("view memo@2").ok().says(&["would be refused"]);
    assert_eq!(sandbox.plugin("view memo --json").ok().json()["versions"][1]["version"], "1.0.0");
    sandbox.refuses("plugin --profile web view gone").says(&["gone"]);
    assert!(
        before == Sandbox::files_in(&sandbox.home.join("profiles")) && !sandbox.home.join("ran").exists()
    );
}

#[test]
fn view_of_an_installed_bundle_shows_what_its_newest_version_would_change() {
    let sandbox = Sandbox::new();
    sandbox.publish(Package::bundle("memo", "1.0.0"));
    sandbox.plugin("add memo").ok();
    sandbox.publish(Package::bundle("memo", "2.0.0").patch("- insert: [{id: recall, name: memo}]\n"));
    sandbox.plugin("view memo").ok().says(&["memo 2.0.0", "+ row recall"]).omits("already");
}
