//! What the tarball holds, and that its bytes never vary.

use std::fs;
use std::io::Read;
use std::path::Path;

use dshpin_bundle::pack;
use serde_json::json;

use crate::{listed, npm, package, write};

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn packed(dir: &Path) -> Vec<u8> {
    pack::tarball(dir, &pack::list(dir).unwrap()).unwrap()
}

/// Each entry's path, mode and content.
fn entries(tarball: &[u8]) -> Vec<(String, u32, String)> {
    let mut tar = Vec::new();
    flate2::read::GzDecoder::new(tarball).read_to_end(&mut tar).unwrap();
    let read = |mut entry: tar::Entry<&[u8]>| {
        let path = String::from_utf8(entry.path_bytes().into()).unwrap();
        (path, entry.header().mode().unwrap(), std::io::read_to_string(&mut entry).unwrap())
    };
    tar::Archive::new(&tar[..]).entries().unwrap().flatten().map(read).collect()
}

/// Enough for several compressed blocks.
fn large_text() -> String {
    (0..200_000u64).map(|line| format!("{}\n", line * line % 99_991)).collect()
}

/// Lockfiles record the integrity of packed dependencies, so these bytes must outlive library updates.
#[test]
fn the_bytes_depend_only_on_paths_and_contents() {
    let dir = package(json!({"bin": "cli.js"}), "cli.js 文档/说明.md");
    write(&dir.path().join("large.txt"), large_text());
    let before = packed(dir.path());
    assert_eq!(base::sha256(&before), "d6b980f2643f06fd78cbf873102e45094d482e1011e94286f1e7b92d141143a2");

    let large = dir.path().join("large.txt");
    base::platform::set_mode(&large, 0o777).unwrap();
    fs::File::options().write(true).open(large).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(packed(dir.path()) == before);
}

#[test]
fn bins_scripts_and_programs_are_executable() {
    let dir = package(json!({"bin": {"a": "./a.js"}}), "a.js b.sh=#!/bin/sh c=\x7fELF d.js");
    let modes: Vec<_> = entries(&packed(dir.path())).into_iter().map(|(_, mode, _)| mode).collect();
    assert_eq!(modes, [0o755, 0o755, 0o755, 0o644, 0o644]);
}

#[test]
fn a_marked_manifest_is_packed_as_plain_utf8() {
    let plain = r#"{"name":"example","version":"1.0.0","description":"工具"}"#;
    for saved in [utf16(plain), format!("\u{feff}{plain}").into_bytes()] {
        let dir = package(json!({}), "");
        write(&dir.path().join("package.json"), saved);
        assert_eq!(pack::list(dir.path()).unwrap()[0].size, plain.len() as u64);
        assert_eq!(entries(&packed(dir.path())), [("package/package.json".into(), 0o644, plain.into())]);
    }
}

#[test]
fn npm_installs_every_file() {
    let source = package(json!({}), &format!("{0}/{0}.js {1}.md empty=", "long".repeat(20), "长".repeat(60)));
    write(&source.path().join("a folder/large.txt"), large_text());
    let user = tempfile::tempdir().unwrap();
    write(&user.path().join("package.json"), "{}");
    write(&user.path().join("example.tgz"), packed(source.path()));
    npm(user.path(), &["install", "./example.tgz"]);

    let installed = user.path().join("node_modules/example");
    assert_eq!(listed(&installed), listed(source.path()));
    assert!(packed(&installed) == packed(source.path()));
}
