//! Writing, packing and publishing bundles.
