//! Taking conversations out of the journal for good.

use crate::{Error, Journal, Result};

impl Journal {
    /// Removes them with their parks, and with every entry that no other conversation reaches.
    pub fn remove_conversations(&self, ids: &[String]) -> Result<()> {
        self.commit(|| {
            for id in ids {
match self.unlocked(id) { Err(Error::Unknown { .. }) => continue, found => found?, };
                self.execute("DELETE FROM conversations WHERE id = ?1", [id])?;
            }
            self.execute(
                "WITH RECURSIVE reached (id) AS (
                     SELECT head FROM conversations WHERE head IS NOT NULL
                     UNION SELECT head FROM session_links WHERE head IS NOT NULL
                     UNION SELECT parent FROM entries JOIN reached USING (id) WHERE parent IS NOT NULL
                 )
                 DELETE FROM entries WHERE id NOT IN reached",
                (),
            )
        })?;
        self.empty_log()
    }
}
