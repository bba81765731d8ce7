//! Profiles in a project's repository, and the agent's files in them.

mod choosing;
