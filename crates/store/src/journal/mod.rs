//! The SQLite database. Each subject has a type that borrows it, as in `journal.parks().end(…)`.

mod conversations;
mod damage;
mod database;
mod encrypt;
mod file_copies;
mod links;
mod lock;
mod log;
mod open;
mod owners;
mod parks;
mod queue;
mod trail;
mod transfer;
mod trash;

pub use self::{
    conversations::{ConversationRow, Conversations, NewConversation, State},
    database::EntryId,
    encrypt::Converted,
    file_copies::{FileCopies, FileCopy, LockedCopy},
    links::{Links, SessionLink},
    lock::Quarantined,
    log::{Append, Log},
    open::Journal,
    owners::Owners,
    parks::{LockedPark, Parks},
    queue::{Due, Queue, Queues},
    trail::{Trail, TrailLine},
    trash::Trash,
};
