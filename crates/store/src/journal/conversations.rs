//! What the journal keeps of a conversation beside its log, and the key that it belongs to.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use platform::path;
use rusqlite::{Params, Row};
use serde::{Serialize, de::DeserializeOwned};

use super::{Database, EntryId, Links, Log, from_sql_time, the_one, to_sql_time};
use crate::{Error, HostLock, Hosts, Result, Subject, encryption::Cipher};

/// What the log came to when it was last stepped, so that lists need not read any log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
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
        self.into()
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
    /// Its head when the journal lost its latest steps. What follows may have been done before.
    pub lost_after: Option<EntryId>,
    /// When its owner is to look at whether one of its tasks has run out of time.
    pub deadline: Option<Timestamp>,
    pub owner: Option<String>,
    /// It is on disk only until its task ends.
    pub transient: bool,
    /// It is a wait that another agent asked for, and has no model.
    pub served: bool,
    pub updated_at: Timestamp,
    /// It belongs to a key that this process lacks, so it may be listed and nothing more.
    pub locked: bool,
    pub(super) encrypted: bool,
}

impl ConversationRow {
    /// Whether its very next step may be one that was taken and lost.
    pub fn is_at_loss(&self) -> bool {
        self.lost_after.is_some() && self.lost_after == self.head
    }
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

impl Hosts {
    /// The host that drives a conversation, if that one lives.
    pub fn live_owner<'a>(&self, conversation: &'a ConversationRow) -> Option<&'a str> {
        conversation.owner.as_deref().filter(|owner| self.is_alive(owner))
    }
}

pub struct Conversations<'a>(pub(super) &'a Database);

