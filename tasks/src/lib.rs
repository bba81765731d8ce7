//! One module for each thing that a user does. Each uses only those listed before it:
//! home, sync, warm, boot, check, trial, recovery, change, and then the others.

pub mod agent;
pub mod as_pnpm;
pub mod author;
pub mod boot;
pub mod change;
pub mod check;
pub mod home;
mod home_settings;
pub mod inspect;
pub mod manage;
pub mod recovery;
pub mod share;
mod stamps;
pub mod sync;
pub mod trial;
pub mod upkeep;
pub mod warm;
pub mod watch;
