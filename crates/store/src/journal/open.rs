//! Opening and migrating the journal.

use std::{fs::File, io::ErrorKind, path::Path, time::Duration};

use rusqlite::{Connection, config::DbConfig};

use super::{
    database::Database,
    lock::{DATABASE, JournalLock, Quarantined},
};
use crate::{Error, Files, Hosts, Key, Result, encryption::Cipher};

/// Migration N brings the schema from version N - 1 to N. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("../../migrations/001_journal.sql")];
const BUSY_TIMEOUT: Duration = Duration::from_secs(15);
const SHORT_BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// The truth about every conversation and park, shared by all processes that use one home.
pub struct Journal {
    pub(super) db: Database,
    /// What had to be moved out of the way to open it. The user must be told.
    pub found_damaged: Option<Quarantined>,
    /// Keeps others from moving the file. Declared after `db`, so that it is released last.
    presence: Option<File>,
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
        let journal = Self::over(Connection::open(&path)?, home, cipher);
        match journal.prepare(&path) {
            Ok(()) => Ok(journal),
            Err(error) => journal.close_untouched().and(Err(error)),
        }
    }

    fn over(connection: Connection, home: &Path, cipher: Cipher) -> Self {
        let db = Database { connection, home: home.to_owned(), cipher };
        Self { db, found_damaged: None, presence: None }
    }

    fn prepare(&self, path: &Path) -> Result<()> {
        let db = &self.db.connection;
        db.busy_timeout(BUSY_TIMEOUT)?;
        // First, because SQLite calls tables corrupt that only a later version of it can parse.
        let schema = self.schema(path)?;
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
             PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512",
        )?;
        if schema < MIGRATIONS.len() { self.migrate(path) } else { Ok(()) }
    }

    /// Closes it without moving the write-ahead log into a file that may be damaged.
    pub(super) fn close_untouched(self) -> Result<()> {
        Ok(self
            .db
            .connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .map(drop)?)
    }

    /// A journal in memory, for conversations that are to stay off the disk.
    pub fn in_memory(&self) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        MIGRATIONS.iter().try_for_each(|migration| db.execute_batch(migration))?;
        Ok(Self::over(db, &self.db.home, self.db.cipher.clone()))
    }

    /// Fails once a later chatcli has migrated the journal under this process.
    pub fn check_schema(&self) -> Result<()> {
        self.schema(&self.db.home.join(DATABASE)).map(drop)
    }

    fn schema(&self, path: &Path) -> Result<usize> {
        let found: u32 =
            self.db.connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let (found, known) = (found as usize, MIGRATIONS.len());
        if found > known {
            return Err(Error::NewerSchema { path: path.to_owned(), found, known });
        }
        Ok(found)
    }

    /// Makes `work` fail soon if another process is writing, for a caller that will try again.
    pub fn without_waiting<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.db.connection.busy_timeout(SHORT_BUSY_TIMEOUT).map_err(Error::from)?;
        let outcome = work();
        self.db.connection.busy_timeout(BUSY_TIMEOUT).map_err(Error::from)?;
        outcome
    }

    fn migrate(&self, path: &Path) -> Result<()> {
        self.db.connection.pragma_update(None, "journal_mode", "WAL")?;
        self.commit(|| {
            for migration in &MIGRATIONS[self.schema(path)?..] {
                self.db.connection.execute_batch(migration)?;
            }
            Ok(self.db.connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }

    /// A number that changes whenever another process commits.
    pub fn version(&self) -> Result<i64> {
        Ok(self
            .db
            .connection
            .prepare_cached("PRAGMA data_version")?
            .query_row((), |row| row.get(0))?)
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

    pub fn hosts(&self) -> Hosts {
        self.db.hosts()
    }

    pub fn files(&self) -> Files<'_> {
        Files { home: &self.db.home, cipher: &self.db.cipher }
    }
}
