//! The checks refuse an import exactly when the Node on PATH cannot load it.

use std::process::Command;

use serde_json::{Value, json};

use super::*;

const FILES: [&str; 12] = [
    "index.js",
    "a.js",
    "a b.js",
    "a#b.js",
    "a.json",
    "b.mjs",
    "c.cjs",
    "dir/index.js",
    "dir/deep.js",
    "pkg/main.js",
    "private/x.js",
    "中文.js",
];

/// A manifest for the package `lib`, and ways to name a file of it.
fn cases() -> Vec<(Value, Vec<&'static str>)> {
    let paths = "lib lib/ lib/a lib/a.js lib/A.x lib/b lib/c lib/c.cjs lib/dir lib/dir/ lib/dir/deep lib/pkg lib/dir/../a.js \
        lib/dir//deep.js lib/a.js?x lib/a.js#x lib/a#b.js lib/a%23b.js lib/a%20b.js lib/dir%2Fdeep.js lib/中文.js lib/a.js/ lib/dir/deep.js/ lib/. \
        libs @scope @scope/none node:fs fs/promises fs/none test punycode/";
    let exports =
        |exports: Value, names: &'static str| (json!({ "exports": exports }), names.split(' ').collect());
    let main = |main: Value| (json!({ "main": main }), vec!["lib"]);
    vec![
        (json!({}), paths.split_whitespace().collect()),
        main(json!("a")),
        main(json!("dir")),
        main(json!("gone")),
        main(json!("")),
        main(json!(7)),
        main(json!("./a#b.js")),
        (json!({ "main": "gone", "browser": "a.js", "module": "gone.js" }), vec!["lib"]),
        exports(json!("./a.js"), "lib lib/a.js lib/package.json"),
        exports(json!("a.js"), "lib"),
        exports(json!("./a"), "lib"),
        exports(json!("./dir"), "lib"),
        exports(json!("../lib/a.js"), "lib"),
        exports(json!("./dir/../a.js"), "lib"),
        exports(json!({}), "lib"),
        exports(json!([]), "lib"),
        exports(json!([null, "./a.js"]), "lib"),
        exports(json!({ "node": [], "default": "./a.js" }), "lib"),
        exports(json!({ "node": [{ "browser": "./a.js" }], "default": "./a.js" }), "lib"),
        exports(json!({ "node": "bad", "default": "./a.js" }), "lib"),
        exports(json!({ "./*": "./*" }), "lib/a.js?x lib/dir//deep.js lib/ lib/a%20b.js lib/dir/"),
        exports(json!(["bad", "./a.js"]), "lib"),
        exports(json!(["./gone.js", "./a.js"]), "lib"),
        exports(json!([{ "browser": "./gone.js" }, "./a.js"]), "lib"),
        exports(json!({ "import": "./a.js", "require": "./gone.js" }), "lib"),
        exports(json!({ "default": "./gone.js", "node": "./a.js" }), "lib"),
        exports(json!({ "node": { "browser": "./gone.js" }, "default": "./a.js" }), "lib"),
        exports(json!({ "node": null, "default": "./a.js" }), "lib"),
        exports(
            json!({ "types": "./gone.d.ts", "development": "./gone.js", "node-addons": "./a.js" }),
            "lib",
        ),
        exports(json!({ ".": "./a.js", "node": "./a.js" }), "lib"),
        exports(
            json!({ "./*": "./*.js", "./private/*": null }),
            "lib lib/a lib/a.js lib/dir/deep lib/private/x lib/dir",
        ),
        exports(
            json!({ "./*": "./gone/*", "./d/*.js": "./dir/*.js" }),
            "lib/d/deep.js lib/d/deep lib/d/../a.js",
        ),
        exports(json!({ "./": "./", "./x": "./a.js" }), "lib/a.js lib/x lib/x/ lib/x?y"),
    ]
}

#[test]
#[ignore = "needs Node 24, which the dsh host runs on; Node 20 reads a # in main differently"]
fn imports_and_requires_resolve_as_in_node() {
    let world = World::new();
    let mut attempts = Vec::new();
    for (number, (manifest, specifiers)) in cases().into_iter().enumerate() {
        let dir = format!("{PROFILE}/case-{number}");
        let lib = format!("{dir}/node_modules/lib");
        world.write(&lib, &FILES.map(|file| (file, if file.ends_with("json") { "1" } else { "" })));
        world.write(
            &lib,
            &[("package.json", &manifest.to_string()), ("pkg/package.json", r#"{"main": "main"}"#)],
        );
        for (index, specifier) in specifiers.into_iter().enumerate() {
            let sources = [
                ("mjs", format!("import {}\n{PLUGIN}", json!(specifier))),
                ("cjs", format!("require({})\nexports.apply = () => {{}}", json!(specifier))),
            ];
            for (extension, source) in sources {
                world.write(&dir, &[(&format!("{index}.{extension}"), &source)]);
                attempts.push((
                    format!("./case-{number}/{index}.{extension}"),
                    format!("{specifier} ({extension}) in {manifest}"),
                ));
            }
        }
    }

    let script = "for (const file of process.argv.slice(2)) console.log(await import(file).then(() => true, () => false))";
    world.write(PROFILE, &[("load.mjs", script)]);
    let mut node = Command::new("node");
    let output =
        node.arg(world.path(PROFILE).join("load.mjs")).args(attempts.iter().map(|(file, _)| file)).output();
    let verdicts = String::from_utf8(output.unwrap().stdout).unwrap();
    assert_eq!(verdicts.lines().count(), attempts.len());
    let disagreements: Vec<_> = attempts
        .iter()
        .zip(verdicts.lines())
        .filter(|((file, _), loads)| {
            world.check(&format!("{{name: {file}}}")).iter().any(Finding::is_error) == (*loads == "true")
        })
        .map(|((_, case), loads)| format!("{case}: Node loads it: {loads}"))
        .collect();
    assert!(disagreements.is_empty(), "{} cases:\n{}", attempts.len(), disagreements.join("\n"));
}
