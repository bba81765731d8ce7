//! Input past a limit, and paths that would leave their folder.

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::EntryType;

use super::{add, add_refuses, with_profile};
use crate::support::*;

/// A header with any name at all, which the tar library would refuse to write.
fn header(name: &str, kind: EntryType, size: u64, link: &str) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..link.len()].copy_from_slice(link.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

fn file(name: &str, content: &str) -> Vec<u8> {
    let mut entry = header(name, EntryType::Regular, content.len() as u64, "");
    entry.extend(content.as_bytes());
    entry.resize(entry.len().next_multiple_of(512), 0);
    entry
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Writes odd.tgz: a manifest, then more gzip members.
fn write_tarball(sandbox: &Sandbox, rest: &[u8]) {
    let manifest = file("package/package.json", r#"{"name":"odd","version":"1.0.0"}"#);
    sandbox.write("odd.tgz", [&gzip(&manifest), rest].concat());
}

const ADD: &str = "plugin --profile web add ./odd.tgz";

#[test]
fn a_tarball_with_too_many_bytes_or_files_is_refused() {
    let sandbox = with_profile();
    let megabyte = gzip(&[0; 1 << 20]);
    let large_file =
        [gzip(&header("package/large", EntryType::Regular, 200 << 20, "")), megabyte.repeat(200)].concat();
    let many_files = gzip(&(0..1000).flat_map(|n| file(&format!("package/{n}"), "")).collect::<Vec<_>>());
    let long_name =
        [gzip(&header("././@LongLink", EntryType::GNULongName, 4 << 30, "")), megabyte.repeat(8)].concat();
    for (rest, cause) in
        [(large_file.repeat(11), "GiB"), (many_files.repeat(251), "files"), (long_name, "header")]
    {
        write_tarball(&sandbox, &rest);
        sandbox.refuses(ADD).says(&[cause]);
    }
}

#[test]
fn a_malformed_tarball_gives_the_files_that_npm_or_pnpm_installs() {
    let sandbox = with_profile();
    let blank_size = |filler: u8| {
        let mut blank = tar::Header::from_byte_slice(&file("package/a", "")).clone();
        blank.as_old_mut().size.fill(filler);
        blank.set_cksum();
        blank.as_bytes().to_vec()
    };
    let folder = |size| header("package/folder/", EntryType::Directory, size, "");
    let long = "long/".repeat(30) + "a";
    let pax = file("", &format!("{} path=package/{long}\n", long.len() + 18));
    let pax = [&header("pax", EntryType::XHeader, long.len() as u64 + 18, ""), &pax[512..]].concat();
    let cases: [(Vec<Vec<u8>>, &[&str]); 9] = [
        (vec![blank_size(b' ')], &["a"]),
        (vec![blank_size(0)], &["a"]),
        (vec![folder(4096)], &[]),
        (vec![folder(1024), vec![b'x'; 512], vec![0; 512]], &[]),
        (vec![file("package/a", "1"), file("package/a/b/c", "2")], &["a/b/c"]),
        (vec![file("package/a/b/c", "2"), file("package/a", "1")], &["a/b/c"]),
        (vec![file("package/a/../b", "1")], &[]),
        (vec![pax, file("package/short", "1")], &[&long]),
        (vec![], &[]),
    ];
    for (entries, expected) in cases {
        let short_end = vec![0; 100];
        write_tarball(&sandbox, &gzip(&[entries.concat(), file("package/z", "z"), short_end].concat()));
        sandbox.run(ADD).ok();
        let found: Vec<_> = Sandbox::files_in(&sandbox.web("node_modules/odd")).into_keys().collect();
        assert_eq!(
            found,
            [expected, &["package.json", "z"]].concat().iter().map(Path::new).collect::<Vec<_>>()
        );
        sandbox.run("store verify").ok();
        sandbox.plugin("remove odd").ok().omits("kept");
    }
    for cut in [200, 700] {
        write_tarball(&sandbox, &gzip(&file("package/a", &"a".repeat(900))[..cut]));
        sandbox.refuses(ADD).says(&["cannot be unpacked"]);
    }
}

#[test]
fn paths_and_links_in_a_tarball_stay_in_its_folder() {
    let sandbox = with_profile();
    for name in
        ["package/../../../../outside", "package/..\\..\\outside", "../outside", "package/a/../../outside"]
    {
        write_tarball(&sandbox, &gzip(&file(name, "x")));
        sandbox.refuses(ADD).says(&["outside the package"]);
    }
    let root = sandbox.root.to_str().unwrap();
    let entries = [
        header("package/soft", EntryType::Symlink, 0, root),
        header("package/hard", EntryType::Link, 0, &format!("{root}/odd.tgz")),
        file("package/soft/outside", "x"),
    ];
    write_tarball(&sandbox, &gzip(&entries.concat()));
    sandbox.run(ADD).ok();
    assert!(!sandbox.root.join("outside").exists() && !sandbox.web("node_modules/odd/hard").exists());
}

#[test]
fn names_of_packages_and_commands_stay_in_their_folder() {
    let sandbox = with_profile();
    sandbox.publish(Package::new("leaf", "1.0.0"));
    add_refuses(&sandbox, Package::bundle("nested", "1.0.0").dep("../outside", "npm:leaf@1"))
        .says(&["../outside"]);
    sandbox.write("odd.tgz", Package::new("../outside", "1.0.0").tarball());
    sandbox.refuses(ADD).says(&["../outside"]);

    let commands = json!({ "../../outside": "index.js", "reaching": "../../package.json" });
    add(&sandbox, Package::bundle("tool", "1.0.0").set("/bin", commands));
    assert!(!sandbox.web("outside").exists() && !sandbox.web("node_modules/.bin/reaching").exists());
}

#[test]
fn metadata_that_is_too_large_is_refused() {
    let sandbox = with_profile();
    let body = gzip(&vec![b' '; 300 << 20]);
    sandbox.registry.intercept(move |_| Some(Response::new(200, &*body).header("content-encoding", "gzip")));
    sandbox.refuses("plugin --profile web add huge").says(&["MiB"]);
}

#[test]
fn yaml_that_is_too_large_deep_or_repetitive_is_refused() {
    let sandbox = with_profile();
    let level = |n: usize| format!("    l{}: &l{} [{}]\n", n + 1, n + 1, format!("*l{n},").repeat(9));
    let aliases =
        format!("- id: tools\n  config:\n    l0: &l0 x\n{}", (0..12).map(level).collect::<String>());
    for (patch, cause) in [("#".repeat(17 << 20), "MiB"), ("[".repeat(100_000), "deep"), (aliases, "values")]
    {
        sandbox.write("odd.yml", patch);
        sandbox.refuses("web --patch odd.yml --dump-config").says(&["odd.yml", cause]);
    }
}

#[test]
fn a_manifest_that_is_too_large_is_refused() {
    let sandbox = with_profile();
    sandbox.write(sandbox.web("package.json"), format!("{{\"a\":[{}1]}}", "1,".repeat(5 << 20)));
    sandbox.refuses("web --dump-config").says(&["package.json", "8 MiB"]);
}
