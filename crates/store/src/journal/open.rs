//! Opening the journal, and the way to each of its subjects.

use std::{fs::File, io::ErrorKind, path::Path, time::Duration};

use rusqlite::{Connection, TransactionBehavior, config::DbConfig};

use super::{
    Conversations, DATABASE, Database, FileCopies, JournalLock, Links, Log, MIGRATIONS, Owners,
    Parks, Quarantined, Queues, Trail, Trash,
};
use crate::{Error, Files, Hosts, Key, Result, encryption::Cipher};

const BUSY_TIMEOUT: Duration = Duration::from_secs(15);
const SHORT_BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// The truth about every conversation and park, shared by all processes that use one home.
pub struct Journal {
    pub(super) db: Database,
    /// What had to be moved out of the way to open it. The user must be told.
    pub found_damaged: Option<Quarantined>,
    /// Keeps others from moving the file. Declared after `db`, so that it is released last.
    pub(super) presence: Option<File>,
}

impl Journal {
    /// With a key, all that is written through it is encrypted.
    pub fn open(home: &Path, key: Option<Key>) -> Result<Self> {
        platform::file::create_private_folder(home).map_err(Error::home(home))?;
        // The lock also covers the switch to WAL, during which SQLite does not wait for others.
        let lock = JournalLock::take(home)?;
        let mut found_damaged = lock.check_files()?;
        let cipher = Cipher(key);
        let mut journal = Self::connect(home, cipher.clone()).or_else(|error| {
            found_damaged = Some(lock.quarantine(error.damage().ok_or(error)?)?);
            Self::connect(home, cipher)
        })?;
        if let Some(Quarantined::Log { .. }) = found_damaged {
            journal.conversations().note_loss()?;
            journal.checkpoint()?;
        }
        (journal.found_damaged, journal.presence) = (found_damaged, Some(lock.share()?));
        Ok(journal)
    }

    fn connect(home: &Path, cipher: Cipher) -> Result<Self> {
        let path = home.join(DATABASE);
        // SQLite would make it readable by all, and gives its WAL the same mode.
        match platform::file::private().write(true).create_new(true).open(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(Error::home(home)(error));
            }
            _ => {}
        }
        let journal = Self::over(Connection::open(&path)?, home, cipher)?;
        match journal.prepare() {
            Ok(()) => Ok(journal),
            Err(error) => journal.db.close_untouched().and(Err(error)),
        }
    }

    fn over(mut sqlite: Connection, home: &Path, cipher: Cipher) -> Result<Self> {
        sqlite.set_transaction_behavior(TransactionBehavior::Immediate);
        // Or a cached statement with `LIMIT ?` is parsed and planned again at each use.
        sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let db = Database { sqlite, home: home.to_owned(), cipher, to_wake: Default::default() };
        Ok(Self { db, found_damaged: None, presence: None })
    }

    fn prepare(&self) -> Result<()> {
        let db = &self.db.sqlite;
        db.busy_timeout(BUSY_TIMEOUT)?;
        // First, because SQLite calls tables corrupt that only a later version of it can parse.
        let schema = self.db.schema()?;
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
             PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512",
        )?;
        if schema < MIGRATIONS.len() { self.db.migrate() } else { Ok(()) }
    }

    /// A journal in memory, for conversations that are to stay off the disk.
    pub fn in_memory(&self) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        MIGRATIONS.iter().try_for_each(|migration| db.execute_batch(migration))?;
        Self::over(db, &self.db.home, self.db.cipher.clone())
    }

    /// Fails once a later chatcli has migrated the journal under this process.
    pub fn check_schema(&self) -> Result<()> {
        self.db.schema().map(drop)
    }

    /// Makes `work` fail soon if another process is writing, for a caller that will try again.
    pub fn without_waiting<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.db.sqlite.busy_timeout(SHORT_BUSY_TIMEOUT).map_err(Error::from)?;
        let outcome = work();
        self.db.sqlite.busy_timeout(BUSY_TIMEOUT).map_err(Error::from)?;
        outcome
    }

    /// A number that changes whenever another process commits.
    pub fn version(&self) -> Result<i64> {
        Ok(self.db.value("PRAGMA data_version", ())?.unwrap_or_default())
    }

    /// Does `work` as one transaction that is on the disk when this returns. Inside another
    /// transaction it becomes a part of that one.
    pub fn commit<T, E: From<Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.db.commit(work)
    }

    /// Clears the write-ahead log, which still holds the former content of changed pages.
    pub fn checkpoint(&self) -> Result<()> {
        self.db.checkpoint().map(drop)
    }

    pub fn conversations(&self) -> Conversations<'_> {
        Conversations(&self.db)
    }

    pub fn log(&self) -> Log<'_> {
        Log(&self.db)
    }

    pub fn owners(&self) -> Owners<'_> {
        Owners(&self.db)
    }

    pub fn parks(&self) -> Parks<'_> {
        Parks(&self.db)
    }

    pub fn queue(&self) -> Queues<'_> {
        Queues(&self.db)
    }

    pub fn trail(&self) -> Trail<'_> {
        Trail(&self.db)
    }

    pub fn links(&self) -> Links<'_> {
        Links(&self.db)
    }

    pub fn file_copies(&self) -> FileCopies<'_> {
        FileCopies(&self.db)
    }

    pub fn trash(&self) -> Trash<'_> {
        Trash(&self.db)
    }

    pub fn hosts(&self) -> Hosts {
        self.db.hosts()
    }

    pub fn files(&self) -> Files<'_> {
        Files { home: &self.db.home, cipher: &self.db.cipher }
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::StatementStatus;

    use super::*;

    #[test]
    fn a_statement_with_a_bound_limit_is_parsed_once() {
        let home = tempfile::tempdir().unwrap();
        let on_disk = Journal::open(home.path(), None).unwrap();
        let sql = "SELECT token FROM parks ORDER BY due_at LIMIT ?1";
        for journal in [on_disk.in_memory().unwrap(), on_disk] {
            for limit in [1, 64] {
                journal.db.values::<String>(sql, [limit]).unwrap();
            }
            let statement = journal.db.sqlite.prepare_cached(sql).unwrap();
            assert_eq!(statement.get_status(StatementStatus::RePrepare), 0);
        }
    }
}
