//! The journal and the files that hold conversations.

mod contexts;
mod conversations;
mod damage;
mod due;
mod error;
mod expiry;
mod file_copies;
mod foreign;
mod hosts;
mod input_history;
mod journal;
mod links;
mod locks;
mod log;
mod lookup;
mod memory;
mod ownership;
mod parks;
mod removal;
mod runs;
mod seal;
mod session;
mod snapshot;
mod trail;
mod transfer;

pub use contexts::{CONTEXT_LIMIT, Context, ContextFile, Contexts};
pub use conversations::{ConversationRow, NewConversation, State};
pub use damage::SetAside;
pub use due::{Due, Queue};
pub use error::{Error, Result};
pub use file_copies::{FileCopy, LockedCopy};
pub use foreign::Foreign;
pub use hosts::{HostLock, Role, host_of};
pub use input_history::InputHistory;
pub use journal::Journal;
pub use links::SessionLink;
pub use locks::LockedPark;
pub use log::{Append, EntryId};
pub use memory::Memory;
pub use parks::{Park, Plan};
pub use seal::{Converted, Key};
pub use session::{
    Flaw, InvalidSessionName, ListedSession, Replace, SessionFile, SessionName, Sessions,
    TrashedSession, write_session,
};
pub use snapshot::Snapshots;
pub use trail::TrailLine;

/// `bytes` bytes from the system's random source, as hex digits.
pub fn random_id(bytes: usize) -> Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(Error::Random)?;
    Ok(platform::text::hex(&random))
}
