//! Answers about a profile that change nothing in it.

mod config;
mod explain;
mod files;
mod outdated;
mod packages;
mod releases;
mod revision;

pub use bundle::reach::{Evidence, Reach};

pub use self::config::Side;
pub use self::explain::explain;
pub use self::files::{FileChange, PackageDiff, diff};
pub use self::outdated::{Outdated, outdated};
pub use self::packages::{Listed, Waiting, exemptions, list, waiting_builds, why};
pub use self::releases::{Overview, view};
