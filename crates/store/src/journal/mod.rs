//! The SQLite database. Each subject has a type that borrows it, as in `journal.parks().end(…)`.

mod conversations;
mod damage;
mod database;
mod encrypt;
mod file_copies;
mod links;
mod lock;
mod log;
mod migrate;
mod notices;
mod open;
mod owners;
mod parks;
mod queue;
mod schedules;
mod search;
mod signals;
mod trail;
mod transfer;
mod trash;
mod unreadable_parks;
mod wal;

pub use self::{
    conversations::*, database::*, encrypt::*, file_copies::*, links::*, lock::*, log::*,
    notices::*, open::*, owners::*, parks::*, queue::*, schedules::*, search::*, signals::*,
    trail::*, trash::*, unreadable_parks::*,
};
