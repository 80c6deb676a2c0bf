//! Moving a conversation between the journal on disk and one in memory.

use rusqlite::{params_from_iter, types::Value};

use crate::{EntryId, Journal, Result};

const LOG: &str = "IN (WITH RECURSIVE chain (id) AS (
    SELECT head FROM conversations WHERE id = ?1
    UNION ALL SELECT parent FROM entries JOIN chain USING (id) WHERE parent < id
) SELECT id FROM chain)";

/// Each table with a part of a conversation that has no open park: its name, which rows belong
/// to the conversation, and its columns that hold an entry's id.
const PARTS: [(&str, [&str; 2], &[&str]); 5] = [
    ("entries", ["id", LOG], &["id", "parent"]),
    ("file_copies", ["entry", LOG], &["entry"]),
    ("conversations", ["id", "= ?1"], &["head"]),
    ("environments", ["conversation", "= ?1"], &[]),
    ("session_links", ["conversation", "= ?1"], &["head"]),
];

impl Journal {
    /// Its entries get new ids there.
    pub fn move_conversation(&self, id: &str, to: &Self, is_transient: bool) -> Result<()> {
        to.commit(|| {
            let last = to.first("SELECT max(id) FROM entries", (), |row| Ok(row.get(0)?))?;
            let sql = format!("SELECT min(id) FROM entries WHERE id {LOG}");
            let first = self.first(&sql, [id], |row| Ok(row.get(0)?))?;
            let [last, first]: [EntryId; 2] =
                [last, first].map(|id| Option::flatten(id).unwrap_or(0));
            // After a rewind, the session may have been saved from entries that stay behind.
            let sql = format!(
                "UPDATE session_links SET head = NULL WHERE conversation = ?1 AND head NOT {LOG}"
            );
            self.execute(&sql, [id])?;
            for (table, [key, test], entry_columns) in PARTS {
                let sql = format!("SELECT * FROM {table} WHERE {key} {test}");
                self.rows(&sql, [id], |row| {
                    let mut values = Vec::new();
                    for column in row.as_ref().column_names() {
                        values.push(match row.get(column)? {
                            Value::Integer(entry) if entry_columns.contains(&column) => {
                                Value::Integer(entry - first + last + 1)
                            }
                            value => value,
                        });
                    }
                    let slots = vec!["?"; values.len()].join(", ");
                    to.execute(
                        &format!("INSERT INTO {table} VALUES ({slots})"),
                        params_from_iter(values),
                    )
                })?;
            }
            to.set_transient(id, is_transient)
        })?;
        self.remove_conversations(&[id.to_owned()])
    }

    pub fn set_transient(&self, id: &str, is_transient: bool) -> Result<()> {
        let sql = "UPDATE conversations SET transient = ?2 WHERE id = ?1 AND transient != ?2";
        self.execute(sql, (id, is_transient)).map(drop)
    }

    /// Removes transient conversations that ended with no host, as when a park is cancelled.
    pub fn remove_ended_transients(&self) -> Result<()> {
        let sql = "SELECT * FROM conversations WHERE transient AND state = 'done'";
        let ended = self.conversation_rows(sql, ())?.into_iter();
        let ids: Vec<_> = ended
            .filter(|row| !row.locked && self.live_owner(row).is_none())
            .map(|row| row.id)
            .collect();
        if ids.is_empty() { Ok(()) } else { self.remove_conversations(&ids) }
    }
}
