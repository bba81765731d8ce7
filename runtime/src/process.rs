//! Starting, watching and ending child processes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use base::{Code, Problem, Result, problem};

/// Hosts take up to five seconds to clean up.
const GRACE: Duration = Duration::from_secs(6);
pub const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Becomes the command, and so returns only an error.
#[cfg(unix)]
pub fn hand_over(mut command: Command) -> Result<i32> {
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    Err(cannot_run(&command, &error))
}

/// Runs the command and returns its exit code.
#[cfg(windows)]
pub fn hand_over(mut command: Command) -> Result<i32> {
    // The console sends Ctrl-C to the host too. A handler that is already set serves as well.
    ctrlc::set_handler(|| {}).ok();
    Ok(exit_code(spawn(&mut command)?.wait()?))
}

/// Asks a host to exit, and kills it if it does not. Windows has no way to ask.
pub fn stop(child: &mut Child) {
    // Once a child has been waited for, its id may be another process's.
    if matches!(child.try_wait(), Ok(None)) {
        #[cfg(unix)]
        rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM)
            .ok();
        #[cfg(windows)]
        child.kill().ok();
    }
    wait_or_kill(child);
}

/// Gives a child that was told to exit the time to do so.
pub fn wait_or_kill(child: &mut Child) {
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        std::thread::sleep(POLL_INTERVAL);
    }
    child.kill().ok();
    child.wait().ok();
}

/// Starts a host or a script, which must not outlive dshpin.
pub fn spawn(command: &mut Command) -> Result<Child> {
    let child = command.spawn().map_err(|error| cannot_run(command, &error))?;
    base::platform::end_with_this_process(&child);
    Ok(child)
}

fn cannot_run(command: &Command, error: &io::Error) -> Problem {
    problem!("cannot run {}: {error}", command.get_program().display())
        .code(Code::Io)
        .hint("check that the program exists and may be run")
}

/// The code that a shell would report.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// A child's output, in a file: a pipe would have to be drained, and a grandchild could hold it open.
pub struct Capture(File);

impl Capture {
    const TAIL_BYTES: u64 = 8 << 10;
    const TAIL_LINES: usize = 20;

    pub fn of(command: &mut Command) -> Result<Self> {
        let file = tempfile::tempfile()?;
        command.stdout(file.try_clone()?).stderr(file.try_clone()?);
        Ok(Self(file))
    }

    /// The last lines without stack frames, each after a line break, to follow a message.
    pub fn tail(&self) -> Result<String> {
        let (mut file, mut bytes) = (&self.0, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(Self::TAIL_BYTES)))?;
        file.take(Self::TAIL_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let is_frame = |line: &str| line.starts_with("  ") && line.trim_start().starts_with("at ");
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty() && !is_frame(line)).collect();
        let last = lines.iter().skip(lines.len().saturating_sub(Self::TAIL_LINES));
        Ok(last.map(|line| format!("\n  {}", base::text::printable(line))).collect())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn stop_asks_before_it_kills() {
        let mut child = Command::new("sleep").arg("600").spawn().unwrap();
        stop(&mut child);
        assert_eq!(exit_code(child.wait().unwrap()), 128 + 15);
    }

    #[test]
    fn handing_over_to_a_missing_program_names_it() {
        let problem = hand_over(Command::new("/no/such/node")).unwrap_err();
        assert!(problem.message.starts_with("cannot run /no/such/node"), "{problem}");
    }
}
