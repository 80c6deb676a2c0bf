//! How conversations change hands. `state != 'done'` is spelled out so that SQLite sees its index.

use jiff::{SignedDuration, Timestamp};
use rusqlite::Params;

use super::{ConversationRow, Conversations, Database, State, to_sql_time};
use crate::{Error, HostLock, Result, host_of};

const HAS_OPEN_PARK: &str =
    "EXISTS (SELECT 1 FROM parks WHERE conversation = conversations.id AND outcome IS NULL)";
/// Long enough for a host to notice that it has lost a park, and to stop its probe with grace.
const PROBE_HANDOVER: SignedDuration = SignedDuration::from_secs(12);

const BATCH: usize = 256;

pub struct Owners<'a>(pub(super) &'a Database);

impl Owners<'_> {
    /// Makes `host` the owner, and lifts a hold. Refused while another owner lives, unless that is
    /// a background host with nothing to do for it. A plain conversation comes to belong to the
    /// host's key.
    pub fn claim(&self, id: &str, host: &HostLock, now: Timestamp) -> Result<ConversationRow> {
        self.0.commit_unsynced(|| {
            let row = Conversations(self.0).unlocked(id)?;
            if let Some(owner) = self.0.hosts().live_owner(&row).filter(|&it| it != host.id())
            {
                let gives_way = host_of(owner).1.is_background() && !host.role.is_background();
                if !gives_way || row.state == State::Running {
                    return Err(Error::Owned(row.id));
                }
                let sql = "UPDATE parks SET due_at = ?2 WHERE conversation = ?1 AND probing";
self.0.write(sql, (id, to_sql_time(now + PROBE_HANDOVER)))?;
            }
            self.0.execute(
                "UPDATE conversations SET owner = ?2, on_hold = 0, unseen = ?3, key_id = nullif(?4, '')
                 WHERE id = ?1",
                (id, host.id(), host.role.is_background(), self.0.cipher.key_id()),
            )?;
            Conversations(self.0).get(id)
        })
    }

    /// The other hosts that have an unfinished conversation, at one seek each.
    fn other_owners(&self, host: &HostLock) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE owners (name) AS (
                       VALUES ('')
                       UNION ALL SELECT (
                           SELECT min(owner) FROM conversations WHERE state != 'done' AND owner > name
                       ) FROM owners WHERE name IS NOT NULL
                   ) SELECT name FROM owners WHERE name NOT IN ('', ?1)";
        self.0.rows(sql, [host.id()], |row| Ok(row.get(0)?))
    }

    /// Takes over what is parked or was cut off, and has no live owner. Says how many.
    pub fn claim_ownerless(&self, host: &HostLock) -> Result<usize> {
        for dead in self.other_owners(host)?.iter().filter(|id| !self.0.hosts().is_alive(id)) {
            self.update_in_batches("owner = NULL", "owner = ?1 AND state != 'done'", [dead])?;
        }
        let ownerless = format!(
            "owner IS NULL AND state != 'done' AND NOT on_hold AND trashed_at IS NULL
             AND (key_id != ?1) IS NOT TRUE AND (state IN ('running', 'parked') OR {HAS_OPEN_PARK}
                  OR state = 'blocked' AND deadline IS NOT NULL)"
        );
        let any = format!("SELECT 1 FROM conversations WHERE {ownerless}");
        if !self.0.exists(&any, [self.0.cipher.key_id()])? {
            return Ok(0);
        }
        let change = "owner = ?2, unseen = 1, key_id = nullif(?1, '')";
        self.update_in_batches(change, &ownerless, (self.0.cipher.key_id(), host.id()))
    }

    /// SQLite keeps in memory each page that one statement changes, and the process would never
    /// give that memory back. `change` must end `condition`. Says how many it changed.
    fn update_in_batches(
        &self,
        change: &str,
        condition: &str,
        params: impl Params + Copy,
    ) -> Result<usize> {
        let sql = format!(
            "UPDATE conversations SET {change}
             WHERE rowid IN (SELECT rowid FROM conversations WHERE {condition} LIMIT {BATCH})"
        );
        let mut total = 0;
        loop {
            let changed = self.0.commit_unsynced(|| self.0.execute(&sql, params))?;
            total += changed;
            if changed < BATCH {
                return Ok(total);
            }
        }
    }

    /// Gives a conversation to a background host. A pending call counts as a step, so that the
    /// new owner looks at it and tells the user.
    pub fn hand_over(&self, id: &str, from: &HostLock, to: &str) -> Result<()> {
        self.0.write(
            "UPDATE conversations SET owner = ?3, unseen = 1,
                 state = iif(state IN ('blocked', 'failed'), 'running', state)
             WHERE id = ?1 AND owner = ?2",
            (id, from.id(), to),
        )
    }

    /// Has the owner look at a failed conversation again.
    pub fn make_ready(&self, id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET state = 'running' WHERE id = ?1 AND state = 'failed'";
        self.0.write(sql, [id])
    }

    /// The host's conversations that have steps to take, the one that waited longest first.
    pub fn running_under(&self, host: &HostLock, most: u32) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE owner = ?1 AND state != 'done'
                   AND state = 'running' ORDER BY updated_at LIMIT ?2";
        Conversations(self.0).select(sql, (host.id(), most))
    }

    /// Of the host's unfinished conversations, the one whose deadline comes first.
    pub fn first_to_time_out(&self, host: &HostLock) -> Result<Option<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE owner = ?1 AND deadline IS NOT NULL
                   AND state != 'done' ORDER BY deadline LIMIT 1";
        Ok(Conversations(self.0).select(sql, [host.id()])?.pop())
    }

    pub fn unfinished_under(&self, host: &HostLock) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE owner = ?1 AND state != 'done'";
        Conversations(self.0).select(sql, [host.id()])
    }

    /// A failed conversation counts only while a park may still wake it.
    pub fn owns_unfinished(&self, host: &HostLock) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations WHERE owner = ?1 AND state != 'done'
                   AND (state != 'failed' OR EXISTS (
                       SELECT 1 FROM parks WHERE conversation = id AND outcome IS NULL AND NOT is_stuck
                   ))";
        self.0.exists(sql, [host.id()])
    }

    /// Gives a conversation up, unless it has steps to take or an open park. A background host
    /// also keeps one with a pending call, since only it may have the secrets to run that.
    pub fn release_if_at_rest(&self, id: &str, host: &HostLock) -> Result<()> {
        let sql = format!(
            "UPDATE conversations SET owner = NULL WHERE id = ?1 AND owner = ?2
             AND state != 'running' AND NOT (?3 AND state = 'blocked') AND NOT {HAS_OPEN_PARK}"
        );
        self.0.write_unsynced(&sql, (id, host.id(), host.role.is_background()))
    }

    /// Gives a conversation up so that nothing carries it on until the user says so.
    pub fn hold(&self, id: &str, host: &HostLock) -> Result<()> {
        let sql = "UPDATE conversations SET owner = NULL, on_hold = 1 WHERE id = ?1 AND owner = ?2";
        self.0.write(sql, (id, host.id()))
    }
}
