//! What the system does to keep a quiet trial quiet, behind the guard in the process.

use std::path::PathBuf;
use std::process::{Child, Command};

use base::Result;

use crate::process;

/// Starts a program that can write only below `writable`, and connect only to `port`, as far as the
/// system can see to that.
pub fn spawn(command: &mut Command, writable: &[PathBuf], port: u16) -> Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    // Landlock binds the thread that asks for it, and all that this thread starts.
    let confined = || restrict_thread(writable, port).and_then(|()| process::spawn(command));
    std::thread::scope(|scope| {
        scope.spawn(confined).join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Kills the program, and on Unix what native code in it has started.
pub fn kill(child: &mut Child) {
    #[cfg(unix)]
    rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    )
    .ok();
    child.kill().ok();
}

/// A kernel enforces the rules that it knows, and one without Landlock none.
#[cfg(target_os = "linux")]
fn restrict_thread(writable: &[PathBuf], port: u16) -> Result<()> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        Scope, path_beneath_rules,
    };

    let (abi, null) = (ABI::V10, PathBuf::from("/dev/null"));
    let restrict = || -> Result<_, RulesetError> {
        Ruleset::default()
            .handle_access(AccessFs::from_write(abi))?
            .handle_access(AccessNet::from_all(abi))?
            .scope(Scope::from_all(abi))?
            .create()?
            .add_rules(path_beneath_rules(writable.iter().chain([&null]), AccessFs::from_write(abi)))?
            .add_rule(NetPort::new(port, AccessNet::ConnectTcp))?
            .restrict_self()
    };
    restrict().map(drop).map_err(|error| base::problem!("cannot confine the trial: {error}"))
}

#[cfg(not(target_os = "linux"))]
fn restrict_thread(_writable: &[PathBuf], _port: u16) -> Result<()> {
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    #[ignore = "needs Linux 6.7 with Landlock"]
    fn a_confined_program_writes_and_connects_only_where_it_may() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.each_ref().map(|listener| listener.local_addr().unwrap().port());
        let script = "const [folder, port] = process.argv.slice(1);
            try { fs.writeFileSync(`${folder}/file`, ''); } catch {}
            net.connect(Number(port), '127.0.0.1', () => process.exit(0)).on('error', () => process.exit(1));";
        for (place, is_allowed) in [true, false].into_iter().enumerate() {
            let mut command = Command::new("node");
            command.args(["-e", script]).arg(folders[place].path()).arg(ports[place].to_string());
            let mut child = spawn(&mut command, &[folders[0].path().to_owned()], ports[0]).unwrap();
            assert_eq!(child.wait().unwrap().success(), is_allowed);
            assert_eq!(folders[place].path().join("file").exists(), is_allowed);
        }
    }
}
