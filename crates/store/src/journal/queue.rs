//! Which of a host's parks are due, and what their probes found.

use jiff::Timestamp;
use rusqlite::Row;
use scheduler::Observation;

use super::{Database, Trail, from_sql_time, to_sql_time};
use crate::{HostLock, Result};

/// Enough of a park to schedule it, even if the rest cannot be read.
#[derive(Clone)]
pub struct Due {
    pub token: String,
    pub conversation: String,
    pub at: Timestamp,
}

/// Polls queue apart, so that timers still fire while a host runs all the probes that it may.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Timers,
    Polls,
}

pub struct Queues<'a>(pub(super) &'a Database);

impl Queues<'_> {
    /// The host's first `most` parks that are due by `moment`. Those in mid-probe are left out.
    pub fn due_by(
        &self,
        host: &HostLock,
        queue: Queue,
        moment: Timestamp,
        most: u32,
    ) -> Result<Vec<Due>> {
        let sql = "SELECT token, conversation, due_at FROM parks
                   WHERE owner = ?1 AND polls = ?2 AND due_at <= ?3
                   AND outcome IS NULL AND NOT probing AND NOT is_stuck ORDER BY due_at LIMIT ?4";
        let read = |row: &Row<'_>| {
            let (token, conversation, at) = row.try_into()?;
            Ok(Due { token, conversation, at: from_sql_time(at) })
        };
        self.0.rows(sql, (host.id(), queue == Queue::Polls, to_sql_time(moment), most), read)
    }

    /// Whether one of the host's parks was due by then, and has not had its turn.
    pub fn has_due_by(&self, host: &HostLock, time: Timestamp) -> Result<bool> {
        let sql = "SELECT 1 FROM parks JOIN conversations ON id = conversation
                   WHERE conversations.owner = ?1 AND state != 'done' AND state != 'failed'
                   AND outcome IS NULL AND due_at <= ?2";
        self.0.exists(sql, (host.id(), to_sql_time(time)))
    }

    /// If the clock has gone back, makes the host's polls due, or they would pause for that long.
    pub fn follow_clock_back(&self, host: &HostLock, now: Timestamp) -> Result<()> {
        let ahead = "owner = ?1 AND planned_at > ?2 AND outcome IS NULL AND polls";
        let params = (host.id(), to_sql_time(now));
        if !self.0.exists(&format!("SELECT 1 FROM parks WHERE {ahead}"), params)? {
            return Ok(());
        }
        let sql = format!("UPDATE parks SET due_at = ?2, planned_at = ?2 WHERE {ahead}");
        self.0.write_unsynced(&sql, params)
    }

    /// Takes a park out of its queue until its conversation changes hands.
    pub fn mark_stuck(&self, token: &str) -> Result<()> {
        let sql = "UPDATE parks SET is_stuck = 1, probing = 0 WHERE token = ?1";
        self.0.write_unsynced(sql, [token])
    }

    pub fn has_stuck(&self, conversation: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM parks WHERE conversation = ?1 AND is_stuck AND outcome IS NULL";
        self.0.exists(sql, [conversation])
    }

    pub fn begin_probe(&self, token: &str) -> Result<()> {
        let sql = "UPDATE parks SET probing = 1, probes_begun = probes_begun + 1 WHERE token = ?1";
        self.0.write_unsynced(sql, [token])
    }

    /// False once the park has ended or changed hands, when its probe is no longer wanted.
    pub fn is_probing(&self, token: &str, host: &HostLock) -> Result<bool> {
        let sql =
            "SELECT 1 FROM parks WHERE token = ?1 AND owner = ?2 AND probing AND outcome IS NULL";
        self.0.exists(sql, (token, host.id()))
    }

    pub fn record_probe(
        &self,
        token: &str,
        observation: &Observation,
        next_due: Timestamp,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE parks SET probing = 0, probes = probes + 1, last_probe = ?2, due_at = ?3,
                   planned_at = ?4 WHERE token = ?1 AND outcome IS NULL";
        let seen = self.0.cipher.encrypt(observation)?;
        self.0.commit_unsynced(|| {
            if self.0.execute(sql, (token, seen, to_sql_time(next_due), to_sql_time(now)))? == 1 {
                Trail(self.0).add(token, &format!("probe: {}", observation.summary()), now)?;
            }
            Ok(())
        })
    }

    pub fn skip_probe(
        &self,
        token: &str,
        reason: &str,
        next_due: Timestamp,
        now: Timestamp,
    ) -> Result<()> {
        self.0.commit_unsynced(|| {
            let sql = "UPDATE parks SET probing = 0, due_at = ?2, planned_at = ?3 WHERE token = ?1";
            self.0.write(sql, (token, to_sql_time(next_due), to_sql_time(now)))?;
            Trail(self.0).add(token, &format!("probe skipped: {reason}"), now)
        })
    }

    pub fn postpone(&self, token: &str, next_due: Timestamp) -> Result<()> {
        let sql = "UPDATE parks SET probing = 0, due_at = ?2 WHERE token = ?1";
        self.0.write_unsynced(sql, (token, to_sql_time(next_due)))
    }
}
