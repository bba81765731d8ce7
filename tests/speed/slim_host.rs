//! A host's folder has only the files that run.

use crate::support::*;

const WINDOWS_BINARY: &str = "prebuilds/win32-x64/addon.node";
const LINUX_BINARY: &str = "prebuilds/linux-x64/addon.node";
const MAC_BINARY: &str = "prebuilds/darwin-x64+arm64/addon.node";
const FOREIGN: &str = if cfg!(windows) { LINUX_BINARY } else { WINDOWS_BINARY };
const OWN: &str = if cfg!(windows) {
    WINDOWS_BINARY
} else if cfg!(target_os = "macos") {
    MAC_BINARY
} else {
    LINUX_BINARY
};
const LEFT_OUT: [&str; 7] =
    ["index.d.ts", "index.d.mts.map", "index.js.map", "src/index.ts", "CHANGELOG.md", "addon.pdb", FOREIGN];
const KEPT: [&str; 6] = ["index.js", "LICENSE.md", "README.md", "prompts/plan.md", "world.map", OWN];

fn with_every_file(package: Package) -> Package {
    LEFT_OUT.iter().chain(&KEPT).fold(package, |package, path| package.file(path, "// text\n"))
}

/// The node_modules of a host that has a library and a package of its own, each with every file.
fn install_host(sandbox: &Sandbox) -> std::path::PathBuf {
    sandbox.publish(with_every_file(Package::new("library", "1.0.0")));
    sandbox.publish(with_every_file(Package::new("@deepseek-ai/dsh-settings", HOST)).dep("library", "^1"));
    sandbox.plugin("install").ok();
    let hosts = base::files::children(&sandbox.store.join("v1/hosts"));
    hosts.into_iter().find(|path| path.is_dir()).unwrap().join("node_modules")
}

#[test]
fn only_a_hosts_third_party_packages_are_slim() {
    let sandbox = Sandbox::new();
    let host = install_host(&sandbox);
    sandbox.plugin("add library").ok();
    for path in LEFT_OUT.iter().chain(&KEPT) {
        assert_eq!(host.join("library").join(path).exists(), KEPT.contains(path), "{path}");
        assert!(host.join("@deepseek-ai/dsh-settings").join(path).exists(), "{path}");
        assert!(sandbox.web("node_modules/library").join(path).exists(), "{path}");
    }
}

#[test]
fn verify_compares_every_file_that_a_host_needs_or_has() {
    let sandbox = Sandbox::new();
    let library = install_host(&sandbox).join("library");
    let verify = || sandbox.run("store verify --dry-run");
    verify().ok();

    // As an earlier dshpin unpacked it.
    LEFT_OUT.iter().for_each(|path| sandbox.write(library.join(path), "// text\n"));
    verify().ok();
    sandbox.write(library.join("index.d.ts"), "// other\n");
    verify().exits(1).says(&["index.d.ts"]);

    std::fs::remove_file(library.join("index.d.ts")).unwrap();
    std::fs::remove_file(library.join("world.map")).unwrap();
    verify().exits(1).says(&["world.map"]);
}
