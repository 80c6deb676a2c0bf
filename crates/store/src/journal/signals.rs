//! Signals, and which parks they go to.
//!
//! To deliver one only makes its park due. That needs no key, and a host ends the park as it would
//! a timer.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use platform::{path, text::hex};
use scheduler::Work;
use sha2::{Digest, Sha256};

use super::{ConversationRow, Conversations, Database, Journal, Trail, to_sql_time};
use crate::{Park, Result};

/// Longer than two of the longest waits, which a task may go through before it parks for a signal.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);
const KEPT_OF_ONE_NAME: u32 = 1000;

/// Whom a signal is for.
pub enum Audience {
    Project(PathBuf),
    Conversation(String),
    Everyone,
}

pub struct Signals<'a>(pub(super) &'a Database);

impl Journal {
    pub fn signals(&self) -> Signals<'_> {
        Signals(&self.db)
    }
}

impl Signals<'_> {
    /// Delivers it to one park of each conversation that waits for it and `is_included`, and gives
    /// their tokens.
    pub fn send(
        &self,
        name: &str,
        data: &str,
        audience: &Audience,
        mut is_included: impl FnMut(&ConversationRow) -> bool,
        now: Timestamp,
    ) -> Result<Vec<String>> {
        let (directory, conversation) = match audience {
            Audience::Project(directory) => (Some(path::to_bytes(directory)), None),
            Audience::Conversation(id) => (None, Some(id)),
            Audience::Everyone => (None, None),
        };
        let data = (!data.is_empty()).then(|| self.0.cipher.encrypt(&data)).transpose()?;
        let (name, sent_at) = (digest(name), to_sql_time(now));
        self.0.commit(|| {
            let sql = "INSERT INTO signals (name, directory, conversation, sent_at, data)
                       VALUES (?1, ?2, ?3, ?4, ?5)";
            self.0.write(sql, (&name, directory, conversation, sent_at, data))?;
            let signal = self.0.sqlite.last_insert_rowid();
            // A park that is due has had a signal already, or is past its deadline.
            let sql = "SELECT token, conversation, min(created_at) FROM parks
                       WHERE signal = ?1 AND outcome IS NULL AND due_at > ?2 GROUP BY conversation";
            let waiting: Vec<(String, String)> =
                self.0.rows(sql, (&name, sent_at), |row| Ok((row.get(0)?, row.get(1)?)))?;
            let mut reached = Vec::new();
            for (token, conversation) in waiting {
                let row = Conversations(self.0).get(&conversation)?;
                if is_included(&row) {
                    self.deliver(signal, &row, &token)?;
                    reached.push(token);
                }
            }
            self.remove_old(&name, now)?;
            Ok(reached)
        })
    }

    /// Delivers to a new park the first signal `since` its task's prompt that its conversation has
    /// not had. Belongs in one transaction with the park's insertion.
    pub fn catch_up(
        &self,
        park: &Park,
        since: Timestamp,
        includes: impl Fn(&Audience, &ConversationRow) -> bool,
    ) -> Result<()> {
        let Some(name) = awaited_by(park) else { return Ok(()) };
        let sql =
            "SELECT id, directory, conversation FROM signals WHERE name = ?1 AND sent_at >= ?2
                   AND NOT EXISTS (SELECT 1 FROM deliveries WHERE signal = id AND conversation = ?3)
                   ORDER BY id";
        let kept = self.0.rows(sql, (name, to_sql_time(since), &park.conversation), |row| {
            let (id, directory, conversation): (i64, Option<Vec<u8>>, Option<String>) =
                row.try_into()?;
            let project = directory.map(|it| Audience::Project(path::from_bytes(it)));
            Ok((id, project.or(conversation.map(Audience::Conversation))))
        })?;
        let row = Conversations(self.0).get(&park.conversation)?;
        let is_for_it =
            |audience: &Option<_>| audience.as_ref().is_none_or(|it| includes(it, &row));
        let Some((signal, _)) = kept.iter().find(|(_, audience)| is_for_it(audience)) else {
            return Ok(());
        };
        self.deliver(*signal, &row, &park.token)?;
        Trail(self.0).add(&park.token, "its signal had come already", park.created_at)
    }

    pub fn has_come(&self, token: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM deliveries WHERE token = ?1", [token])
    }

    /// Empty if the park's signal has none.
    pub fn data_for(&self, token: &str) -> Result<String> {
        let sql = "SELECT data FROM signals JOIN deliveries ON id = signal WHERE token = ?1";
        Ok(self.0.record(sql, [token])?.flatten().unwrap_or_default())
    }

    /// The unfinished conversations under a key that this process lacks.
    pub fn locked_tasks(&self) -> Result<Vec<ConversationRow>> {
        let sql = "SELECT * FROM conversations WHERE state != 'done' AND key_id NOT IN ('', ?1)";
        Conversations(self.0).select(sql, [self.0.cipher.key_id()])
    }

    /// The conversation that a park moves to has had whatever signals its former one has.
    pub(super) fn follow_park(&self, token: &str, conversation: &str) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO deliveries SELECT signal, ?2, token FROM deliveries
                   WHERE conversation = (SELECT conversation FROM parks WHERE token = ?1)";
        self.0.write(sql, (token, conversation))
    }

    fn deliver(&self, signal: i64, to: &ConversationRow, token: &str) -> Result<()> {
        self.0.write("INSERT INTO deliveries VALUES (?1, ?2, ?3)", (signal, &to.id, token))?;
        self.0.to_wake.borrow_mut().extend(to.owner.clone());
        self.0.write("UPDATE parks SET due_at = 0 WHERE token = ?1", [token])
    }

    /// While no task is unfinished it removes all, since a later prompt's task gets none of them.
    fn remove_old(&self, name: &str, now: Timestamp) -> Result<()> {
        // A task that is kept in memory shows only as work.
        let has_tasks = self.0.exists("SELECT 1 FROM conversations WHERE state != 'done'", ())?
            || self.0.hosts().at_work().next().is_some();
        let cutoff = if has_tasks { now - KEPT_FOR } else { Timestamp::MAX };
        let sql = "DELETE FROM signals WHERE (sent_at < ?1 OR name = ?2 AND id <= (
                       SELECT id FROM signals WHERE name = ?2 ORDER BY id DESC LIMIT 1 OFFSET ?3
                   )) AND NOT EXISTS (
                       SELECT 1 FROM deliveries JOIN parks USING (token)
                       WHERE deliveries.signal = id AND outcome IS NULL
                   )";
        self.0.write(sql, (to_sql_time(cutoff), name, KEPT_OF_ONE_NAME))
    }
}

/// The digest of the name of the signal that it waits for.
pub(super) fn awaited_by(park: &Park) -> Option<String> {
    let Work::Signal(listener) = park.plan.wait.work() else { return None };
    Some(digest(&listener.name))
}

/// A sender with no key can work it out, and yet the name is not stored in the clear.
fn digest(name: &str) -> String {
    hex(&Sha256::digest(name))
}
