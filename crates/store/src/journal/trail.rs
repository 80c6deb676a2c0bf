//! The audit trail of each park.

use jiff::Timestamp;

use super::{
    database::{Database, from_sql_time, to_sql_time},
    open::Journal,
};
use crate::{Result, encryption::Cipher};

/// Something that happened `count` times in a row.
pub struct TrailLine {
    pub text: String,
    pub count: u32,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
}

pub struct Trail<'a>(pub(super) &'a Database);

impl Journal {
    pub fn trail(&self) -> Trail<'_> {
        Trail(&self.db)
    }
}

impl Trail<'_> {
    pub fn add(&self, token: &str, text: &str, now: Timestamp) -> Result<()> {
        self.add_under(&self.0.cipher, token, text, now)
    }

    pub(super) fn add_under(
        &self,
        cipher: &Cipher,
        token: &str,
        text: &str,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "SELECT id, line FROM trail WHERE token = ?1 ORDER BY id DESC";
        let last: Option<(i64, String)> = self
            .0
            .first(sql, [token], |row| Ok((row.get("id")?, self.0.decrypted(row, "line")?)))?;
        match last {
            Some((id, line)) if line == text => self.0.write(
                "UPDATE trail SET count = count + 1, last_at = ?2 WHERE id = ?1",
                (id, to_sql_time(now)),
            ),
            _ => self.0.write(
                "INSERT INTO trail (token, first_at, last_at, line) VALUES (?1, ?2, ?2, ?3)",
                (token, to_sql_time(now), cipher.encrypt(&text)?),
            ),
        }
    }

    pub fn of(&self, token: &str) -> Result<Vec<TrailLine>> {
        self.0.rows("SELECT * FROM trail WHERE token = ?1 ORDER BY id", [token], |row| {
            Ok(TrailLine {
                text: self.0.decrypted(row, "line")?,
                count: row.get("count")?,
                first_at: from_sql_time(row.get("first_at")?),
                last_at: from_sql_time(row.get("last_at")?),
            })
        })
    }
}
