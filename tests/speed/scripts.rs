//! The boot cache's scripts, on a small host that has every awkward kind of module.

use std::path::Path;

use crate::support::*;

/// Starts the resolve hook and the boot cache alone.
const PRELOAD: &str = r#"
import { pathToFileURL } from "node:url";
const settings = JSON.parse(process.env.SETTINGS);
const script = (name) => import(pathToFileURL(`${settings.scripts}/${name}`));
(await script("resolve.mjs")).installResolver(settings);
if (settings.bootCache) await (await script("boot-cache/index.mjs")).startBootCache(settings, settings.bootCache);
"#;

/// Prints what a plugin can observe of the host's modules.
const MAIN: &str = r#"
import fs from "node:fs";
import { createRequire, syncBuiltinESMExports } from "node:module";
import * as own from "@deepseek-ai/dsh-own";
import * as counter from "@deepseek-ai/dsh-counter";
import { later } from "@deepseek-ai/dsh-awaits";
import { ping } from "@deepseek-ai/dsh-cycle";
import * as library from "library";
import { Shape } from "library/shape.js";
import sharp from "sharp";
import plugin from "plugin";

counter.raise();
fs.existsSync = () => "patched";
syncBuiltinESMExports();
const required = createRequire(import.meta.url);
const failure = await import("@deepseek-ai/dsh-throws").catch((error) => error);
console.log(JSON.stringify({
  names: [Object.keys(own), Object.keys(library), own.Shape.name, library.other.name, own.default.name],
  plugin,
  text: own.method.toString(),
  isOneInstance: [own.Shape === Shape, library.Shape === Shape, required("library").Shape === Shape],
  isOneCommonJS: own.common === required("common") && library.common === own.common,
  urls: [own.url, library.url, library.resolved],
  late: [(await own.late()).Shape === Shape, (await library.late("./late.js")).Shape === Shape],
  values: [counter.count, later, ping(), library.data, library.isEven(4), own.exists(), library.sniffed],
  image: [sharp(2).width, sharp(2) instanceof sharp, sharp.versions],
  failure: [failure === await import("@deepseek-ai/dsh-throws").catch((error) => error), failure.stack.split("\n")[1]],
}));
"#;

const FILES: &[(&str, &str)] = &[
    ("@deepseek-ai/dsh/index.js", MAIN),
    (
        "@deepseek-ai/dsh-own/index.js",
        "#!/usr/bin/env node\n/** 注释 */\nimport { existsSync } from 'fs'\nimport common from 'common'\n\
         export { Shape } from 'library'\nexport const url = import.meta.url, exists = () => existsSync('')\n\
         export function method(request, url) { return '😀' + request + url }\n\
         export const late = () => import('library/late.js')\nclass Plugin {}\nexport { common, Plugin as default }",
    ),
    ("@deepseek-ai/dsh-counter/index.js", "export let count = 0; export function raise() { [count] = [1] }"),
    ("@deepseek-ai/dsh-awaits/index.js", "export const later = await Promise.resolve(3)"),
    ("@deepseek-ai/dsh-cycle/index.js", "import { pong } from './pong.js'; export const ping = () => pong()"),
    (
        "@deepseek-ai/dsh-cycle/pong.js",
        "import { ping } from './index.js'; export const pong = () => ping.name",
    ),
    ("@deepseek-ai/dsh-throws/index.js", "/*\n*/\nthrow new Error('no')"),
    (
        "library/index.js",
        "export * from './shape.js'; export { Shape as other } from './other.js';\n\
         export { default as data } from './data.json' with { type: 'json' };\n\
         export { default as common } from 'common'; export { isEven } from './even.js';\n\
         export const url = import.meta.url, resolved = import.meta.resolve('./late.js');\n\
         export const late = (name) => import(name), sniffed = [typeof require, typeof module, typeof exports];",
    ),
    ("library/shape.js", "export class Shape {}"),
    ("library/other.js", "export class Shape {}"),
    ("library/late.js", "export { Shape } from './shape.js'"),
    ("library/data.json", r#"{"word": "词"}"#),
    (
        "library/even.js",
        "import { isOdd } from './odd.js'; export function isEven(n) { return !n || isOdd(n - 1) }",
    ),
    (
        "library/odd.js",
        "import { isEven } from './even.js'; export function isOdd(n) { return !!n && isEven(n - 1) }",
    ),
    (
        "plugin/index.cjs",
        "module.exports = [typeof require.cache, require('library').Shape.name, require('library/data.json')]",
    ),
    ("common/index.cjs", "exports.__esModule = true; exports.default = 'not the default of an import'"),
    (
        "sharp/index.js",
        "export default function Sharp(width) { if (!new.target) return new Sharp(width); this.width = width }\n\
         Sharp.versions = { vips: 8 };",
    ),
];

#[test]
#[ignore = "needs Node 24"]
fn cached_modules_behave_as_node_would_run_them() {
    let sandbox = Sandbox::new();
    let modules = sandbox.root.join("host/node_modules");
    for (path, text) in FILES {
        let file = modules.join(path);
        sandbox.write(&file, text);
        let main = if path.ends_with(".cjs") { "index.cjs" } else { "index.js" };
        sandbox.write(
            file.with_file_name("package.json"),
            json!({ "type": "module", "main": main }).to_string(),
        );
    }
    let scripts = base::files::absolute(Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/js")).unwrap();
    sandbox.write("preload.mjs", PRELOAD);
    let boot = |mode: &str, file: &str| {
        let settings = json!({
            "hostModules": modules, "home": sandbox.home, "profile": sandbox.web(""),
            "scripts": scripts,
            "bootCache": if mode == "none" { json!(null) } else { json!({ "mode": mode, "file": file }) },
        });
        sandbox
            .program("node")
            .env("SETTINGS", settings.to_string())
            .args(["--import", "./preload.mjs"])
            .arg(modules.join("@deepseek-ai/dsh/index.js"))
            .finish()
            .ok()
            .json()
    };

    let expected = boot("none", "");
    assert_eq!(expected["isOneInstance"], json!([true, true, true]));
    assert_eq!(boot("record", "recording"), expected);
    let mut build = sandbox.program("node");
    build.arg(scripts.join("boot-cache/build.mjs")).arg(tools::from_npm("rolldown@1.6.0")).arg(&modules);
    build.args(["recording", "cache"]).finish().ok();
    assert_eq!(boot("warm", "cache"), expected);

    sandbox.write("damaged", "");
    assert_eq!(boot("use", "damaged"), expected);
    assert!(!sandbox.root.join("damaged").exists());

    // Only the cache can now give the same answer.
    for cached in ["@deepseek-ai/dsh-own/index.js", "library/index.js", "library/odd.js", "sharp/index.js"] {
        sandbox.write(modules.join(cached), "");
    }
    assert_eq!(boot("use", "cache.warm"), expected);
}
