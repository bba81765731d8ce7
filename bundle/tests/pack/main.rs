//! Packing, compared with the real npm, and scaffolding.

mod layouts;
mod monorepo;
mod scaffold;
mod tarball;

use std::fs;
use std::path::Path;
use std::process::Command;

use dshpin_bundle::pack;
use serde_json::{Value, json};

/// Writes a package. `files` has one entry per word: `PATH`, `PATH=CONTENT` with `;` for a line end,
/// or `PATH->FOLDER` for a link.
fn write_package(dir: &Path, mut manifest: Value, files: &str) {
    manifest["name"] = json!("example");
    manifest["version"] = json!("1.0.0");
    write(&dir.join("package.json"), manifest.to_string());
    for entry in files.split([' ', '\n']).filter(|entry| !entry.is_empty()) {
        if let Some((link, target)) = entry.split_once("->") {
            fs::create_dir_all(dir.join(link).parent().unwrap()).unwrap();
            base::platform::link_folder(&dir.join(target), &dir.join(link)).unwrap();
        } else {
            let (path, content) = entry.split_once('=').unwrap_or((entry, "text"));
            write(&dir.join(path), content.replace(';', "\n"));
        }
    }
}

fn write(file: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

fn package(manifest: Value, files: &str) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write_package(dir.path(), manifest, files);
    dir
}

fn listed(dir: &Path) -> Vec<String> {
    pack::list(dir).unwrap().into_iter().map(|file| file.path).collect()
}

/// Runs npm offline and returns its JSON output.
fn npm(dir: &Path, arguments: &[&str]) -> Value {
    let cache = tempfile::tempdir().unwrap();
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(arguments)
        .args(["--json", "--ignore-scripts", "--offline", "--no-audit", "--no-update-notifier"])
        .env("npm_config_cache", cache.path())
        .current_dir(dir)
        .output()
        .expect("these tests need npm on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn npm_paths(report: &Value) -> Vec<&str> {
    let files = report["files"].as_array().unwrap();
    let mut paths: Vec<_> = files.iter().map(|file| file["path"].as_str().unwrap()).collect();
    paths.sort();
    paths
}

#[test]
fn picks_the_files_that_npm_picks() {
    let root = tempfile::tempdir().unwrap();
    let layouts = layouts::all();
    let folders: Vec<_> = (0..layouts.len()).map(|index| format!("./{index}")).collect();
    let mut arguments = vec!["pack", "--dry-run"];
    for (folder, (_, manifest, files)) in folders.iter().zip(&layouts) {
        write_package(&root.path().join(folder), manifest.clone(), files);
        arguments.push(folder);
    }
    let reports = npm(root.path(), &arguments);
    for (index, (title, ..)) in layouts.iter().enumerate() {
        assert_eq!(listed(&root.path().join(&folders[index])), npm_paths(&reports[index]), "{title}");
    }
}

#[test]
fn a_workspace_member_obeys_the_ignore_files_above_it() {
    let root = package(json!({"workspaces": ["packages/*"]}), ".gitignore=.env packages/.npmignore=*.log");
    let member = root.path().join("packages/a");
    write_package(&member, json!({}), ".env a.log index.js lib/.env");
    assert_eq!(listed(&member), ["index.js", "package.json"]);
    assert_eq!(listed(&member), npm_paths(&npm(&member, &["pack", "--dry-run"])[0]));

    let outsider = root.path().join("other/a");
    write_package(&outsider, json!({}), ".env");
    assert_eq!(listed(&outsider), [".env", "package.json"]);
}

#[test]
fn an_ignore_file_works_in_the_encodings_that_editors_save() {
    let dir = package(json!({}), "秘密.txt secret index.js");
    let ignore = dir.path().join(".gitignore");
    write(&ignore, tarball::utf16("秘密.txt\r\nsecret\r\n"));
    assert_eq!(listed(dir.path()), ["index.js", "package.json"]);

    write(&ignore, b"# \xc3\xd8\xc3\xdc\n*.txt\nsecret\n");
    assert_eq!(listed(dir.path()), ["index.js", "package.json"]);

    write(&ignore, b"\xc3\xd8\xc3\xdc.txt\n");
    let problem = pack::list(dir.path()).unwrap_err();
    assert_eq!((problem.message.as_str(), problem.line), ("this is not UTF-8 text", Some(1)));
}

#[test]
fn refuses_what_it_cannot_pack_faithfully() {
    let refusal = |manifest, files: &str| pack::list(package(manifest, files).path()).unwrap_err();
    assert!(refusal(json!({"files": "lib"}), "").message.contains("not a list of strings"));
    assert!(refusal(json!({}), &format!("{}a", "d/".repeat(101))).message.contains("limit of 100"));
    for pattern in
        ["{a,b}".repeat(40), "{1..999999999}".into(), "*(".repeat(9) + &")".repeat(9), "[".repeat(5000)]
    {
        let problem = refusal(json!({}), &format!(".npmignore=fine;{pattern}"));
        assert!(problem.message.contains("the pattern"), "{problem}");
        assert_eq!(problem.line, Some(2));
    }
}

#[test]
fn names_the_tarball_as_npm_does() {
    assert_eq!(pack::file_name("tool", "1.0.0"), "tool-1.0.0.tgz");
    assert_eq!(pack::file_name("@me/tool", "1.0.0-rc.1"), "me-tool-1.0.0-rc.1.tgz");
}
