//! A conversation in a host's hands: its log, and the steps that add to it.

mod account;
mod activity;
mod adoption;
mod asking;
mod attaching;
mod calling;
mod caps;
mod catalog;
mod checking;
mod client;
pub(crate) mod compaction;
mod contexts;
mod open_parks;
mod prompting;
mod put_back;
mod question;
mod recording;
mod rewind;
mod saving;
mod serving;
mod state;
pub(crate) mod steps;
mod telling;
mod template;
mod user_command;
mod withheld;
mod worktree;

pub use self::{
    account::{Account, Dated, Record},
    activity::Activity,
    catalog::{Conversations, Overview, Standing},
    prompting::Orders,
    put_back::ChangedFile,
    rewind::{Point, Rewound},
    serving::ServedWait,
    state::Conversation,
    template::Template,
};
pub(crate) use self::{
    prompting::{move_to, prompt},
    recording::Listener,
    template::Draft,
};
