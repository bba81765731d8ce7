//! Staying beside a host: to hand the minimal one each new tree, or to restart one on a change.

use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use base::{Result, problem};
use profiles::{Boot, HostKind, Profile, Stamps};
use runtime::{MinimalHost, Report};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::launch::report_live_edits;
use crate::launcher::Launch;
use crate::output::{DIM, Text};

/// A few files are watched, and looking at them works on every file system and with every editor.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub struct Supervisor<'a> {
    pub profile: &'a Profile,
    pub launch: &'a Launch,
}

enum Running {
    Minimal(Box<MinimalHost>),
    Dsh(Child),
    /// It has exited, and a change will start it again.
    Nothing,
}

impl Supervisor<'_> {
    /// Returns the exit code: dsh's own for a signal.
    pub fn run(&self, mut boot: Boot) -> Result<i32> {
        let signal = Arc::new(AtomicUsize::new(0));
        for number in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        let (Launch { patches, app_args, locked, watch, .. }, reporter) =
            (self.launch, &self.profile.context.reporter);
        let mut running = self.start(&mut boot)?;
        loop {
            std::thread::sleep(POLL_INTERVAL);
            match (signal.load(Relaxed) as i32, running.exit_code()) {
                (0, None) => {}
                (0, Some(code)) if !watch => return Ok(code),
                (0, Some(code)) => {
                    reporter.note(&format!("the host exited with {code}; waiting for a change"));
                    running = Running::Nothing;
                }
                (received, _) => {
                    // A second signal ends it at once, and the host ends with it.
                    for number in [SIGINT, SIGTERM] {
                        signal_hook::flag::register_conditional_default(number, Arc::new(true.into()))?;
                    }
                    running.stop();
                    return Ok(if received == SIGINT { 130 } else { 0 });
                }
            }

            let (code_changed, layer_changed) =
                (*watch && was_saved(&mut boot.plugin_files), was_saved(&mut boot.layer_files));
            let patch_changed = was_saved(&mut boot.live_patches);
            match &mut running {
                running
                    if code_changed
                        || (*watch && layer_changed)
                        || (patch_changed && matches!(running, Running::Nothing)) =>
                {
                    match self.profile.boot(patches, app_args, *locked) {
                        Ok(next) => {
                            reporter.note("a file has changed; restarting");
                            std::mem::replace(running, Running::Nothing).stop();
                            boot = next;
                            *running = self.start(&mut boot)?;
                        }
                        Err(problem) => reporter.error(&problem),
                    }
                }
                Running::Minimal(host) if boot.reloads_live && (layer_changed || patch_changed) => {
                    match self.profile.rows(patches) {
                        Ok(rows) => self.show(&host.mount(&rows)?),
                        Err(problem) => {
                            reporter.error(&problem);
                            reporter.note("the last good tree stays mounted");
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn start(&self, boot: &mut Boot) -> Result<Running> {
        if boot.host.kind != HostKind::Minimal {
            report_live_edits(boot, self.launch)?;
            return Ok(Running::Dsh(boot.launch.dsh_command()?.spawn()?));
        }
        if let Some(argument) = self.launch.app_args.first() {
            return Err(problem!("the minimal host has no app to take {argument:?}").hint("leave it out"));
        }
        let mut host = MinimalHost::start(&boot.launch)?;
        self.show(&host.mount(&self.profile.rows(&self.launch.patches)?)?);
        Ok(Running::Minimal(Box::new(host)))
    }

    fn show(&self, report: &Report) {
        let reporter = &self.profile.context.reporter;
        let tools = if report.tools.is_empty() { "none".to_owned() } else { report.tools.join(", ") };
        Text::default().row_states(report).line(DIM, format!("tools: {tools}")).print_aside();
        if let Some(cause) = &report.failure {
            reporter.error(&problem!("{cause}").hint("correct it and save again"));
        }
        if report.kept_previous {
            reporter.note("the last good tree stays mounted");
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
            Self::Dsh(child) => child.try_wait().ok()?.map(|status| status.code().unwrap_or(1)),
            Self::Nothing => None,
        }
    }

    fn stop(self) {
        match self {
            Self::Minimal(host) => host.stop(),
            Self::Dsh(mut child) => runtime::stop(&mut child),
            Self::Nothing => {}
        }
    }
}
