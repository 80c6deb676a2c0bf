//! Moving a conversation between the journal on disk and one in memory.

use std::collections::HashMap;

use rusqlite::{Params, params_from_iter, types::Value};

use super::{Conversations, Database, EntryId, Journal, Links, Log};
use crate::Result;

/// The entries of the log that ends at `?1`.
const LOG: &str = "(WITH RECURSIVE chain (id) AS (
    VALUES (?1) UNION ALL SELECT parent FROM entries JOIN chain USING (id) WHERE parent < id
) SELECT id FROM chain)";

/// A table's name, the column that says whose a row is, and the columns that hold an entry's id.
type Table = (&'static str, &'static str, &'static [&'static str]);

const OF_LOG: [Table; 2] =
    [("entries", "id", &["id", "parent"]), ("file_copies", "entry", &["entry"])];
/// Of a conversation that has no open park.
const OF_CONVERSATION: [Table; 3] = [
    ("conversations", "id", &["head"]),
    ("environments", "conversation", &[]),
    ("session_links", "conversation", &["head"]),
];

struct Transfer<'a> {
    from: &'a Database,
    to: &'a Database,
    /// What each entry is called in the other journal.
    ids: HashMap<EntryId, EntryId>,
}

impl Conversations<'_> {
    /// Its entries get new ids there. Those that it was loaded with are not stored a second time.
    pub fn move_to(&self, id: &str, to: &Journal, is_transient: bool) -> Result<()> {
        to.commit(|| {
            let mut transfer = Transfer { from: self.0, to: &to.db, ids: HashMap::new() };
            transfer.copy_log(self.get(id)?.head, self.loaded_from(id, to)?)?;
            for table in OF_CONVERSATION {
                transfer.copy_rows(table, "= ?1", [id])?;
            }
            to.conversations().set_transient(id, is_transient)
        })?;
        self.remove(&[id.to_owned()])
    }

    /// The end of the log in `other` that the conversation's session was saved from.
    fn loaded_from(&self, id: &str, other: &Journal) -> Result<Option<EntryId>> {
        let Some(link) = Links(self.0).of(id)? else { return Ok(None) };
        let sql = "SELECT max(head) FROM session_links WHERE name = ?1 AND fingerprint = ?2";
        other.db.value(sql, (link.name.to_string(), link.fingerprint))
    }
}

impl Log<'_> {
    /// Gives the head of the copy.
    pub fn copy_to(&self, head: Option<EntryId>, to: &Journal) -> Result<Option<EntryId>> {
        let mut transfer = Transfer { from: self.0, to: &to.db, ids: HashMap::new() };
        to.commit(|| transfer.copy_log(head, None))?;
        Ok(head.and_then(|head| transfer.ids.get(&head).copied()))
    }
}

impl Transfer<'_> {
    /// The copy shares the log that ends at `similar`, for as far as the two begin alike.
    fn copy_log(&mut self, head: Option<EntryId>, similar: Option<EntryId>) -> Result<()> {
        let sql = format!("SELECT id FROM entries WHERE id IN {LOG} ORDER BY id");
        let ours: Vec<EntryId> = self.from.values(&sql, [head])?;
        let body = |db: &Database, id: EntryId| {
            db.value::<Vec<u8>>("SELECT body FROM entries WHERE id = ?1", [id])
        };
        for (&our, their) in ours.iter().zip(self.to.values(&sql, [similar])?) {
            if body(self.from, our)? != body(self.to, their)? {
                break;
            }
            self.ids.insert(our, their);
        }
        let new = &ours[self.ids.len()..];
        let last: EntryId = self.to.value("SELECT max(id) FROM entries", ())?.unwrap_or(0);
        self.ids.extend(new.iter().copied().zip(last + 1..));
        let test = format!("IN (SELECT id FROM {LOG} WHERE id >= ?2)");
        OF_LOG.into_iter().try_for_each(|table| self.copy_rows(table, &test, (head, new.first())))
    }

    fn copy_rows(&self, table: Table, test: &str, params: impl Params) -> Result<()> {
        let (name, key, entry_columns) = table;
        let sql = format!("SELECT * FROM {name} WHERE {key} {test}");
        let copied = self.from.rows(&sql, params, |row| {
            let mut values = Vec::new();
            for column in row.as_ref().column_names() {
                values.push(match row.get(column)? {
                    // After a rewind, a session may have been saved from entries that stay behind.
                    Value::Integer(entry) if entry_columns.contains(&column) => {
                        self.ids.get(&entry).copied().into()
                    }
                    value => value,
                });
            }
            let slots = vec!["?"; values.len()].join(", ");
            self.to.write(&format!("INSERT INTO {name} VALUES ({slots})"), params_from_iter(values))
        });
        copied.map(drop)
    }
}
