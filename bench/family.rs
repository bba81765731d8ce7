//! What a command costs together with the processes that it does not wait for, such as a killed trial.

/// Makes this process the parent of those that its command leaves behind.
pub fn adopt() {
    // SAFETY: it only sets a flag of this process.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    };
}

/// Waits for them all. Returns their CPU time in milliseconds, and the largest one's memory in megabytes.
#[cfg(target_os = "linux")]
pub fn usage() -> (f64, f64) {
    // SAFETY: `wait` may be given no place for the status, and zeros are a valid `rusage`.
    let usage = unsafe {
        while libc::wait(std::ptr::null_mut()) > 0 {}
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let milliseconds = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
    (milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime), usage.ru_maxrss as f64 * 1024.0 / 1e6)
}

/// Only Linux can tell.
#[cfg(not(target_os = "linux"))]
pub fn usage() -> (f64, f64) {
    (f64::NAN, f64::NAN)
}
