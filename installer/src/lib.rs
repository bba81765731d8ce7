//! From a graph of packages to a node_modules, for a profile or a host: fetch, patch, build, lay out.

mod bins;
mod builds;
mod context;
mod fetch;
mod flushed;
pub mod folders;
pub mod graph_text;
mod host;
mod layout;
mod patches;
mod pinned;
mod prepare;
mod project;
mod slim;
mod sources;
mod stage;
pub mod trash;

pub use builds::waiting_scripts;
pub use context::{Context, Reporter};
pub use fetch::{Fetcher, REQUESTS_AT_ONCE, commit_record, recorded_tarball};
pub use flushed::FlushMark;
pub use host::{DSH, Host, HostChoice, HostPin, Hosts, dialect_of};
pub use layout::{Layout, Placed, lay_out};
pub use pinned::{install_bundler, page_library};
pub use prepare::fetcher;
pub use project::{PackagePatch, Project, selects};
pub use registry_client::Network;
pub use sources::PackageSources;
pub use stage::Stage;
