//! The connection, its transactions, and the statements that every subject runs on it.

use std::{cell::RefCell, collections::HashSet, path::PathBuf};

use jiff::Timestamp;
use platform::fault;
use rusqlite::{Connection, Params, Row, RowIndex, config::DbConfig, types::FromSql};
use serde::de::DeserializeOwned;

use super::DATABASE;
use crate::{Error, Hosts, Result, Subject, encryption::Cipher, hosts::HOSTS};

/// Migration N brings the schema from version N - 1 to N. A released one is never edited.
pub(super) const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/001_journal.sql"),
    include_str!("../../migrations/002_stop_older_builds.sql"),
];

pub type EntryId = i64;

pub(super) struct Database {
    pub sqlite: Connection,
    pub home: PathBuf,
    pub cipher: Cipher,
    /// The hosts that are to look at the journal as soon as the open transaction is committed.
    pub to_wake: RefCell<HashSet<String>>,
}

impl Database {
    pub fn hosts(&self) -> Hosts {
        Hosts(self.home.join(HOSTS))
    }

    pub fn schema(&self) -> Result<usize> {
        let found = self.value::<u32>("PRAGMA user_version", ())?.unwrap_or_default() as usize;
        let known = MIGRATIONS.len();
        if found > known {
            return Err(Error::NewerSchema { path: self.home.join(DATABASE), found, known });
        }
        Ok(found)
    }

    pub fn commit<T, E: From<Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.sqlite.is_autocommit() {
            return work();
        }
        let transaction = self.sqlite.unchecked_transaction().map_err(Error::from)?;
        // Checked under the write lock, so that nothing is written after a later build's migration.
        self.schema()?;
        let value = work()?;
        fault::around("commit", || transaction.commit()).map_err(Error::from)?;
        self.to_wake.take().iter().for_each(|host| self.hosts().wake(host));
        Ok(value)
    }

    /// Like [`Self::commit`] without the wait for the disk, for what a host can work out again
    /// after a power cut.
    pub fn commit_unsynced<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.sqlite.is_autocommit() {
            return work();
        }
        self.sqlite.pragma_update(None, "synchronous", "NORMAL")?;
        let outcome = self.commit(work);
        self.sqlite.pragma_update(None, "synchronous", "FULL")?;
        outcome
    }

    /// Gives the number of rows changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.commit(|| Ok(self.sqlite.prepare_cached(sql)?.execute(params)?))
    }

    pub fn write(&self, sql: &str, params: impl Params) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    pub fn write_unsynced(&self, sql: &str, params: impl Params) -> Result<()> {
        self.commit_unsynced(|| self.write(sql, params))
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.sqlite.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.sqlite.prepare_cached(sql)?.query_and_then(params, read)?.next().transpose()
    }

    /// The first column of the first row.
    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, params, |row| Ok(row.get(0)?))?.flatten())
    }

    /// The first column of every row.
    pub fn values<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| Ok(row.get(0)?))
    }

    /// Like [`Self::value`], for a column that has passed through the cipher.
    pub fn record<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.first(sql, params, |row| self.decrypted(row, 0))
    }

    pub fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.sqlite.prepare_cached(sql)?.exists(params)?)
    }

    pub fn decrypted<T: DeserializeOwned>(&self, row: &Row<'_>, at: impl RowIndex) -> Result<T> {
        let stored = row.get_ref(at)?.as_blob_or_null().map_err(rusqlite::Error::from)?;
        self.cipher.decrypt(stored.unwrap_or(b"null"))
    }

    /// Says whether a reader kept the write-ahead log from being cleared.
    pub fn checkpoint(&self) -> Result<bool> {
        Ok(self.sqlite.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0))?)
    }

    /// Closes it without moving the write-ahead log into a file that may be damaged.
    pub fn close_untouched(self) -> Result<()> {
        Ok(self.sqlite.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).map(drop)?)
    }
}

/// The only one of the ids that `name` matches.
pub(super) fn the_one(mut candidates: Vec<String>, kind: Subject, name: &str) -> Result<String> {
    let name = name.to_owned();
    match candidates.len() {
        1 if !name.is_empty() => Ok(candidates.remove(0)),
        2.. if !name.is_empty() => Err(Error::Ambiguous { kind, name, candidates }),
        _ => Err(Error::Unknown { kind, name }),
    }
}

pub(super) fn to_sql_time(time: Timestamp) -> i64 {
    time.as_nanosecond().clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub(super) fn from_sql_time(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}
