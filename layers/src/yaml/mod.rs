//! YAML as the host reads and writes it: js-yaml 4 with its JSON schema, and `!!js` scalars.

mod emit;
mod errors;
mod outline;
mod parse;
mod quote;
mod rewrite;
mod schema;

pub(crate) use emit::emit_list;
pub use emit::{emit, flow};
pub(crate) use outline::{line_end, outline};
pub(crate) use parse::parse_as;
pub use parse::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, parse, parse_documents};
pub use quote::inline;
pub(crate) use rewrite::rewrite;
pub use rewrite::set;
