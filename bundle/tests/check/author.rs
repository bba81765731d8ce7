use dshpin_bundle::check::{author, missing_peers};
use dshpin_bundle::pack::Contents;
use serde_json::{Value, json};

use super::*;

const PATCH: &str = "- insert:\n  - id: mine\n    name: dsh-mine\n";
const USES_TOOLS: &str = "import { defineTool } from '@deepseek-ai/dsh-tools'; export function apply() {}";

/// A valid bundle in an author's folder, changed by `fields` and `files`.
struct Folder {
    world: World,
    packed: Vec<String>,
}

impl Folder {
    fn new(fields: Value, files: &[(&str, &str)]) -> Self {
        let mut manifest = json!({"name": "dsh-mine", "version": "1.0.0", "type": "module", "main": "index.js",
            "dsh": {"bundle": {"patch": "./patch.yml"}}});
        manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let manifest = manifest.to_string();
        let files =
            [&[("package.json", manifest.as_str()), ("index.js", PLUGIN), ("patch.yml", PATCH)], files]
                .concat();
        let world = World::new();
        world.write("work", &files);
        Self { world, packed: files.iter().map(|(name, _)| name.to_string()).collect() }
    }

    fn without(mut self, file: &str) -> Self {
        self.packed.retain(|packed| packed != file);
        self
    }

    fn contents(&self) -> Contents {
        let dir = self.world.path("work");
        let mut contents = Contents::of_unpacked(&dir, &dir).unwrap();
        contents.files.retain(|file| self.packed.contains(&file.path));
        contents
    }

    fn check_ignoring(&self, git_ignored: &[String]) -> Vec<Finding> {
        let base =
            "- insert: [{id: tools, name: a}, {id: extras, name: 'cordis:group', group: true, config: []}]";
        let host_tree = tree(&[("base", base), ("web", "- insert: [{id: server, name: b}]")]);
        author(&self.contents(), Some(&self.world.host), Some(&host_tree), git_ignored).unwrap()
    }

    fn check(&self) -> Vec<Finding> {
        self.check_ignoring(&[])
    }

    fn missing_peers(&self) -> Vec<(String, String)> {
        missing_peers(&self.contents(), Some(&self.world.host)).unwrap()
    }
}

fn check_files(files: &[(&str, &str)]) -> Vec<Finding> {
    Folder::new(json!({}), files).check()
}

#[test]
fn only_the_packed_files_count() {
    let folder = || Folder::new(json!({}), &[]);
    assert_clean(&folder().check());
    assert_error(&folder().without("index.js").check(), &["work/patch.yml:2", "no file index.js"]);
    assert_error(&folder().without("patch.yml").check(), &["work/package.json", "patch.yml"]);
    assert_error(&Folder::new(json!({"version": 1}), &[]).check(), &["no valid version"]);
}

#[test]
fn the_tutorial_bundle_only_warns_and_can_be_fixed() {
    let folder = Folder::new(json!({}), &[("index.js", USES_TOOLS)]);
    assert_warning(&folder.check(), &["dsh-tools is used but not declared", "RepairPackage"]);
    assert_eq!(folder.missing_peers(), [("@deepseek-ai/dsh-tools".into(), "^0.1.0-rc.8".into())]);
    let hostless = author(&folder.contents(), None, None, &[]).unwrap();
    assert_warning(&hostless, &["RepairPackage"]);

    let fixed = json!({"peerDependencies": {"@deepseek-ai/dsh-tools": "^0.1.0-rc.8"}});
    let fixed = Folder::new(fixed, &[("index.js", USES_TOOLS)]);
    assert_clean(&fixed.check());
    assert_eq!(fixed.missing_peers(), []);
}

#[test]
fn a_host_package_belongs_under_peers() {
    let folder = Folder::new(
        json!({"dependencies": {"@deepseek-ai/dsh-tools": "0.1.x"}}),
        &[("index.js", USES_TOOLS)],
    );
    assert_warning(&folder.check(), &["second copy"]);
    assert_eq!(folder.missing_peers(), [("@deepseek-ai/dsh-tools".into(), "0.1.x".into())]);
}

#[test]
fn an_import_must_be_declared_but_need_not_be_installed() {
    let source = format!("import {{ newer }} from 'lib/part'; {PLUGIN}");
    let files = [("index.js", source.as_str()), ("node_modules/lib/part", "")];
    let check = |fields| Folder::new(fields, &files).without("node_modules/lib/part").check();
    assert_clean(&check(json!({"dependencies": {"lib": "1"}})));
    assert_error(
        &check(json!({"devDependencies": {"lib": "1"}})),
        &["index.js:1", "lib is only a devDependency"],
    );
    assert_warning(&check(json!({"dependencies": {"other": "1"}})), &["not declared"]);
    assert_warning(&check(json!({"peerDependencies": {"lib": "1"}})), &["only a peer"]);

    let newer = format!("import {{ newer }} from 'zod'; {PLUGIN}");
    assert_clean(&Folder::new(json!({"dependencies": {"zod": "9"}}), &[("index.js", &newer)]).check());
}

#[test]
fn a_host_that_the_ranges_exclude_is_not_checked_against() {
    let source = format!("import {{ newer }} from '@deepseek-ai/dsh-tools'; {PLUGIN}");
    let check = |range| {
        Folder::new(json!({"peerDependencies": {"@deepseek-ai/dsh-tools": range}}), &[("index.js", &source)])
            .check()
    };
    assert_warning(&check("^0.2.0"), &["^0.2.0 excludes host 0.1.0-rc.8"]);
    assert_error(&check("*"), &["`newer`"]);
}

