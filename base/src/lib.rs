//! What every crate shares: problems, text, safe file writes and platform differences.

pub mod files;
pub mod parallel;
pub mod platform;
mod problem;
pub mod text;

pub use problem::{Finding, Problem, Result, Severity};

/// SHA-256 as lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_ref()))
}
