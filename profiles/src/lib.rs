//! The profile directory, the lockfile, and the plan and commit that every change goes through.
