//! What the model is given beside the conversation: the system prompt, instructions and files.

mod attach;
mod bootstrap;
mod briefing;
mod gather;
mod imports;
mod library;
mod system;

pub use self::{
    attach::{Attachments, PROMPT_LIMIT, as_typed},
    gather::{Gathered, Skip, gather},
    library::{Library, SavedPrompt},
    system::Protocol,
};
pub(crate) use self::{
    briefing::Briefing,
    library::skill_folders,
    system::{instructions, prefix},
};
