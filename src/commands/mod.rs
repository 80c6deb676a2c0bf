//! Commands that are the same in the shell (`chatcli parked`) and in the terminal (`/parked`).

mod config;
pub mod context;
mod encrypt;
pub mod expiry;
mod jobs;
mod memory;
mod parked;
pub mod session;

use clap::Subcommand;
use store::ConversationRow;

use crate::{App, failure::Failure};

#[derive(Subcommand)]
pub enum Shared {
    /// List the open parks
    Parked(parked::Parked),
    /// End a park's wait now
    Resume {
        /// A token, a unique prefix of one, or a job's id
        token: String,
        /// Words for the model, sent with the wake
        #[arg(long, short, value_name = "TEXT")]
        message: Option<String>,
    },
    /// Cancel a park, with no model call
    CancelPark {
        /// A token, a unique prefix of one, or a job's id
        token: String,
    },
    /// Show the audit trail of parks
    Jobs {
        #[command(subcommand)]
        action: Option<jobs::Action>,
    },
    /// Keep notes that every conversation sees
    #[command(subcommand)]
    Memory(memory::Memory),
    /// Show and change settings
    #[command(subcommand)]
    Config(config::Config),
}

impl Shared {
    /// The command, if it is one that asks before it runs.
    pub fn asks_first(&self) -> Option<&encrypt::Encrypt> {
        match self {
            Self::Config(config::Config::Encrypt(encrypt)) => Some(encrypt),
            _ => None,
        }
    }

    /// Gives a conversation that is now ready, and that no other host would carry on.
    pub fn run(&self, app: &App) -> Result<Option<ConversationRow>, Failure> {
        match self {
            Self::Resume { token, message } => {
                return parked::resume(app, token, message.as_deref());
            }
            Self::Parked(parked) => parked.run(app)?,
            Self::CancelPark { token } => parked::cancel(app, token)?,
            Self::Jobs { action } => action.as_ref().unwrap_or(&jobs::Action::List).run(app)?,
            Self::Memory(memory) => memory.run(app)?,
            Self::Config(config) => config.run(app)?,
        }
        Ok(None)
    }
}
