//! What is kept in files beside the journal.

mod contexts;
mod disk;
mod input_history;
mod memory;
mod progress;
mod sessions;
mod snapshots;
mod trash;

pub use self::{
    contexts::*, disk::*, input_history::*, memory::*, progress::*, sessions::*, snapshots::*,
    trash::*,
};
