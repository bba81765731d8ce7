//! Packages in a pnpm workspace, compared with what the real pnpm packs.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::*;

const WORKSPACE: &str = "packages: [packages/*]
catalog: {ms: ^2.1.0, words: 'workspace:^'}
catalogs: {old: {ms: 2.0.0}}
";

fn member(sandbox: &Sandbox, package: &Package) {
    package.write_to(&sandbox.root.join("repo/packages").join(package.name().rsplit('/').next().unwrap()));
}

/// The bundle `greeter`, whose tool answers with the help of a sibling and of a package from the catalog.
fn monorepo(sandbox: &Sandbox) {
    sandbox.write("repo/pnpm-workspace.yaml", WORKSPACE);
    sandbox.write("repo/package.json", r#"{"private": true}"#);
    let words = "import ms from 'ms'\nexport const word = `ready in ${ms(60000)}`";
    member(sandbox, &Package::new("words", "2.1.0").dep("ms", "catalog:").file("index.js", words));
    let source = format!("import {{ word }} from 'words'\n{}", tool("greet", "word"));
    let greeter =
        Package::bundle("greeter", "1.0.0").dep("words", "workspace:^").peer("@deepseek-ai/dsh-tools", "*");
    let greeter = greeter.file("index.js", source);
    member(sandbox, &greeter);
}

fn unpacked(tarball: &Path) -> (Value, BTreeSet<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("package");
    store::unpack(tarball, &package).unwrap();
    (
        base::text::read_json(&package.join("package.json")).unwrap(),
        Sandbox::files_in(&package).into_keys().collect(),
    )
}

#[test]
fn the_manifest_and_the_files_are_those_of_pnpm_pack() {
    let sandbox = Sandbox::new();
    monorepo(&sandbox);
    for file in ["LICENSE", "LICENSE.zh.md", "README.md"] {
        sandbox.write(format!("repo/{file}"), "text");
    }
    sandbox.write("repo/.gitignore", "*.log\nlib\n");
    let package = |name| Package::new(name, "1.0.0").file("debug.log", "");
    let specs = package("specs")
        .dep("words", "catalog:")
        .dep("alias", "workspace:words@*")
        .dep("ranged", "workspace:words@^2.0.0")
        .dep("beside", "workspace:../words")
        .dep("renamed", "workspace:~")
        .dep("ms", "catalog:old")
        .dep("@std/path", "jsr:^1")
        .peer("words", "workspace:^ || ^1.0.0")
        .peer("greeter", "workspace:>=")
        .listed("devDependencies", "greeter", "workspace:^1.0.0")
        .set("/scripts", json!({"build": "tsc", "prepare": "tsc", "postinstall": "echo"}))
        .set("/repository", "someone/repo")
        .set("/pnpm", json!({}));
    let moved = package("moved").set("/files", json!(["lib"])).file("lib/index.js", "").file("cli.js", "").set(
        "/publishConfig",
        json!({"main": "lib/index.js", "exports": {".": "./lib/index.js"}, "bin": "cli.js", "access": "public"}),
    );
    let built =
        package("built").set("/publishConfig", json!({"directory": "dist"})).file("dist/index.js", "").file(
            "dist/package.json",
            json!({"name": "built", "version": "1.0.1", "dependencies": {"words": "workspace:*"}})
                .to_string(),
        );
    let renamed =
        package("renamed").set("/publishConfig", json!({"name": "@me/other"})).file("LICENCE.txt", "");
    let ignoring =
        package("ignoring").file(".npmignore", "*.txt").file("a.txt", "").set("/version", "1.0.0+build");
    let packages = [specs, moved, built, renamed, ignoring];
    packages.iter().for_each(|package| member(&sandbox, package));

    let pnpm =
        tools::from_npm("pnpm@12.31.0").join(if cfg!(windows) { ".bin/pnpm.cmd" } else { ".bin/pnpm" });
    for name in packages.iter().map(Package::name).chain(["greeter", "words"]) {
        let (dir, theirs) = (sandbox.root.join("repo/packages").join(name), sandbox.root.join("pnpm.tgz"));
        sandbox
            .program(&pnpm)
            .args(["pack", "--ignore-scripts", "--out"])
            .arg(&theirs)
            .current_dir(&dir)
            .finish()
            .ok();
        let ours = sandbox.command("pack --ignore-scripts --json").arg(&dir).finish().ok().json();
        assert_eq!(
            unpacked(&sandbox.root.join(ours["filename"].as_str().unwrap())),
            unpacked(&theirs),
            "{name}"
        );
    }
}

#[test]
fn the_registry_gets_the_rewritten_manifest_and_the_folder_keeps_its_own() {
    let sandbox = Sandbox::new();
    monorepo(&sandbox);
    let before = Sandbox::files_in(&sandbox.root.join("repo"));
    sandbox
        .write(".npmrc", format!("{}:_authToken=token\n", sandbox.registry.url.trim_start_matches("http:")));
    sandbox.registry.intercept(|request| (request.method == "PUT").then(|| Response::new(201, "{}")));
    sandbox.run("publish repo/packages/greeter").ok();
    let upload =
        sandbox.registry.take_requests().into_iter().find(|request| request.method == "PUT").unwrap();
    let document: Value = serde_json::from_slice(&upload.body).unwrap();
    assert_eq!(document["versions"]["1.0.0"]["dependencies"], json!({"words": "^2.1.0"}));
    assert_eq!(Sandbox::files_in(&sandbox.root.join("repo")), before);
}

#[test]
fn a_check_at_the_root_covers_every_bundle() {
    let sandbox = Sandbox::new();
    monorepo(&sandbox);
    sandbox.run("check repo --strict").ok().says(&["bundles: packages/greeter", "no problem found"]);

    member(&sandbox, &Package::bundle("lost", "1.0.0").dep("nowhere", "workspace:*"));
    member(&sandbox, &Package::bundle("unbuilt", "1.0.0").without("index.js").set("/scripts/build", "tsc"));
    member(&sandbox, &Package::new("words", "2.1.0").set("/private", true));
    sandbox.run("check repo").exits(1).says(&[
        "depends on words, a private package of the workspace",
        "the workspace has no package nowhere",
        "run `pnpm run build` in ",
        "3 errors",
    ]);
}

#[test]
fn a_check_takes_a_tarball_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("good.tgz", Package::bundle("good", "1.0.0").set("/files", json!([])).tarball());
    sandbox.run("check good.tgz --strict").ok();
    let bad = Package::bundle("bad", "1.0.0").dep("words", "workspace:^").set("/bin", "cli.js");
    sandbox.write("bad.tgz", bad.tarball());
    let manifest = Path::new("bad.tgz").join("package.json");
    let place = format!("{}: `bin` names cli.js", manifest.display());
    sandbox.run("check bad.tgz").exits(1).says(&[&place, "pack again", "words at workspace:^", "2 errors"]);
    sandbox.write("notes.txt", "no tarball");
    sandbox.run("check notes.txt").exits(1).says(&["notes.txt", "name a package's folder, or its tarball"]);
}

