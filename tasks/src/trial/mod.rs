//! Booting a copy of a profile in a throwaway home, which shares only the store with the user's.
//!
//! A [`Request`] proves a view as it is, and gives an [`Outcome`] with a verdict. A [`Trial`] is a
//! throwaway profile that `try` installs packages into.

mod booted;
mod copy;
mod folder;
mod of_plan;
mod of_profile;
mod packages;
mod reporter;
mod run;
mod secrets;
mod surroundings;
mod throwaway;
mod verdict;

pub(crate) use self::booted::{has_booted, mark_booted, state_digest};
pub(crate) use self::of_plan::prove;
pub use self::of_profile::check;
pub use self::run::{Outcome, Request};
pub(crate) use self::secrets::masker;
pub use self::throwaway::Trial;
pub(crate) use self::verdict::shortened;