#[test]
fn local_specs_are_refused() {
    for spec in ["link:../x", "workspace:*", "file:../x", "catalog:"] {
        assert_error(&Folder::new(json!({"dependencies": {"x": spec}}), &[]).check(), &[spec]);
        assert_clean(&Folder::new(json!({"devDependencies": {"x": spec}}), &[]).check());
    }
}

#[test]
fn the_patch_is_checked_against_the_hosts_rows() {
    let check = |patch| check_files(&[("patch.yml", patch)]);
    assert_error(&check("- insert: [{id: tools, name: dsh-mine}]"), &["both the host and dsh-mine"]);
    assert_warning(&check("- insert: [{id: server, name: dsh-mine}]"), &["`server`"]);
    assert_error(&check("- {id: extras, insert: [{name: dsh-mine/gone.js}]}"), &["gone.js"]);
    assert_warning(&check("- {id: tols, disabled: true}"), &["tols"]);
    assert_warning(
        &check("- id: tools\n  config:\n    dir: /home/me/data"),
        &["patch.yml:3", "absolute path"],
    );
    assert_error(&check("- insert: [{name: ./index.js}]"), &["./index.js", "package's name"]);
    assert_error(&check("# nothing yet"), &["dsh cannot read this patch"]);
    assert_error(&check("- id: [x"), &["invalid YAML"]);
    assert_clean(&check("- {id: tools, config: {route: /api/x, apiKey: !!js process.env.KEY}}"));
}

#[test]
fn a_plain_plugin_package_is_checked_from_its_entry() {
    let plain = |source| Folder::new(json!({"dsh": null}), &[("index.js", source)]);
    assert_clean(&plain(PLUGIN).check());
    assert_error(&plain(PLUGIN).without("index.js").check(), &["no file index.js"]);
    assert_error(&plain("import './gone.js'; export default class {}").check(), &["gone.js"]);
    assert_warning(&plain("export const library = 1").check(), &["not a plugin"]);
}

#[test]
fn build_output_that_git_ignores_needs_a_prepare_script() {
    let ignored = ["index.js".to_owned()];
    assert_warning(&Folder::new(json!({}), &[]).check_ignoring(&ignored), &["git would lack index.js"]);
    assert_clean(&Folder::new(json!({"scripts": {"prepare": "tsc"}}), &[]).check_ignoring(&ignored));
}

#[test]
fn credentials_are_errors_that_do_not_repeat_them() {
    let header = format!("-----BEGIN {0}-----", "PRIVATE KEY");
    let key = format!("{header}\n{}\n", "hunter22".repeat(8));
    for (name, text, line) in [
        (".env", "# keys\nAPI_KEY=hunter22", 2),
        ("app/.env.local", "A=\nB='hunter22'", 2),
        ("app/.npmrc", "//example.com/:_authToken=hunter22", 1),
        (".envrc", "use nix\nexport KEY=hunter22", 2),
        ("prod.env", "KEY=hunter22", 1),
        ("lib/client.js", "\nconst apiKey = 'hunter22hunter22';", 2),
        ("deploy", key.as_str(), 1),
        ("patch.yml", "- id: tools\n  config: {apiKey: hunter22hunter22}", 2),
    ] {
        let findings = check_files(&[(name, text)]);
        assert_error(&findings, &[&format!("{name}:{line}")]);
        assert!(!format!("{findings:?}").contains("hunter22"));
    }
    assert_clean(&check_files(&[
        (".env.example", "API_KEY=your-key"),
        (".env", "API_KEY= # yours"),
        ("app/.npmrc", "//example.com/:_authToken=${TOKEN}"),
        ("pem.js", &format!("text.startsWith('{header}')")),
    ]));
}

#[test]
fn a_missing_file_comes_with_the_step_that_brings_it() {
    let unbuilt = |fields: Value, files| Folder::new(fields, files).check();
    let fields = json!({"exports": "./lib/index.js", "scripts": {"build": "tsc"}, "devDependencies": {"a-compiler": "1"}});
    assert_error(&unbuilt(fields.clone(), &[]), &["run `npm install && npm run build` in ", "work"]);
    let installed = [("pnpm-lock.yaml", ""), ("node_modules/a-compiler/index.js", "")];
    assert_error(&unbuilt(fields.clone(), &installed), &["run `pnpm run build`"]);
    let built = Folder::new(fields, &[("lib/index.js", PLUGIN)]).without("lib/index.js");
    assert_error(&built.check(), &["list it under `files`", "lib/index.js exists"]);
}

#[test]
fn a_command_must_be_packed() {
    assert_clean(&Folder::new(json!({"bin": "./cli.js"}), &[("cli.js", "")]).check());
    for bin in [json!("./cli.js"), json!({"a": "index.js", "b": "cli.js"})] {
        assert_error(
            &Folder::new(json!({"bin": bin}), &[]).check(),
            &["`bin` names", "cli.js, which is not in"],
        );
    }
}

#[test]
fn an_import_of_a_dev_dependency_is_called_so() {
    let files = [("index.js", "import 'left-out'; export function apply() {}")];
    let words = ["left-out is only a devDependency", "have the build bundle it"];
    assert_error(&Folder::new(json!({"devDependencies": {"left-out": "1"}}), &files).check(), &words);
    let manifest = r#"{"type": "module", "devDependencies": {"left-out": "1"}}"#;
    assert_error(&World::check_plugin(&[files[0], ("package.json", manifest)]), &words);
}
