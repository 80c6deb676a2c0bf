//! Encrypts the journal's plain records. The schema says where they are, so no table is forgotten.

use crate::{Journal, Result, seal::key::RECORD_MAGIC};

/// In each of these conditions `?1` is the key's id.
const LOCKED_CONVERSATION: &str = "key_id != ?1";
/// Also a plain entry that a locked conversation reaches: its key must go on reading it.
const LOCKED_ENTRY: &str = "id IN (
    WITH RECURSIVE reached (id) AS (
        SELECT head FROM conversations WHERE key_id != ?1
        UNION SELECT parent FROM entries JOIN reached USING (id)
    )
    SELECT id FROM reached
)";

impl Journal {
    /// In one transaction, which also gives every plain conversation to the key. Counts the
    /// records that it encrypted, and the plain ones that it left because they are locked.
    pub(super) fn encrypt_records(&self) -> Result<(usize, usize)> {
        let key_id = self.seal.key_id();
        self.commit(|| {
            let (mut encrypted, mut left) = (0, 0);
            for (table, column) in self.sealed_columns()? {
                let locked = self.locked_condition(&table)?;
                let plain = format!(
                    "SELECT rowid, ({locked}) IS TRUE FROM {table} WHERE substr({column}, 1, 1) != ?2"
                );
                let read = format!("SELECT {column} FROM {table} WHERE rowid = ?1");
                let write = format!("UPDATE {table} SET {column} = ?2 WHERE rowid = ?1");
                let rows: Vec<(i64, bool)> =
                    self.rows(&plain, (key_id, RECORD_MAGIC), |row| Ok(row.try_into()?))?;
                for (id, is_locked) in rows {
                    if is_locked {
                        left += 1;
                        continue;
                    }
                    let record = self.first(&read, [id], |row| self.seal.close_json(row.get(0)?))?;
                    encrypted += self.execute(&write, (id, record))?;
                }
            }
            self.execute("UPDATE conversations SET key_id = ?1 WHERE key_id IS NULL", [key_id])?;
            Ok((encrypted, left))
        })
    }

    fn sealed_columns(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT tables.name, columns.name
                   FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
                   WHERE tables.type = 'table' AND columns.type = 'BLOB'
                   AND columns.name != 'directory'";
        self.rows(sql, (), |row| Ok(row.try_into()?))
    }

    /// A row is locked if the one that it references is.
    fn locked_condition(&self, table: &str) -> Result<String> {
        let sql = r#"SELECT link."from", link."table", columns.name
                     FROM pragma_foreign_key_list(?1) AS link,
                          pragma_table_info(link."table") AS columns
                     WHERE columns.pk"#;
        let link: Option<(String, String, String)> =
            self.first(sql, [table], |row| Ok(row.try_into()?))?;
        Ok(match (table, link) {
            ("conversations", _) => LOCKED_CONVERSATION.to_owned(),
            ("entries", _) => LOCKED_ENTRY.to_owned(),
            (_, Some((column, parent, key))) => {
                let locked = self.locked_condition(&parent)?;
                format!("{column} IN (SELECT {key} FROM {parent} WHERE {locked})")
            }
            (_, None) => "FALSE".to_owned(),
        })
    }
}
