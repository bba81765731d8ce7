//! Running a host: dsh itself, dsh under a probe, or the minimal host.

mod boot_cache;
mod confinement;
mod embedded;
mod launch;
mod minimal;
mod probe;
mod report;
mod session;
mod variables;

pub use boot_cache::BootCache;
pub use launch::Launch;
pub use minimal::MinimalHost;
pub use probe::{Probe, Quiet};
pub use report::{Answer, Report, RowReport, RowStatus, ToolCall, UnknownKey};
pub use variables::is_needed_variable;
