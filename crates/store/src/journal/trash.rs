//! The trash of conversations, which is a mark on their rows. `opening` names the conversation
//! that the caller is about to use, which is spared.

use std::path::Path;

use jiff::Timestamp;
use platform::path;
use rusqlite::Params;

use super::{
    ConversationRow, Conversations, Database, Links, Parks, from_sql_time, the_one, to_sql_time,
};
use crate::{Result, SessionName, Subject};

pub struct Trash<'a>(pub(super) &'a Database);

impl Trash<'_> {
    /// Trashes what has not changed since `cutoff` and is not in use, and gives the ids.
    pub fn expire(
        &self,
        directory: &Path,
        cutoff: Timestamp,
        now: Timestamp,
        opening: &str,
    ) -> Result<Vec<String>> {
        let due = || {
            let sql = "SELECT * FROM conversations WHERE directory = ?1 AND updated_at < ?2
                       AND trashed_at IS NULL ORDER BY updated_at DESC";
            let old = (path::to_bytes(directory), to_sql_time(cutoff));
            self.disposable(sql, old, opening)
        };
        // Most starts end here, and so never wait to write.
        if due()?.is_empty() {
            return Ok(Vec::new());
        }
        self.0.commit(|| {
            let ids = due()?;
            for id in &ids {
                let sql = "UPDATE conversations SET trashed_at = ?2 WHERE id = ?1";
                self.0.execute(sql, (id, to_sql_time(now)))?;
            }
            Ok(ids)
        })
    }

    /// Empties old trash of every directory, since the user may never work in some of them again.
    pub fn purge(&self, trashed_before: Timestamp, opening: &str) -> Result<()> {
        let sql = "SELECT * FROM conversations WHERE trashed_at < ?1";
        let ids = self.disposable(sql, [to_sql_time(trashed_before)], opening)?;
        if ids.is_empty() { Ok(()) } else { Conversations(self.0).remove(&ids) }
    }

    /// Removes the directory's trashed conversations, and counts them.
    pub fn empty(&self, directory: &Path) -> Result<usize> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND trashed_at IS NOT NULL";
        let ids = self.disposable(sql, [path::to_bytes(directory)], "")?;
        Conversations(self.0).remove(&ids).map(|()| ids.len())
    }

    /// Their ids with the time that they were trashed, the latest first.
    pub fn list(&self, directory: &Path) -> Result<Vec<(String, Timestamp)>> {
        let sql = "SELECT id, trashed_at FROM conversations
                   WHERE directory = ?1 AND trashed_at IS NOT NULL ORDER BY trashed_at DESC";
        self.0.rows(sql, [path::to_bytes(directory)], |row| {
            Ok((row.get("id")?, from_sql_time(row.get("trashed_at")?)))
        })
    }

    /// By a unique prefix of its id, and gives the whole id. It counts as changed `now`.
    pub fn restore(&self, directory: &Path, name: &str, now: Timestamp) -> Result<String> {
        self.0.commit(|| {
            let ids = self.list(directory)?.into_iter().map(|(id, _)| id);
            let named = ids.filter(|id| id.starts_with(name)).collect();
            let id = Conversations(self.0).unlocked(&the_one(named, Subject::Expired, name)?)?.id;
            let sql = "UPDATE conversations SET trashed_at = NULL, updated_at = ?2 WHERE id = ?1";
            self.0.execute(sql, (&id, to_sql_time(now)))?;
            Ok(id)
        })
    }

    /// Whether a conversation that is in use was loaded from this session, or saved to it.
    pub fn is_session_in_use(
        &self,
        directory: &Path,
        name: &SessionName,
        opening: &str,
    ) -> Result<bool> {
        let rows = Links(self.0).linked_to(directory, name)?;
        rows.iter().try_fold(false, |found, row| Ok(found || self.is_in_use(row, opening)?))
    }

    fn disposable(&self, sql: &str, params: impl Params, opening: &str) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for row in Conversations(self.0).select(sql, params)? {
            if !row.locked && !self.is_in_use(&row, opening)? {
                ids.push(row.id);
            }
        }
        Ok(ids)
    }

    fn is_in_use(&self, row: &ConversationRow, opening: &str) -> Result<bool> {
        Ok(row.id == opening
            || self.0.hosts().live_owner(row).is_some()
            || Parks(self.0).has_open(&row.id)?)
    }
}
