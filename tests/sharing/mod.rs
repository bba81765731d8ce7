//! Profiles that several people and machines share.

mod archives;
mod diff;
mod drift;
mod explain;
mod export;
mod formats;
#[cfg(unix)]
mod guide;
mod helpers;
mod host_upgrades;
mod import;
mod lock;
mod merges;
mod profiles;
mod secrets;
mod set;
