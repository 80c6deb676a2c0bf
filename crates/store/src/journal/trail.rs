//! The audit trail of each park.

use jiff::Timestamp;
use rusqlite::Row;

use super::{Conversations, Database, from_sql_time, to_sql_time};
use crate::Result;

/// Something that happened `count` times in a row.
pub struct TrailLine {
    pub text: String,
    pub count: u32,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
}

pub struct Trail<'a>(pub(super) &'a Database);

impl Trail<'_> {
    pub fn add(&self, token: &str, text: &str, now: Timestamp) -> Result<()> {
        let latest = "FROM trail WHERE token = ?1 ORDER BY id DESC LIMIT 1";
        let last =
            self.0.first(&format!("SELECT line {latest}"), [token], |row| Ok(self.text(row)))?;
        if last.is_some_and(|last| last == text) {
            let again = "UPDATE trail SET count = count + 1, last_at = ?2 WHERE id =";
            let sql = format!("{again} (SELECT id {latest})");
            return self.0.write(&sql, (token, to_sql_time(now)));
        }
        let sql = "SELECT conversation FROM parks WHERE token = ?1";
        let id: String = self.0.value(sql, [token])?.unwrap_or_default();
        let line = Conversations(self.0).cipher_for(&id)?.encrypt(&text)?;
        let sql = "INSERT INTO trail (token, first_at, last_at, line) VALUES (?1, ?2, ?2, ?3)";
        self.0.write(sql, (token, to_sql_time(now), line))
    }

    pub fn of(&self, token: &str) -> Result<Vec<TrailLine>> {
        self.0.rows("SELECT * FROM trail WHERE token = ?1 ORDER BY id", [token], |row| {
            Ok(TrailLine {
                text: self.text(row),
                count: row.get("count")?,
                first_at: from_sql_time(row.get("first_at")?),
                last_at: from_sql_time(row.get("last_at")?),
            })
        })
    }

    /// A damaged line is no reason to stop its park, or to hide the other lines.
    fn text(&self, row: &Row<'_>) -> String {
        self.0.decrypted(row, "line").unwrap_or_else(|error| format!("({error})"))
    }
}
