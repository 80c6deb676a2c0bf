//! The table of parks, open and ended.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rusqlite::{Params, Row};
use scheduler::Outcome;
use serde::de::DeserializeOwned;
use transcript::{Entry, Wake};

use super::{
    Conversations, Database, Log, Signals, State, Trail, awaited_by, from_sql_time, the_one,
    to_sql_time,
};
use crate::{Error, HostLock, Park, Result, Snapshots, Subject};

pub struct Parks<'a>(pub(super) &'a Database);

impl Parks<'_> {
    /// Belongs in one transaction with the entry that records the park.
    pub fn insert(&self, park: &Park, owner: &HostLock) -> Result<()> {
        self.0.write(
            "INSERT INTO parks (token, job_id, conversation, owner, plan, created_at, due_at,
                                outcome, ended_at, polls, planned_at, signal)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?6, ?11)",
            (
                &park.token,
                &park.job_id,
                &park.conversation,
                owner.id(),
                self.0.cipher.encrypt(&park.plan)?,
                to_sql_time(park.created_at),
                to_sql_time(park.due_at),
                park.ended.map(|(outcome, _)| outcome.to_string()),
                park.ended.map(|(_, at)| to_sql_time(at)),
                matches!(park.plan.wait.work(), scheduler::Work::Poll(_)),
                awaited_by(park),
            ),
        )
    }

    pub fn move_to(&self, token: &str, conversation: &str) -> Result<()> {
        Signals(self.0).follow_park(token, conversation)?;
        self.0.write("UPDATE parks SET conversation = ?2 WHERE token = ?1", (token, conversation))
    }

    pub fn knows(&self, token: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM parks WHERE token = ?1", [token])
    }

    /// Needs no key, and works on any later schema.
    pub fn is_open(&self, token: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM parks WHERE token = ?1 AND outcome IS NULL", [token])
    }

    pub fn any_of(&self, conversation: &str) -> Result<bool> {
        self.0.exists("SELECT 1 FROM parks WHERE conversation = ?1", [conversation])
    }

    pub fn has_open(&self, conversation: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM parks WHERE conversation = ?1 AND outcome IS NULL";
        self.0.exists(sql, [conversation])
    }

    /// By its job's id or a prefix of its token. An open park goes before ended ones.
    pub fn find(&self, name: &str) -> Result<Park> {
        let get = |token: &str| {
            self.0.first("SELECT * FROM parks WHERE token = ?1", [token], |row| self.read_park(row))
        };
        if let Some(park) = get(name)? {
            return Ok(park);
        }
        let mut tokens = self.tokens_for(name, true)?;
        if tokens.is_empty() {
            tokens = self.tokens_for(name, false)?;
        }
        get(&the_one(tokens, Subject::Park, name)?)?
            .ok_or_else(|| Error::Unknown { kind: Subject::Park, name: name.to_owned() })
    }

    /// Of the open or of the ended parks, those that a job's id or a prefix stands for.
    pub fn tokens_for(&self, name: &str, is_open: bool) -> Result<Vec<String>> {
        let sql = "SELECT token FROM parks WHERE (outcome IS NULL) = ?2
                   AND (job_id = ?1 OR token >= ?1 AND token < ?1 || x'7f') ORDER BY created_at";
        self.0.values(sql, (name, is_open))
    }

    /// All but the [unreadable ones](Self::unreadable).
    pub fn all(&self) -> Result<Vec<Park>> {
        self.select_readable("TRUE", ())
    }

    pub fn open(&self) -> Result<Vec<Park>> {
        self.select_readable("outcome IS NULL", ())
    }

    /// Fails if one is damaged, because the conversation would wait for it in vain.
    pub fn open_of(&self, conversation: &str) -> Result<Vec<Park>> {
        let sql = Self::query("conversation = ?1 AND outcome IS NULL");
        self.0.rows(&sql, [conversation], |row| self.read_park(row))
    }

    pub fn open_under(&self, host: &HostLock) -> Result<Vec<Park>> {
        self.select_readable("parks.owner = ?1 AND outcome IS NULL", [host.id()])
    }

    /// The snapshots, also in `go_folder`, whose parks the journal does not know.
    pub fn foreign_files(
        &self,
        snapshots: &Snapshots<'_>,
        go_folder: Option<&Path>,
    ) -> Result<Vec<PathBuf>> {
        let mut files = BTreeMap::new();
        for (token, path) in snapshots.list(go_folder) {
            if !self.knows(&token)? {
                files.entry(token).or_insert(path);
            }
        }
        Ok(files.into_values().collect())
    }

    /// Of all that ever ask about one park, at most one gets `true`, and may start its command.
    pub fn claim_run(&self, token: &str, supervisor: &HostLock, now: Timestamp) -> Result<bool> {
        let sql = "UPDATE parks SET supervisor = ?2
                   WHERE token = ?1 AND supervisor IS NULL AND outcome IS NULL";
        self.0.commit(|| {
            let won = self.0.execute(sql, (token, supervisor.id()))? == 1;
            if won {
                let line = format!("started by process {}", std::process::id());
                Trail(self.0).add(token, &line, now)?;
            }
            Ok(won)
        })
    }

    /// Ends a park and puts its outcome in the log, as one transaction. Of several callers that
    /// race, exactly one gets `true`.
    pub fn end(
        &self,
        park: &Park,
        outcome: Outcome,
        report: String,
        words: Option<String>,
        now: Timestamp,
    ) -> Result<bool> {
        self.0.commit(|| {
            let conversation = Conversations(self.0).unlocked(&park.conversation)?;
            let sql = "UPDATE parks SET outcome = ?2, ended_at = ?3, probing = 0
                       WHERE token = ?1 AND outcome IS NULL";
            if self.0.execute(sql, (&park.token, outcome.to_string(), to_sql_time(now)))? == 0 {
                return Ok(false);
            }
            let cancelled = outcome == Outcome::Cancelled;
            // A cancelled wait of another agent's has a turn too, in which its notice is sent.
            let has_turn = !cancelled || conversation.served;
            let state = match conversation.state {
                State::Parked | State::Failed if has_turn => State::Running,
                State::Parked if !self.has_open(&conversation.id)? => State::Done,
                state => state,
            };
            let (token, failure) = (park.token.clone(), park.failure(outcome));
            let wake =
                Wake { token, outcome: outcome.to_string(), report, cancelled, failure, words };
            Log(self.0).extend(&conversation, &[Entry::Woke(wake)], state, now)?;
            Trail(self.0).add(&park.token, &format!("ended: {outcome}"), now)?;
            Ok(true)
        })
    }

    /// Says whether there was one. Refused inside a transaction, because a rollback would leave
    /// the park open without its snapshot.
    pub fn remove_snapshot(&self, snapshots: &Snapshots<'_>, park: &Park) -> Result<bool> {
        if self.0.sqlite.is_autocommit() { snapshots.remove(park) } else { Err(Error::Uncommitted) }
    }

    /// Removes an ended park and its trail.
    pub fn forget(&self, token: &str) -> Result<()> {
        self.0.write("DELETE FROM parks WHERE token = ?1 AND outcome IS NOT NULL", [token])
    }

    pub(super) fn query(condition: &str) -> String {
        let tables = "parks JOIN conversations ON id = conversation";
        format!("SELECT parks.* FROM {tables} WHERE {condition} ORDER BY created_at")
    }

    fn select_readable(&self, condition: &str, params: impl Params) -> Result<Vec<Park>> {
        let read = |row: &Row<'_>| match self.read_park(row) {
            Err(Error::Locked { .. } | Error::DamagedPark { .. }) => Ok(None),
            park => park.map(Some),
        };
        Ok(self.0.rows(&Self::query(condition), params, read)?.into_iter().flatten().collect())
    }

    /// Its conversation is not locked, so a record that does not decrypt is damaged too.
    fn read_record<T: DeserializeOwned>(&self, row: &Row<'_>, column: &str) -> Result<T> {
        self.0.decrypted(row, column).or_else(|error| {
            let cause = match error {
                Error::Record(flaw) => flaw.to_string(),
                Error::Locked { .. } => "it does not decrypt".to_owned(),
                other => return Err(other),
            };
            Err(Error::DamagedPark { token: row.get("token")?, cause })
        })
    }

    pub(super) fn read_park(&self, row: &Row<'_>) -> Result<Park> {
        let outcome = row.get::<_, Option<String>>("outcome")?;
        let outcome = outcome.map(|name| name.parse().unwrap_or(Outcome::Error));
        let conversation: String = row.get("conversation")?;
        Ok(Park {
            token: row.get("token")?,
            job_id: row.get("job_id")?,
            conversation: Conversations(self.0).unlocked(&conversation)?.id,
            plan: self.read_record(row, "plan")?,
            created_at: from_sql_time(row.get("created_at")?),
            due_at: from_sql_time(row.get("due_at")?),
            probing: row.get("probing")?,
            supervisor: row.get("supervisor")?,
            probes: row.get("probes")?,
            last_probe: self.read_record(row, "last_probe")?,
            ended: outcome.zip(row.get::<_, Option<i64>>("ended_at")?.map(from_sql_time)),
        })
    }
}
