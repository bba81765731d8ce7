//! A sandbox with its own home and registry, packages to publish there, and the real tools.

pub mod browser;
mod guide;
mod package;
mod process;
mod registry;
mod sandbox;
pub mod tools;

pub use guide::Guide;
pub use package::Package;
pub use process::{Output, Run, Running, http_get};
pub use registry::{Registry, Request, Response};
pub use sandbox::{HOST, Sandbox, fixture};
pub use serde_json::json;
