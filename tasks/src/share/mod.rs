//! Moving a profile between machines.

mod export;
mod format;
mod import;
mod local;
mod plugin_files;
mod vendor;

pub use self::export::{ExportOptions, Packages, export};
pub use self::import::{ImportOptions, import};
