//! Changing a profile.

mod home_copy;
mod host;
mod path;
pub(crate) mod reach;

pub use self::host::use_host;
pub use self::path::{change, install};
