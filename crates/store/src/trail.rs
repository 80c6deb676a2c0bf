//! The audit trail of each park.

use jiff::Timestamp;

use crate::{
    Journal, Result,
    journal::{from_sql_time, to_sql_time},
    seal::Seal,
};

/// Something that happened `count` times in a row.
pub struct TrailLine {
    pub text: String,
    pub count: u32,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
}

impl Journal {
    pub fn add_to_trail(&self, token: &str, text: &str, now: Timestamp) -> Result<()> {
        self.add_to_trail_under(&self.seal, token, text, now)
    }

    pub(crate) fn add_to_trail_under(
        &self,
        seal: &Seal,
        token: &str,
        text: &str,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "SELECT id, line FROM trail WHERE token = ?1 ORDER BY id DESC";
        let last: Option<(i64, String)> =
            self.first(sql, [token], |row| Ok((row.get("id")?, self.unsealed(row, "line")?)))?;
        match last {
            Some((id, line)) if line == text => self.execute(
                "UPDATE trail SET count = count + 1, last_at = ?2 WHERE id = ?1",
                (id, to_sql_time(now)),
            ),
            _ => self.execute(
                "INSERT INTO trail (token, first_at, last_at, line) VALUES (?1, ?2, ?2, ?3)",
                (token, to_sql_time(now), seal.close(&text)?),
            ),
        }
        .map(drop)
    }

    pub fn trail(&self, token: &str) -> Result<Vec<TrailLine>> {
        self.rows("SELECT * FROM trail WHERE token = ?1 ORDER BY id", [token], |row| {
            Ok(TrailLine {
                text: self.unsealed(row, "line")?,
                count: row.get("count")?,
                first_at: from_sql_time(row.get("first_at")?),
                last_at: from_sql_time(row.get("last_at")?),
            })
        })
    }
}
