//! A library for LD_PRELOAD. It makes one of a program's calls that change the disk go wrong:
//! `FAULT="12 kill"` kills the program at the twelfth, and `FAULT="12 5"` fails that with error 5.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
const SIGKILL: c_int = 9;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn __errno_location() -> *mut c_int;
    fn raise(signal: c_int) -> c_int;
}

/// The number of the call, and its error if it is not a kill.
static FAULT: OnceLock<(usize, Option<c_int>)> = OnceLock::new();
static CALLS: AtomicUsize = AtomicUsize::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    let setting = std::env::var("FAULT").unwrap();
    let (number, what) = setting.split_once(' ').unwrap();
    FAULT.get_or_init(|| (number.parse().unwrap(), what.parse().ok()));
    // Its children run as usual.
    unsafe { std::env::remove_var("LD_PRELOAD") };
}

fn goes_wrong(call: &str) -> bool {
    let (number, error) = *FAULT.get().unwrap();
    if CALLS.fetch_add(1, SeqCst) + 1 != number {
        return false;
    }
    eprintln!("fault in {call}");
    match error {
        Some(error) => unsafe { *__errno_location() = error },
        None => _ = unsafe { raise(SIGKILL) },
    }
    true
}

macro_rules! intercept {
    ($($name:ident($($argument:ident: $kind:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $kind),*) -> c_int {
            if goes_wrong(stringify!($name)) {
                return -1;
            }
            unsafe {
                let real = dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($kind),*) -> c_int>(real)($($argument),*)
            }
        }
    )*};
}

intercept! {
    rename(from: *const c_char, to: *const c_char);
    linkat(from_dir: c_int, from: *const c_char, to_dir: c_int, to: *const c_char, flags: c_int);
    symlink(target: *const c_char, link: *const c_char);
    mkdir(path: *const c_char, mode: c_uint);
    rmdir(path: *const c_char);
    unlink(path: *const c_char);
    fsync(file: c_int);
}
