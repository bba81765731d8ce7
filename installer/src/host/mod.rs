//! Hosts: locked sets of packages, unpacked once in the store and shared by the profiles that pin them.
//!
//! Only this module knows the kinds of host. Others ask a [`Host`] what it does.

mod compare;
mod default;
mod install;
mod installed;
mod pin;
mod source;

pub use self::install::Hosts;
pub use self::installed::{Host, dialect_of};
pub use self::pin::{DSH, HostChoice, HostPin};
