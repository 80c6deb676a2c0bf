//! Which session each conversation was last loaded from or saved to.

use std::path::Path;

use platform::path;

use super::{ConversationRow, Conversations, Database, EntryId, Log};
use crate::{Result, SessionName};

#[derive(Debug, Clone)]
pub struct SessionLink {
    pub name: SessionName,
    /// Of the file as it was then. `None` if there was none.
    pub fingerprint: Option<String>,
    /// The end of the log that the file holds.
    pub head: Option<EntryId>,
    /// Whichever host ends the task saves the session.
    pub saves_itself: bool,
}

pub struct Links<'a>(pub(super) &'a Database);

impl Links<'_> {
    pub fn link(&self, conversation: &str, link: &SessionLink) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO session_links VALUES (?1, ?2, ?3, ?4, ?5, NULL)";
        let SessionLink { name, fingerprint, head, saves_itself } = link;
        self.change(conversation, || {
            self.0.write(sql, (conversation, name.to_string(), fingerprint, head, saves_itself))
        })
    }

    pub fn unlink(&self, conversation: &str) -> Result<()> {
        let sql = "DELETE FROM session_links WHERE conversation = ?1";
        self.change(conversation, || self.0.write(sql, [conversation]))
    }

    /// After a rewind, a link may be the last thing that points to the entries that it saved.
    fn change(&self, conversation: &str, write: impl FnOnce() -> Result<()>) -> Result<()> {
        self.0.commit(|| {
            let sql = "SELECT head FROM session_links WHERE conversation = ?1";
            let former = self.0.value(sql, [conversation])?;
            write()?;
            Log(self.0).remove_unreached(former)
        })
    }

    pub fn of(&self, conversation: &str) -> Result<Option<SessionLink>> {
        let sql = "SELECT * FROM session_links WHERE conversation = ?1";
        let link = self.0.first(sql, [conversation], |row| {
            let Ok(name) = row.get::<_, String>("name")?.parse() else { return Ok(None) };
            Ok(Some(SessionLink {
                name,
                fingerprint: row.get("fingerprint")?,
                head: row.get("head")?,
                saves_itself: row.get("saves_itself")?,
            }))
        });
        Ok(link?.flatten())
    }

    /// The latest comes first.
    pub fn linked_to(&self, directory: &Path, name: &SessionName) -> Result<Vec<ConversationRow>> {
        // CROSS makes SQLite begin with the links, and not with every conversation of the directory.
        let sql = "SELECT conversations.*
                   FROM session_links CROSS JOIN conversations ON id = conversation
                   WHERE name = ?2 AND directory = ?1 ORDER BY updated_at DESC";
        Conversations(self.0).select(sql, (path::to_bytes(directory), name.to_string()))
    }

    /// Call this before the file is replaced, and [`Self::link`] after.
    pub fn begin_save(&self, conversation: &str, fingerprint: &str) -> Result<()> {
        let sql = "UPDATE session_links SET upcoming = ?2 WHERE conversation = ?1";
        self.0.write(sql, (conversation, fingerprint))
    }

    /// The fingerprint of a save that began, and was never recorded as done.
    pub fn unfinished_save(&self, conversation: &str) -> Result<Option<String>> {
        self.0.value("SELECT upcoming FROM session_links WHERE conversation = ?1", [conversation])
    }
}
