//! Staying beside a host: to hand the minimal one each new tree, or to restart one on a change.

mod linked;

use std::process::Child;
use std::time::{Duration, Instant};

use base::{Code, Problem, Result, problem};
use profiles::{Policy, Profile};
use runtime::interrupt::{self, Tidy};
use runtime::{MinimalHost, Report};

use crate::boot::{self, Boot, BootOptions};
use crate::check;
use crate::stamps::Stamps;
use crate::trial::Trial;

/// A few files are watched, and looking at them works on every file system and with every editor.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The cure for an error may be a file that is not watched, because it does not exist yet.
const RECHECK_INTERVAL: Duration = Duration::from_millis(500);
const KEPT: &str = "the last good tree stays mounted";

pub struct Supervisor<'a> {
    pub profile: &'a Profile,
    pub options: &'a BootOptions,
    /// Restart when a plugin's file changes.
    pub watch: bool,
    /// Set if the profile is a throwaway one.
    pub trial: Option<&'a Trial>,
    /// Shows the rows of the minimal host after each mount.
    pub show_rows: fn(&Report),
}

/// One start of the host, and what it was started from.
struct Run {
    host: Running,
    boot: Boot,
    linked_scripts: Stamps,
    /// The errors that it started with, which do not stand in the way of the next start.
    tolerated: Vec<Problem>,
    /// The errors that do, and when they were found.
    obstacles: Option<(Vec<Problem>, Instant)>,
}

enum Running {
    Minimal(Box<MinimalHost>),
    Dsh(Tidy<DshHost>),
    /// It has exited, and a change will start it again.
    Nothing,
}

