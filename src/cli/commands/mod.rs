//! Commands that are the same in the shell (`chatcli parked`) and in the terminal (`/parked`).

mod answer;
mod config;
pub mod context;
pub mod damage;
pub mod doctor;
mod encrypt;
pub mod expiry;
mod jobs;
mod log;
pub mod mcp;
mod memory;
mod parked;
mod resume;
pub mod schedule;
pub mod session;
mod signal;
pub mod status;
mod stop;
mod table;
mod tell;
pub mod trust;

use agent::Orders;
use clap::Subcommand;
use store::ConversationRow;
use transcript::Decision;

use crate::{
    app::App,
    cli::arguments::Arguments,
    messages::failure::{Failure, Place},
    tty::keyboard::Keyboard,
};

#[derive(Subcommand)]
pub enum Shared {
    /// List unfinished tasks and unread results, with what each did and cost
    Status(status::Status),
    /// Show what a task did: its calls, diffs, approvals, waits and cost
    Log(log::Log),
    /// Redirect a task with a message, whatever it is doing
    Tell(tell::Tell),
    /// End a task for good, with its commands and its parks
    Stop(stop::Stop),
    /// Show a conversation's pending call, and let it run
    Approve(answer::Pending),
    /// Show a conversation's pending call, and refuse it
    Deny {
        #[command(flatten)]
        pending: answer::Pending,
        /// Words for the model
        #[arg(long, short, value_name = "TEXT")]
        message: Option<String>,
    },
    /// Wake this project's tasks that wait for a signal of this name
    Signal(signal::Signal),
    /// Begin tasks at set times, always or on a condition
    #[command(subcommand)]
    Schedule(schedule::Schedule),
    /// List the open parks, which are what tasks wait for
    Parked(parked::Parked),
    /// End a park's wait now
    Resume(resume::Resume),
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
    /// Let this project supply a provider's key in .env, and servers in .mcp.json
    Trust(trust::Trust),
}

/// Where a command was given, with what a task that it starts there would be granted.
#[derive(Clone, Copy)]
pub enum Caller<'a> {
    Shell(&'a Arguments),
    Terminal(&'a Orders),
}

impl Caller<'_> {
    fn place(self) -> Place {
        match self {
            Self::Shell(_) => Place::Shell,
            Self::Terminal(_) => Place::Terminal,
        }
    }
}

/// A conversation that a command has let go on.
pub struct ToContinue {
    pub conversation: ConversationRow,
    /// It has steps to take, and no other host would take them.
    pub needs_this_host: bool,
}

impl Shared {
    /// The prompt that it keeps for later.
    pub fn prompt(&self) -> Option<&str> {
        match self {
            Self::Schedule(schedule::Schedule::Add(add)) => Some(&add.prompt),
            _ => None,
        }
    }

    /// Whether it has a use for the keyboard.
    pub fn may_ask(&self) -> bool {
        matches!(
            self,
            Self::Approve(_) | Self::Deny { .. } | Self::Config(config::Config::Encrypt(_))
        )
    }

    pub async fn run(
        &self,
        app: &App,
        caller: Caller<'_>,
        keyboard: Option<&mut Keyboard>,
    ) -> Result<Option<ToContinue>, Failure> {
        match self {
            Self::Resume(resume) => return resume.run(app, caller).await.map(Some),
            Self::Approve(pending) => {
                return pending.answer(app, Decision::Approve, keyboard).await.map(Some);
            }
            Self::Deny { pending, message } => {
                let refusal = Decision::Refuse { message: message.clone() };
                return pending.answer(app, refusal, keyboard).await.map(Some);
            }
            Self::Status(status) => status.run(app, caller.place())?,
            Self::Log(log) => log.run(app, caller.place(), keyboard).await?,
            Self::Tell(tell) => return tell.run(app).await.map(Some),
            Self::Stop(stop) => stop.run(app, caller.place()).await?,
            Self::Signal(signal) => signal.run(app, caller.place())?,
            Self::Schedule(schedule) => return schedule.run(app, caller).await,
            Self::Parked(parked) => parked.run(app)?,
            Self::CancelPark { token } => resume::cancel(app, token)?,
            Self::Jobs { action } => action.as_ref().unwrap_or(&jobs::Action::List).run(app)?,
            Self::Memory(memory) => memory.run(app)?,
            Self::Config(config) => {
                if let config::Config::Encrypt(encrypt) = config {
                    encrypt.confirm(app, keyboard).await?;
                }
                config.run(app)?
            }
            Self::Trust(trust) => trust.run(app)?,
        }
        Ok(None)
    }
}
