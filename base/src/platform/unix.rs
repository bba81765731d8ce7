//! Linux and macOS. `windows.rs` has the same functions.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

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
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(1024);
    if limit.current.is_some_and(|current| current < wanted) {
        _ = setrlimit(Nofile, Rlimit { current: Some(wanted), ..limit });
    }
}

pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(target, link)
}

pub use self::link_folder as link_file;

pub fn remove_link(link: &Path) -> io::Result<()> {
    std::fs::remove_file(link)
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

/// When a file was last written or put in its place, even by a program that keeps its old date.
pub fn changed_at(metadata: &Metadata) -> SystemTime {
    let since_1970 = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    (UNIX_EPOCH + since_1970).max(metadata.modified().unwrap_or(UNIX_EPOCH))
}

/// A text that is different after each start of the system.
#[cfg(not(target_os = "macos"))]
pub fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

#[cfg(target_os = "macos")]
pub fn boot_id() -> String {
    let (mut id, mut length) = ([0u8; 64], 64);
    // SAFETY: the name ends in a zero, and `length` is the size of `id`.
    unsafe {
        libc::sysctlbyname(
            c"kern.bootsessionuuid".as_ptr(),
            id.as_mut_ptr().cast(),
            &mut length,
            std::ptr::null_mut(),
            0,
        )
    };
    String::from_utf8_lossy(&id).trim_end_matches('\0').to_owned()
}

/// Makes the renames in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    fs_err::File::open(folder)?.sync_all()
}

/// Whether a process started this one, directly or through others.
pub fn is_ancestor(pid: u32) -> bool {
    const DEEPEST: usize = 64;
    let parents = std::iter::successors(parent_of(std::process::id()), |child| parent_of(*child));
    parents.take(DEEPEST).any(|parent| parent == pid)
}

fn parent_of(pid: u32) -> Option<u32> {
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        return status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok();
    }
    let ps = Command::new("/bin/ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().ok()?;
    String::from_utf8_lossy(&ps.stdout).trim().parse().ok()
}

pub fn is_running(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().and_then(rustix::process::Pid::from_raw);
    let Some(pid) = pid else { return false };
    // A killed process that its parent has not yet waited for still answers signals.
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|s| s.contains(") Z "));
    !is_zombie && rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)
}

/// Keeps the terminal's Ctrl-C from a program that is to outlive this one.
pub fn detach(command: &mut Command) {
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

/// Nothing to do: dshpin becomes the host, or the host exits when its channel closes.
pub fn end_with_this_process(_: &Child) {}

/// A real path in the form that users and Node write.
pub fn plain(path: PathBuf) -> PathBuf {
    path
}

/// Whether a file or folder can have this name.
pub fn is_file_name(name: &str) -> bool {
    !["", ".", ".."].contains(&name) && !name.contains(['/', '\0'])
}

/// Whether the error may only mean that another program has the file open, as on WSL's Windows drives.
pub fn is_held(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy)
}

/// Whether a file's own permissions keep a rename from replacing it. Here only its folder's count.
pub fn is_write_protected(_: &Path) -> bool {
    false
}
