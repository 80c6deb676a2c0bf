//! The database itself: opening, migrating and transactions.

use std::{
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use platform::fault;
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior, config::DbConfig};
use serde::de::DeserializeOwned;

use crate::{Error, Key, Result, SetAside, damage::Door, seal::Seal};

/// Migration N brings the schema from version N - 1 to N. A released one is never edited.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/001_journal.sql")];
pub(crate) const DATABASE: &str = "state.db";
const BUSY_TIMEOUT: Duration = Duration::from_secs(15);
const SHORT_BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// The truth about every conversation and park, shared by all processes that use one home.
pub struct Journal {
    db: Connection,
    pub(crate) home: PathBuf,
    pub(crate) seal: Seal,
    /// What had to be moved out of the way to open it. The user must be told.
    pub found_damaged: Option<SetAside>,
    /// After `db`, so that it is dropped once that is closed.
    presence: Option<File>,
}

impl Journal {
    /// With a key, all that is written through it is encrypted.
    pub fn open(home: &Path, key: Option<Key>) -> Result<Self> {
        platform::file::create_private_folder(home).map_err(Error::home(home))?;
        // SQLite does not wait for others while it switches to WAL, so starts take turns for that too.
        let door = Door::wait_at(home)?;
        let mut found_damaged = door.rescue_from_sqlite()?;
        let seal = Seal(key);
        let mut journal = Self::connect(home, seal.clone()).or_else(|error| {
            found_damaged = Some(door.set_aside(error.damage().ok_or(error)?)?);
            Self::connect(home, seal)
        })?;
        (journal.found_damaged, journal.presence) = (found_damaged, Some(door.enter()?));
        Ok(journal)
    }

    fn connect(home: &Path, seal: Seal) -> Result<Self> {
        let path = home.join(DATABASE);
        // SQLite would make it readable by all, and gives its WAL the same mode.
        match platform::file::private().write(true).create_new(true).open(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(Error::home(home)(error));
            }
            _ => {}
        }
        let journal = Self::over(Connection::open(&path)?, home, seal);
        match journal.prepare(&path) {
            Ok(()) => Ok(journal),
            Err(error) => journal.close_untouched().and(Err(error)),
        }
    }

    fn over(db: Connection, home: &Path, seal: Seal) -> Self {
        Self { db, home: home.to_owned(), seal, found_damaged: None, presence: None }
    }

    fn prepare(&self, path: &Path) -> Result<()> {
        let db = &self.db;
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
    pub(crate) fn close_untouched(self) -> Result<()> {
        Ok(self.db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(drop)?)
    }

    /// A journal in memory, for conversations that are to stay off the disk.
    pub fn scratch(&self) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY")?;
        MIGRATIONS.iter().try_for_each(|migration| db.execute_batch(migration))?;
        Ok(Self::over(db, &self.home, self.seal.clone()))
    }

    /// Fails once a later chatcli has migrated the journal under this process.
    pub fn check_schema(&self) -> Result<()> {
        self.schema(&self.home.join(DATABASE)).map(drop)
    }

    fn schema(&self, path: &Path) -> Result<usize> {
        let found: u32 = self.db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let (found, known) = (found as usize, MIGRATIONS.len());
        if found > known {
            return Err(Error::NewerSchema { path: path.to_owned(), found, known });
        }
        Ok(found)
    }

    /// Does `work` with little patience for other writers, for a caller that will try again.
    pub fn impatiently<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.db.busy_timeout(SHORT_BUSY_TIMEOUT).map_err(Error::from)?;
        let outcome = work();
        self.db.busy_timeout(BUSY_TIMEOUT).map_err(Error::from)?;
        outcome
    }

    fn migrate(&self, path: &Path) -> Result<()> {
        self.db.pragma_update(None, "journal_mode", "WAL")?;
        self.commit(|| {
            for migration in &MIGRATIONS[self.schema(path)?..] {
                self.db.execute_batch(migration)?;
            }
            Ok(self.db.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }

    /// A number that changes whenever another process commits.
    pub fn version(&self) -> Result<i64> {
        Ok(self.db.prepare_cached("PRAGMA data_version")?.query_row((), |row| row.get(0))?)
    }

    /// Does `work` as one transaction that is on the disk when this returns. Inside another
    /// transaction it becomes a part of that one.
    pub fn commit<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.commit_with(work)
    }

    /// [`Self::commit`] for work that has errors of its own.
    pub fn commit_with<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)
            .map_err(Error::from)?;
        let value = work()?;
        fault::around("commit", || transaction.commit()).map_err(Error::from)?;
        Ok(value)
    }

    /// Like [`Self::commit`] without the wait for the disk, for what a host can work out again
    /// after a power cut.
    pub(crate) fn commit_unsynced<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        let outcome = self.commit(work);
        self.db.pragma_update(None, "synchronous", "FULL")?;
        outcome
    }

    /// Clears the write-ahead log, which still holds the former content of changed pages.
    pub fn empty_log(&self) -> Result<()> {
        self.first("PRAGMA wal_checkpoint(TRUNCATE)", (), |_| Ok(())).map(drop)
    }

    /// Writes the database anew, so that no page keeps a trace of what it held before.
    pub(crate) fn scrub(&self) -> Result<()> {
        // The copy that this works in is as large as the journal, and so is kept out of memory.
        let sql = "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY";
        fault::around("vacuum", || self.db.execute_batch(sql))?;
        match self.first("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| Ok(row.get("busy")?))? {
            Some(true) => Err(Error::JournalInUse),
            _ => Ok(()),
        }
    }

    /// Gives the number of rows changed.
    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.commit(|| Ok(self.db.prepare_cached(sql)?.execute(params)?))
    }

    /// Gives the id of the new row.
    pub(crate) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.commit(|| Ok(self.db.prepare_cached(sql)?.insert(params)?))
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.next().transpose()
    }

    pub(crate) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(params)?)
    }

    pub(crate) fn unsealed<T: DeserializeOwned>(&self, row: &Row<'_>, column: &str) -> Result<T> {
        let stored = row.get_ref(column)?.as_blob_or_null().map_err(rusqlite::Error::from)?;
        stored.map_or_else(|| Ok(serde_json::from_str("null")?), |stored| self.seal.open(stored))
    }
}

/// The only one of `found`, which `name` was meant to pick.
pub(crate) fn the_one<T>(mut found: Vec<T>, kind: &'static str, name: &str) -> Result<T> {
    match found.pop() {
        Some(one) if found.is_empty() && !name.is_empty() => Ok(one),
        Some(_) if !name.is_empty() => Err(Error::Ambiguous { kind, name: name.to_owned() }),
        _ => Err(Error::Unknown { kind, name: name.to_owned() }),
    }
}

pub(crate) fn to_sql_time(time: Timestamp) -> i64 {
    let nanoseconds = time.as_nanosecond().clamp(i64::MIN.into(), i64::MAX.into());
    nanoseconds as i64
}

pub(crate) fn from_sql_time(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}
