//! An author's path: scaffold, check, pack, publish.

mod boot;
mod check;
mod pack;
mod packages;
mod publish;
mod search;
mod trying;

pub use bundle::scaffold::{Features, tool_name};

pub use self::boot::boot;
pub use self::check::{check, scaffold};
pub use self::pack::{PackOptions, Packed, pack};
pub use self::publish::{PublishOptions, Published, publish};
pub use self::search::{Found, search};
pub use self::trying::{add_to, patches_for};
