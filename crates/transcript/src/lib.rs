//! The log of a conversation, and what follows from it. No clock and no I/O.
//!
//! A [`Transcript`] is the fold of a conversation's [`Entry`]s. It says what to do next
//! ([`Transcript::next_step`]) and what a model gets to see ([`Transcript::view`]).

mod botch;
mod caps;
mod compaction;
mod control;
mod dollars;
mod effort;
mod entry;
pub mod envelope;
mod fold;
mod history;
mod image;
mod message;
pub mod nesting;
mod scope;
mod served;
mod setbacks;
mod sight;
mod state;
mod step;
mod view;

pub use botch::{is_blank_reply, is_botched_call};
pub use caps::Caps;
pub use compaction::{Compaction, Cut, Reach, Size};
pub use dollars::Dollars;
pub use effort::Effort;
pub use entry::{
    Decision, Entry, Halt, Mode, Model, Prefix, Prompt, Question, Reason, Terms, Wake,
};
pub use history::{CallState, Message, Note, Round, Speaker, Unknown};
pub use image::{Image, ImageError};
pub use message::{Call, Ending, Native, Output, Reply, ToolSpec, Usage};
pub use scope::{Access, Scope};
pub use served::{Client, Served};
pub use state::{CutShort, Transcript};
pub use step::Step;
pub use view::{Exchange, Turn, View};

#[cfg(test)]
mod tests;
