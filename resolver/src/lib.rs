//! Specs, npm ranges, the dependency graph and hoisting, with no I/O.

mod address;
mod git;
mod graph;
mod hoist;
mod manifest;
mod overrides;
mod packument;
mod pick;
mod range;
mod resolve;
mod sources;
mod spec;

pub use address::is_tarball;
pub use git::{GitRef, GitSpec};
pub use graph::{Edge, EdgeKind, Graph, Package, Platform, Source};
pub use hoist::{Placement, hoist};
pub use js_semver::Version;
pub use manifest::Manifest;
pub use overrides::Overrides;
pub use packument::Packument;
pub use pick::{AsOf, MinimumAge, PassedOver, Policy};
pub use range::Range;
pub use resolve::{Request, Resolution, Unlock, resolve};
pub use sources::{Detail, Freshness, Sources};
pub use spec::{Selector, Spec, is_valid_name, name_matches, split_name};
