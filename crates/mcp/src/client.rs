//! Calling the tools of other programs.

mod connection;
mod listing;
mod pool;
mod process;
mod reply;

use std::path::PathBuf;

use platform::Variables;

pub use self::{pool::Clients, reply::Reply};
use crate::Definition;

/// All that decides which server answers. A connection is used again only while this is the same.
#[derive(Clone, PartialEq, Eq)]
pub struct Launch {
    pub name: String,
    /// With its variables filled in.
    pub definition: Definition,
    pub directory: PathBuf,
    /// What a program inherits.
    pub variables: Variables,
}

/// Why a request has no result. Its text may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The server was not reached, and will not be until something is mended.
    #[error("{0}")]
    Unusable(String),
    /// The server is well, and has no such tool or takes no such arguments.
    #[error("{0}")]
    Refused(String),
    /// It may go better another time.
    #[error("{0}")]
    Unanswered(String),
}
