//! A locked profile is the same everywhere, and its tree can be compared and explained.
