//! Command lines, sources, registries and profiles that dsh users already have.
