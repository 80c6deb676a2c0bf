//! The connection, its transactions, and the statements that every subject runs on it.

use std::path::PathBuf;

use jiff::Timestamp;
use platform::fault;
use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

use crate::{Error, Hosts, Result, Subject, encryption::Cipher, hosts::HOSTS};

pub type EntryId = i64;

pub(super) struct Database {
    pub(super) connection: Connection,
    pub(super) home: PathBuf,
    pub(super) cipher: Cipher,
}

impl Database {
    pub(super) fn hosts(&self) -> Hosts {
        Hosts(self.home.join(HOSTS))
    }

    pub(super) fn commit<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if !self.connection.is_autocommit() {
            return work();
        }
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                .map_err(Error::from)?;
        let value = work()?;
        fault::around("commit", || transaction.commit()).map_err(Error::from)?;
        Ok(value)
    }

    /// Like [`Self::commit`] without the wait for the disk, for what a host can work out again
    /// after a power cut.
    pub(super) fn commit_unsynced<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        self.connection.pragma_update(None, "synchronous", "NORMAL")?;
        let outcome = self.commit(work);
        self.connection.pragma_update(None, "synchronous", "FULL")?;
        outcome
    }

    /// Gives the number of rows changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.commit(|| Ok(self.connection.prepare_cached(sql)?.execute(params)?))
    }

    pub(super) fn write(&self, sql: &str, params: impl Params) -> Result<()> {
        self.execute(sql, params).map(drop)
    }

    pub(super) fn write_unsynced(&self, sql: &str, params: impl Params) -> Result<()> {
        self.commit_unsynced(|| self.write(sql, params))
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query_and_then(params, read)?.next().transpose()
    }

    pub(super) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists(params)?)
    }

    pub(super) fn decrypted<T: DeserializeOwned>(&self, row: &Row<'_>, column: &str) -> Result<T> {
        let stored = row.get_ref(column)?.as_blob_or_null().map_err(rusqlite::Error::from)?;
        stored
            .map_or_else(|| Ok(serde_json::from_str("null")?), |stored| self.cipher.decrypt(stored))
    }

    /// Says whether a reader kept the write-ahead log from being cleared.
    pub(super) fn checkpoint(&self) -> Result<bool> {
        Ok(self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0))?)
    }
}

/// The only one of `found`, which `name` was meant to pick.
pub(super) fn the_one<T>(mut found: Vec<T>, kind: Subject, name: &str) -> Result<T> {
    match found.pop() {
        Some(one) if found.is_empty() && !name.is_empty() => Ok(one),
        Some(_) if !name.is_empty() => Err(Error::Ambiguous { kind, name: name.to_owned() }),
        _ => Err(Error::Unknown { kind, name: name.to_owned() }),
    }
}

pub(super) fn to_sql_time(time: Timestamp) -> i64 {
    let nanoseconds = time.as_nanosecond().clamp(i64::MIN.into(), i64::MAX.into());
    nanoseconds as i64
}

pub(super) fn from_sql_time(nanoseconds: i64) -> Timestamp {
    Timestamp::from_nanosecond(nanoseconds.into()).unwrap_or_default()
}
