//! What goes wrong with the journal's file, done through a connection of the test's own.

use std::path::Path;

use rusqlite::Connection;
use store::EntryId;

pub const TABLES: [&str; 6] =
    ["entries", "conversations", "parks", "trail", "schedules", "signals"];

pub struct Disk {
    journal: Connection,
    pub is_full: bool,
}

impl Disk {
    /// SQLite reports a table that has run out of row ids just as it does a full disk. So these
    /// triggers can fill the disk for one journal, on any system, with no special file system.
    pub fn under(home: &Path) -> Self {
        let mut sql = "PRAGMA synchronous = OFF; BEGIN;
                       CREATE TABLE no_room (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT);"
            .to_owned();
        for table in TABLES {
            for change in ["INSERT", "UPDATE", "DELETE"] {
                sql += &format!(
                    "CREATE TRIGGER refuse_{change}_{table} BEFORE {change} ON {table}
                     WHEN EXISTS (SELECT 1 FROM no_room WHERE name IS NULL OR name = '{table}')
                     BEGIN INSERT INTO no_room VALUES (NULL, NULL); END;"
                );
            }
        }
        let journal = connect(home);
        journal.execute_batch(&(sql + "COMMIT")).unwrap();
        Self { journal, is_full: false }
    }

    /// If only one table has no room, a transaction may fail halfway.
    pub fn fill(&mut self, only: Option<&str>) {
        self.journal.execute("REPLACE INTO no_room VALUES (?1, ?2)", (i64::MAX, only)).unwrap();
        self.is_full = true;
    }

    pub fn free(&mut self) {
        self.journal.execute("DELETE FROM no_room", ()).unwrap();
        self.is_full = false;
    }
}

/// Gives what the entry held before.
pub fn replace_entry(home: &Path, id: EntryId, body: &[u8]) -> Vec<u8> {
    let (journal, read) = (connect(home), "SELECT body FROM entries WHERE id = ?1");
    let former = journal.query_row(read, [id], |row| row.get(0)).unwrap();
    journal.execute("UPDATE entries SET body = ?2 WHERE id = ?1", (id, body)).unwrap();
    former
}

fn connect(home: &Path) -> Connection {
    Connection::open(home.join("state.db")).unwrap()
}
