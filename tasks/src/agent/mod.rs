//! Giving a profile an agent's folder: a new one for a project, or one made from the home.

mod capture;
mod init;

pub use self::capture::capture;
pub use self::init::init;
