//! Running a host: dsh itself, dsh under a probe, or the minimal host.

mod boot_cache;
mod call_back;
mod confinement;
mod embedded;
mod launch;
mod minimal;
mod probe;
mod report;
mod session;
mod settings_import;
mod stand_in;
mod variables;
mod watch;

pub use boot_cache::BootCache;
pub use call_back::CallBack;
pub use launch::Launch;
pub use minimal::MinimalHost;
pub use probe::{Probe, Quiet};
pub use report::{Answer, Report, RowReport, RowStatus, ToolCall, UnknownKey};
pub use settings_import::{ImportReceipt, SettingsImport};
pub use stand_in::StandIn;
pub use variables::is_needed_variable;
pub use watch::{BootFailure, BootWatch};
