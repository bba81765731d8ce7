//! The `pnpm` that a booted host finds first on its PATH. It is a script that calls dshpin.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::{Result, files, platform, text};
use serde::{Deserialize, Serialize};

const RECORD: &str = "profile.json";
/// cmd reads a script in the console's code page, so the program's path reaches it in a variable.
const PROGRAM_VARIABLE: &str = "DSHPIN_PROGRAM";

/// The profile that a stand-in answers for. It is kept beside the script, since the host takes
/// `DSH_HOME` out of the environment of the programs that it runs.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct StandIn {
    pub home: PathBuf,
    pub store: PathBuf,
    pub profile_dir: PathBuf,
}

impl StandIn {
    /// The first argument with which the script calls dshpin. The second is the script's folder.
    pub const AS_PNPM: &str = "--as-pnpm";
    /// The same for the host's own `plugin` command, which js/call-back.cjs catches.
    pub const AS_DSH_PLUGIN: &str = "--as-dsh-plugin";

    pub fn read(folder: &Path) -> Result<Self> {
        text::read_json(&folder.join(RECORD))
    }

    /// Writes the script where it is missing, puts it first on the command's PATH, and returns its folder.
    pub(super) fn provide(&self, program: &Path, cache: &Path, command: &mut Command) -> Result<PathBuf> {
        let record = serde_json::to_string(self).map_err(std::io::Error::other)?;
        let quoted = program.to_string_lossy().replace('\'', r"'\''");
        let for_sh = format!("#!/bin/sh\nexec '{quoted}' {} \"${{0%/*}}\" \"$@\"\n", Self::AS_PNPM);
        let for_cmd = format!("@\"%{PROGRAM_VARIABLE}%\" {} \"%~dp0.\" %*\r\n", Self::AS_PNPM);
        let digest = base::sha256([record.as_str(), &for_sh, &for_cmd].concat());
        let folder = files::absolute(cache)?.join("pnpm").join(&digest[..16]);
        let mut contents = vec![(RECORD, record), ("pnpm", for_sh)];
        if cfg!(windows) {
            contents.push(("pnpm.cmd", for_cmd));
            command.env(PROGRAM_VARIABLE, program);
        }
        for (name, content) in contents {
            let file = folder.join(name);
            if !std::fs::read(&file).is_ok_and(|found| found == content.as_bytes()) {
                files::write_cache(&file, content.as_bytes())?;
            }
        }
        let script = folder.join("pnpm");
        if !platform::is_executable(&script.metadata()?) {
            platform::set_mode(&script, 0o755)?;
        }
        // A folder whose name holds the separator cannot be on PATH.
        if let Ok(path) = env::join_paths([folder.clone()].into_iter().chain(path_without(&folder))) {
            command.env("PATH", path);
        }
        Ok(folder)
    }

    /// The user's own pnpm, if there is one. It runs without the stand-in in `folder` on its PATH.
    pub fn real_pnpm(folder: &Path, arguments: &[OsString]) -> Option<Command> {
        let names: &[&str] = if cfg!(windows) { &["pnpm.exe", "pnpm.cmd"] } else { &["pnpm"] };
        let path = path_without(folder);
        let mut programs = path.iter().flat_map(|entry| names.iter().map(|name| entry.join(name)));
        let mut command = Command::new(programs.find(|program| is_program(program))?);
        command.args(arguments).env("PATH", env::join_paths(&path).ok()?);
        Some(command)
    }
}

fn path_without(folder: &Path) -> Vec<PathBuf> {
    let folder = files::clean(folder);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|entry| files::clean(entry) != folder).collect()
}

fn is_program(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.is_file() && (cfg!(windows) || platform::is_executable(&about)))
}
