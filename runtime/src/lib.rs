//! All that runs Node: finding it, package scripts, the hosts and what each host version does.

mod behaviour;
mod host;
pub mod interrupt;
mod node;
mod process;
mod scripts;

pub use behaviour::Behaviour;
pub use host::{
    Answer, BootCache, BootFailure, BootWatch, CallBack, ImportReceipt, Launch, MinimalHost, Probe, Quiet,
    Report, RowReport, RowStatus, SettingsImport, StandIn, ToolCall, UnknownKey, is_needed_variable,
};
pub use node::{Node, NodeNeed};
pub use process::{hand_over, spawn, stop};
pub use scripts::{Script, install_scripts, restore_native_helpers, run_script};
