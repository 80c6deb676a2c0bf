//! Encrypts what was stored before there was a key. An interrupted run can be repeated.

use std::path::{Path, PathBuf};

use platform::fault;

use super::Journal;
use crate::{Error, HostLock, Result, encryption::Format};

#[derive(Default)]
pub struct Converted {
    pub records: usize,
    /// Plain records that a locked conversation needs as they are.
    pub records_left: usize,
    pub files: usize,
    /// Why files are still plain.
    pub failures: Vec<Error>,
}

/// `?1` is the key's id. A plain entry counts too, because the other key must go on reading it.
const LOCKED_ENTRY: &str = "id IN (
    WITH RECURSIVE reached (id) AS (
        SELECT head FROM conversations WHERE key_id != ?1
        UNION SELECT parent FROM entries JOIN reached USING (id)
    ) SELECT id FROM reached
)";

impl Journal {
    /// Whether [`Self::encrypt_all`] would begin.
    pub fn check_can_encrypt(&self, host: &HostLock) -> Result<()> {
        self.db.cipher.key()?;
        self.hosts().exclude_others(host).map(drop)
    }

    /// Encrypts the journal, the input history and `files`. Missing files are passed over.
    pub fn encrypt_all(
        &self,
        host: &HostLock,
        input_history: &Path,
        files: &[PathBuf],
    ) -> Result<Converted> {
        self.db.cipher.key()?;
        let _alone = self.hosts().exclude_others(host)?;
        let (records, records_left) = self.encrypt_records()?;
        // VACUUM writes the database anew, so that no page keeps its plain text. The copy that it
        // works in is as large as the journal, and so is kept out of memory.
        let sql = "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY";
        fault::around("vacuum", || self.db.sqlite.execute_batch(sql))?;
        if self.db.checkpoint()? {
            return Err(Error::JournalInUse);
        }
        let mut converted = Converted { records, records_left, ..Converted::default() };
        let outcomes = files.iter().map(|path| self.db.cipher.encrypt_file(path));
        for outcome in outcomes.chain([self.db.cipher.encrypt_lines(input_history)]) {
            match outcome {
                Ok(changed) => converted.files += usize::from(changed),
                Err(error) => converted.failures.push(error),
            }
        }
        Ok(converted)
    }

    /// In one transaction, which also gives every plain conversation to the key. Counts the
    /// records that it encrypted, and the plain ones that it left because they are locked.
    fn encrypt_records(&self) -> Result<(usize, usize)> {
        let key = self.db.cipher.key()?;
        let params = (key.id(), Format::Record.magic());
        self.db.commit(|| {
            let (mut encrypted, mut left) = (0, 0);
            for (table, column) in self.record_columns()? {
                let locked = self.locked_condition(&table)?;
                let plain = format!("FROM {table} WHERE substr({column}, 1, 1) != ?2");
                let list = format!("SELECT rowid, ({locked}) IS TRUE {plain}");
                let read = format!("SELECT {column} FROM {table} WHERE rowid = ?1");
                let write = format!("UPDATE {table} SET {column} = ?2 WHERE rowid = ?1");
                let rows = self.db.rows(&list, params, |row| Ok(<(i64, bool)>::try_from(row)?))?;
                for (id, is_locked) in rows {
                    if is_locked {
                        left += 1;
                        continue;
                    }
                    let json: Vec<u8> = self.db.value(&read, [id])?.unwrap_or_default();
                    let record = key.encrypt_bytes(Format::Record, &json)?;
                    encrypted += self.db.execute(&write, (id, record))?;
                }
            }
            self.db
                .write("UPDATE conversations SET key_id = ?1 WHERE key_id IS NULL", [key.id()])?;
            self.db.write("UPDATE schedules SET key_id = ?1 WHERE key_id = ''", [key.id()])?;
            Ok((encrypted, left))
        })
    }

    /// Read from the schema, so that no table is forgotten.
    fn record_columns(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT tables.name, columns.name
                   FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
                   WHERE tables.type = 'table' AND columns.type = 'BLOB'
                   AND columns.name != 'directory'";
        self.db.rows(sql, (), |row| Ok(row.try_into()?))
    }

    /// A row is locked if the one that it references is.
    fn locked_condition(&self, table: &str) -> Result<String> {
        let sql = r#"SELECT link."from", link."table", columns.name
                     FROM pragma_foreign_key_list(?1) AS link,
                          pragma_table_info(link."table") AS columns
                     WHERE columns.pk"#;
        let link: Option<(String, String, String)> =
            self.db.first(sql, [table], |row| Ok(row.try_into()?))?;
        Ok(match (table, link) {
            ("conversations", _) => "key_id != ?1".to_owned(),
            ("entries", _) => LOCKED_ENTRY.to_owned(),
            (_, Some((column, parent, key))) => {
                let locked = self.locked_condition(&parent)?;
                format!("{column} IN (SELECT {key} FROM {parent} WHERE {locked})")
            }
            (_, None) => "FALSE".to_owned(),
        })
    }
}