impl Conversations<'_> {
    pub fn create(&self, new: NewConversation<'_, impl Serialize>) -> Result<()> {
        let sql = "INSERT INTO conversations
                   (id, directory, head, title, state, owner, key_id, updated_at)
                   VALUES (?1, ?2, ?3, ?4, 'done', ?5, nullif(?6, ''), 0)";
        let (directory, title) =
            (path::to_bytes(new.directory), self.0.cipher.encrypt(&new.title)?);
        let row = (new.id, directory, new.head, title, new.owner.id(), self.0.cipher.key_id());
        self.0.commit(|| {
            self.0.execute(sql, row)?;
            self.set_environment(new.id, new.environment)
        })
    }

    pub fn get(&self, id: &str) -> Result<ConversationRow> {
        let sql = "SELECT * FROM conversations WHERE id = ?1";
        self.0.first(sql, [id], |row| self.read_row(row))?.ok_or_else(|| unknown(id))
    }

    /// By its id, or the token or the job's id of one of its parks; a unique prefix will do.
    pub fn find(&self, name: &str) -> Result<ConversationRow> {
        let sql = "SELECT id FROM conversations WHERE id >= ?1 AND id < ?1 || x'7f'
                   UNION SELECT conversation FROM parks WHERE token >= ?1 AND token < ?1 || x'7f'
                   UNION SELECT conversation FROM parks WHERE job_id >= ?1 AND job_id < ?1 || x'7f'";
        self.get(&the_one(self.0.values(sql, [name])?, Subject::Conversation, name)?)
    }

    /// Gives a locked conversation only if the directory has no other.
    pub fn latest_in(&self, directory: &Path) -> Result<Option<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND trashed_at IS NULL
                   AND NOT served ORDER BY (key_id != ?2) IS TRUE, updated_at DESC";
        self.0.first(sql, (path::to_bytes(directory), self.0.cipher.key_id()), |row| {
            self.read_row(row)
        })
    }

    /// The latest comes first. `None` stands for every directory, and takes in served waits too.
    pub fn recent_in(&self, directory: Option<&Path>, most: u32) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE (?1 IS NULL OR directory = ?1 AND NOT served)
                   AND trashed_at IS NULL ORDER BY updated_at DESC LIMIT ?2";
        self.select(sql, (directory.map(path::to_bytes), most))
    }

    /// The latest comes first, and locked ones last.
    pub fn unfinished_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql =
            "SELECT * FROM conversations WHERE directory = ?1 AND state != 'done' AND NOT served
                   AND trashed_at IS NULL ORDER BY (key_id != ?2) IS TRUE, updated_at DESC";
        self.select(sql, (path::to_bytes(directory), self.0.cipher.key_id()))
    }

    /// Every unfinished conversation, then those that finished unseen; the latest first.
    pub fn needing_attention(&self) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM (
                       SELECT * FROM conversations WHERE state != 'done'
                       UNION ALL
                       SELECT * FROM conversations WHERE unseen AND state = 'done' AND NOT served
                   ) WHERE trashed_at IS NULL ORDER BY state = 'done', updated_at DESC";
        self.select(sql, ())
    }

    /// The latest comes first.
    pub fn finished_unseen_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE unseen AND state = 'done' AND +directory = ?1
                   AND trashed_at IS NULL AND (key_id != ?2) IS NOT TRUE AND NOT served
                   ORDER BY updated_at DESC";
        self.select(sql, (path::to_bytes(directory), self.0.cipher.key_id()))
    }

    /// Every unfinished served wait, then the latest `most_ended` of the others.
    pub fn served(&self, most_ended: u32) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE served AND state != 'done'
                   UNION ALL SELECT * FROM (
                       SELECT * FROM conversations WHERE served AND state = 'done'
                       AND trashed_at IS NULL ORDER BY updated_at DESC LIMIT ?1
                   )";
        self.select(sql, [most_ended])
    }

    pub fn mark_served(&self, id: &str) -> Result<()> {
        self.0.write("UPDATE conversations SET served = 1 WHERE id = ?1", [id])
    }

    /// The first words that the user said in it.
    pub fn title(&self, id: &str) -> Result<String> {
        Ok(self
            .0
            .record("SELECT title FROM conversations WHERE id = ?1", [id])?
            .unwrap_or_default())
    }

    pub fn set_title(&self, id: &str, title: &str) -> Result<()> {
        let sql = "UPDATE conversations SET title = ?2 WHERE id = ?1";
        self.0.write(sql, (id, self.cipher_for(id)?.encrypt(&title)?))
    }

    pub fn environment<E: DeserializeOwned>(&self, id: &str) -> Result<E> {
        self.unlocked(id)?;
        let sql = "SELECT body FROM environments WHERE conversation = ?1";
        self.0.record(sql, [id])?.ok_or_else(|| unknown(id))
    }

    pub fn set_environment(&self, id: &str, environment: &impl Serialize) -> Result<()> {
        let body = self.0.cipher.encrypt(environment)?;
        self.0.write("INSERT OR REPLACE INTO environments VALUES (?1, ?2)", (id, body))
    }

    /// Nothing tells whose steps were lost, so it marks every task that would go on by itself.
    pub(super) fn note_loss(&self) -> Result<()> {
        self.0.write("UPDATE conversations SET lost_after = head WHERE state != 'done'", ())
    }

    pub fn forget_loss(&self, id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET lost_after = NULL WHERE id = ?1 AND lost_after";
        self.0.write(sql, [id])
    }

    pub fn mark_unseen(&self, id: &str) -> Result<()> {
        self.0.write_unsynced(
            "UPDATE conversations SET unseen = 1 WHERE id = ?1 AND NOT unseen",
            [id],
        )
    }

    pub fn mark_seen(&self, id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET unseen = 0 WHERE id = ?1 AND unseen AND state = 'done'";
        self.0.write_unsynced(sql, [id])
    }

    /// Records where the loop paused, unless the log has grown past `head`. Says whether it did.
    pub fn record_state(&self, id: &str, head: Option<EntryId>, state: State) -> Result<bool> {
        let row = self.unlocked(id)?;
        if row.head == head && row.state == state {
            return Ok(true);
        }
        let sql = "UPDATE conversations SET state = ?3 WHERE id = ?1 AND head IS ?2";
        Ok(self.0.commit_unsynced(|| self.0.execute(sql, (id, head, state.name())))? == 1)
    }

    pub fn mark_failed(&self, id: &str, reason: &str) -> Result<()> {
        let sql = "UPDATE conversations SET state = 'failed', failure = ?2 WHERE id = ?1";
        self.0.commit(|| self.0.write(sql, (id, self.cipher_for(id)?.encrypt(&reason)?)))
    }

    /// Why the conversation last failed.
    pub fn failure(&self, id: &str) -> Result<Option<String>> {
        Ok(self.0.record("SELECT failure FROM conversations WHERE id = ?1", [id])?.flatten())
    }

    pub fn set_deadline(&self, id: &str, deadline: Option<Timestamp>) -> Result<()> {
        let sql = "UPDATE conversations SET deadline = ?2 WHERE id = ?1";
        self.0.write_unsynced(sql, (id, deadline.map(to_sql_time)))
    }

    pub fn set_directory(&self, id: &str, directory: &Path) -> Result<()> {
        let sql = "UPDATE conversations SET directory = ?2 WHERE id = ?1";
        self.0.write(sql, (id, path::to_bytes(directory)))
    }

    pub fn set_transient(&self, id: &str, is_transient: bool) -> Result<()> {
        let sql = "UPDATE conversations SET transient = ?2 WHERE id = ?1 AND transient != ?2";
        self.0.write(sql, (id, is_transient))
    }

    /// Removes them with their parks, and with every entry that no other conversation reaches.
    pub fn remove(&self, ids: &[String]) -> Result<()> {
        self.0.commit(|| {
            for id in ids {
                let head = match self.unlocked(id) {
                    Err(Error::Unknown { .. }) => continue,
                    found => found?.head,
                };
                Links(self.0).unlink(id)?;
                self.0.write("DELETE FROM conversations WHERE id = ?1", [id])?;
                Log(self.0).remove_unreached(head)?;
            }
            Ok::<_, Error>(())
        })?;
        self.0.checkpoint().map(drop)
    }

    /// Removes transient conversations that ended with no host, as when a park is cancelled.
    pub fn remove_ended_transients(&self) -> Result<()> {
        let sql = "SELECT * FROM conversations WHERE transient AND state = 'done'
            AND id NOT IN (SELECT conversation FROM notices)";
        let mut ended = self.select(sql, ())?;
        ended.retain(|row| !row.locked && self.0.hosts().live_owner(row).is_none());
        let ids: Vec<_> = ended.into_iter().map(|row| row.id).collect();
        if ids.is_empty() { Ok(()) } else { self.remove(&ids) }
    }

    /// Refuses if words that the user typed under a key would be stored in the clear.
    pub fn check_words_are_encrypted(&self, conversation: &str) -> Result<()> {
        if self.must_stay_plain(&self.unlocked(conversation)?) {
            return Err(Error::KeylessOwner(conversation.to_owned()));
        }
        Ok(())
    }

    /// Like [`Self::get`], but a locked one is an error.
    pub(super) fn unlocked(&self, id: &str) -> Result<ConversationRow> {
        let row = self.get(id)?;
        if row.locked { Err(self.0.cipher.locked(format!("conversation {id}"))) } else { Ok(row) }
    }

    /// The cipher for what is about to be added to a conversation, in the same transaction. From
    /// then on a plain conversation belongs to the key, unless its owner could not read on.
    pub(super) fn cipher_for(&self, conversation: &str) -> Result<Cipher> {
        let row = self.unlocked(conversation)?;
        if self.must_stay_plain(&row) {
            return Ok(Cipher::default());
        }
        if self.0.cipher.has_key() && !row.encrypted {
            let sql = "UPDATE conversations SET key_id = ?2 WHERE id = ?1";
            self.0.execute(sql, (conversation, self.0.cipher.key_id()))?;
        }
        Ok(self.0.cipher.clone())
    }

    /// A host with a key encrypts what it claims, so the owner of a plain conversation has none.
    fn must_stay_plain(&self, row: &ConversationRow) -> bool {
        self.0.cipher.has_key() && !row.encrypted && self.0.hosts().live_owner(row).is_some()
    }

    pub(super) fn select(&self, sql: &str, params: impl Params) -> Result<Vec<ConversationRow>> {
        self.0.rows(sql, params, |row| self.read_row(row))
    }

    fn read_row(&self, row: &Row<'_>) -> Result<ConversationRow> {
        let key_id: Option<String> = row.get("key_id")?;
        Ok(ConversationRow {
            id: row.get("id")?,
            directory: path::from_bytes(row.get("directory")?),
            head: row.get("head")?,
            state: row.get::<_, String>("state")?.parse().unwrap_or(State::Running),
            held: row.get("on_hold")?,
            lost_after: row.get("lost_after")?,
            deadline: row.get::<_, Option<i64>>("deadline")?.map(from_sql_time),
            owner: row.get("owner")?,
            transient: row.get("transient")?,
            served: row.get("served")?,
            updated_at: from_sql_time(row.get("updated_at")?),
            encrypted: key_id.is_some(),
            locked: key_id.is_some_and(|id| id != self.0.cipher.key_id()),
        })
    }
}

fn unknown(id: &str) -> Error {
    Error::Unknown { kind: Subject::Conversation, name: id.to_owned() }
}
