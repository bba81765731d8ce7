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
