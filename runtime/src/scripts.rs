//! Package scripts, run as npm runs them.

use std::env;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use base::{Code, Result, files, platform, problem};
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
    /// The user's npm settings, as variables.
    pub settings: &'a [(String, String)],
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
        .code(Code::ScriptFailed)
        .hint("install what the script needs, or report the failure to the package's author"))
}

impl Script<'_> {
    fn to_command(&self) -> Result<Command> {
        let dir = files::absolute(self.dir)?;
        let mut command = shell(self.command);
        command.current_dir(&dir).stdin(Stdio::null()).envs(self.settings.iter().cloned());
        command.env("npm_lifecycle_event", self.event).env("npm_lifecycle_script", self.command);
        command.env("npm_package_json", dir.join("package.json")).env("INIT_CWD", env::current_dir()?);
        for field in ["name", "version", "config", "engines", "bin"] {
            export(&mut command, &format!("npm_package_{field}"), &self.package[field]);
        }

        let mut path: Vec<_> = dir.ancestors().map(|dir| dir.join("node_modules").join(".bin")).collect();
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

#[cfg(all(test, unix))]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(dir: &Path, command: &str, node: Option<&Node>) -> Result<()> {
        let package = json!({ "name": "addon", "version": "1.0.0", "config": { "port": 80 } });
        run_script(Script {
            dir,
            event: "install",
            command,
            package: &package,
            node,
            settings: &[],
            show_output: false,
        })
    }

    #[test]
    fn a_script_gets_npms_variables_and_path() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path();
        let dir = root.join("node_modules/a b&中");
        fs_err::create_dir_all(&dir).unwrap();
        fs_err::create_dir_all(root.join("lib/node_modules/npm")).unwrap();
        fs_err::create_dir_all(root.join("bin")).unwrap();
        let node = Node { path: root.join("bin/node"), version: js_semver::Version::new(24, 0, 0) };
        let command =
            r#"echo $npm_lifecycle_event $npm_package_name $npm_package_config_port "$PATH" > seen"#;
        run(&dir, command, Some(&node)).unwrap();

        let seen = fs_err::read_to_string(dir.join("seen")).unwrap().replace(root.to_str().unwrap(), "~");
        assert!(seen.starts_with("install addon 80 ~/node_modules/a b&中/node_modules/.bin:"), "{seen}");
        assert!(seen.contains(":~/node_modules/.bin:"), "{seen}");
        assert!(seen.contains(":~/bin:~/lib/node_modules/npm/node_modules/@npmcli/"), "{seen}");
    }

    #[test]
    fn a_failure_shows_the_end_of_the_output() {
        let dir = tempfile::tempdir().unwrap();
        let command = r"seq 100000; printf 'no \033[compiler\n    at f (x.js:1)\n' >&2; exit 3";
        let message = run(dir.path(), command, None).unwrap_err().message;
        assert!(message.starts_with("the install script of addon (`seq"), "{message}");
        assert!(message.contains("exit code 3\n  99982\n"), "{message}");
        assert!(message.ends_with("100000\n  no \\u{1b}[compiler"), "{message}");
    }

    #[test]
    fn an_addon_is_built_unless_a_script_does_it() {
        let dir = tempfile::tempdir().unwrap();
        let scripts = |package: Value| -> Vec<_> {
            install_scripts(dir.path(), &package)
                .iter()
                .map(|(event, line)| format!("{event}: {line}"))
                .collect()
        };
        let package = json!({ "scripts": { "postinstall": "b", "test": "c", "install": "" } });
        assert_eq!(scripts(package.clone()), ["postinstall: b"]);
        fs_err::write(dir.path().join("binding.gyp"), "").unwrap();
        assert_eq!(scripts(package), ["install: node-gyp rebuild", "postinstall: b"]);
        assert_eq!(scripts(json!({ "scripts": { "preinstall": "a" } })), ["preinstall: a"]);
        assert_eq!(scripts(json!({ "scripts": { "install": "a" } })), ["install: a"]);
        assert!(scripts(json!({ "gypfile": false, "scripts": 1 })).is_empty());
    }

    #[test]
    fn the_terminal_helper_gets_its_run_bit() {
        let modules = tempfile::tempdir().unwrap();
        let helper = modules.path().join("node-pty/prebuilds/darwin-arm64/spawn-helper");
        files::write_cache(&helper, b"").unwrap();
        restore_native_helpers(modules.path()).unwrap();
        assert!(platform::is_executable(&helper.metadata().unwrap()));
    }
}
