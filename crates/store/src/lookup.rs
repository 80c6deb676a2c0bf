//! Finding conversations: by name, by directory, and by whether they need the user.

use std::path::Path;

use platform::path;

use crate::{ConversationRow, Journal, Result, journal::the_one};

impl Journal {
    /// By its id or by the token of one of its parks; a unique prefix of either will do.
    pub fn find_conversation(&self, name: &str) -> Result<ConversationRow> {
        let sql = "SELECT * FROM conversations WHERE id >= ?1 AND id < ?1 || x'7f' OR id IN (
                       SELECT conversation FROM parks WHERE token >= ?1 AND token < ?1 || x'7f'
                   ) LIMIT 2";
        the_one(self.conversation_rows(sql, [name])?, "conversation", name)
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
        self.conversation_rows(sql, (directory.map(path::to_bytes), most))
    }

    /// The latest comes first, and locked ones last.
    pub fn unfinished_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE directory = ?1 AND state != 'done'
                   AND trashed_at IS NULL ORDER BY (key_id != ?2) IS TRUE, updated_at DESC";
        self.conversation_rows(sql, (path::to_bytes(directory), self.seal.key_id()))
    }

    /// Every unfinished conversation, then those that finished unseen; the latest first.
    pub fn needing_attention(&self) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM (
                       SELECT * FROM conversations WHERE state != 'done'
                       UNION ALL SELECT * FROM conversations WHERE unseen AND state = 'done'
                   ) WHERE trashed_at IS NULL ORDER BY state = 'done', updated_at DESC";
        self.conversation_rows(sql, ())
    }

    /// The latest comes first.
    pub fn finished_unseen_in(&self, directory: &Path) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE unseen AND state = 'done' AND +directory = ?1
                   AND trashed_at IS NULL AND (key_id != ?2) IS NOT TRUE ORDER BY updated_at DESC";
        self.conversation_rows(sql, (path::to_bytes(directory), self.seal.key_id()))
    }
}
