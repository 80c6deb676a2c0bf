//! The loop, and the host that runs it. It emits events and never prints.

mod attach;
mod bootstrap;
mod branch;
mod briefing;
mod calls;
mod conversation;
mod dotenv;
mod drive;
mod encrypt;
mod environment;
mod error;
mod event;
mod gather;
mod host;
mod model;
mod ownership;
mod parks;
mod prompts;
mod sessions;
mod settings;
mod timekeeper;

pub use attach::attach_files;
pub use calls::{Approval, Request};
pub use conversation::{Conversation, Orders, PROMPT_LIMIT};
pub use drive::Pause;
pub use error::{Error, Result};
pub use event::{Event, Observer};
pub use gather::{Gathered, Skip};
pub use host::Host;
pub use model::Choice;
pub use parks::Listed;
pub use prompts::Protocol;
pub use sessions::Deleted;
pub use settings::Settings;