impl Supervisor<'_> {
    /// Returns the host's exit code. A signal ends the program, with the code that dsh has for it.
    pub fn run(&self, boot: Boot) -> Result<i32> {
        interrupt::serve();
        let (watch, reporter) = (self.watch, &self.profile.context.reporter);
        let mut run = self.start(boot)?;
        loop {
            std::thread::sleep(POLL_INTERVAL);
            match run.host.exit_code() {
                Some(code) if !watch => return Ok(code),
                Some(code) => {
                    reporter.note(&format!("the host exited with {code}; waiting for a change"));
                    run.host = Running::Nothing;
                }
                None => {}
            }

            let code_changed =
                watch && (was_saved(&mut run.boot.plugin_files) | was_saved(&mut run.linked_scripts));
            let layer_changed = was_saved(&mut run.boot.layer_files);
            let patch_changed = was_saved(&mut run.boot.live_patches);
            let is_live = matches!(run.host, Running::Minimal(_)) && run.boot.reloads_live;
            let needs_restart = code_changed
                || (watch && layer_changed && !is_live)
                || (patch_changed && matches!(run.host, Running::Nothing));
            let is_due = run.obstacles.as_ref().is_some_and(|(_, found)| found.elapsed() > RECHECK_INTERVAL);
            let outcome = if !needs_restart && is_live && (layer_changed || patch_changed) {
                self.remount(&mut run)
            } else if needs_restart || is_due {
                self.restart(&mut run, needs_restart)
            } else {
                if matches!(run.host, Running::Minimal(_)) && (layer_changed || patch_changed) {
                    reporter
                        .note("`patchReload` is startup, so the saved patch takes effect at the next start");
                }
                Ok(())
            };
            outcome.unwrap_or_else(|problem| self.refuse(&[problem], &run));
        }
    }

    fn start(&self, boot: Boot) -> Result<Run> {
        let (scripts, tolerated) = match self.watch {
            true => (linked::scripts(self.profile)?, self.errors()?),
            false => Default::default(),
        };
        let linked_scripts = Stamps::of(scripts);
        Ok(Run { host: self.spawn(&boot)?, boot, linked_scripts, tolerated, obstacles: None })
    }

    fn spawn(&self, boot: &Boot) -> Result<Running> {
        let launch = self.trial.map_or(boot.launch.clone(), |trial| trial.restrict(&boot.launch));
        if boot.host.is_dsh() {
            let mut command = launch.dsh_command()?;
            if self.trial.is_some() {
                launch.isolate(&mut command)?;
            }
            return Tidy::new(|| Ok(DshHost(runtime::spawn(&mut command)?))).map(Running::Dsh);
        }
        if let Some(argument) = self.options.app_args.first() {
            return Err(problem!("the minimal host has no app to take {argument:?}")
                .code(Code::InvalidArgument)
                .hint("leave it out"));
        }
        let mut host = MinimalHost::start(&launch)?;
        self.show(&host.mount(&boot::rows(self.profile, &self.options.patches)?)?);
        Ok(Running::Minimal(Box::new(host)))
    }

    /// Leaves the host running if the checks find a new error.
    fn restart(&self, run: &mut Run, was_saved: bool) -> Result<()> {
        let earlier = run.obstacles.take().map(|(errors, _)| errors);
        if was_saved && let Some(trial) = self.trial {
            trial.supply_links()?;
        }
        let mut errors = self.errors()?;
        errors.retain(|new| {
            !run.tolerated.iter().any(|old| (&old.message, &old.file) == (&new.message, &new.file))
        });
        if !errors.is_empty() {
            if was_saved || earlier.as_ref() != Some(&errors) {
                self.refuse(&errors, run);
            }
            run.obstacles = Some((errors, Instant::now()));
            return Ok(());
        }
        let boot = self.boot()?;
        self.profile.context.reporter.note("a file has changed; restarting");
        run.host = Running::Nothing;
        self.start(boot).map(|next| *run = next)
    }

    fn remount(&self, run: &mut Run) -> Result<()> {
        if self.watch {
            // A new row brings new files to watch.
            run.boot = self.boot()?;
        }
        let Running::Minimal(host) = &mut run.host else { return Ok(()) };
        host.mount(&boot::rows(self.profile, &self.options.patches)?).map(|report| self.show(&report))
    }

    fn boot(&self) -> Result<Boot> {
        boot::prepare(self.profile, self.options, Policy::INSTALL)
    }

    fn errors(&self) -> Result<Vec<Problem>> {
        check::errors(self.profile, &self.options.patches)
    }

    fn refuse(&self, errors: &[Problem], run: &Run) {
        let reporter = &self.profile.context.reporter;
        errors.iter().for_each(|problem| reporter.error(problem));
        reporter.note(if matches!(run.host, Running::Nothing) { "waiting for a change" } else { KEPT });
    }

    fn show(&self, report: &Report) {
        let reporter = &self.profile.context.reporter;
        (self.show_rows)(report);
        if let Some(cause) = &report.failure {
            reporter.error(&problem!("{cause}").code(Code::BootFailed).hint("correct it and save again"));
        }
        if report.kept_previous {
            reporter.note(KEPT);
        }
    }
}

/// True once the files have changed and then been left alone, so that half a save is not read.
fn was_saved(files: &mut Stamps) -> bool {
    let changed = files.have_changed();
    while files.have_changed() {
        files.refresh();
        std::thread::sleep(POLL_INTERVAL);
    }
    changed
}

impl Running {
    fn exit_code(&mut self) -> Option<i32> {
        match self {
            Self::Minimal(host) => host.exit_code(),
            Self::Dsh(host) => {
                host.with(|host| host.0.try_wait()).ok()?.map(|status| status.code().unwrap_or(1))
            }
            Self::Nothing => None,
        }
    }
}

struct DshHost(Child);

impl Drop for DshHost {
    fn drop(&mut self) {
        // The terminal has sent it Ctrl-C too, and a second signal would cut its clean-up short.
        let patience = Instant::now() + Duration::from_secs(if interrupt::is_ctrl_c() { 2 } else { 0 });
        while Instant::now() < patience && matches!(self.0.try_wait(), Ok(None)) {
            std::thread::sleep(POLL_INTERVAL);
        }
        runtime::stop(&mut self.0);
    }
}
