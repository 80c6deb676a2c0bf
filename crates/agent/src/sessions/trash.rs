//! What was left alone for long goes to a trash, and can be brought back from there.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use jiff::{SignedDuration, Timestamp};
use store::SessionName;

use super::library::Sessions;
use crate::{Error, Result, conversation::Conversation};

pub struct Trash<'h>(Sessions<'h>);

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

pub struct Trashed {
    pub item: Restored,
    pub is_locked: bool,
    pub at: Timestamp,
}

impl<'h> Sessions<'h> {
    pub fn trash(self) -> Trash<'h> {
        Trash(self)
    }
}

impl Trash<'_> {
    /// Spares `opening` and its session.
    pub fn expire(&self, opening: &Conversation<'_>) -> Expired {
        let mut expired = Expired::default();
        if let Err(problem) = self.sweep(opening, &mut expired) {
            expired.problems.push(problem);
        }
        expired
    }

    pub fn list(&self) -> Result<Vec<Trashed>> {
        let (journal, files) = (&self.0.host.journal, self.0.files());
        let mut items = Vec::new();
        for copy in files.trashed() {
            let (is_locked, at) = (files.is_locked(&copy), copy.trashed_at);
            items.push(Trashed { item: Restored::Session(copy.name), is_locked, at });
        }
        for (id, at) in journal.trash().list(self.0.directory)? {
            let is_locked = journal.conversations().get(&id)?.locked;
            items.push(Trashed { item: Restored::Conversation(id), is_locked, at });
        }
        Ok(items)
    }

    /// A session by its name, else a conversation by its id. Its time to live begins again.
    pub fn restore(&self, name: &str) -> Result<Restored> {
        let Sessions { host, directory } = self.0;
        if let Ok(session) = name.parse()
            && self.0.files().restore(&session)?
        {
            return Ok(Restored::Session(session));
        }
        Ok(Restored::Conversation(host.journal.trash().restore(
            directory,
            name,
            host.clock.now(),
        )?))
    }

    /// Removes all but what is locked, and counts it.
    pub fn empty(&self) -> Result<usize> {
        Ok(self.0.files().empty_trash()? + self.0.host.journal.trash().empty(self.0.directory)?)
    }

    fn sweep(&self, opening: &Conversation<'_>, expired: &mut Expired) -> Result<()> {
        let (Sessions { host, directory }, files) = (&self.0, self.0.files());
        let ttl = host.settings.time_to_live()?;
        if ttl.is_zero() {
            return Ok(());
        }
        let (trash, now, spared) = (host.journal.trash(), host.clock.now(), opening.id());
        let ago = |time: SignedDuration| now.checked_sub(time).unwrap_or(Timestamp::MIN);
        for name in files.unchanged_since(ago(ttl))? {
            if opening.session_name() == Some(&name)
                || trash.is_session_in_use(directory, &name, spared)?
                || may_be_in_git(directory, &files.path(&name))
            {
                continue;
            }
            match files.trash(&name, ago(ttl), now) {
                Ok(moved) => expired.sessions.extend(moved.then_some(name)),
                Err(problem) => expired.problems.push(problem.into()),
            }
        }
        expired.conversations = trash.expire(directory, ago(ttl), now, spared)?;
        let Some(days) = host.settings.days_in_trash() else { return Ok(()) };
        let trashed_before = ago(SignedDuration::from_hours(24 * days));
        host.journal.files().purge_sessions(trashed_before)?;
        Ok(trash.purge(trashed_before, spared)?)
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
    platform::path::repository_of(directory).is_some() && !is_untracked()
}
