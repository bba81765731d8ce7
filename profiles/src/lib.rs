//! The profile directory, the lockfile, and the plan and commit that every change goes through.
//!
//! A change is a [`Draft`] of the profile's files, which becomes a [`Plan`], which is committed.

pub mod archive;
pub mod authoring;
mod boot;
mod change;
mod checks;
mod context;
pub mod diagnose;
mod history;
mod host;
pub mod inspect;
mod installed;
mod lockfile;
pub mod manage;
mod packages;
mod profile;
mod stack;
mod stamps;
pub mod trash;
mod trial;
pub mod upkeep;

pub use boot::Boot;
pub use change::{AddOptions, Draft, Effect, PackageChange, Plan, Rules, package_changes};
pub use context::{Context, Reporter};
pub use history::{Entry, History};
use host::Hosts;
pub use host::{Host, HostChoice, HostKind};
pub use installed::Installed;
pub use profile::Profile;
pub use registry_client::{Network, SearchHit};
pub use stack::{Origin, Stack};
pub use stamps::Stamps;
pub use trial::{Purpose, Trial, failures};
