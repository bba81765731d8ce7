//! The command lines that start a host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::{Remedy, Result, files, problem};
use serde_json::json;
use url::Url;

use super::{BootCache, BootWatch, CallBack, Probe, SettingsImport, embedded, variables};
use crate::Node;

#[derive(Clone, Debug)]
pub struct Launch {
    pub node: Node,
    /// The host's hoisted node_modules. For a host run from source, its entries are symlinks.
    pub host_modules: PathBuf,
    /// `DSH_HOME`.
    pub home: PathBuf,
    pub profile: String,
    /// It may be outside the home. The preload script mounts the agent that its package.json names.
    pub profile_dir: PathBuf,
    /// `--patch` files for the dsh host. The minimal host is given its tree already merged.
    pub patches: Vec<PathBuf>,
    pub app_args: Vec<OsString>,
    /// A folder of the store, for the embedded scripts and Node's compile cache.
    pub cache: PathBuf,
    /// A command line that the dsh host runs when the profile's or the home's patch is saved.
    pub on_patch_edit: Option<Vec<OsString>>,
    pub call_back: Option<CallBack>,
    pub settings_import: Option<SettingsImport>,
    /// If set, the host gets only these variables and those that any program needs.
    pub only_variables: Option<Vec<String>>,
}

/// What the preload script starts beside the resolve hook.
#[derive(Clone, Copy)]
pub(super) enum Extra<'a> {
    Nothing,
    /// A real boot, which may also report how it ends.
    Watch(Option<&'a BootWatch>),
    Safe,
    Trial(&'a Probe),
}

impl Launch {
    /// The sections of settings.yaml that hold the page's looks and language. They stay in the home.
    pub const PERSONAL_SETTINGS: [&str; 4] = ["locale", "ui-conversation", "ui-onboarding", "ui-theme"];

    /// Boots the profile on the dsh host.
    pub fn dsh_command(&self) -> Result<Command> {
        self.boot_command(Extra::Watch(None))
    }

    /// The same, and has the host report how the boot ends.
    pub fn watched_command(&self, watch: &BootWatch) -> Result<Command> {
        self.boot_command(Extra::Watch(Some(watch)))
    }

    /// Boots it without the home's patch.
    pub fn safe_command(&self) -> Result<Command> {
        self.boot_command(Extra::Safe)
    }

    /// Has the dsh host print the schema of the profile's configuration.
    pub fn schema_command(&self) -> Result<Command> {
        let mut command = self.launcher_command(Extra::Nothing)?;
        command.arg("--dump-config-schema");
        Ok(command)
    }

    pub(super) fn boot_command(&self, extra: Extra) -> Result<Command> {
        let mut command = self.launcher_command(extra)?;
        // dsh consumes one `--` and reads no flag of its own after it.
        command.arg("--").args(&self.app_args);
        Ok(command)
    }

    pub(super) fn minimal_command(&self, extra: Extra) -> Result<Command> {
        let scripts = embedded::folder(&self.cache)?;
        let mut command = self.node_command(&scripts, extra)?;
        command.arg(scripts.join("minimal.mjs")).arg(files::absolute(&self.profile_dir)?);
        command.args(&self.app_args);
        Ok(command)
    }

    pub(super) fn compile_cache(&self) -> PathBuf {
        self.cache.join("compiled")
    }

    fn launcher_command(&self, extra: Extra) -> Result<Command> {
        let entry = files::absolute(self.host_modules.join("@deepseek-ai/dsh/lib/bin.js"))?;
        if !entry.is_file() {
            return Err(problem!("the host has no entry point")
                .in_file(entry)
                .hint("build the host if it runs from source")
                .remedy(Remedy::VerifyStore));
        }
        let mut flags = vec![OsString::from("--profile"), self.profile.clone().into()];
        for patch in &self.patches {
            flags.extend(["--patch".into(), files::absolute(patch)?.into()]);
        }
        let scripts = embedded::folder(&self.cache)?;
        let mut command = self.node_command(&scripts, extra)?;
        if let (Some(call_back), Extra::Watch(_)) = (&self.call_back, extra) {
            call_back.provide(self, &scripts, (&entry, &flags), &mut command)?;
        }
        command.arg(entry).args(flags);
        Ok(command)
    }

    /// The settings travel in the script's URL: workers inherit that, and child processes do not.
    fn node_command(&self, scripts: &Path, extra: Extra) -> Result<Command> {
        let text = |path: &Path| files::absolute(path).map(|path| path.to_string_lossy().into_owned());
        let on_patch_edit = if matches!(extra, Extra::Watch(_)) { self.on_patch_edit.as_ref() } else { None };
        let (trial, compile_cache) = match extra {
            Extra::Trial(probe) => (Some(probe.settings(self)), probe.compile_cache(self)),
            _ => (None, self.compile_cache()),
        };
        let boot_cache = match extra {
            Extra::Trial(Probe { boot_cache: Some(mode), .. }) => Some(mode.clone()),
            _ => BootCache::of(&self.host_modules, &self.node).mode(),
        };
        let settings = json!({
            "hostModules": text(&self.host_modules)?,
            "home": text(&self.home)?,
            "profile": text(&self.profile_dir)?,
            "profileName": self.profile,
            "personalSettings": Self::PERSONAL_SETTINGS,
            "compileCache": text(&compile_cache)?,
            "bootCache": boot_cache,
            "onPatchEdit": on_patch_edit.map(|words| Vec::from_iter(words.iter().map(|w| w.to_string_lossy()))),
            "settingsImport": self.settings_import,
            "outcome": if let Extra::Watch(Some(watch)) = extra { Some(watch.settings()) } else { None },
            "isSafe": matches!(extra, Extra::Safe),
            "trial": trial,
        });
        let mut preload = Url::from_file_path(scripts.join("preload.mjs")).map_err(|()| {
            problem!("Node cannot load a script from here")
                .in_file(scripts)
                .hint("set DSHPIN_STORE to a local folder")
        })?;
        preload.query_pairs_mut().append_pair("settings", &settings.to_string());
        let mut command = Command::new(&self.node.path);
        if let Some(named) = &self.only_variables {
            variables::keep_only(named, &mut command);
        }
        // With more room for young objects, a boot collects garbage three times and not twelve. A trial is
        // short, and can spare more. Before Node 24, the flag would make V8 reject Node's own compiled code.
        if self.node.version.major >= 24 {
            let megabytes = if matches!(extra, Extra::Trial(_)) { 64 } else { 16 };
            command.arg(format!("--min-semi-space-size={megabytes}"));
        }
        command.arg(format!("--import={preload}")).env("DSH_HOME", files::absolute(&self.home)?);
        Ok(command)
    }
}
