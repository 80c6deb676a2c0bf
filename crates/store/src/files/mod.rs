//! What is kept in files beside the journal.

mod contexts;
mod disk;
mod input_history;
mod memory;
mod progress;
mod sessions;
mod snapshots;
mod trash;

pub(crate) use self::disk::if_present;
pub use self::{
    contexts::{CONTEXT_LIMIT, Context, ContextFile, Contexts},
    disk::Files,
    input_history::InputHistory,
    memory::Memory,
    progress::ProgressFiles,
    sessions::{ListedSession, Replace, Sessions},
    snapshots::Snapshots,
    trash::TrashedSession,
};
