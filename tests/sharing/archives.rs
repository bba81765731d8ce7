//! Archives that are damaged, altered or something else.

use super::helpers::*;
use crate::support::*;

#[track_caller]
fn assert_refused(machine: &Sandbox, archive: &[u8], why: &str) {
    machine.write("bad.tgz", archive);
    machine.refuses("profile import bad.tgz web").says(&["bad.tgz", why]);
    assert!(!machine.web("").exists());
}

#[test]
fn any_change_to_an_archive_is_noticed() {
    let sandbox = with_greeter();
    sandbox.write("mine.tgz", Package::bundle("mine", "0.1.0").tarball());
    sandbox.plugin("add ./mine.tgz").ok();
    let (entries, other) = (entries_of(&sandbox.export("--with-packages")), Sandbox::cut_off());
    let with = |path: &str, content: &[u8]| {
        let mut changed = entries.clone();
        changed.insert(path.to_owned(), content.to_owned());
        archive_of(&changed)
    };
    let replacement = Package::bundle("mine", "0.1.0").file("extra.js", "").tarball();
    for path in entries.keys().filter(|path| *path != "export.json") {
        assert_refused(&other, &with(path, &replacement), "integrity check");
    }
    for path in entries.keys().filter(|path| !path.starts_with("packages/")) {
        let mut fewer = entries.clone();
        fewer.remove(path);
        assert_refused(&other, &archive_of(&fewer), path.trim_start_matches("profile/"));
    }
    assert_refused(&other, &with("profile/extra.js", b""), "extra.js was added");
    for path in
        ["profile/../../escaped", "../escaped", "/escaped", "profile/.npmrc", "profile/node_modules/x"]
    {
        assert_refused(&other, &with(path, b""), "not a whole profile archive");
    }
    assert_refused(&other, &with(&"a".repeat(2 << 20), b""), "a header is too large");
    assert!(!other.home.join("escaped").exists());
    assert_refused(&other, &with("export.json", br#"{"format": 2, "files": 1}"#), "upgrade dshpin");
    other.import(&archive_of(&entries), "").ok();
}

#[test]
fn a_cut_short_or_foreign_file_is_refused() {
    let sandbox = with_greeter();
    let (archive, other) = (sandbox.export(""), sandbox.colleague());
    let mut flipped = archive.clone();
    flipped[archive.len() / 2] ^= 1;
    let package = Package::bundle("greeter", "1.0.0").tarball();
    for bad in
        [&archive[..archive.len() / 2], &archive[..archive.len() - 4], &flipped, &package, b"", b"<html>"]
    {
        assert_refused(&other, bad, "not a whole profile archive");
    }
    other.refuses("profile import absent.tgz web").says(&["absent.tgz"]);
}
