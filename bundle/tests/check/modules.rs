use super::*;

/// The findings for a plugin that starts with `source`.
fn check_source(source: &str, others: &[(&str, &str)]) -> Vec<Finding> {
    World::check_plugin(&[&[("index.js", format!("{source}\n{PLUGIN}").as_str())], others].concat())
}

fn check_commonjs(source: &str) -> Vec<Finding> {
    let source = format!("exports.apply = () => {{}}\n{source}");
    World::check_plugin(&[
        ("package.json", "{}"),
        ("index.js", &source),
        ("lib/index.js", ""),
        ("data.json", "1"),
    ])
}

fn check_typescript(source: &str, strips_types: bool) -> Vec<Finding> {
    let world = World::new();
    world.write(PROFILE, &[("plugin.ts", &format!("{source}\n{PLUGIN}"))]);
    let mut checker = Checker::new(&world.files, Some(&world.host), &world.path(PROFILE), strips_types);
    checker.tree(&inserting("{name: ./plugin.ts}"), &|_| false)
}

#[test]
fn a_missing_entry_is_named() {
    for manifest in [r#"{"main": "lib/main.js"}"#, r#"{"exports": {".": {"import": "./lib/main.js"}}}"#] {
        assert_error(
            &World::check_plugin(&[("package.json", manifest)]),
            &["plugin has no file lib/main.js"],
        );
    }
    let only_require = [("package.json", r#"{"exports": {"require": "./index.js"}}"#), ("index.js", PLUGIN)];
    assert_error(&World::check_plugin(&only_require), &["`exports`"]);
    assert_error(&World::check_plugin(&[("package.json", "{"), ("index.js", PLUGIN)]), &["invalid JSON"]);
}

#[test]
fn main_is_looked_up_loosely() {
    for main in ["lib", "lib/index", "./lib/", "gone.js"] {
        let manifest = format!("\u{feff}{{\"main\": \"{main}\"}}");
        let file = if main == "gone.js" { "index.js" } else { "lib/index.js" };
        assert_clean(&World::check_plugin(&[("package.json", &manifest), (file, PLUGIN)]));
    }
}

#[test]
fn a_package_is_entered_as_node_enters_it() {
    let check = |specifier: &str, manifest| {
        let lib = [
            ("node_modules/lib/package.json", manifest),
            ("node_modules/lib/a b.js", ""),
            ("node_modules/lib/c/index.js", ""),
        ];
        check_source(&format!("import '{specifier}'"), &lib)
    };
    assert_clean(&check("lib", r#"{"exports": null, "main": "c"}"#));
    assert_clean(&check("lib", r#"{"exports": "./a%20b.js"}"#));
    assert_clean(&check("lib", r#"{"main": "gone.js", "main": "c"}"#));
    assert_clean(&check("lib/a%20b.js", "{}"));
    assert_clean(&check("lib/package.json", r#"{"exports": {"./package.json": "./a b.js"}}"#));
    assert_error(&check("lib", r#"{"exports": "./a b"}"#), &["has no file a b"]);
    assert_error(&check("lib/c", "{}"), &["whole name"]);
    let loose =
        [("package.json", "{}"), ("index.js", "exports.apply = require('lib')"), ("node_modules/lib.js", "")];
    assert_clean(&World::check_plugin(&loose));
}

#[test]
fn a_name_that_the_host_lacks_is_refused() {
    let gone = check_source("\r\nimport { gone } from '@deepseek-ai/dsh-settings'", &[]);
    assert_error(&gone, &["node_modules/plugin/index.js:2", "`gone`", "0.1.0-rc.8"]);
    let misplaced = check_source("import { defineTool } from '@deepseek-ai/dsh-base'", &[]);
    assert_error(&misplaced, &["import it from @deepseek-ai/dsh-tools"]);
    assert_error(&check_source("import tools from '@deepseek-ai/dsh-tools'", &[]), &["`default`"]);
    assert_error(&check_source("export { y } from 'zod'", &[]), &["`y`"]);
}

#[test]
fn imports_are_followed_through_cycles() {
    let others =
        [("a.js", "export * from './b.js'"), ("b.js", "export * from './a.js'\nimport './c'"), ("c.js", "")];
    assert_error(&check_source("import './a.js'", &others), &["b.js:2", "end the path with c.js"]);
    assert_error(&check_source("import { x } from './c.js'", &others), &["./c.js has no export `x`"]);
}

#[test]
fn awkward_but_valid_imports_pass() {
    let manifest = r##"{"name": "plugin", "type": "module",
        "exports": {".": {"types": "./gone.d.ts", "node": "./index.js"}, "./parts/*": "./lib/*.js"},
        "imports": {"#a": "./lib/a.js", "#zod": "zod", "#fs": "fs"},
        "peerDependenciesMeta": {"optional": {"optional": true}}}"##;
    let others = [
        ("package.json", manifest),
        (
            "lib/a.js",
            "\u{feff}export const { a, b: [c] } = {}; export * as all from 'zod'; export { a as 'a b' }",
        ),
        ("open.js", "export * from './old.cjs'"),
        ("old.cjs", "#!/usr/bin/env node\nmodule.exports = { old: 1 }; return"),
        ("data.json", "{}"),
    ];
    for source in [
        "import { a, c, all, 'a b' as d } from 'plugin/parts/a'",
        "import { a } from '#a'; import { z } from '#zod'; import '#fs'",
        "import { more, defineTool } from '@deepseek-ai/dsh-tools'",
        "import fs from 'fs/promises'; import { test } from 'node:test'; import 'data:text/javascript,'",
        "import { old } from './open.js'; import all, { old as same } from './old.cjs'",
        "import data from './data.json' with { type: 'json' }",
        "try { await import('gone') } catch {}; import('gone').catch(() => {}); await import(name)",
        "const load = () => import('optional')",
        "// import 'gone'\nconst text = `import 'gone'`",
    ] {
        assert_clean(&check_source(source, &others));
    }
}

#[test]
fn what_only_running_could_settle_warns() {
    assert_warning(&check_source("const load = () => import('gone')", &[]), &["gone is not installed"]);
    assert_warning(&check_source("import 'node:gone'", &[]), &["node:gone"]);
    assert_warning(
        &check_source("globalThis.require = f; require('fs')", &[]),
        &["`require` is not defined"],
    );
    let shimmed = [("shim.js", "globalThis.__dirname = ''"), ("part.js", "const here = __dirname")];
    for source in ["import './shim.js'; const here = __dirname", "import './shim.js'; import './part.js'"] {
        assert_warning(&check_source(source, &shimmed), &["`__dirname` is not defined"]);
    }
    let old = [("old.cjs", "exports.old = 1")];
    assert_warning(&check_source("import { fresh } from './old.cjs'", &old), &["CommonJS", "`fresh`"]);
    assert_warning(&check_commonjs("function require() {}; require('gone')"), &["gone"]);
}

#[test]
fn an_es_module_has_none_of_the_commonjs_names() {
    for (source, name) in [
        ("require('fs')", "require"),
        ("import { join } from 'node:path'; const file = join(__dirname, 'a')", "__dirname"),
        ("const about = { __filename }", "__filename"),
        ("module.exports = {}", "module"),
        ("exports.name = 'a'", "exports"),
    ] {
        assert_error(&check_source(source, &[]), &[&format!("`{name}` is not defined")]);
    }
    for source in [
        "const __dirname = import.meta.dirname; console.log(__dirname)",
        "import module from 'node:module'; module.isBuiltin('fs')",
        "const kind = typeof require, here = typeof __dirname == 'string' ? __dirname : '.'",
        "try { module.exports = {} } catch {}; if (typeof exports == 'object') exports.a = 1",
        "const later = () => __dirname, named = { exports: 1, module() {} }; named.exports = named.require",
    ] {
        assert_clean(&check_source(source, &[]));
    }
}

#[test]
fn node_imports_only_some_kinds_of_file() {
    let others = [("data.json", "{}"), ("style.css", "")];
    assert_error(&check_source("import data from './data.json'", &others), &["with { type"]);
    assert_error(
        &check_source("import { a } from './data.json' with { type: 'json' }", &others),
        &["default"],
    );
    assert_error(&check_source("import './data.json' assert { type: 'json' }", &others), &["`assert`"]);
    assert_error(&check_source("import './style.css'", &others), &["cannot import a file such as style.css"]);
}

#[test]
fn only_a_require_that_always_runs_must_resolve() {
    assert_error(&check_commonjs("const { a } = wrap(require('./gone'))"), &["index.js:2", "./gone"]);
    for source in [
        "require('./lib'); require('./data'); require('zod'); require('path')",
        "try { require('gone') } catch {}",
        "if (process.env.X) require('gone'); const a = b && require('gone'), c = () => require('gone')",
        "const { a = require('gone') } = b; class C { field = require('gone') }",
        "if (process.platform != 'win32') return\nrequire('gone')",
    ] {
        assert_clean(&check_commonjs(source));
    }
}

#[test]
fn syntax_errors_are_refused_at_their_line() {
    assert_error(&check_source("\nconst a: number = 1", &[]), &["index.js:2", "syntax error"]);
    let commonjs = [("package.json", r#"{"type": "commonjs"}"#), ("index.js", PLUGIN)];
    assert_error(&World::check_plugin(&commonjs), &["index.js:1", r#""type": "module""#]);
    assert_clean(&check_source("await 1", &[("package.json", "{}")]));
}

#[test]
fn source_is_read_as_utf8_whatever_it_is() {
    let world = World::new();
    world.install("plugin", &[]);
    let entry = world.path(PROFILE).join("node_modules/plugin/index.js");
    std::fs::write(&entry, [b"// \xb2\xe5\xbc\xfe\nlet a = '\xb2\xe5'\n", PLUGIN.as_bytes()].concat())
        .unwrap();
    assert_clean(&world.check("{name: plugin}"));
    let utf16: Vec<_> = format!("\u{feff}{PLUGIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&entry, utf16).unwrap();
    assert_error(&world.check("{name: plugin}"), &["UTF-16"]);
}

#[test]
fn typescript_runs_only_outside_node_modules() {
    let published = [("package.json", r#"{"main": "index.ts"}"#), ("index.ts", PLUGIN)];
    assert_error(&World::check_plugin(&published), &["index.ts", "build"]);
    let types = "import type { A } from 'gone'; export type * from 'gone'; declare enum E {}
        import { type Context, Service } from '@deepseek-ai/cordis'; export declare const enum F {}
        declare module 'gone' { import 'gone'; enum G {} }";
    assert_clean(&check_typescript(types, true));
    assert_error(&check_typescript(types, false), &["this version of Node"]);
    assert_error(&check_typescript("import { Context } from '@deepseek-ai/cordis'", true), &["import type"]);
    assert_error(&check_typescript("@Inject('a') class A {}", true), &["a decorator"]);
    assert_error(&check_typescript("export enum E { A }", true), &["an enum"]);
    assert_error(&check_typescript("class A { constructor(private a) {} }", true), &["parameter property"]);
}

#[test]
fn deep_source_never_overflows_the_stack() {
    let openers = [
        "(",
        "[",
        "({a:",
        "(')',",
        "`${",
        "!",
        "- ",
        "x=",
        "x=>",
        "x?1:",
        "new ",
        "if(x)",
        "if(x);else ",
        "x**",
    ];
    for opener in openers {
        assert_warning(&check_source(&opener.repeat(200_000), &[]), &["nests too deeply"]);
        // Just under the limit the parser runs, and finds the text cut short.
        let is_parsed = |findings: &Vec<Finding>| findings.iter().all(Finding::is_error);
        let depths = (0..12).map(|halvings| 49_000 >> halvings);
        let mut attempts = depths.map(|depth| check_source(&(opener.repeat(depth) + "@"), &[]));
        assert_error(&attempts.find(is_parsed).unwrap(), &["syntax error"]);
    }
    assert_warning(&check_typescript(&"x<x,".repeat(200_000), true), &["nests too deeply"]);
    for link in ["+x", ".x"] {
        assert_clean(&check_source(&format!("x{}", link.repeat(200_000)), &[]));
    }
}

#[test]
fn a_flood_of_warnings_is_cut_short_but_hides_no_error() {
    let flood: String = (0..500).map(|number| format!("import('gone-{number}');\n")).collect();
    let findings = check_source(&format!("{flood}import 'gone'"), &[]);
    assert_eq!((findings.len(), findings.iter().filter(|finding| finding.is_error()).count()), (20, 1));
}
