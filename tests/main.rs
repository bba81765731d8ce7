//! The binary, driven as users drive it, against registries on loopback.

mod authoring;
mod drop_in;
#[cfg(windows)]
mod in_cmd;
mod inside;
mod install;
mod projects;
#[cfg(unix)]
mod readme;
mod safety;
mod sharing;
mod speed;
mod support;
mod terminal;
#[cfg(windows)]
mod windows;
