//! Which key a conversation belongs to, and what is left to see of one under another key.

use jiff::Timestamp;

use crate::{ConversationRow, Error, Journal, Result, journal::from_sql_time, seal::Seal};

/// What a list can show of a park without its key.
pub struct LockedPark {
    pub token: String,
    pub job_id: String,
    pub conversation: ConversationRow,
    pub created_at: Timestamp,
    pub is_open: bool,
}

impl Journal {
    pub fn locked_parks(&self) -> Result<Vec<LockedPark>> {
        let sql = "SELECT * FROM parks JOIN conversations ON id = conversation
                   WHERE key_id != ?1 ORDER BY created_at";
        self.rows(sql, [self.seal.key_id()], |row| {
            Ok(LockedPark {
                token: row.get("token")?,
                job_id: row.get("job_id")?,
                conversation: self.conversation(&row.get::<_, String>("id")?)?,
                created_at: from_sql_time(row.get("created_at")?),
                is_open: row.get::<_, Option<String>>("outcome")?.is_none(),
            })
        })
    }

    /// Like [`Self::conversation`], but a locked one is an error.
    pub(crate) fn unlocked(&self, id: &str) -> Result<ConversationRow> {
        let row = self.conversation(id)?;
        if row.locked { Err(self.seal.locked(format!("conversation {id}"))) } else { Ok(row) }
    }

    /// Refuses if words that the user typed under a key would be stored in the clear.
    pub fn check_words_are_sealed(&self, conversation: &str) -> Result<()> {
        if self.must_stay_plain(&self.unlocked(conversation)?) {
            return Err(Error::KeylessOwner(conversation.to_owned()));
        }
        Ok(())
    }

    /// The seal for what is about to be added to a conversation, in the same transaction. From
    /// then on a plain conversation belongs to the key, unless its owner could not read on.
    pub(crate) fn seal_for(&self, conversation: &str) -> Result<Seal> {
        let row = self.unlocked(conversation)?;
        if self.must_stay_plain(&row) {
            return Ok(Seal::default());
        }
        if self.seal.has_key() && !row.encrypted {
            let sql = "UPDATE conversations SET key_id = ?2 WHERE id = ?1";
            self.execute(sql, (conversation, self.seal.key_id()))?;
        }
        Ok(self.seal.clone())
    }

    /// A host with a key encrypts what it claims, so the owner of a plain conversation has none.
    fn must_stay_plain(&self, row: &ConversationRow) -> bool {
        self.seal.has_key() && !row.encrypted && self.live_owner(row).is_some()
    }
}
