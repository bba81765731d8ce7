//! The one path that every change takes: a draft of the files, a plan, and its commit.

mod commit;
mod dependencies;
mod draft;
mod effect;
mod for_pnpm;
mod guard;
mod journal;
mod locking;
mod plan;
mod resolution;
mod review;
mod settings;

pub use self::dependencies::AddOptions;
pub use self::draft::{Draft, Rules};
pub use self::effect::{Effect, PackageChange, package_changes};
pub use self::guard::Guard;
pub use self::journal::finish_interrupted;
pub use self::plan::Plan;
pub(crate) use self::review::layer_warnings;
