//! dshpin as the pnpm of a host that it booted, and the flags and sources that come with that world.

mod finding;
mod installers;
mod queries;
mod real_host;
mod restart;
mod settings;

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::*;

const INSTALLER: &str = include_str!("installer.mjs");

/// A sandbox whose host is nothing but installer.mjs, and runs on any Node.
fn with_small_host() -> Sandbox {
    let sandbox = Sandbox::new();
    publish_host_running(&sandbox, HOST, &format!("{INSTALLER}\napply();\n"));
    sandbox.plugin("install").ok();
    sandbox
}

fn publish_host_running(sandbox: &Sandbox, version: &str, program: &str) {
    sandbox.publish_host(version);
    let parts = ["tools", "settings", "base", "web-app", "headless"];
    let dsh =
        Package::new("@deepseek-ai/dsh", version).set("/engines/node", ">=20").file("lib/bin.js", program);
    let dsh = dsh.dep("@deepseek-ai/cordis", "4.0.1");
    sandbox
        .publish(parts.iter().fold(dsh, |dsh, part| dsh.dep(&format!("@deepseek-ai/dsh-{part}"), version)));
}

/// This machine's PATH without any pnpm, after some other folders.
fn path_with(first: &[PathBuf]) -> std::ffi::OsString {
    let path = std::env::var_os("PATH").unwrap();
    let others = std::env::split_paths(&path).filter(|folder| !folder.join("pnpm").exists());
    std::env::join_paths(first.iter().cloned().chain(others)).unwrap()
}

/// A booted host that has installer.mjs in it.
struct Booted {
    listener: TcpListener,
    connection: BufReader<TcpStream>,
    profile: PathBuf,
    first: Running,
}

impl Booted {
    fn web(sandbox: &Sandbox) -> Self {
        Self::start(sandbox.command("web").env("PATH", path_with(&[])), sandbox.web(""))
    }

    fn start(command: &mut Command, profile: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let first = command.env("TEST_PORT", listener.local_addr().unwrap().port().to_string()).start();
        Self { connection: accept(&listener), listener, profile, first }
    }

    fn order(&mut self, order: Value) -> Option<Value> {
        writeln!(self.connection.get_mut(), "{order}").unwrap();
        let mut line = String::new();
        self.connection.read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    /// Runs pnpm in a folder as one of installer.mjs's callers does.
    fn run(&mut self, caller: &str, folder: &Path, line: &str) -> Output {
        let args: Vec<_> = line.split_whitespace().collect();
        let answer = self.order(json!({ "as": caller, "args": args, "cwd": folder })).unwrap();
        let text = |key: &str| answer[key].as_str().unwrap_or_default().to_owned();
        let code = answer["status"].as_i64().map(|code| code as i32);
        Output { code, stdout: text("stdout"), stderr: text("stderr") }
    }

    fn manager(&mut self, line: &str) -> Output {
        self.run("manager", &self.profile.clone(), line)
    }

    fn market(&mut self, line: &str) -> Output {
        self.run("market", &self.profile.clone(), line)
    }

    fn describe(&mut self) -> Value {
        self.order(json!({ "as": "describe" })).unwrap()
    }

    fn restart(&mut self) {
        assert_eq!(self.order(json!({ "as": "restart" })), None);
        self.first.child.wait().unwrap();
        self.connection = accept(&self.listener);
    }
}

/// Fails if no host calls, and does not hang.
fn accept(listener: &TcpListener) -> BufReader<TcpStream> {
    let (listener, (sender, receiver)) = (listener.try_clone().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(listener.accept().unwrap().0));
    BufReader::new(receiver.recv_timeout(std::time::Duration::from_secs(180)).expect("the host starts"))
}

fn bundles(sandbox: &Sandbox) -> Vec<String> {
    serde_json::from_value(sandbox.read_json(sandbox.web("package.json"))["dsh"]["profile"]["bundles"].take())
        .unwrap()
}

/// Edits the list of bundles as the host does.
fn set_listed(sandbox: &Sandbox, name: &str, is_listed: bool) {
    let mut list = bundles(sandbox);
    list.retain(|other| other != name);
    list.extend(is_listed.then(|| name.to_owned()));
    let mut manifest = sandbox.read_json(sandbox.web("package.json"));
    manifest["dsh"]["profile"]["bundles"] = json!(list);
    sandbox.write(sandbox.web("package.json"), format!("{manifest:#}\n"));
}
