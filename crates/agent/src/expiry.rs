//! What was left alone for long goes to a trash, and can be brought back from there.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use jiff::{SignedDuration, Timestamp};
use store::SessionName;

use crate::{Conversation, Error, Host, Result, Settings};

const DAYS_IN_TRASH: i64 = 30;
const TTL: &str = "CHATCLI_SESSION_TTL";
const DEFAULT_TTL: &str = "90d";

#[derive(Default)]
pub struct Expired {
    pub sessions: Vec<SessionName>,
    pub conversations: Vec<String>,
    /// None of them should keep a conversation from starting.
    pub problems: Vec<Error>,
}

pub enum Restored {
    Session(SessionName),
    Conversation(String),
}

impl Settings {
    /// Zero for never. It is read late, because a wrong value must not stop the start.
    pub fn time_to_live(&self) -> Result<SignedDuration> {
        let setting = self.get(TTL).unwrap_or(DEFAULT_TTL);
        time_to_live(setting)
            .ok_or_else(|| Error::setting(format!("{TTL} is `{setting}`; write it like 30d, or 0")))
    }

    /// `None` for ever: only a time to live that the user has chosen may destroy anything.
    pub fn days_in_trash(&self) -> Option<i64> {
        self.get(TTL).map(|_| DAYS_IN_TRASH)
    }
}

impl Host {
    /// Spares `opening` and its session.
    pub fn expire(&self, directory: &Path, opening: &Conversation<'_>) -> Expired {
        let mut expired = Expired::default();
        if let Err(problem) = self.sweep(directory, opening, &mut expired) {
            expired.problems.push(problem);
        }
        expired
    }

    /// A session by its name, else a conversation by its id. Its time to live begins again.
    pub fn restore(&self, directory: &Path, name: &str) -> Result<Restored> {
        let sessions = self.sessions(directory);
        if let Ok(session) = name.parse()
            && sessions.restore(&session)?
        {
            return Ok(Restored::Session(session));
        }
        let id = self.journal.trash().restore(directory, name, Timestamp::now())?;
        Ok(Restored::Conversation(id))
    }

    /// Removes what `directory` has in the trash, but for what is locked, and counts it.
    pub fn empty_trash(&self, directory: &Path) -> Result<usize> {
        let sessions = self.sessions(directory).empty_trash()?;
        Ok(sessions + self.journal.trash().empty(directory)?)
    }

    fn sweep(
        &self,
        directory: &Path,
        opening: &Conversation<'_>,
        expired: &mut Expired,
    ) -> Result<()> {
        let ttl = self.settings.time_to_live()?;
        if ttl.is_zero() {
            return Ok(());
        }
        let (journal, now, spared) = (&self.journal, Timestamp::now(), opening.id());
        let ago = |time: SignedDuration| now.checked_sub(time).unwrap_or(Timestamp::MIN);
        let sessions = self.sessions(directory);
        for name in sessions.unchanged_since(ago(ttl))? {
            if opening.session_name() == Some(&name)
                || journal.trash().is_session_in_use(directory, &name, spared)?
                || may_be_in_git(directory, &sessions.path(&name))
            {
                continue;
            }
            match sessions.trash(&name, ago(ttl), now) {
                Ok(moved) => expired.sessions.extend(moved.then_some(name)),
                Err(problem) => expired.problems.push(problem.into()),
            }
        }
        expired.conversations = journal.trash().expire(directory, ago(ttl), now, spared)?;
        let Some(days) = self.settings.days_in_trash() else { return Ok(()) };
        let trashed_before = ago(SignedDuration::from_hours(24 * days));
        journal.files().purge_sessions(trashed_before)?;
        Ok(journal.trash().purge(trashed_before, spared)?)
    }
}

/// In a repository, a file counts as tracked unless git says that it is not.
fn may_be_in_git(directory: &Path, file: &Path) -> bool {
    let is_untracked = || {
        let mut git = Command::new("git");
        // The repository's own configuration could name any program as its monitor.
        git.args(["-c", "core.fsmonitor=false", "ls-files", "--"]).args(file.file_name());
        let listed = git.current_dir(directory).stdin(Stdio::null()).output();
        listed.is_ok_and(|listed| listed.status.success() && listed.stdout.is_empty())
    };
    directory.ancestors().any(|folder| folder.join(".git").exists()) && !is_untracked()
}

/// A duration, except that a bare number counts days.
fn time_to_live(text: &str) -> Option<SignedDuration> {
    let unit = if text.contains(char::is_alphabetic) { "" } else { "d" };
    platform::parse_duration(&format!("{text}{unit}")).ok().filter(|ttl| !ttl.is_negative())
}
