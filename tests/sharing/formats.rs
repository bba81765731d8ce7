//! Files that an earlier dshpin wrote. They must open in every release, so never write them again.

use super::helpers::*;
use crate::support::*;

const EXPORT: &[u8] = include_bytes!("format-1/export.tgz");

#[test]
fn an_export_of_format_1_imports() {
    let sandbox = Sandbox::cut_off();
    sandbox.import(EXPORT, "").ok();
    sandbox.run("web --locked --dump-config").ok().says(&["word: hello", "port: 4000", "id: mine"]);
    assert!(sandbox.read(sandbox.web("node_modules/leaf/index.js")).contains("patched"));
}

#[test]
fn a_lockfile_of_format_1_is_read_and_is_no_drift() {
    let sandbox = Sandbox::cut_off();
    sandbox.import(EXPORT, "").ok();
    sandbox.write(sandbox.web(LOCK), include_str!("format-1/dshpin.lock"));
    std::fs::remove_dir_all(sandbox.web("node_modules")).unwrap();
    sandbox.plugin("install --frozen-lockfile").ok();
    assert_eq!(["leaf", "old-leaf"].map(|name| sandbox.installed(name).unwrap()), ["2.0.0", "1.0.0"]);
}

/// With that export's packages in the store, and a profile and history that went on from it.
fn with_home_of_format_1() -> Sandbox {
    let sandbox = Sandbox::cut_off();
    sandbox.import(EXPORT, "").ok();
    std::fs::remove_dir_all(sandbox.web("")).unwrap();
    for (path, content) in entries_of(include_bytes!("format-1/home.tgz")) {
        if !path.ends_with('/') {
            sandbox.write(sandbox.home.join(path), content);
        }
    }
    sandbox
}

#[test]
fn format_1_stays_as_it_is_until_a_real_change() {
    let sandbox = with_home_of_format_1();
    let written = sandbox.read(sandbox.web(LOCK));
    for line in
        ["lock --profile web --check", "plugin --profile web install --frozen-lockfile", "lock --profile web"]
    {
        sandbox.run(line).ok();
        assert_eq!(sandbox.read(sandbox.web(LOCK)), written, "{line}");
    }
    assert!(written.contains("lockVersion: 1"));

    // Format 1's digests cannot see this key.
    sandbox.run("config set --profile web inner credentials.region us-east-1").ok();
    assert!(sandbox.read(sandbox.web(LOCK)).contains("lockVersion: 2"));
    let source = sandbox.web("plugins/inner/index.js");
    sandbox.write(&source, sandbox.read(&source).replace('\n', "\r\n"));
    sandbox.run("lock --profile web --check").ok();
}

#[test]
fn each_history_entry_of_format_1_is_restored_whole() {
    let sandbox = with_home_of_format_1();
    let (lock, patch) = (sandbox.read(sandbox.web(LOCK)), sandbox.read(sandbox.web(PATCH)));
    sandbox.run("profile history web").ok().says(&["1  2027-01-04T16:23:09Z  import web.tgz"]);
    for (number, inner) in [(1, None), (2, Some("1.0.0")), (3, Some("1.0.0"))] {
        sandbox.run(&format!("profile rollback web {number}")).ok();
        sandbox.run("lock --profile web --check").ok();
        assert_eq!(sandbox.installed("inner").as_deref(), inner);
    }
    assert_eq!((sandbox.read(sandbox.web(LOCK)), sandbox.read(sandbox.web(PATCH))), (lock, patch));
}
