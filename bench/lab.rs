//! The registry, the peers, and a new folder for each run.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use base::parallel::Memo;
use serde_json::Value;

use crate::support::{Registry, Request, Response, Sandbox, tools};

/// What npm's abbreviated metadata keeps of a version.
const ABBREVIATED: &str = "name version deprecated dependencies optionalDependencies devDependencies \
    bundleDependencies peerDependencies peerDependenciesMeta bin directories dist engines cpu os";

pub struct Lab {
    pub sandbox: Sandbox,
    /// Added to every response, in milliseconds.
    pub latency: Arc<AtomicU64>,
    folders: AtomicU64,
}

impl Lab {
    pub fn new() -> Self {
        let lab = Self { sandbox: Sandbox::mirroring(), latency: Arc::default(), folders: AtomicU64::new(0) };
        let (registry, latency) = (lab.sandbox.registry.clone(), lab.latency.clone());
        // The server shares the cores with the client, so it works each answer out only once.
        let answers = Memo::default();
        lab.sandbox.registry.intercept(move |request| {
            std::thread::sleep(Duration::from_millis(latency.load(Relaxed)));
            let is_short = request.headers.get("accept").is_some_and(|types| types.contains("install-v1"));
            let key = (request.path.clone(), is_short, request.headers.get("if-none-match").cloned());
            let answer = answers.get(key, || Arc::new(answer(&registry, request, is_short)));
            Some(Response { headers: answer.headers.clone(), ..Response::new(answer.status, &*answer.body) })
        });
        lab.sandbox.registry.set_max_age(300);
        lab
    }

    pub fn folder(&self) -> PathBuf {
        let folder = self.sandbox.root.join(format!("run-{}", self.folders.fetch_add(1, Relaxed)));
        std::fs::create_dir(&folder).unwrap();
        folder
    }

    /// A new folder with copies of some files of another, at the same paths.
    pub fn folder_with(&self, from: &Path, files: &[&str]) -> PathBuf {
        let folder = self.folder();
        files
            .iter()
            .for_each(|file| self.sandbox.write(folder.join(file), self.sandbox.read(from.join(file))));
        folder
    }

    /// dshpin with its own home, and the shared store.
    pub fn dshpin(&self, home: &Path, line: &str) -> Command {
        let mut command = self.sandbox.command(line);
        command.env("DSH_HOME", home).env_remove("DSHPIN_NO_BOOT_CACHE");
        command
    }

    /// A program that passes for Node, and exits at once.
    pub fn script_for_node(&self) -> PathBuf {
        let script = self.sandbox.root.join("node");
        self.sandbox.write(&script, "#!/bin/sh\necho v24.0.0\necho \"$0\"\n");
        base::platform::set_mode(&script, 0o755).unwrap();
        script
    }

    /// Waits for dshpin's background deletion, which would slow whoever is timed next.
    pub fn settle(home: &Path) {
        while !base::files::children(&home.join("dshpin/trash")).is_empty() {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn dsh(&self, home: &Path, line: &str) -> Command {
        let mut command = tools::official_dsh(&self.sandbox, line);
        command.env("DSH_HOME", home);
        command
    }

    /// `bun` or `pnpm`, which keeps its cache below `home`.
    pub fn peer(&self, name: &str, home: &Path, project: &Path, line: &str) -> Command {
        let spec = if name == "bun" { "bun@1.5.0" } else { "pnpm@12.31.0" };
        let mut command = self.sandbox.program(tools::from_npm(spec).join(".bin").join(name));
        command.args(line.split_whitespace()).current_dir(project).env("HOME", home).env_remove("CI");
        command.env("BUN_CONFIG_REGISTRY", &self.sandbox.registry.url);
        command
    }
}

fn answer(registry: &Registry, request: &Request, abbreviated: bool) -> Response {
    let mut response = registry.answer(request);
    if abbreviated && response.status == 200 && !request.path.ends_with(".tgz") {
        let mut document: Value = serde_json::from_slice(&response.body).unwrap();
        let keep = |object: &mut Value, keys: &str| {
            object.as_object_mut().unwrap().retain(|key, _| keys.split(' ').any(|kept| kept == key));
        };
        keep(&mut document, "name modified dist-tags versions");
        for version in document["versions"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
            keep(version, ABBREVIATED);
        }
        response.body = document.to_string().into_bytes();
    }
    response
}
