//! What every crate shares: problems, text, safe file writes and platform differences.

mod code;
pub mod files;
pub mod parallel;
pub mod platform;
mod problem;
mod remedy;
pub mod text;

pub use code::Code;
pub use problem::{Finding, Problem, Result, Severity, Subject};
pub use remedy::Remedy;

/// SHA-256 as lower-case hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_ref()))
}

/// The same of a stream, which need not fit in memory.
pub fn sha256_of(mut content: impl std::io::Read) -> std::io::Result<String> {
    let (mut digest, mut buffer) = (ring::digest::Context::new(&ring::digest::SHA256), [0; 16 << 10]);
    while let count @ 1.. = content.read(&mut buffer)? {
        digest.update(&buffer[..count]);
    }
    Ok(hex::encode(digest.finish()))
}
