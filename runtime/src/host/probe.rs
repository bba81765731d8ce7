//! Booting the dsh host only to see whether it comes up.

use std::process::{Command, Stdio};
use std::time::Duration;

use base::{Problem, Result};

use super::launch::Extra;
use super::session::Session;
use super::{Launch, Report, ToolCall};
use crate::process::Capture;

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

    /// Boots the profile in isolation, reports each row, calls a tool if the host came up, and stops
    /// the host. The boot and the call each get `timeout`.
    ///
    /// Without `app_args`, the web app opens no browser. The headless app never runs its task.
    pub fn probe(&self, call: Option<&ToolCall>, timeout: Duration) -> Result<Report> {
        let mut command = self.boot_command(Extra::Probe)?;
        self.isolate(&mut command)?;
        // Apps that serve on standard input exit at its end.
        command.stdin(Stdio::piped());
        let output = Capture::of(&mut command)?;
        let last_words = |problem: Problem| output.tail().map(|tail| Some(problem.message + &tail));

        let mut session = Session::start(command)?;
        let mut report = match session.settle(None, timeout) {
            Ok(settled) => settled.report,
            Err(problem) => Report { failure: last_words(problem)?, ..Report::default() },
        };
        if let Some(call) = call.filter(|_| report.is_up()) {
            match session.call(call, Some(timeout)) {
                Ok(answer) => report.answer = Some(answer),
                Err(problem) => report.failure = last_words(problem)?,
            }
        }
        Ok(report)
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