#[test]
fn a_trial_takes_siblings_from_the_workspace_and_the_rest_from_its_catalog() {
    let sandbox = with_minimal_host();
    monorepo(&sandbox);
    assert_eq!(sandbox.run("try repo/packages/greeter --call greet {}").ok().stdout, "ready in 1m\n");
    sandbox.run("check repo --boot").ok().says(&["active   greeter"]);
}

#[test]
fn a_fault_in_the_users_own_folder_names_that_folder_and_its_build() {
    let sandbox = Sandbox::new();
    write(&sandbox, &Package::bundle("mine", "1.0.0").without("index.js").set("/scripts/build", "tsc"));
    let folder = sandbox.root.join("mine");
    let (place, hint) =
        (folder.join("cordis.patch.yml"), format!("run `npm run build` in {}", folder.display()));
    for spec in ["./mine", "file:mine"] {
        let refusal = sandbox.refuses(&format!("plugin --profile web add {spec}"));
        refusal.says(&[&format!("error: {}", place.display()), &hint]).omits("node_modules").omits("release");
    }
}

#[test]
fn a_trial_runs_the_files_that_publish_config_names() {
    let sandbox = with_minimal_host();
    monorepo(&sandbox);
    let words = Package::new("words", "2.1.0").set("/main", "src/index.ts").set("/scripts/build", "tsc");
    let words = words.without("index.js").set("/publishConfig/main", "lib/index.js");
    member(&sandbox, &words);
    std::fs::remove_file(sandbox.root.join("repo/packages/words/index.js")).unwrap();
    let line = "try repo/packages/greeter --call greet {}";
    sandbox.refuses(line).says(&["no file lib/index.js", "run `pnpm run build` in "]);
    member(&sandbox, &words.file("lib/index.js", "export const word = 'built'"));
    assert_eq!(sandbox.run(line).ok().says(&["trying a copy"]).stdout, "built\n");
}
