//! Doing what an installer inside a booted host asks of pnpm.

mod builds;
mod install;
pub mod query;

pub use self::builds::{leave_markers, offer_builds};
pub use self::install::{Request, install};
