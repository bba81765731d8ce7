//! .npmrc, the metadata cache, downloads and publishing.
