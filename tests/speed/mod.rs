//! What makes dshpin fast changes nothing else. How fast it is, `cargo bench` tells.

mod agent_turn;
