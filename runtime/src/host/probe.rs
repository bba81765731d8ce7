//! Booting a host only to see whether it comes up.

use std::ffi::OsString;
use std::path::PathBuf;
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
        for (name, value) in std::env::vars_os() {
            if self.hides_credentials && is_credential(&name.to_string_lossy(), &value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        let temporary = self.home.join("tmp");
        fs_err::create_dir_all(&temporary)?;
        command.envs(["TMPDIR", "TEMP", "TMP"].map(|name| (name, &temporary)));
        // dsh reads the .env of the folder it runs in.
        command.current_dir(&self.home).env("DSH_TELEMETRY_DISABLED", "1");
        Ok(())
    }

    pub fn probe(&self, call: Option<&ToolCall>, timeout: Duration) -> Result<Report> {
        Probe { call: call.cloned(), timeout, ..Probe::default() }.run(self)
    }
}

/// How to boot a profile that is in a throwaway home, to see whether it comes up.
#[derive(Clone, Debug, Default)]
pub struct Probe {
    /// The tree for the minimal host. Without it, dsh boots.
    pub minimal_rows: Option<Value>,
    pub quiet: Option<Quiet>,
    /// The node_modules with the DOM library. With it, the web page is loaded too.
    pub page_library: Option<PathBuf>,
    /// The folders whose node_modules the profile's packages are links into.
    pub lenders: Vec<PathBuf>,
    /// Without it, the host's boot cache is used if there is one.
    pub boot_cache: Option<CacheMode>,
    /// Made if the host comes up.
    pub call: Option<ToolCall>,
    /// For the boot, and again for the call.
    pub timeout: Duration,
}

/// What keeps a boot from the network, from other programs and from the user's files.
#[derive(Clone, Debug, Default)]
pub struct Quiet {
    /// The trial's own folder.
    pub folder: PathBuf,
    /// Folders in it, each with the real one whose place it takes; the first that holds a path counts.
    pub mirrors: Vec<(PathBuf, PathBuf)>,
    /// The folder to run in.
    pub current_dir: PathBuf,
    /// The variables that differ from dshpin's own.
    pub variables: Vec<(String, OsString)>,
    /// The texts that take the place of secrets.
    pub stand_ins: Vec<String>,
}

impl Probe {
    /// Boots, reports each row, makes the call, and stops the host. The web app opens no browser and
    /// takes no fixed port, and the headless app never runs its task.
    pub fn run(&self, launch: &Launch) -> Result<Report> {
        if !launch.host_modules.join(LOADER).exists() {
            let unverified = Some("dshpin does not know how this host starts its plugins".to_owned());
            return Ok(Report { unverified, ..Report::default() });
        }
        let mut command = match self.minimal_rows {
            Some(_) => launch.minimal_command(Extra::Trial(self))?,
            None => launch.boot_command(Extra::Trial(self))?,
        };
        launch.isolate(&mut command)?;
        if let Some(quiet) = &self.quiet {
            command.current_dir(&quiet.current_dir).envs(quiet.variables.iter().cloned());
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
        if let Some(call) = &self.call
            && report.is_up()
        {
            match session.call(call, Some(self.timeout)) {
                Ok(answer) => report.answer = Some(answer),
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

fn is_credential(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["KEY", "KEYS", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIALS", "AUTH"];
    let is_secret =
        |word: &str| matches!(word, "PASS" | "PAT") || ENDINGS.iter().any(|end| word.ends_with(end));
    name.to_ascii_uppercase().split(|c: char| !c.is_ascii_alphabetic()).any(is_secret)
        || url::Url::parse(value).is_ok_and(|url| url.password().is_some())
}

#[cfg(test)]
mod tests {
    use super::is_credential;

    #[test]
    fn credentials_are_told_by_name_or_by_a_password_in_a_url() {
        for name in ["DEEPSEEK_API_KEY", "GH_TOKEN", "PGPASSWORD", "npm_config__authToken", "SSH_AUTH_SOCK"] {
            assert!(is_credential(name, "x"), "{name}");
        }
        for name in ["PATH", "PATHEXT", "HOME", "GIT_AUTHOR_NAME", "KEYBOARD", "MAX_TOKENS"] {
            assert!(!is_credential(name, "https://example.com/"), "{name}");
        }
        assert!(is_credential("DATABASE_URL", "postgres://me:secret@example.com/db"));
    }
}
