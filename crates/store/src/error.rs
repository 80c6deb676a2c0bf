use std::{
    io,
    path::{Path, PathBuf},
};

use rusqlite::ErrorCode;

use crate::{InvalidSessionName, SessionName};

const FREE_SPACE: &str = "free some disk space, then try again";
/// `ENFILE` and `EMFILE` on every Unix. The standard library has no kind for them.
const OUT_OF_FILES: [i32; 2] = [23, 24];
const MOST_CANDIDATES: usize = 10;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", .path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot write in chatcli's home {}: {source}", .path.display())]
    HomeUnwritable { path: PathBuf, source: io::Error },
    #[error("cannot use the journal (state.db in chatcli's home): {0}")]
    Database(#[from] rusqlite::Error),
    #[error("the journal is damaged ({0}), and another chatcli has it open")]
    DamagedInUse(String),
    #[error("{} has schema {found}, and this chatcli knows only up to {known}", .path.display())]
    NewerSchema { path: PathBuf, found: usize, known: usize },
    #[error(
        "an older chatcli (process {0}) is in the middle of a task, so the journal cannot be upgraded yet"
    )]
    OlderHostAtWork(u32),
    #[error("a snapshot cannot be removed until the end of its park is committed")]
    Uncommitted,
    #[error("a record in the journal cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("no {kind} matches `{name}`")]
    Unknown { kind: Subject, name: String },
    #[error("`{name}` matches more than one {kind}: {}", first_few(.candidates))]
    Ambiguous { kind: Subject, name: String, candidates: Vec<String> },
    #[error("park {token} is damaged, and cannot be read: {cause}")]
    DamagedPark { token: String, cause: String },
    #[error("schedule {name} is damaged, and cannot be read: {cause}")]
    DamagedSchedule { name: String, cause: serde_json::Error },
    #[error("there is already a schedule called {0}")]
    ScheduleExists(String),
    #[error("there is already a context called {0}")]
    ContextExists(String),
    #[error("{} is in the way", .0.display())]
    InTheWay(PathBuf),
    #[error("a context is named like a session, and {0}")]
    ContextName(InvalidSessionName),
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
    #[error(
        "the snapshot {} is over {} (HISTORY_MAX_SIZE); raise that limit wherever you resume \
         from the file",
        .path.display(), platform::file::size(*.limit)
    )]
    SnapshotTooLarge { path: PathBuf, limit: u64 },
    #[error("a session named {0} already exists")]
    SessionExists(SessionName),
    #[error("session {0} has changed on disk since it was loaded or saved here")]
    SessionChanged(SessionName),
    #[error("a daemon already runs in this home, as process {0}")]
    DaemonRuns(u32),
    #[error("the system's random source failed: {0}")]
    Random(getrandom::Error),
}

/// What a name was meant to pick.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    Conversation,
    Park,
    Note,
    Context,
    Schedule,
    #[strum(to_string = "expired session or conversation")]
    Expired,
}

/// Why a file's text cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("it is not valid JSON: {}", platform::text::json_flaw(.0))]
    Json(serde_json::Error),
    #[error("{what} at line {line} column {column} is wrong: {reason}")]
    Part { what: String, line: usize, column: usize, reason: String },
    #[error("it has version {found}, and this chatcli reads up to version {known}")]
    Newer { found: u64, known: u64 },
    #[error("{0}")]
    Content(String),
}

impl Error {
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.into(), source }
    }

    pub(crate) fn home(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::HomeUnwritable { path: path.into(), source }
    }

    pub(crate) fn flawed(path: &Path) -> impl FnOnce(Flaw) -> Self {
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

    /// What is wrong with the journal's bytes. `None` for a lock, a permission or a failing disk.
    pub fn damage(&self) -> Option<String> {
        match self {
            Self::Database(error) => match error.sqlite_error_code()? {
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => Some(error.to_string()),
                _ => None,
            },
            Self::Record(_) | Self::DamagedPark { .. } => Some(self.to_string()),
            _ => None,
        }
    }

    /// What the user can do about it. `program` goes before a command: `chatcli ` or `/`.
    pub fn hint(&self, program: &str) -> Option<String> {
        let hint = match self {
            Self::DamagedPark { token, .. } => {
                return Some(format!("`{program}cancel-park {token}` removes it"));
            }
            Self::DamagedSchedule { name, .. } | Self::ScheduleExists(name) => {
                return Some(format!("`{program}schedule remove {name}` removes it"));
            }
            _ if self.damage().is_some() => {
                "the journal is damaged, perhaps only in this conversation; `chatcli check-journal` \
                 shows the way out"
            }
            Self::DamagedInUse(_) => "end every other chatcli, the daemon too, then try again",
            Self::File { source, .. } => hint_for_machine(source)?,
            Self::Database(error) => match error.sqlite_error_code()? {
                ErrorCode::DiskFull => FREE_SPACE,
                ErrorCode::SystemIoFailure => {
                    "check that the disk has room and works, then try again"
                }
                ErrorCode::DatabaseBusy => "another program has it locked; close that one",
                ErrorCode::ReadOnly | ErrorCode::CannotOpen => {
                    "make the home and its files writable, or point CHATCLI_HOME at another folder; \
                     a low `ulimit -n` does this too"
                }
                _ => return None,
            },
            Self::HomeUnwritable { source, .. } => hint_for_machine(source)
                .unwrap_or("make it writable, or point CHATCLI_HOME at another folder"),
            Self::OlderHostAtWork(_) => "try again when its task has parked or ended, or end it",
            Self::NewerSchema { .. } => "upgrade chatcli; the journal has not been changed",
            Self::Flawed { flaw: Flaw::Newer { .. }, .. } => {
                "upgrade chatcli; the file has not been changed"
            }
            Self::Flawed { .. } => "correct the file or move it away; it has not been changed",
            Self::Unknown { kind, .. } => {
                let (command, effect) = match kind {
                    Subject::Conversation => ("status", "lists the unfinished ones"),
                    Subject::Park => ("parked", "lists the open parks"),
                    Subject::Note => ("memory list", "numbers the notes"),
                    Subject::Context => ("context list", "lists the contexts"),
                    Subject::Schedule => ("schedule list", "lists the schedules"),
                    Subject::Expired => ("session restore", "lists the trash"),
                };
                return Some(format!("`{program}{command}` {effect}"));
            }
            Self::InTheWay(_) => "rename that file, then restore again",
            Self::ContextExists(_) => "--force replaces it",
            Self::Ambiguous { .. } => "type more of it",
            Self::Locked { .. } => "set the key that it was written with; it has not been changed",
            Self::NoKey => "make a key with `openssl rand -base64 32`, and keep it safe",
            Self::HomeInUse(_) | Self::JournalInUse => "end that one, then try again",
            Self::KeylessOwner(_) => "leave the words out, or end that chatcli first",
            _ => return None,
        };
        Some(hint.to_owned())
    }
}

fn first_few(names: &[String]) -> String {
    match names.split_at(names.len().min(MOST_CANDIDATES)) {
        (all, []) => all.join(", "),
        (first, rest) => format!("{} and {} more", first.join(", "), rest.len()),
    }
}

fn hint_for_machine(error: &io::Error) -> Option<&'static str> {
    if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
        return Some(FREE_SPACE);
    }
    OUT_OF_FILES.contains(&error.raw_os_error()?).then_some("raise the limit with `ulimit -n`")
}
