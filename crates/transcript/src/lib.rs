//! The log of a conversation, and what follows from it. No clock and no I/O.

mod message;
mod view;

pub use message::{Call, Ending, Native, Output, Reply, ToolSpec, Usage};
pub use view::{Exchange, Turn, View};
