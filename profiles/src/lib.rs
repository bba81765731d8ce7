//! What a profile is: its files, lockfile and history, and the plan and transaction that change it.
//!
//! An [`Intent`] becomes a [`Plan`], which only a [`Transaction`] can commit. Reports get a [`View`].

pub mod checks;
mod definition;
mod exemptions;
mod history;
mod lockfile;
mod manifest;
pub mod names;
pub mod open;
pub mod plan;
pub mod pnpm;
mod profile;
mod receipts;
mod snapshot;
mod stack;
mod state;
pub mod strays;
mod transaction;
mod view;

pub use definition::{read_files, read_layers};
pub use history::{Entry, History};
pub use lockfile::Lock;
pub use manifest::ProfileManifest;
pub use plan::{Edit, Effect, Intent, Mode, Mount, Plan, Policy, TrialKind};
pub use profile::Profile;
pub use snapshot::{Snapshot, append};
pub use stack::{Origin, Stack};
pub use state::State;
pub use transaction::Transaction;
pub use view::View;
