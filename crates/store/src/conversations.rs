//! Conversations and their logs.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use platform::path;
use rusqlite::Row;
use serde::{Serialize, de::DeserializeOwned};
use transcript::Entry;

use crate::{
    Error, HostLock, Journal, Result,
    journal::{from_sql_time, the_one, to_sql_time},
};

pub type EntryId = i64;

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

/// Entries to add to a log.
pub struct Append<'a> {
    pub conversation: &'a str,
    /// Must still be the owner. Only an answer to a question comes from anyone else.
    pub owner: Option<&'a HostLock>,
    /// The last entry that the writer knows of.
    pub after: Option<EntryId>,
    pub entries: &'a [Entry],
    pub now: Timestamp,
}

impl Journal {
    pub fn create_conversation(&self, new: NewConversation<'_, impl Serialize>) -> Result<()> {
        self.commit(|| {
            self.execute(
                "INSERT INTO conversations (id, directory, head, title, state, owner, key_id, updated_at)
                 VALUES (?1, ?2, ?3, ?4, 'done', ?5, nullif(?6, ''), 0)",
                (
                    new.id,
                    path::to_bytes(new.directory),
                    new.head,
                    self.seal.close(&new.title)?,
                    new.owner.id(),
self.seal.key_id(),
                ),
            )?;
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
        let found =
            self.rows("SELECT * FROM conversations WHERE id = ?1", [id], |row| self.read_row(row))?;
        the_one(found, "conversation", id)
    }

    /// By its id or by the token of one of its parks; a unique prefix of either will do.
    pub fn find_conversation(&self, name: &str) -> Result<ConversationRow> {
        let sql = "SELECT * FROM conversations WHERE id >= ?1 AND id < ?1 || x'7f' OR id IN (
                       SELECT conversation FROM parks WHERE token >= ?1 AND token < ?1 || x'7f'
                   ) LIMIT 2";
        the_one(self.rows(sql, [name], |row| self.read_row(row))?, "conversation", name)
    }

    /// A locked one only if there is no other.
    pub fn latest_in(&self, directory: &Path) -> Result<Option<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND trashed_at IS NULL
                   ORDER BY (key_id != ?2) IS TRUE, updated_at DESC";
        self.first(sql, (path::to_bytes(directory), self.seal.key_id()), |row| self.read_row(row))
    }

    /// The latest comes first. `None` stands for every directory.
    pub fn conversations_in(
        &self,
        directory: Option<&Path>,
        most: u32,
    ) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE (?1 IS NULL OR directory = ?1)
                   AND trashed_at IS NULL ORDER BY updated_at DESC LIMIT ?2";
        self.rows(sql, (directory.map(path::to_bytes), most), |row| self.read_row(row))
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

    /// The latest comes first, and locked ones last.
    pub fn unfinished_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND state != 'done'
                   AND trashed_at IS NULL ORDER BY (key_id != ?2) IS TRUE, updated_at DESC";
        self.rows(sql, (path::to_bytes(directory), self.seal.key_id()), |row| self.read_row(row))
    }

    /// Every unfinished conversation, then those that finished unseen; the latest first.
    pub fn needing_attention(&self) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM (
                       SELECT * FROM conversations WHERE state != 'done'
                       UNION ALL SELECT * FROM conversations WHERE unseen AND state = 'done'
                   ) WHERE trashed_at IS NULL ORDER BY state = 'done', updated_at DESC";
        self.rows(sql, (), |row| self.read_row(row))
    }

    /// The latest comes first.
    pub fn finished_unseen_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE unseen AND state = 'done' AND +directory = ?1
                   AND trashed_at IS NULL AND (key_id != ?2) IS NOT TRUE ORDER BY updated_at DESC";
        self.rows(sql, (path::to_bytes(directory), self.seal.key_id()), |row| self.read_row(row))
    }

    pub fn mark_seen(&self, id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET unseen = 0 WHERE id = ?1 AND unseen AND state = 'done'";
        self.commit_unsynced(|| self.execute(sql, [id]).map(drop))
    }

    /// Gives the entries that other processes appended since `after`, and the new head.
    pub fn append(&self, append: Append<'_>) -> Result<(Vec<Entry>, Option<EntryId>)> {
        self.commit(|| {
            let row = self.unlocked(append.conversation)?;
            if append.owner.is_some_and(|owner| row.owner.as_deref() != Some(owner.id())) {
                return Err(Error::Owned(row.id));
            }
            let mut missed = Vec::new();
            self.read_log(append.after, row.head, |_, entry| missed.push(entry))?;
            Ok((missed, self.extend_log(&row, append.entries, State::Running, append.now)?))
        })
    }

    /// For a transaction that is right only if the log still ends at `head`.
    pub fn check_head(&self, id: &str, head: Option<EntryId>) -> Result<()> {
        if self.conversation(id)?.head == head { Ok(()) } else { Err(Error::Overtaken) }
    }

    pub(crate) fn extend_log(
        &self,
        conversation: &ConversationRow,
        entries: &[Entry],
        state: State,
        now: Timestamp,
    ) -> Result<Option<EntryId>> {
        let (seal, mut head) = (self.seal_for(&conversation.id)?, conversation.head);
        for entry in entries {
            let sql = "INSERT INTO entries (parent, body) VALUES (?1, ?2)";
            head = Some(self.insert(sql, (head, seal.close(entry)?))?);
        }
        // It becomes its directory's latest even if the clock has gone back.
        self.execute(
            "UPDATE conversations SET head = ?2, state = ?3, trashed_at = NULL, updated_at = max(?4, (
                 SELECT min(max(updated_at), 0x7ffffffffffffffe) + 1 FROM conversations AS other
                 WHERE other.directory = conversations.directory
             ))
             WHERE id = ?1",
            (&conversation.id, head, state.name(), to_sql_time(now)),
        )?;
        Ok(head)
    }

    /// Visits, oldest first, the entries that follow `after` on the way to `head`.
    pub fn read_log(
        &self,
        after: Option<EntryId>,
        head: Option<EntryId>,
        mut visit: impl FnMut(EntryId, Entry),
    ) -> Result<()> {
        if after == head {
            return Ok(());
        }
        // A parent's id is below its child's, so the order of ids is the order of the log.
        let sql = "WITH RECURSIVE chain (id) AS (
                       VALUES (?2)
                       UNION ALL SELECT parent FROM entries JOIN chain USING (id)
                       WHERE parent > ?1 AND parent < id
                   )
                   SELECT id, body FROM entries WHERE id IN chain ORDER BY id";
        let read = |row: &Row<'_>| {
            visit(row.get("id")?, self.unsealed(row, "body")?);
            Ok(())
        };
        self.rows(sql, (after.unwrap_or(0), head), read).map(drop)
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
