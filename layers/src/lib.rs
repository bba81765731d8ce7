//! The patch dialect: reading layers, composing them into a tree, and saying what changed and why.
//!
//! Nothing here touches the disk. A `file` argument only names the source in messages.

mod compose;
mod diff;
mod digest;
pub mod edit;
mod explain;
mod key;
mod layer;
pub mod secrets;
mod tree;
mod value;
pub mod yaml;

pub use compose::compose;
pub use diff::{KeyChange, KeyChangeKind, Position, RowChange, RowChangeKind, Transition, diff};
pub use digest::LockFormat;
pub use explain::{Action, Explanation, Touch, explain};
pub use layer::{Dialect, Layer, Repair};
pub use tree::{Dropped, Row, RowState, Skipped, Tree};
pub use value::{Map, Value};
