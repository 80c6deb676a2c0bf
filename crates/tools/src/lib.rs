//! The tools that the model works with. Whether a call may run is decided elsewhere.

mod arguments;
mod change;
mod encoding;
mod exec;
mod failure;
mod parse;
mod placeholder;
mod read;
mod replace;
mod search;
mod specs;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use platform::{Secrets, Workplace};
use sha2::{Digest, Sha256};
use transcript::Output;

pub use crate::{
    arguments::ArgumentError,
    change::{Change, fingerprint_of, put_back},
    specs::specs,
};
use crate::{change::Plan, failure::Failure};

/// The most output that one call gives the model, in bytes.
const OUTPUT_LIMIT: usize = 32 * 1024;
/// The largest file that can be changed, in bytes.
const FILE_LIMIT: u64 = 10 * 1024 * 1024;

/// A call whose arguments are in order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tool {
    Exec {
        cmd: String,
        timeout: Duration,
    },
    Read {
        path: String,
        /// The first line to show, counted from 1.
        offset: usize,
        limit: Option<usize>,
    },
    Write {
        path: String,
        content: String,
    },
    Edit {
        path: String,
        old: String,
        new: String,
        all: bool,
    },
    Search {
        pattern: String,
        path: String,
        glob: Option<String>,
    },
}

/// What a tool needs to know of its conversation.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub workplace: &'a Workplace,
    /// The fingerprint of a resolved path when this conversation last read or wrote it.
    pub last_seen: &'a dyn Fn(&Path) -> Option<String>,
    /// Whether a search of one resolved path may show the file at another.
    pub may_search: &'a dyn Fn(&Path, &Path) -> bool,
}

/// What a call came to, and what it did to a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    pub output: Output,
    /// The resolved path and fingerprint of the file that was read or written.
    pub seen: Option<(PathBuf, String)>,
    pub change: Option<Change>,
    /// The file's exact former bytes, for a rewind. `None` for a new file, or if nothing changed.
    pub former_bytes: Option<Vec<u8>>,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        Self { output, seen: None, change: None, former_bytes: None }
    }
}

impl Tool {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Exec { .. } => "exec",
            Self::Read { .. } => "read",
            Self::Write { .. } => "write",
            Self::Edit { .. } => "edit",
            Self::Search { .. } => "search",
        }
    }

    /// The command, path or pattern.
    pub fn subject(&self) -> &str {
        match self {
            Self::Exec { cmd, .. } => cmd,
            Self::Read { path, .. } | Self::Write { path, .. } | Self::Edit { path, .. } => path,
            Self::Search { pattern, .. } => pattern,
        }
    }

    /// What a `write` or an `edit` would change, if anything. An error is the output that running
    /// it would give.
    pub fn preview(&self, context: &Context<'_>) -> Result<Option<Change>, Output> {
        let plan = match self {
            Self::Write { path, content } => Plan::write(path, content, context),
            Self::Edit { path, old, new, all } => Plan::edit(path, old, new, *all, context),
            Self::Exec { .. } | Self::Read { .. } | Self::Search { .. } => return Ok(None),
        };
        let secrets = &context.workplace.secrets;
        plan.map(Plan::into_change).map_err(|failure| self.report(&failure, secrets))
    }

    /// Runs the call. `on_output` gets a command's raw output as it comes. Dropping the future
    /// kills a command, and never leaves a file half written.
    pub async fn run(&self, context: &Context<'_>, on_output: &mut dyn FnMut(&[u8])) -> Finished {
        let workplace = context.workplace;
        let finished = match self {
            Self::Exec { cmd, timeout } => {
                exec::exec(cmd, *timeout, workplace, on_output).await.map(Finished::from)
            }
            Self::Read { path, offset, limit } => {
                read::read(path, *offset, *limit, workplace).await
            }
            Self::Write { path, content } => {
                Plan::write(path, content, context).and_then(Plan::apply)
            }
            Self::Edit { path, old, new, all } => {
                Plan::edit(path, old, new, *all, context).and_then(Plan::apply)
            }
            Self::Search { pattern, path, glob } => {
                search::search(pattern, path, glob.as_deref(), context).await.map(Finished::from)
            }
        };
        finished.unwrap_or_else(|failure| self.report(&failure, &workplace.secrets).into())
    }

    fn report(&self, failure: &Failure, secrets: &Secrets) -> Output {
        let text = match self {
            Self::Exec { .. } => format!("cannot run the command: {failure}"),
            Self::Read { path, .. }
            | Self::Write { path, .. }
            | Self::Edit { path, .. }
            | Self::Search { path, .. } => format!("cannot {} {path}: {failure}", self.name()),
        };
        Output::error(secrets.hide(&text).into_owned())
    }
}

/// Tells one content of a file from another.
pub fn fingerprint(bytes: &[u8]) -> String {
    platform::text::hex(&Sha256::digest(bytes)[..16])
}
