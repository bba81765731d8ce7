//! `search` in the markets' catalogue.

use super::*;

fn catalogue() -> Response {
    let plugins = json!([
        { "name": "recall", "url": "https://github.com/me/all/tree/main/recall", "npm": null, "stars": 90,
          "description": { "en": "Long Memory for agents", "zh": "长期记忆" } },
        { "name": "memory", "url": "https://github.com/me/memory", "npm": "dsh-memory", "stars": 1,
          "description": { "en": "Notes\u{1b}[2J", "zh": "笔记" } },
        { "name": "skin", "url": "https://github.com/me/skin", "description": { "en": "A theme" } },
        { "url": 7 },
    ]);
    Response::new(200, json!({ "plugins": plugins }).to_string())
}

fn hits() -> Response {
    let hit = |name| json!({ "package": { "name": name, "version": "1.0.0" } });
    Response::new(200, json!({ "objects": [hit("dsh-memory"), hit("dsh-memory-too")] }).to_string())
}

#[test]
fn search_covers_both_sources_and_names_each_plugin_once() {
    let sandbox = Sandbox::new();
    sandbox
        .registry
        .intercept(|request| Some(if request.path == "/plugins.json" { catalogue() } else { hits() }));
    let found = sandbox.run("search MEMORY --json").ok().json();
    let specs: Vec<_> =
        found.as_array().unwrap().iter().map(|it| it.get("spec").unwrap_or(&it["name"])).collect();
    assert_eq!(specs, ["dsh-memory", "github:me/all#path:/recall", "dsh-memory-too"]);
    let shown = sandbox.run("search memory").ok().omits("\u{1b}").omits("warning");
    shown.says(&["memory 1.0.0\n", "add: github:me/all#path:/recall", "Long Memory"]);
    sandbox.run("search 记忆").ok().says(&["recall", "长期记忆"]).omits("skin");
}

#[test]
fn a_source_that_cannot_be_reached_is_named_and_the_other_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.registry.intercept(|request| (request.path == "/plugins.json").then(catalogue));
    sandbox.run("search theme").ok().says(&["the registry was not searched", "github:me/skin"]);
    sandbox.registry.intercept(|request| (request.path != "/plugins.json").then(hits));
    sandbox.run("search memory").ok().says(&[
        "catalogue was not searched",
        "DSHM_REGISTRY_URL",
        "dsh-memory-too",
    ]);
}
