//! All that dshpin knows of pnpm: its settings, its lockfile, and what it leaves in node_modules.

mod approvals;
mod handover;
mod installed;
mod read;
mod settings;
mod workspace;
mod write;

pub use self::approvals::Approvals;
pub(crate) use self::handover::{answer_builds, keep_host_packages_out, list_fresh_releases};
pub(crate) use self::installed::{copies, has_run, leftovers};
pub(crate) use self::read::{all_pins, pins};
pub use self::settings::{
    build_selectors, decide_build, keep_own_approvals, keep_own_registries, offer_build, set_override,
};
pub use self::workspace::Workspace;
pub(crate) use self::write::write_lock;
