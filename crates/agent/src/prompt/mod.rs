//! What the model is given beside the conversation: the system prompt, instructions and files.

mod attach;
mod bootstrap;
mod briefing;
mod gather;
mod system;

pub(crate) use self::{
    attach::attach_files,
    briefing::Briefing,
    system::{instructions, prefix},
};
pub use self::{
    attach::{PROMPT_LIMIT, as_typed},
    gather::{Gathered, Skip, gather},
    system::Protocol,
};
