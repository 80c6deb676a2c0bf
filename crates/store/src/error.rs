use std::{io, path::PathBuf};

use rusqlite::ErrorCode;

use crate::{Flaw, SessionName, expiry::EXPIRED};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", .path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot use the journal (state.db in chatcli's home): {0}")]
    Database(#[from] rusqlite::Error),
    #[error("{} has schema {found}, and this chatcli knows only up to {known}", .path.display())]
    NewerSchema { path: PathBuf, found: usize, known: usize },
    #[error("a record in the journal cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("no {kind} matches `{name}`")]
    Unknown { kind: &'static str, name: String },
    #[error("`{name}` matches more than one {kind}")]
    Ambiguous { kind: &'static str, name: String },
    #[error("there is already a context called {0}")]
    ContextExists(String),
    #[error("{} is in the way", .0.display())]
    InTheWay(PathBuf),
    #[error("a context is named like a session, and {0}")]
    ContextName(crate::InvalidSessionName),
    #[error("conversation {0} is being driven by another chatcli")]
    Owned(String),
    #[error("another chatcli has just added to the conversation")]
    Overtaken,
    #[error("{what} is locked: {}", if *.has_key {
        "it was encrypted with another CHATCLI_ENCRYPTION_KEY, or is damaged"
    } else {
        "it is encrypted, and CHATCLI_ENCRYPTION_KEY is not set"
    })]
    Locked { what: String, has_key: bool },
    #[error(
        "conversation {0} is driven by a chatcli with no key, so your words would be stored in the clear"
    )]
    KeylessOwner(String),
    #[error("CHATCLI_ENCRYPTION_KEY is not set")]
    NoKey,
    #[error("another chatcli is using this home (process {0})")]
    HomeInUse(String),
    #[error("another program is reading the journal, so its old pages cannot be cleared")]
    JournalInUse,
    #[error("AES-GCM cannot encrypt more than 64 GiB")]
    TooLongToEncrypt,
    #[error("cannot read {}: {flaw}", .path.display())]
    Flawed { path: PathBuf, flaw: Flaw },
    #[error(
        "cannot {action} {}: it is over {} (HISTORY_MAX_SIZE); raise that limit, or \
         shorten the conversation with /compact",
        .path.display(), platform::file::size(*.limit)
    )]
    SessionTooLarge { action: &'static str, path: PathBuf, limit: u64 },
    #[error("a session named {0} already exists")]
    SessionExists(SessionName),
    #[error("session {0} has changed on disk since it was loaded or saved here")]
    SessionChanged(SessionName),
    #[error("a daemon already runs in this home, as process {0}")]
    DaemonRuns(u32),
    #[error("the system's random source failed: {0}")]
    Random(getrandom::Error),
}

impl Error {
    pub(crate) fn file(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.into(), source }
    }

    pub(crate) fn flawed(path: impl Into<PathBuf>) -> impl FnOnce(Flaw) -> Self {
        move |flaw| Self::Flawed { path: path.into(), flaw }
    }

    /// Names the setting behind a refusal for size. The system's own is about another limit.
    pub(crate) fn over_session_limit(self, limit: u64) -> Self {
        match self {
            Self::File { action, path, source }
                if source.kind() == io::ErrorKind::FileTooLarge
                    && source.raw_os_error().is_none() =>
            {
                Self::SessionTooLarge { action, path, limit }
            }
            other => other,
        }
    }

    /// Whether the journal as a whole is busy or out of room, which may pass.
    pub fn is_passing(&self) -> bool {
        use ErrorCode::{DatabaseBusy, DiskFull, SystemIoFailure};
        let Self::Database(error) = self else { return false };
        matches!(error.sqlite_error_code(), Some(DatabaseBusy | DiskFull | SystemIoFailure))
    }

    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        Some(match self {
            Self::Database(error) => match error.sqlite_error_code()? {
                ErrorCode::DiskFull => "free some disk space, then try again",
                ErrorCode::DatabaseBusy => "another program has it locked; close that one",
                ErrorCode::ReadOnly | ErrorCode::CannotOpen => {
                    "make the home writable, or point CHATCLI_HOME at another folder"
                }
                _ => return None,
            },
            Self::NewerSchema { .. } => "upgrade chatcli; the journal has not been changed",
            Self::Unknown { kind: "park", .. } => "`chatcli parked` lists the open parks",
            Self::Flawed { flaw: Flaw::Newer { .. }, .. } => {
                "upgrade chatcli; the file has not been changed"
            }
            Self::Flawed { .. } => "correct the file or move it away; it has not been changed",
            Self::Unknown { kind: "note", .. } => "`chatcli memory list` numbers the notes",
            Self::Unknown { kind: "context", .. } => "`chatcli context list` lists the contexts",
            Self::InTheWay(_) => "rename that file, then restore again",
            Self::Unknown { kind: EXPIRED, .. } => "`chatcli session restore` lists the trash",
            Self::ContextExists(_) => "--force replaces it",
            Self::Ambiguous { .. } => "type more of it",
            Self::Locked { .. } => "set the key that it was written with; it has not been changed",
            Self::NoKey => "make a key with `openssl rand -base64 32`, and keep it safe",
            Self::HomeInUse(_) | Self::JournalInUse => "end that one, then try again",
            Self::KeylessOwner(_) => "leave the words out, or end that chatcli first",
            Self::Owned(_) => {
                "follow it with `chatcli wait ID`, or copy it with `chatcli session fork ID NAME`"
            }
            _ => return None,
        })
    }
}
