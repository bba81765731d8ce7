//! Moving a profile between machines.

mod export;
mod format;
mod import;
mod local;
mod plugin_files;
mod provisional;
mod secrets;
mod vendor;

pub use self::export::{ExportOptions, Packages, export};
pub use self::import::import;
pub(crate) use self::plugin_files::is_generated;
pub use self::provisional::Provisional;
