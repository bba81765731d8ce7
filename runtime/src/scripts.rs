//! Package scripts, run as npm runs them.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::{Result, files, platform, problem};
use serde_json::Value;

use crate::Node;
use crate::process::{Capture, exit_code, spawn};

pub struct Script<'a> {
    /// The package's folder.
    pub dir: &'a Path,
    /// The script's name, such as `postinstall`.
    pub event: &'a str,
    pub command: &'a str,
    /// The package's manifest.
    pub package: &'a Value,
    pub node: Option<&'a Node>,
    /// Folders for PATH, after the package's own.
    pub extra_bins: &'a [PathBuf],
    /// Sends the output to standard error; otherwise only a failure shows its end.
    pub show_output: bool,
}

pub fn run_script(script: Script) -> Result<()> {
    let mut command = script.to_command()?;
    let capture = if script.show_output {
        command.stdout(io::stderr());
        None
    } else {
        Some(Capture::of(&mut command)?)
    };
    let status = spawn(&mut command)?.wait()?;
    if status.success() {
        return Ok(());
    }
    let Script { event, command, package, dir, .. } = script;
    let name = package["name"].as_str().map_or_else(|| dir.display().to_string(), str::to_owned);
    let output = capture.map(|capture| capture.tail()).transpose()?.unwrap_or_default();
    let code = exit_code(status);
    Err(problem!("the {event} script of {name} (`{command}`) failed with exit code {code}{output}")
        .hint("install what the script needs, or report the failure to the package's author"))
}

impl Script<'_> {
    fn to_command(&self) -> Result<Command> {
        let dir = files::absolute(self.dir)?;
        let mut command = shell(self.command);
        command.current_dir(&dir).stdin(Stdio::null());
        command.env("npm_lifecycle_event", self.event).env("npm_lifecycle_script", self.command);
        command.env("npm_package_json", dir.join("package.json")).env("INIT_CWD", env::current_dir()?);
        for field in ["name", "version", "config", "engines", "bin"] {
            export(&mut command, &format!("npm_package_{field}"), &self.package[field]);
        }

        let mut path: Vec<_> = dir.ancestors().map(|dir| dir.join("node_modules").join(".bin")).collect();
        path.extend_from_slice(self.extra_bins);
        if let Some(node) = self.node {
            command.env("NODE", &node.path).env("npm_node_execpath", &node.path);
            path.extend(node.path.parent().map(Path::to_owned));
            if let Some(modules) = node.bundled_npm().map(|npm| npm.join("node_modules")) {
                command.env("npm_config_node_gyp", files::clean(modules.join("node-gyp/bin/node-gyp.js")));
                path.push(files::clean(modules.join("@npmcli/run-script/lib/node-gyp-bin")));
            }
        }
        path.extend(env::var_os("PATH").iter().flat_map(env::split_paths));
        let path = env::join_paths(path).map_err(|error| {
            problem!("cannot put this folder on PATH: {error}").in_file(&dir).hint("rename the folder")
        })?;
        command.env("PATH", path);
        Ok(command)
    }
}

/// Sets one variable for each scalar in `value`.
fn export(command: &mut Command, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(map) => {
            map.iter().for_each(|(key, item)| export(command, &format!("{name}_{key}"), item))
        }
        Value::Array(list) => {
            list.iter()
                .enumerate()
                .for_each(|(index, item)| export(command, &format!("{name}_{index}"), item));
        }
        Value::String(text) => _ = command.env(name, text),
        Value::Bool(false) => _ = command.env(name, ""),
        other => _ = command.env(name, other.to_string()),
    }
}

#[cfg(unix)]
fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

#[cfg(windows)]
fn shell(script: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new(env::var_os("ComSpec").unwrap_or_else(|| "cmd.exe".into()));
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
    command
}

/// The event and command of each script that installing the package in `dir` runs, in order.
pub fn install_scripts(dir: &Path, package: &Value) -> Vec<(String, String)> {
    let declared = |event| package["scripts"][event].as_str().filter(|command| !command.trim().is_empty());
    let builds_addon =
        declared("preinstall").is_none() && package["gypfile"] != false && dir.join("binding.gyp").is_file();
    let scripts = ["preinstall", "install", "postinstall"].into_iter().filter_map(|event| {
        let implicit = (event == "install" && builds_addon).then_some("node-gyp rebuild");
        Some((event.to_owned(), declared(event).or(implicit)?.to_owned()))
    });
    scripts.collect()
}

/// Does the one thing that a host needs from its install scripts: node-pty publishes its helper
/// without the run bit. The other scripts only look for binaries that come prebuilt.
pub fn restore_native_helpers(modules: &Path) -> Result<()> {
    let owners = [modules.to_owned(), modules.join("@deepseek-ai/dsh-subprocess-local/node_modules")];
    for pty in owners.map(|modules| modules.join("node-pty")) {
        let builds = files::children(&pty.join("prebuilds")).into_iter().chain([pty.join("build/Release")]);
        for helper in builds.map(|build| build.join("spawn-helper")).filter(|helper| helper.is_file()) {
            platform::set_mode(&helper, 0o755)?;
        }
    }
    Ok(())
}
