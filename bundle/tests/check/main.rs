//! The static checks, on temporary folders beside a small fake host.

mod against_node;
mod agent;
mod author;
mod dependencies;
mod modules;
mod packages;
mod plans;
mod reach;
mod rows;
mod sensitive;
mod skills;

use std::path::{Path, PathBuf};

use base::{Finding, Severity};
use dshpin_bundle::check::{Checker, Files, HostFacts};
use layers::{Dialect, Layer, Tree, compose};

const PLUGIN: &str = "export function apply() {}\n";
const PROFILE: &str = "home/profiles/web";

/// A folder that holds a host and a home. Paths are relative to it.
struct World {
    root: PathBuf,
    host: HostFacts,
    files: Files,
    _folder: tempfile::TempDir,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("插件 #1 & %41").tempdir().unwrap();
        let root = base::files::real(folder.path()).unwrap();
        let (version, modules) = ("0.1.0-rc.8".parse().unwrap(), root.join("host/node_modules"));
        let host = HostFacts { version, modules, engines_decide: false, dialect: Dialect::default() };
        let world = Self { root, host, files: Files::default(), _folder: folder };
        for (name, source) in [
            ("@deepseek-ai/cordis", "export class Service {}"),
            ("@deepseek-ai/dsh-base", "export {}"),
            ("@deepseek-ai/dsh-settings", "export const settings = 1; export default class {}"),
            ("@deepseek-ai/dsh-tools", "export * from './more.js'; export function defineTool() {}"),
            ("zod", "export const z = 1"),
        ] {
            let manifest = r#"{"version": "0.1.0-rc.8", "type": "module", "exports": "./index.js"}"#;
            world.write(
                &format!("host/node_modules/{name}"),
                &[("package.json", manifest), ("index.js", source)],
            );
        }
        world.write(
            "host/node_modules/@deepseek-ai/dsh-tools",
            &[("more.js", "export let more; export default 1")],
        );
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    fn write(&self, dir: &str, files: &[(&str, &str)]) -> &Self {
        for (name, text) in files {
            base::files::write_cache(&self.path(dir).join(name), text.as_bytes()).unwrap();
        }
        self
    }

    /// Installs a package, which is an ES module with index.js as its entry unless `files` say otherwise.
    fn install(&self, name: &str, files: &[(&str, &str)]) -> &Self {
        let dir = format!("{PROFILE}/node_modules/{name}");
        self.write(&dir, &[("package.json", &format!(r#"{{"name": "{name}", "type": "module"}}"#))]);
        self.write(&dir, files)
    }

    fn link(&self, target: &str, link: &str) {
        std::fs::create_dir_all(self.path(link).parent().unwrap()).unwrap();
        base::platform::link_folder(&self.path(target), &self.path(link)).unwrap();
    }

    fn checker(&self) -> Checker {
        Checker::new(&self.files, Some(&self.host), &self.path(PROFILE), true)
    }

    fn check(&self, rows: &str) -> Vec<Finding> {
        self.checker().tree(&inserting(rows), &|_| false)
    }

    /// The findings for a row that mounts a package made of `files`.
    fn check_plugin(files: &[(&str, &str)]) -> Vec<Finding> {
        Self::new().install("plugin", files).check("{id: it, name: plugin}")
    }
}

fn tree(layers: &[(&str, &str)]) -> Tree {
    let parse = |(label, text): &(&str, &str)| {
        Layer::parse(*label, Path::new(&format!("{label}.yml")), text.as_bytes(), Dialect::default()).unwrap()
    };
    compose(&layers.iter().map(parse).collect::<Vec<_>>(), Dialect::default())
}

fn inserting(rows: &str) -> Tree {
    tree(&[("user", &format!("- insert: [{rows}]"))])
}

#[track_caller]
fn assert_clean(findings: &[Finding]) {
    assert!(findings.is_empty(), "{findings:#?}");
}

/// Asserts that there is one finding, and that its place, message and hint hold all of `words`.
#[track_caller]
fn assert_one(findings: &[Finding], severity: Severity, words: &[&str]) {
    let [finding] = findings else { panic!("expected one finding with {words:?}: {findings:#?}") };
    let problem = &finding.problem;
    let text =
        format!("{problem} ({}) {:?}", problem.hint.as_ref().unwrap(), problem.remedy).replace('\\', "/");
    assert_eq!(finding.severity, severity, "{text}");
    assert!(words.iter().all(|word| text.contains(word)), "expected {words:?} in: {text}");
}

#[track_caller]
fn assert_error(findings: &[Finding], words: &[&str]) {
    assert_one(findings, Severity::Error, words);
}

#[track_caller]
fn assert_warning(findings: &[Finding], words: &[&str]) {
    assert_one(findings, Severity::Warning, words);
}
