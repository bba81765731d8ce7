//! Ctrl-C runs no destructors. What must not outlive dshpin, a host or a temporary folder, is kept in
//! a [`Tidy`], which a thread drops on a signal whatever the rest of the program is waiting for.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use base::parallel::lock;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const SIGHUP: i32 = 1;

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static DISCARDS: Mutex<Vec<Box<dyn Fn() + Send>>> = Mutex::new(Vec::new());
static IS_SERVING: AtomicBool = AtomicBool::new(false);

/// Holds a value that is dropped on a signal too, the newest first. From then on, a thread that
/// reaches for one waits for the exit, so that it reports no failure that the signal caused.
pub struct Tidy<T>(Arc<Mutex<Option<T>>>);

impl<T: Send + 'static> Tidy<T> {
    pub fn new(create: impl FnOnce() -> base::Result<T>) -> base::Result<Self> {
        let mut discards = lock(&DISCARDS);
        if discards.is_empty() {
            listen()?;
        }
        let slot = Arc::new(Mutex::new(None));
        let shared = slot.clone();
        discards.push(Box::new(move || *lock(&shared) = None));
        *lock(&slot) = Some(create()?);
        Ok(Self(slot))
    }

    /// `work` must be short, since a signal waits for it.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let result = lock(&self.0).as_mut().map(work);
        match (result, received()) {
            (Some(result), None) => result,
            _ => wait_for_exit(),
        }
    }
}

impl<T> Drop for Tidy<T> {
    fn drop(&mut self) {
        if received().is_some() {
            wait_for_exit();
        }
        *lock(&self.0) = None;
    }
}

/// From now on SIGTERM is the usual way to stop, and exits with 0 as it does for dsh.
pub fn serve() {
    IS_SERVING.store(true, SeqCst);
}

pub fn is_ctrl_c() -> bool {
    received() == Some(SIGINT)
}

fn received() -> Option<i32> {
    Some(RECEIVED.load(SeqCst) as i32).filter(|&signal| signal != 0)
}

fn wait_for_exit() -> ! {
    loop {
        std::thread::park();
    }
}

fn listen() -> io::Result<()> {
    // Under `nohup`, which leaves no terminal, a hang-up must stay ignored.
    let hang_up = (cfg!(unix) && io::stderr().is_terminal()).then_some(SIGHUP);
    let is_second = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
        flag::register_conditional_default(signal, is_second.clone())?;
        flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
    }
    let tidy_up = move || {
        let signal = loop {
            match received() {
                Some(signal) => break signal,
                None => std::thread::sleep(POLL_INTERVAL),
            }
        };
        // A second Ctrl-C ends it at once, but a terminal that closes may hang up twice.
        is_second.store(signal != SIGHUP, SeqCst);
        let discards = lock(&DISCARDS);
        discards.iter().rev().for_each(|discard| discard());
        std::process::exit(if signal == SIGTERM && IS_SERVING.load(SeqCst) { 0 } else { 128 + signal });
    };
    std::thread::Builder::new().spawn(tidy_up).map(drop)
}
