//! Moving a conversation between the journal on disk and one in memory.

use rusqlite::{params_from_iter, types::Value};

use super::{Conversations, EntryId, Journal};
use crate::Result;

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

impl Conversations<'_> {
    /// Its entries get new ids there.
    pub fn move_to(&self, id: &str, to: &Journal, is_transient: bool) -> Result<()> {
        to.commit(|| {
            let last: EntryId = to.db.value("SELECT max(id) FROM entries", ())?.unwrap_or(0);
            let sql = format!("SELECT min(id) FROM entries WHERE id {LOG}");
            let first: EntryId = self.0.value(&sql, [id])?.unwrap_or(0);
            // After a rewind, the session may have been saved from entries that stay behind.
            let sql = format!(
                "UPDATE session_links SET head = NULL WHERE conversation = ?1 AND head NOT {LOG}"
            );
            self.0.execute(&sql, [id])?;
            for (table, [key, test], entry_columns) in PARTS {
                let sql = format!("SELECT * FROM {table} WHERE {key} {test}");
                self.0.rows(&sql, [id], |row| {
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
                    let sql = format!("INSERT INTO {table} VALUES ({slots})");
                    to.db.write(&sql, params_from_iter(values))
                })?;
            }
            to.conversations().set_transient(id, is_transient)
        })?;
        self.remove(&[id.to_owned()])
    }
}
