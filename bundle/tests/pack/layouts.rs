//! Package layouts for the comparison with npm: a title, a manifest, and files for `write_package`.

use serde_json::{Value, json};

type Layout = (&'static str, Value, String);

const PROJECT: &str = "index.js README.md a.log notes.txt lib/a.js lib/a.js.map lib/a.test.js lib/a.d.ts \
    lib/deep/b.js lib/deep/b.test.js lib/deep/c.json src/a.ts src/lib/x.js test/a.js docs/guide.md \
    bin/run bin/.hidden bin/sub/other .env";

pub fn all() -> Vec<Layout> {
    [files_field(), ignore_files(), fixed_rules(), bundled()].concat()
}

/// The usual project, with more files.
fn project(title: &'static str, manifest: Value, more: &str) -> Layout {
    (title, manifest, format!("{PROJECT} {more}"))
}

fn files_field() -> Vec<Layout> {
    let files = |title, list: &[&str], more| project(title, json!({ "files": list }), more);
    vec![
        files("empty list", &[], ""),
        files("a folder", &["lib"], ""),
        files("slashes around folders", &["lib/", "/docs", "./test"], ""),
        files("single files", &["./index.js", "lib/deep/b.js", "missing.js"], "src/index.js"),
        files("a star takes subfolders", &["lib/*"], ""),
        files("an extension", &["*.js"], ""),
        files("globstar", &["lib/**/*.js", "**/*.md"], ""),
        files("negated pattern", &["lib", "!**/*.test.js", "!*.map"], ""),
        files("negated folder", &["lib", "!lib/deep"], ""),
        files("negated file", &["lib", "!lib/a.js"], ""),
        files("negation first", &["!lib/deep", "lib"], ""),
        files("a file out of a negated folder", &["lib", "!lib/deep", "lib/deep/b.js"], ""),
        files("named and negated", &["index.js", "!index.js", "!notes.txt", "notes.txt"], ""),
        files("braces", &["{lib,src}/**/*.{js,ts}", "{docs/guide.md,x}"], ""),
        files("sequences", &["v{1..3}.js", "p{08..10}", "{a..c}.x"], "v1.js v4.js p09 p9 b.x d.x"),
        files("negative group", &["lib/**/!(*.test).js"], ""),
        files("other groups", &["lib/*.@(js|d.ts)", "+(ab).x", "c?(d).x"], "abab.x aba.x c.x cdd.x"),
        files("classes", &["[a-c].x", "[!a].y", "[[:digit:]].z"], "b.x d.x a.y b.y 1.z z.z"),
        files("case", &["LIB/**", "Index.JS"], ""),
        files("a dot", &["."], ""),
        files("everything", &["**"], "node_modules/a/index.js .npmrc x.orig"),
        files("beats the root's ignore file", &["lib"], ".gitignore=lib .npmignore=*.js"),
        files("loses to a nested one", &["lib"], "lib/.npmignore=*.map;deep"),
        files("unless named", &["lib/a.js", "lib/deep/b.js"], "lib/.npmignore=*.js"),
        files("Chinese", &["文档", "?.txt"], "文档/说明.md 中.txt 中文.txt"),
    ]
}

fn ignore_files() -> Vec<Layout> {
    let ignore = |title, more: &str| project(title, json!({}), more);
    vec![
        ignore("nothing ignored", ""),
        ignore("gitignore", ".gitignore=*.log;test;#notes.txt;;.env"),
        ignore("npmignore replaces gitignore", ".gitignore=lib .npmignore=src"),
        ignore("even when empty", ".gitignore=lib .npmignore="),
        ignore("anchored", ".npmignore=/lib"),
        ignore("folders only", ".npmignore=lib/;notes.txt/"),
        ignore("a path", ".npmignore=lib/deep;src/*.ts"),
        ignore("globstars", ".npmignore=**/deep/**;src/**/x.js"),
        ignore("negation", ".npmignore=*.js;!a.js"),
        ignore("out of an ignored folder", ".npmignore=lib;!lib/deep/b.js"),
        ignore("all but", ".npmignore=*;!lib/**;!docs/"),
        ignore("nested", ".gitignore=*.js lib/.gitignore=!a.js;*.map lib/deep/.npmignore=/c.json"),
        ignore("nested in an ignored folder", ".gitignore=lib lib/.npmignore=!a.js"),
        ignore("mark, CRLF and spaces", ".npmignore=\u{feff}*.log\r;\ttest\t\r;"),
        ignore("escapes", r".npmignore=\#a;\!b;\[c\] #a !b [c] c"),
        ignore("brackets in names", ".npmignore=[id].js;(x;{y} [id].js i.js (x {y} @scope/a.js"),
        ignore("long names", &format!("{0}/{0}.js {1}.md", "long".repeat(20), "长".repeat(60))),
        ignore("links", "linked->lib lib/loop->."),
    ]
}

fn fixed_rules() -> Vec<Layout> {
    let clutter = ".git/config .svn/a .hg/a CVS/a .lock-wscript .wafpickle-1 build/config.gypi build/a \
        npm-debug.log .npmrc .a.swp .DS_Store ._a a.orig archived-packages/a lib/.npmrc lib/.git/a \
        lib/build/config.gypi lib/._b/c";
    let locks = "package-lock.json={} yarn.lock= pnpm-lock.yaml bun.lockb bun.lock lib/yarn.lock";
    let only = |title, mut manifest: Value, more| {
        manifest["files"] = json!([]);
        project(title, manifest, more)
    };
    vec![
        project("clutter", json!({}), clutter),
        project("clutter asked for", json!({"files": [".npmrc", "a.orig", ".git", "lib"]}), clutter),
        project("lockfiles", json!({}), locks),
        project("lockfiles asked for", json!({"files": ["yarn.lock", "package-lock.json"]}), locks),
        project("node_modules", json!({}), "node_modules/a/a.js lib/node_modules/b/b.js"),
        project("ignored in vain", json!({"main": "lib/a.js"}), ".npmignore=package.json;README.md;lib"),
        project("workspaces", json!({"workspaces": ["lib"]}), "lib/package.json={} lib/.npmignore=deep"),
        only("papers", json!({}), "LICENSE licence.txt COPYING readme.zh.md README.md~ CHANGELOG.md"),
        only("main", json!({"main": "lib/deep/b.js"}), ""),
        only("main with a dot", json!({"main": "./lib/a.js"}), ""),
        only("browser", json!({"browser": "lib/a.js"}), ""),
        only("one bin", json!({"bin": "./bin/run"}), ""),
        only("bins", json!({"bin": {"a": "bin\\run", "b": "../lib/a.js"}}), ""),
        only("bin folder", json!({"directories": {"bin": "./bin"}}), ""),
    ]
}

fn bundled() -> Vec<Layout> {
    let installed = r#"
        node_modules/a/package.json={"dependencies":{"b":"1","c":"1"},"peerDependencies":{"peer":"1"}}
        node_modules/a/a.js node_modules/a/.npmignore=a.js node_modules/a/x.orig node_modules/a/lib/y.orig
        node_modules/a/node_modules/b/package.json={} node_modules/b/package.json={}
        node_modules/c/package.json={"files":["c.js"],"optionalDependencies":{"a":"1","gone":"1"}}
        node_modules/c/c.js node_modules/c/other.js node_modules/peer/package.json={}
        node_modules/@s/d/package.json={} node_modules/@s/d/d.js
        vendor/e/package.json={"dependencies":{"b":"1"}} vendor/e/.gitignore=*.log vendor/e/e.log
        node_modules/e->vendor/e
        node_modules/.store/node_modules/f/package.json={"dependencies":{"g":"1"}}
        node_modules/.store/node_modules/g/package.json={} node_modules/f->node_modules/.store/node_modules/f"#;
    let bundle = |title, field: &str, names: Value| {
        let mut manifest = json!({
            "files": [],
            "dependencies": {"a": "1", "@s/d": "1", "e": "1", "f": "1", "gone": "1"},
            "devDependencies": {"b": "1"},
            "peerDependencies": {"peer": "1"},
        });
        manifest[field] = names;
        (title, manifest, installed.to_owned())
    };
    vec![
        bundle("with theirs, in a cycle", "bundleDependencies", json!(["a"])),
        bundle("the other spelling", "bundledDependencies", json!(["@s/d"])),
        bundle("all", "bundleDependencies", json!(true)),
        bundle("none", "bundleDependencies", json!(false)),
        bundle("not needed or not there", "bundleDependencies", json!(["b", "c", "peer", "gone"])),
        bundle("linked", "bundleDependencies", json!(["e"])),
        bundle("linked as pnpm does", "bundleDependencies", json!(["f"])),
    ]
}
