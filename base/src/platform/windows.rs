//! Windows. `unix.rs` has the same functions, and says what each is for.

use std::fs::{File, Metadata};
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr::null;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION, HANDLE_FLAG_INHERIT,
    SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::System::SystemInformation::GetTickCount64;
use windows_sys::Win32::System::{JobObjects as jobs, Threading as processes};

/// Keeps the standard streams from children that are not given them. Whoever reads dshpin's output
/// would otherwise wait for its background work too.
pub fn tune_process() {
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it sets a flag, and fails on a handle that is not open.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// A junction, since a symlink needs a privilege.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    let was_taken = link.symlink_metadata().is_ok();
    junction::create(target, link).map_err(|error| {
        // A junction starts as an empty folder.
        if !was_taken {
            _ = std::fs::remove_dir(link);
        }
        let (link, target) = (link.display(), target.display());
        let cause = format!("failed to link {link} to {target}, which takes a local NTFS drive: {error}");
        io::Error::new(error.kind(), cause)
    })
}

/// Without that privilege, a copy has to do.
pub fn link_file(target: &Path, link: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(target, link).or_else(|_| fs_err::copy(target, link).map(drop))
}

pub fn remove_link(link: &Path) -> io::Result<()> {
    std::fs::remove_dir(link).or_else(|_| std::fs::remove_file(link))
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

pub fn changed_at(metadata: &Metadata) -> SystemTime {
    metadata.modified().ok().max(metadata.created().ok()).unwrap_or(UNIX_EPOCH)
}

/// The minute in which the system started. Setting the clock changes it too, which only costs a comparison.
pub fn boot_id() -> String {
    // SAFETY: it takes nothing and cannot fail.
    let running = Duration::from_millis(unsafe { GetTickCount64() });
    (UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(running).as_secs() / 60).to_string()
}

/// Windows cannot open a folder to flush it.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Windows keeps no tree of processes, so any that runs may have started this one.
pub fn is_ancestor(pid: u32) -> bool {
    is_running(pid)
}

pub fn is_running(pid: u32) -> bool {
    // SAFETY: the handle is new, or null.
    let opened = unsafe {
        HandleOrNull::from_raw_handle(processes::OpenProcess(processes::PROCESS_SYNCHRONIZE, 0, pid))
    };
    match OwnedHandle::try_from(opened) {
        // SAFETY: the handle is open.
        Ok(process) => unsafe { processes::WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT },
        // It is another user's.
        Err(_) => io::Error::last_os_error().kind() == io::ErrorKind::PermissionDenied,
    }
}

pub fn detach(command: &mut Command) {
    std::os::windows::process::CommandExt::creation_flags(command, processes::CREATE_NO_WINDOW);
}

pub fn lower_priority() {
    // SAFETY: the handle of the current process is always valid.
    unsafe { processes::SetPriorityClass(processes::GetCurrentProcess(), processes::IDLE_PRIORITY_CLASS) };
}

/// dshpin stays alive beside the host, and holds the file itself.
pub fn keep_across_exec(_: &File) -> io::Result<()> {
    Ok(())
}

/// Puts the child in a job that Windows kills when dshpin ends, even by `taskkill /F`. What the child
/// starts stays outside, since that may be the user's browser; Node ends its own children in the same way.
pub fn end_with_this_process(child: &Child) {
    static JOB: LazyLock<Option<OwnedHandle>> = LazyLock::new(|| {
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | jobs::JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
        // SAFETY: the handle is new or null, and the size is that of `limits`.
        unsafe {
            let job = HandleOrNull::from_raw_handle(jobs::CreateJobObjectW(null(), null()));
            let job = OwnedHandle::try_from(job).ok()?;
            let (class, size) = (jobs::JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            jobs::SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size);
            Some(job)
        }
    });
    if let Some(job) = &*JOB {
        // SAFETY: both handles are open.
        unsafe { jobs::AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
    }
}

/// Takes off the `\\?\` with which Windows starts a real path. With it, the path equals no other, and
/// neither cmd nor Node takes it.
pub fn plain(path: PathBuf) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path };
    match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if rest.get(1..2) == Some(":") => rest.into(),
        None => path,
    }
}

/// Windows drops a final dot or space, and takes `con` or `nul.txt` for a device.
pub fn is_file_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_lowercase();
    let is_device = matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    );
    let is_forbidden = |character: char| character < ' ' || r#"<>:"/\|?*"#.contains(character);
    !(name.is_empty() || is_device || name.ends_with(['.', ' ']) || name.contains(is_forbidden))
}

pub fn is_held(error: &io::Error) -> bool {
    let held = [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION];
    error.raw_os_error().is_some_and(|code| held.contains(&(code as u32)))
}

pub fn is_write_protected(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.permissions().readonly())
}
