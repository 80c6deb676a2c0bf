//! What the journal keeps of a conversation beside its log.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use platform::path;
use rusqlite::{Params, Row};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    EntryId, HostLock, Journal, Result,
    journal::{from_sql_time, the_one},
};

/// What the log came to when it was last stepped, so that lists need not read any log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// There are steps to take. With no live owner, the conversation was cut off.
    Running,
    Parked,
    Blocked,
    Failed,
    Done,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Parked => "parked",
            Self::Blocked => "blocked",
            Self::Failed => "failed",
            Self::Done => "done",
        }
    }

    fn named(name: &str) -> Self {
        let settled = [Self::Parked, Self::Blocked, Self::Failed, Self::Done];
        settled.into_iter().find(|state| state.name() == name).unwrap_or(Self::Running)
    }
}

#[derive(Debug, Clone)]
pub struct ConversationRow {
    pub id: String,
    pub directory: PathBuf,
    pub head: Option<EntryId>,
    pub state: State,
    /// The user stopped it, and only the user starts it again.
    pub held: bool,
    pub owner: Option<String>,
    /// It is on disk only until its task ends.
    pub transient: bool,
    pub updated_at: Timestamp,
    /// It belongs to a key that this process lacks, so it may be listed and nothing more.
    pub locked: bool,
    pub(crate) encrypted: bool,
}

pub struct NewConversation<'a, E> {
    pub id: &'a str,
    pub directory: &'a Path,
    pub environment: &'a E,
    /// The entry that it branches from.
    pub head: Option<EntryId>,
    /// Its first words, for lists.
    pub title: &'a str,
    pub owner: &'a HostLock,
}

impl Journal {
    pub fn create_conversation(&self, new: NewConversation<'_, impl Serialize>) -> Result<()> {
        let sql = "INSERT INTO conversations
                   (id, directory, head, title, state, owner, key_id, updated_at)
                   VALUES (?1, ?2, ?3, ?4, 'done', ?5, nullif(?6, ''), 0)";
        let (directory, title) = (path::to_bytes(new.directory), self.seal.close(&new.title)?);
        let row = (new.id, directory, new.head, title, new.owner.id(), self.seal.key_id());
        self.commit(|| {
            self.execute(sql, row)?;
            self.set_environment(new.id, new.environment)
        })
    }

    pub fn set_environment(&self, id: &str, environment: &impl Serialize) -> Result<()> {
        let body = self.seal.close(environment)?;
        self.execute("INSERT OR REPLACE INTO environments VALUES (?1, ?2)", (id, body)).map(drop)
    }

    pub fn environment<E: DeserializeOwned>(&self, id: &str) -> Result<E> {
        self.unlocked(id)?;
        let sql = "SELECT body FROM environments WHERE conversation = ?1";
        the_one(self.rows(sql, [id], |row| self.unsealed(row, "body"))?, "conversation", id)
    }

    pub fn conversation(&self, id: &str) -> Result<ConversationRow> {
        let found = self.conversation_rows("SELECT * FROM conversations WHERE id = ?1", [id])?;
        the_one(found, "conversation", id)
    }

    /// The first words that the user said in it.
    pub fn title(&self, id: &str) -> Result<String> {
        let sql = "SELECT title FROM conversations WHERE id = ?1";
        Ok(self.first(sql, [id], |row| self.unsealed(row, "title"))?.unwrap_or_default())
    }

    pub fn set_title(&self, id: &str, title: &str) -> Result<()> {
        let sql = "UPDATE conversations SET title = ?2 WHERE id = ?1";
        self.execute(sql, (id, self.seal_for(id)?.close(&title)?)).map(drop)
    }

    pub fn mark_seen(&self, id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET unseen = 0 WHERE id = ?1 AND unseen AND state = 'done'";
        self.commit_unsynced(|| self.execute(sql, [id]).map(drop))
    }

    /// Records where the loop paused, unless the log has grown past `head`. Says whether it did.
    pub fn settle(&self, id: &str, head: Option<EntryId>, state: State) -> Result<bool> {
        let row = self.unlocked(id)?;
        if row.head == head && row.state == state {
            return Ok(true);
        }
        self.commit_unsynced(|| {
            let sql = "UPDATE conversations SET state = ?3 WHERE id = ?1 AND head IS ?2";
            Ok(self.execute(sql, (id, head, state.name()))? == 1)
        })
    }

    pub fn record_failure(&self, id: &str, reason: &str) -> Result<()> {
        let sql = "UPDATE conversations SET state = 'failed', failure = ?2 WHERE id = ?1";
        self.commit(|| self.execute(sql, (id, self.seal_for(id)?.close(&reason)?)).map(drop))
    }

    /// Why the conversation last failed.
    pub fn failure(&self, id: &str) -> Result<Option<String>> {
        let sql = "SELECT failure FROM conversations WHERE id = ?1";
        Ok(self.first(sql, [id], |row| self.unsealed(row, "failure"))?.flatten())
    }

    pub(crate) fn conversation_rows(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Vec<ConversationRow>> {
        self.rows(sql, params, |row| self.read_row(row))
    }

    pub(crate) fn read_row(&self, row: &Row<'_>) -> Result<ConversationRow> {
        let key_id: Option<String> = row.get("key_id")?;
        Ok(ConversationRow {
            id: row.get("id")?,
            directory: path::from_bytes(row.get("directory")?),
            head: row.get("head")?,
            state: State::named(&row.get::<_, String>("state")?),
            held: row.get("held")?,
            owner: row.get("owner")?,
            transient: row.get("transient")?,
            updated_at: from_sql_time(row.get("updated_at")?),
            encrypted: key_id.is_some(),
            locked: key_id.is_some_and(|id| id != self.seal.key_id()),
        })
    }
}
