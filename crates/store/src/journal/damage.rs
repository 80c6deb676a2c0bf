//! Telling a damaged journal from one that is only out of reach.

use std::{ffi::OsStr, path::PathBuf};

use rusqlite::Row;
use serde::de::{DeserializeOwned, IgnoredAny};
use transcript::Entry;

use super::{Journal, JournalLock, QUARANTINE_PREFIX, Quarantined, UnreadablePark};
use crate::{Error, Result, files::paths_in};

/// Names a conversation whose log holds the entry `?1`.
const OF_ENTRY: &str = "(WITH RECURSIVE later (entry) AS (
    VALUES (?1) UNION SELECT id FROM entries JOIN later ON parent = entry
) SELECT 'conversation ' || id FROM conversations WHERE head IN later)";

const OTHER_RECORDS: [(&str, &str, &str); 6] = [
    ("conversations", "title", "'conversation ' || id"),
    ("conversations", "failure", "'conversation ' || id"),
    ("environments", "body", "'conversation ' || conversation"),
    ("file_copies", "body", OF_ENTRY),
    ("schedules", "body", "'schedule ' || name"),
    ("trail", "line", "'the trail of park ' || token"),
];

impl Journal {
    /// Reads all of it, and says what is wrong. Records under another key are passed over.
    pub fn find_damage(&self) -> Result<Option<String>> {
        let check = || {
            let verdict = self.db.value("PRAGMA integrity_check(1)", ())?;
            if let Some(flaw) = verdict.filter(|verdict: &String| verdict != "ok") {
                return Ok(flaw.lines().last().map(str::to_owned));
            }
            let damaged = |park: UnreadablePark| {
                Some(Error::DamagedPark { token: park.token, cause: park.damage? }.to_string())
            };
            let mut flaws: Vec<_> =
                self.parks().unreadable()?.into_iter().filter_map(damaged).collect();
            flaws.extend(self.first_flaw::<Entry>("entries", "body", OF_ENTRY)?);
            for (table, column, owner) in OTHER_RECORDS {
                flaws.extend(self.first_flaw::<IgnoredAny>(table, column, owner)?);
            }
            Ok((!flaws.is_empty()).then(|| flaws.join("; ")))
        };
        check().or_else(|error: Error| error.damage().map(Some).ok_or(error))
    }

    /// `owner` is SQL that names what a row belongs to.
    fn first_flaw<T: DeserializeOwned>(
        &self,
        table: &str,
        column: &str,
        owner: &str,
    ) -> Result<Option<String>> {
        let read = |row: &Row<'_>| match self.db.decrypted::<T>(row, 1) {
            Err(flaw @ Error::Record(_)) => Ok(Some((row.get::<_, i64>(0)?, flaw))),
            Ok(_) | Err(Error::Locked { .. }) => Ok(None),
            Err(error) => Err(error),
        };
        let mut records =
            self.db.sqlite.prepare(&format!("SELECT rowid, {column} FROM {table}"))?;
        let first = records.query_and_then((), read)?.find_map(Result::transpose).transpose()?;
        let Some((id, flaw)) = first else { return Ok(None) };
        let sql = format!("SELECT {owner} FROM {table} WHERE rowid = ?1");
        let owner = self.db.value(&sql, [id])?.unwrap_or_else(|| table.to_owned());
        Ok(Some(format!("in {owner}, {flaw}")))
    }

    /// The next start finds no journal, and makes a fresh one.
    pub fn quarantine(self, cause: String) -> Result<Quarantined> {
        let home = self.db.home.clone();
        // Taken before closing, or another start could put a sound journal in its place.
        let turn = platform::file::take_turn(&home).map_err(Error::file("lock", &home))?;
        self.db.close_untouched()?;
        drop(self.presence);
        JournalLock::on_turn(&home, turn)?.quarantine(cause)
    }

    /// The files that were quarantined, and that the user has not yet moved away.
    pub fn quarantined_files(&self) -> Vec<PathBuf> {
        let is_quarantined = |name: &OsStr| name.to_string_lossy().starts_with(QUARANTINE_PREFIX);
        let mut paths: Vec<_> = paths_in(&self.db.home).collect();
        paths.retain(|path| path.file_name().is_some_and(is_quarantined));
        paths.sort();
        paths
    }
}
