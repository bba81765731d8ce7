//! Real programs to test against, installed from npm on first use and kept in the target folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{HOST, Run, Sandbox};

/// The newest of these on the day that the host was published; later ones break it.
const OF_ITS_DAY: [(&str, &str); 8] = [
    ("cordis", "4.0.1"),
    ("cordis-plugin-group", "1.0.1"),
    ("cordis-plugin-hmr", "1.0.16"),
    ("cordis-plugin-include", "1.0.6"),
    ("cordis-plugin-loader", "1.0.2"),
    ("cordis-plugin-timer", "1.1.3"),
    ("cosmokit", "1.8.2"),
    ("schemastery", "3.18.1"),
];

pub const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
pub const PNPM: &str = if cfg!(windows) { "pnpm.cmd" } else { "pnpm" };

pub fn cache() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

/// The node_modules of a project that has `spec`, such as `semver@7.8.6`.
pub fn from_npm(spec: &str) -> PathBuf {
    installed(spec, |dir| {
        _ = Command::new(NPM)
            .args(["install", "--no-audit", "--no-fund", spec])
            .current_dir(dir)
            .finish()
            .ok()
    })
}

pub fn host_overrides() -> serde_json::Value {
    OF_ITS_DAY.into_iter().map(|(name, version)| (format!("@deepseek-ai/{name}"), version)).collect()
}

/// The pnpm-workspace.yaml with which pnpm installs a host that boots.
pub fn host_workspace() -> String {
    format!("nodeLinker: hoisted\nstrictDepBuilds: false\noverrides: {}\n", host_overrides())
}

/// The official dsh as pnpm installs it, with that pnpm on its PATH.
pub fn official_dsh(sandbox: &Sandbox, line: &str) -> Command {
    let bin = from_npm("pnpm@12.31.0").join(".bin");
    let modules = installed("official-dsh", |dir| {
        std::fs::write(dir.join("pnpm-workspace.yaml"), host_workspace()).unwrap();
        Command::new(bin.join(PNPM))
            .args(["add", "--ignore-scripts", &format!("@deepseek-ai/dsh@{HOST}")])
            .current_dir(dir)
            .finish()
            .ok();
    });
    let path = std::env::var_os("PATH").unwrap();
    let mut command = sandbox.program("node");
    command.env("PATH", std::env::join_paths([bin].into_iter().chain(std::env::split_paths(&path))).unwrap());
    // pnpm would take CI for a reason to freeze the lockfile.
    command.env_remove("CI").arg(modules.join("@deepseek-ai/dsh/lib/bin.js")).args(line.split_whitespace());
    command
}

/// The folders of dshpin's npm packages: the launcher, and this build in its platform's package.
pub fn npm_packages(sandbox: &Sandbox) -> Vec<PathBuf> {
    let platform = format!("{}-{}", base::platform::os(), base::platform::cpu());
    let mut build = sandbox.program("node");
    build.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../npm/build.mjs"));
    build.args(["--out", "built", &format!("{platform}={}", env!("CARGO_BIN_EXE_dshpin"))]);
    build.finish().ok().stdout.lines().map(|folder| sandbox.root.join(folder)).collect()
}

/// The `dshpin` command that npm gives users.
pub fn dshpin_from_npm(sandbox: &Sandbox) -> PathBuf {
    let mut install = sandbox.program(NPM);
    install.args(["install", "--prefix", "npm", "--install-links", "--no-audit", "--no-fund"]);
    install.args(npm_packages(sandbox)).finish().ok();
    sandbox.root.join("npm/node_modules/.bin").join(if cfg!(windows) { "dshpin.cmd" } else { "dshpin" })
}

fn installed(name: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let dir = cache().join("tools").join(name.replace('/', "-"));
    let _only_one = store::FileLock::exclusive(&dir.join("lock"), || ()).unwrap();
    if !dir.join("done").exists() {
        std::fs::write(dir.join("package.json"), "{}").unwrap();
        install(&dir);
        std::fs::write(dir.join("done"), "").unwrap();
    }
    dir.join("node_modules")
}
