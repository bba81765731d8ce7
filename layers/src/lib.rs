//! The patch dialect, composition, provenance, dumps and diffs, with no I/O.
