//! The notices that are owed. One is written before the state that it tells of, and removed once
//! it has been sent, so it arrives at least once.

use super::{Conversations, Database, Journal};
use crate::{HostLock, Result};

pub struct OwedNotice {
    pub id: i64,
    pub conversation: String,
    pub text: String,
}

pub struct Notices<'a>(&'a Database);

impl Journal {
    pub fn notices(&self) -> Notices<'_> {
        Notices(&self.db)
    }
}

impl Notices<'_> {
    /// Gives its id.
    pub fn add(&self, conversation: &str, host: &HostLock, text: &str) -> Result<i64> {
        self.0.commit(|| {
            let body = Conversations(self.0).cipher_for(conversation)?.encrypt(&text)?;
            let sql = "INSERT INTO notices (conversation, host, body) VALUES (?1, ?2, ?3)";
            self.0.write(sql, (conversation, host.id(), body))?;
            Ok(self.0.sqlite.last_insert_rowid())
        })
    }

    pub fn remove(&self, id: i64) -> Result<()> {
        self.0.write_unsynced("DELETE FROM notices WHERE id = ?1", [id])
    }

    /// Takes over those of hosts that have died. One that cannot be read is left.
    pub fn claim_ownerless(&self, host: &HostLock) -> Result<Vec<OwedNotice>> {
        let mut claimed = Vec::new();
        let all = self.0.rows("SELECT * FROM notices ORDER BY id", (), |row| {
            let (former, text): (String, _) =
                (row.get("host")?, self.0.decrypted(row, "body").ok());
            Ok((row.get("id")?, row.get("conversation")?, former, text))
        })?;
        for (id, conversation, former, text) in all {
            if let Some(text) = text.filter(|_| !self.0.hosts().is_alive(&former)) {
                self.0.write_unsynced(
                    "UPDATE notices SET host = ?2 WHERE id = ?1",
                    (id, host.id()),
                )?;
                claimed.push(OwedNotice { id, conversation, text });
            }
        }
        Ok(claimed)
    }
}
