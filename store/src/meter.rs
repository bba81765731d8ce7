//! A bound on tar headers, whose long names the tar reader holds in memory whatever their size.

use std::cell::Cell;
use std::io::{self, Read};

const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Lets an archive's reader take only what the current entry accounts for.
pub struct Meter(Cell<u64>);

impl Default for Meter {
    fn default() -> Self {
        Self(Cell::new(MAX_HEADER_BYTES))
    }
}

impl Meter {
    pub fn archive(&self, inner: impl Read) -> tar::Archive<impl Read> {
        tar::Archive::new(Metered { inner, left: &self.0 })
    }

    /// To be called with each entry's size.
    pub fn allow(&self, size: u64) {
        self.0.set(size.saturating_add(MAX_HEADER_BYTES));
    }
}

struct Metered<'a, R> {
    inner: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.left.get().checked_sub(count as u64);
        self.left.set(left.ok_or_else(|| io::Error::other("a header is too large"))?);
        Ok(count)
    }
}
