//! Telling a damaged journal from one that is only out of reach.

use std::{ffi::OsStr, path::PathBuf};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use transcript::Entry;

use super::{Journal, JournalLock, QUARANTINE_PREFIX, Quarantined};
use crate::{Error, Plan, Result, files::paths_in};

impl Journal {
    /// Reads all of it, and says what is wrong. Records under another key are passed over.
    pub fn find_damage(&self) -> Result<Option<String>> {
        let check = || {
            let verdict = self.db.value("PRAGMA integrity_check(1)", ())?;
            if let Some(flaw) = verdict.filter(|verdict: &String| verdict != "ok") {
                return Ok(flaw.lines().last().map(str::to_owned));
            }
            self.read_each::<Entry>("SELECT body FROM entries")?;
            self.read_each::<Plan>("SELECT plan FROM parks")?;
            self.read_each::<Box<RawValue>>("SELECT body FROM environments")?;
            Ok(None)
        };
        check().or_else(|error: Error| error.damage().map(Some).ok_or(error))
    }

    fn read_each<T: DeserializeOwned>(&self, sql: &str) -> Result<()> {
        let read = self.db.rows(sql, (), |row| match self.db.decrypted::<T>(row, 0) {
            Ok(_) | Err(Error::Locked { .. }) => Ok(()),
            Err(error) => Err(error),
        });
        read.map(drop)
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
