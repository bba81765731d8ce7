//! The minimal host: Cordis, its loader and the tool registry, mounting the trees that it is sent.

use std::io;
use std::time::Duration;

use base::Result;
use serde_json::Value;

use super::launch::Extra;
use super::session::{Session, Settled};
use super::{Answer, Launch, Report, ToolCall};

/// Dropping it unloads the plugins and waits for the host to exit.
pub struct MinimalHost {
    /// How long the plugins of one mount may take to start.
    pub mount_timeout: Duration,
    launch: Launch,
    quiet: bool,
    session: Session,
    /// The process has died or holds a plugin that never finishes starting; the next mount replaces it.
    spoiled: bool,
    /// The tree to go back to.
    last_good: Option<(Value, Report)>,
}

impl MinimalHost {
    pub fn start(launch: &Launch) -> Result<Self> {
        Self::new(launch, false)
    }

    /// Sends what plugins print to standard error.
    pub fn start_quiet(launch: &Launch) -> Result<Self> {
        Self::new(launch, true)
    }

    fn new(launch: &Launch, quiet: bool) -> Result<Self> {
        Ok(Self {
            mount_timeout: Duration::from_secs(20),
            launch: launch.clone(),
            quiet,
            session: open(launch, quiet)?,
            spoiled: false,
            last_good: None,
        })
    }

    /// Makes `rows` the running tree. If that makes a row fail, an earlier tree is put back.
    pub fn mount(&mut self, rows: &Value) -> Result<Report> {
        let report = self.apply(rows)?;
        let previous = self.last_good.as_ref().filter(|(_, earlier)| report.is_worse_than(earlier));
        if let Some(previous) = previous.map(|(rows, _)| rows.clone()) {
            let restored = self.apply(&previous)?;
            let kept_previous = restored.failure.is_none();
            let failure = report.failure.or(restored.failure);
            return Ok(Report { tools: restored.tools, failure, kept_previous, ..report });
        }
        if report.failure.is_none() {
            self.last_good = Some((rows.clone(), report.clone()));
        }
        Ok(report)
    }

    pub fn call(&mut self, call: &ToolCall) -> Result<Answer> {
        self.session.call(call, None)
    }

    /// `None` while the host runs.
    pub fn exit_code(&mut self) -> Option<i32> {
        self.session.exit_code()
    }

    fn apply(&mut self, rows: &Value) -> Result<Report> {
        if self.spoiled {
            self.session.close();
            self.session = open(&self.launch, self.quiet)?;
        }
        let settled = self.session.settle(Some(rows), self.mount_timeout).unwrap_or_else(|problem| Settled {
            report: Report { failure: Some(problem.message), ..Report::default() },
            stuck: true,
        });
        self.spoiled = settled.stuck;
        Ok(settled.report)
    }
}

fn open(launch: &Launch, quiet: bool) -> Result<Session> {
    let mut command = launch.minimal_command(Extra::Nothing)?;
    if quiet {
        command.stdout(io::stderr());
    }
    Session::start(command, None)
}
