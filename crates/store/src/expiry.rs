//! The trash of conversations, which is a mark on their rows.

use std::path::Path;

use jiff::Timestamp;
use platform::path;

use crate::{
    ConversationRow, Journal, Result, SessionName,
    journal::{from_sql_time, the_one, to_sql_time},
};

pub(crate) const EXPIRED: &str = "expired session or conversation";

impl Journal {
    /// Trashes what has not changed since `cutoff` and is not in use, and gives the ids.
    pub fn trash_conversations(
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
            self.disposable(self.conversation_rows(sql, old)?, opening)
        };
        // Most starts end here, and so never wait to write.
        if due()?.is_empty() {
            return Ok(Vec::new());
        }
        self.commit(|| {
            let ids = due()?;
            for id in &ids {
                let sql = "UPDATE conversations SET trashed_at = ?2 WHERE id = ?1";
                self.execute(sql, (id, to_sql_time(now)))?;
            }
            Ok(ids)
        })
    }

    /// For every directory, since some will never be visited again.
    pub fn purge_conversations(&self, trashed_before: Timestamp, opening: &str) -> Result<()> {
        let sql = "SELECT * FROM conversations WHERE trashed_at < ?1";
        let old = self.conversation_rows(sql, [to_sql_time(trashed_before)])?;
        let ids = self.disposable(old, opening)?;
        if ids.is_empty() { Ok(()) } else { self.remove_conversations(&ids) }
    }

    /// Removes the directory's trashed conversations, and counts them.
    pub fn empty_trash(&self, directory: &Path) -> Result<usize> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND trashed_at IS NOT NULL";
        let ids = self.disposable(self.conversation_rows(sql, [path::to_bytes(directory)])?, "")?;
        self.remove_conversations(&ids).map(|()| ids.len())
    }

    /// Their ids with the time that they were trashed, the latest first.
    pub fn trashed_conversations(&self, directory: &Path) -> Result<Vec<(String, Timestamp)>> {
        let sql = "SELECT id, trashed_at FROM conversations
                   WHERE directory = ?1 AND trashed_at IS NOT NULL ORDER BY trashed_at DESC";
        self.rows(sql, [path::to_bytes(directory)], |row| {
            Ok((row.get("id")?, from_sql_time(row.get("trashed_at")?)))
        })
    }

    /// By a unique prefix of its id, and gives the whole id. It counts as changed `now`.
    pub fn restore_conversation(
        &self,
        directory: &Path,
        name: &str,
        now: Timestamp,
    ) -> Result<String> {
        self.commit(|| {
            let ids = self.trashed_conversations(directory)?.into_iter().map(|(id, _)| id);
            let named = ids.filter(|id| id.starts_with(name)).collect();
            let id = self.unlocked(&the_one(named, EXPIRED, name)?)?.id;
            let sql = "UPDATE conversations SET trashed_at = NULL, updated_at = ?2 WHERE id = ?1";
            self.execute(sql, (&id, to_sql_time(now)))?;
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
        for row in self.linked_to(directory, name)? {
            if self.is_in_use(&row, opening)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn disposable(&self, rows: Vec<ConversationRow>, opening: &str) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for row in rows {
            if !row.locked && !self.is_in_use(&row, opening)? {
                ids.push(row.id);
            }
        }
        Ok(ids)
    }

    fn is_in_use(&self, row: &ConversationRow, opening: &str) -> Result<bool> {
        let open_park = "SELECT 1 FROM parks WHERE conversation = ?1 AND outcome IS NULL";
        Ok(row.id == opening
            || self.live_owner(row).is_some()
            || self.exists(open_park, [&row.id])?)
    }
}
