//! What differs between operating systems.

use std::io;
use std::path::Path;

pub use system::*;

/// Node's `process.platform`.
pub fn os() -> &'static str {
    match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    }
}

/// Node's `process.arch`.
pub fn cpu() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "x64",
        "x86" => "ia32",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64",
        "loongarch64" => "loong64",
        other => other,
    }
}

/// The C library of this Linux system, which a static binary cannot learn from its own build.
pub fn libc() -> Option<&'static str> {
    static IS_MUSL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        std::fs::read("/usr/bin/ldd").is_ok_and(|ldd| String::from_utf8_lossy(&ldd).contains("musl"))
    });
    (os() == "linux").then(|| if *IS_MUSL { "musl" } else { "glibc" })
}

/// Fits the system's defaults to a short command that may download many packages at once.
pub fn tune_process() {
    // SAFETY: these only set numbers that the allocator reads.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        // Each thread's heap reserves 64 MiB of address space, which would exhaust a `ulimit -v`.
        libc::mallopt(libc::M_ARENA_MAX, 4);
        // Memory that goes back to the kernel costs page faults to get again.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TOP_PAD, 1 << 20);
    }
    // macOS starts a program with room for 256 open files.
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(1024);
        if limit.current.is_some_and(|current| current < wanted) {
            _ = setrlimit(Nofile, Rlimit { current: Some(wanted), ..limit });
        }
    }
}

pub fn is_executable(metadata: &std::fs::Metadata) -> bool {
    mode(metadata) & 0o111 != 0
}

pub fn is_wsl() -> bool {
    std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .is_ok_and(|release| release.to_lowercase().contains("microsoft"))
}

#[cfg(unix)]
mod system {
    use std::fs::{File, Metadata, OpenOptions, Permissions};
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    use super::{Path, io};

    pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
        fs_err::os::unix::fs::symlink(target, link)
    }

    pub use self::link_folder as link_file;

    pub fn remove_link(link: &Path) -> io::Result<()> {
        fs_err::remove_file(link)
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs_err::set_permissions(path, Permissions::from_mode(mode))
    }

    /// Creates or truncates a file; a new one gets `mode`.
    pub fn create_with_mode(path: &Path, mode: u32) -> io::Result<File> {
        OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(path)
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.permissions().mode()
    }

    /// Makes the renames in a folder durable.
    pub fn sync_folder(folder: &Path) -> io::Result<()> {
        fs_err::File::open(folder)?.sync_all()
    }

    pub fn is_running(pid: u32) -> bool {
        let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
        let Some(pid) = pid else { return false };
        // A killed process that its parent has not yet waited for still answers signals.
        let is_zombie =
            std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z "));
        !is_zombie && rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
    }

    /// Keeps the terminal's Ctrl-C from a program that is to outlive this one.
    pub fn detach(command: &mut std::process::Command) {
        std::os::unix::process::CommandExt::process_group(command, 0);
    }

    /// Lets every other program go first.
    pub fn lower_priority() {
        _ = rustix::process::nice(19);
    }

    /// Keeps a file, and so its lock, open in the program that this process becomes.
    pub fn keep_across_exec(file: &File) -> io::Result<()> {
        Ok(rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty())?)
    }
}

#[cfg(windows)]
mod system {
    use std::fs::{File, Metadata};

    use super::{Path, io};

    /// A junction, since a symlink needs a privilege.
    pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
        junction::create(target, link)
    }

    /// Without that privilege, a copy has to do.
    pub fn link_file(target: &Path, link: &Path) -> io::Result<()> {
        std::os::windows::fs::symlink_file(target, link).or_else(|_| fs_err::copy(target, link).map(drop))
    }

    pub fn remove_link(link: &Path) -> io::Result<()> {
        fs_err::remove_dir(link).or_else(|_| fs_err::remove_file(link))
    }

    /// Files inherit the access list of the user's folder.
    pub fn set_mode(_: &Path, _: u32) -> io::Result<()> {
        Ok(())
    }

    pub fn create_with_mode(path: &Path, _: u32) -> io::Result<File> {
        File::create(path)
    }

    pub fn mode(_: &Metadata) -> u32 {
        0o644
    }

    /// Windows cannot open a folder to flush it.
    pub fn sync_folder(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn is_running(pid: u32) -> bool {
        let pids = [sysinfo::Pid::from_u32(pid)];
        sysinfo::System::new().refresh_processes(sysinfo::ProcessesToUpdate::Some(&pids), true) > 0
    }

    pub fn detach(command: &mut std::process::Command) {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
    }

    pub fn lower_priority() {}

    /// dshpin stays alive beside the host, and holds the file itself.
    pub fn keep_across_exec(_: &File) -> io::Result<()> {
        Ok(())
    }
}
