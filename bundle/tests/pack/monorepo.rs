//! Packages in a workspace. The integration tests compare whole tarballs with pnpm's.

use std::path::Path;

use dshpin_bundle::pack::{Contents, Monorepo};
use serde_json::{Value, json};

use crate::{package, write};

fn member(root: &Path, folder: &str, manifest: Value) {
    write(&root.join(folder).join("package.json"), manifest.to_string());
}

#[test]
fn the_members_are_those_that_the_patterns_take() {
    let root = package(json!({}), "");
    write(
        &root.path().join("pnpm-workspace.yaml"),
        "\u{feff}packages: ['!**/test/**', 'packages/**', ./Apps/*]\r\n",
    );
    for folder in [
        "packages/a",
        "packages/a/b",
        "packages/a/test/c",
        "packages/a/node_modules/d",
        "Apps/e",
        "Apps/e/f",
        "g",
    ] {
        member(root.path(), folder, json!({"name": folder}));
    }
    let monorepo = Monorepo::around(&root.path().join("packages/a/b")).unwrap().unwrap();
    let names: Vec<_> = monorepo.members().iter().filter_map(|member| member.name()).collect();
    assert_eq!(names, ["example", "Apps/e", "packages/a", "packages/a/b"]);
    assert!(Monorepo::around(&root.path().join("g")).unwrap().is_none());
}

#[test]
fn a_workspace_in_package_json_has_siblings_and_catalogs_too() {
    let root = package(json!({"workspaces": {"packages": ["*"], "catalog": {"ms": "^2"}}}), "");
    member(root.path(), "a", json!({"dependencies": {"b": "workspace:^", "ms": "catalog:"}}));
    member(root.path(), "b", json!({"name": "b", "version": "1.2.3"}));
    let contents = Contents::of_project(&root.path().join("a")).unwrap();
    assert_eq!(contents.manifest.json["dependencies"], json!({"b": "^1.2.3", "ms": "^2"}));
    assert_eq!(contents.siblings["b"], base::files::real(root.path().join("b")).unwrap());
}

#[test]
fn a_package_that_needs_nothing_of_pnpm_keeps_its_manifest_to_the_byte() {
    let dir = package(json!({"scripts": {"prepare": "tsc"}, "publishConfig": {"access": "public"}}), "");
    let contents = Contents::of_project(dir.path()).unwrap();
    assert_eq!(contents.source("package.json"), dir.path().join("package.json"));
}

#[test]
fn a_spec_that_cannot_be_rewritten_is_named() {
    let root = package(json!({}), "");
    write(&root.path().join("pnpm-workspace.yaml"), "packages: [a, b]");
    member(root.path(), "b", json!({"name": "b"}));
    for (folder, name, spec, cause) in [
        ("a", "c", "workspace:*", "the workspace has no package c"),
        ("a", "c", "workspace:../c", "the workspace has no package ../c"),
        ("a", "b", "workspace:^", "that package has no version"),
        ("a", "ms", "catalog:old", "that catalog has no such entry"),
        ("outside", "ms", "catalog:", "the package is in no workspace"),
    ] {
        member(root.path(), folder, json!({"dependencies": {name: spec}}));
        let problem = Contents::of_project(&root.path().join(folder)).err().unwrap();
        assert_eq!(problem.message, format!("`dependencies` has {name} at {spec}: {cause}"));
    }
}
