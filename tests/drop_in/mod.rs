//! Command lines, sources, registries and profiles that dsh users already have.

mod builds;
mod certificates;
mod dumps;
mod git;
#[cfg(unix)]
mod guide;
mod hosts;
mod launcher;
mod newer_hosts;
#[cfg(unix)]
mod node;
mod pnpm;
mod ranges;
mod registries;
mod repository;
mod sources;
mod take_over;
mod verbs;
