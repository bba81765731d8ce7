//! Moving a profile between machines.

mod export;
mod format;
mod import;
pub mod leaks;
pub(crate) mod local;
mod referenced;
mod vendor;

pub use self::export::{ExportOptions, Packages, export};
pub use self::import::{ImportOptions, import};
