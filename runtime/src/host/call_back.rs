//! How a booted host reaches dshpin again: through pnpm, through its own `plugin` command, and by a restart.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::{Result, files};
use serde_json::{Value, json};

use super::{Launch, StandIn};

/// Read by js/call-back.cjs. The host keeps every `DSH_` variable from the agent's programs, so only
/// what a plugin starts has this one.
const BOOT_VARIABLE: &str = "DSH_BOOTED_BY_DSHPIN";

#[derive(Clone, Debug)]
pub struct CallBack {
    /// dshpin itself.
    pub program: PathBuf,
    /// The arguments that boot this profile again, without the app's.
    pub command_line: Vec<OsString>,
    pub store: PathBuf,
}

impl CallBack {
    /// Whether a plugin started this process in the host's own current folder, as a market does to
    /// learn whether there is a pnpm.
    pub fn is_from_plugin() -> bool {
        let boot = env::var(BOOT_VARIABLE).ok().and_then(|text| serde_json::from_str::<Value>(&text).ok());
        let folder = boot.as_ref().and_then(|boot| boot["folder"].as_str()).map(PathBuf::from);
        folder.is_some() && folder == env::current_dir().ok()
    }

    /// `command` is Node with its own flags, to which `entry` and `host_flags` are yet to be added.
    pub(super) fn provide(
        &self,
        launch: &Launch,
        scripts: &Path,
        (entry, host_flags): (&Path, &[OsString]),
        command: &mut Command,
    ) -> Result<()> {
        let home = files::absolute(&launch.home)?;
        let profile_dir = files::absolute(&launch.profile_dir)?;
        let stand_in = StandIn { home: home.clone(), store: self.store.clone(), profile_dir };
        let stand_in = stand_in.provide(&self.program, &launch.cache, command)?;
        let words = |words: &[OsString]| Vec::from_iter(words.iter().map(|word| word.display().to_string()));
        let boot = json!({
            "program": self.program.to_string_lossy(),
            "commandLine": words(&self.command_line),
            "folder": env::current_dir().unwrap_or_default().to_string_lossy(),
            "standIn": stand_in.to_string_lossy(),
            "home": home.to_string_lossy(),
            "profile": launch.profile,
            "entry": entry.to_string_lossy(),
            "hostFlags": words(host_flags),
        });
        command.env(BOOT_VARIABLE, boot.to_string()).arg("--require").arg(scripts.join("call-back.cjs"));
        Ok(())
    }
}
