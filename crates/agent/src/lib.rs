//! The runner, and all that it needs to carry a conversation on. It emits events and never prints.
//!
//! Each module uses only those above it here, and `error`:
//! `repository`, `settings`, `sandbox`, `model`, `host`, `prompt`, `calls`, `parks`, `event`, `conversation`, `sessions`,
//! `schedules`, `runner`.

mod calls;
mod conversation;
mod error;
mod event;
mod host;
mod model;
mod parks;
mod prompt;
mod repository;
mod runner;
mod sandbox;
mod schedules;
mod sessions;
mod settings;

pub use calls::{Approval, Label, Request};
pub use conversation::{
    Account, Activity, ChangedFile, Conversation, Conversations, Dated, Orders, Overview, Point,
    Record, Rewound, ServedWait, Standing, Template,
};
pub use error::{Error, Result};
pub use event::{End, Event};
pub use host::{DETACHED, Host, Unfinished};
pub use model::Choice;
pub use parks::{Found, Listed, SUPERVISE, supervise};
pub use prompt::{
    Attachments, Gathered, Library, PROMPT_LIMIT, Protocol, SavedPrompt, Skip, as_typed, gather,
};
pub use runner::{Command, News, Notice, NoticeKind, Options, Runner, Stay, Turn, Work};
pub use sandbox::{Confinement, check_sandbox};
pub use schedules::{Schedule, Slot, SlotResult, Timing};
pub use sessions::{Deleted, Expired, Restored, Trashed};
pub use settings::{Offer, Server, ServerFile, Servers, Settings, Trust, Unavailable};
