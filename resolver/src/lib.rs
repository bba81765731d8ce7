//! Specs, npm ranges, the dependency graph and hoisting, with no I/O.

pub use js_semver::Version;
