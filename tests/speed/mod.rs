//! What makes dshpin fast changes nothing else. How fast it is, `cargo bench` tells.

mod agent_turn;
mod boot_cache;
mod scripts;
mod slim_host;
