//! Booting a host only to see whether it comes up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use base::{Problem, Result};
use serde_json::{Value, json};

use super::boot_cache::CacheMode;
use super::launch::Extra;
use super::session::Session;
use super::{Launch, Report, ToolCall};
use crate::process::Capture;

/// The probe watches rows through it.
const LOADER: &str = "@deepseek-ai/cordis-plugin-loader";

impl Launch {
    /// For a throwaway home: keeps the dsh host's files in that home.
    pub fn isolate(&self, command: &mut Command) -> Result<()> {
        let temporary = self.home.join("tmp");
        fs_err::create_dir_all(&temporary)?;
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &temporary)));
        // dsh reads the .env of the folder it runs in.
        command.current_dir(&self.home).env("DSH_TELEMETRY_DISABLED", "1");
        Ok(())
    }
}

/// How to boot a profile that is in a throwaway home, to see whether it comes up.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// The tree for the minimal host. Without it, dsh boots.
    pub minimal_rows: Option<Value>,
    pub quiet: Option<Quiet>,
    /// The folder to run in; by default the home.
    pub current_dir: Option<PathBuf>,
    /// The node_modules with the DOM library. With it, the web page is loaded too.
    pub page_library: Option<PathBuf>,
    /// The folders whose node_modules the profile's packages are links into.
    pub lenders: Vec<PathBuf>,
    /// Without it, the host's boot cache is used if there is one.
    pub boot_cache: Option<CacheMode>,
    /// Made in order, if the host comes up.
    pub calls: Vec<ToolCall>,
    /// For the boot, and again for each call.
    pub timeout: Duration,
}

/// What keeps a boot from the network, from other programs and from the user's files.
#[derive(Clone, Debug, Default)]
pub struct Quiet {
    /// The trial's own folder.
    pub folder: PathBuf,
    /// Folders in it, each with the real one whose place it takes; the first that holds a path counts.
    pub mirrors: Vec<(PathBuf, PathBuf)>,
    /// The variables that differ from dshpin's own.
    pub variables: Vec<(String, OsString)>,
    /// The texts that take the place of secrets.
    pub stand_ins: Vec<String>,
}

impl Probe {
    /// The report for a host that it cannot watch, which need not be started to say so.
    pub fn declines(host_modules: &Path) -> Option<Report> {
        let unverified = Some("dshpin does not know how this host starts its plugins".to_owned());
        (!host_modules.join(LOADER).exists()).then(|| Report { unverified, ..Report::default() })
    }

    /// Boots, reports each row, makes the calls, and stops the host. The web app opens no browser and
    /// takes no fixed port, and the headless app never runs its task.
    pub fn run(&self, launch: &Launch) -> Result<Report> {
        if let Some(report) = Self::declines(&launch.host_modules) {
            return Ok(report);
        }
        let mut command = match self.minimal_rows {
            Some(_) => launch.minimal_command(Extra::Trial(self))?,
            None => launch.boot_command(Extra::Trial(self))?,
        };
        launch.isolate(&mut command)?;
        command.current_dir(self.current_dir.as_ref().unwrap_or(&launch.home));
        if let Some(quiet) = &self.quiet {
            command.envs(quiet.variables.iter().cloned());
            fs_err::create_dir_all(self.compile_cache(launch))?;
        }
        // Apps that serve on standard input exit at its end.
        command.stdin(Stdio::piped());
        let output = Capture::of(&mut command)?;
        let last_words = |problem: Problem| output.tail().map(|tail| Some(problem.message + &tail));

        let mut session = Session::start(command, self.writable(launch).as_deref())?;
        let mut report = match session.settle(self.minimal_rows.as_ref(), self.timeout) {
            Ok(settled) => settled.report,
            Err(problem) => Report { failure: last_words(problem)?, ..Report::default() },
        };
        for call in &self.calls {
            if !report.is_up() {
                break;
            }
            match session.call(call, Some(self.timeout)) {
                Ok(answer) => report.answers.push(answer),
                Err(problem) => report.failure = last_words(problem)?,
            }
        }
        Ok(report)
    }

    /// Quiet trials have their own, since what one writes must not run in a real boot.
    pub(super) fn compile_cache(&self, launch: &Launch) -> PathBuf {
        match self.quiet {
            Some(_) => launch.cache.join("compiled-in-trials"),
            None => launch.compile_cache(),
        }
    }

    fn writable(&self, launch: &Launch) -> Option<Vec<PathBuf>> {
        Some(vec![self.quiet.as_ref()?.folder.clone(), self.compile_cache(launch)])
    }

    /// What `js/trial.mjs` reads.
    pub(super) fn settings(&self, launch: &Launch) -> Value {
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let quiet = self.quiet.as_ref().map(|quiet| {
            json!({
                "writable": Vec::from_iter(self.writable(launch).iter().flatten().map(text)),
                "mirrors": Vec::from_iter(quiet.mirrors.iter().map(|(own, real)| [text(own), text(real)])),
                "standIns": quiet.stand_ins,
            })
        });
        json!({
            "isMinimal": self.minimal_rows.is_some(),
            "quiet": quiet,
            "pageLibrary": self.page_library.as_ref().map(text),
            "lenders": Vec::from_iter(self.lenders.iter().map(text)),
        })
    }
}
