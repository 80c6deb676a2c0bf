//! Parks: the jobs that end a conversation's waits.

use jiff::Timestamp;
use rusqlite::Row;
use scheduler::{Observation, Outcome, Wait};
use serde::{Deserialize, Serialize};
use transcript::{Entry, Mode, Wake};

use crate::{
    HostLock, Journal, Result, State,
    journal::{from_sql_time, the_one, to_sql_time},
    random_id,
};

#[derive(Clone)]
pub struct Park {
    pub token: String,
    pub job_id: String,
    pub conversation: String,
    pub plan: Plan,
    pub created_at: Timestamp,
    /// When the timer ends, or the next probe starts.
    pub due_at: Timestamp,
    pub probing: bool,
    /// The host that started its `for_exit` command.
    pub supervisor: Option<String>,
    pub probes: u32,
    pub last_probe: Option<Observation>,
    pub ended: Option<(Outcome, Timestamp)>,
}

/// What a park waits for, and who asked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub wait: Wait,
    pub call: String,
    pub mode: Mode,
    pub provider: String,
    pub model: String,
}

impl Park {
    pub fn new(conversation: &str, plan: Plan, now: Timestamp) -> Result<Self> {
        Ok(Self {
            token: random_id(16)?,
            job_id: random_id(8)?,
            conversation: conversation.to_owned(),
            due_at: plan.wait.first_due(now),
            plan,
            created_at: now,
            probing: false,
            supervisor: None,
            probes: 0,
            last_probe: None,
            ended: None,
        })
    }

    fn failure(&self, outcome: Outcome) -> Option<String> {
        let last = self.last_probe.as_ref();
        let has_failed = match outcome {
            Outcome::Exited => last.is_some_and(|last| !last.exited_with_zero()),
            other => matches!(other, Outcome::Failed | Outcome::Error),
        };
        has_failed.then(|| last.map(Observation::summary).unwrap_or_default())
    }

    /// Whether it has a `for_exit` command that its owner has not yet seen start.
    pub fn awaits_start(&self) -> bool {
        self.plan.wait.background().is_some() && (self.supervisor.is_none() || self.probing)
    }
}

impl Journal {
    /// Belongs in one [`Journal::commit`] with the entry that records the park.
    pub fn insert_park(&self, park: &Park, owner: &HostLock) -> Result<()> {
        self.execute(
            "INSERT INTO parks (token, job_id, conversation, owner, plan, created_at, due_at,
                                outcome, ended_at, polls, planned_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?6)",
            (
                &park.token,
                &park.job_id,
                &park.conversation,
                owner.id(),
                self.seal.close(&park.plan)?,
                to_sql_time(park.created_at),
                to_sql_time(park.due_at),
                park.ended.map(|(outcome, _)| outcome.to_string()),
                park.ended.map(|(_, at)| to_sql_time(at)),
                park.plan.wait.poll().is_some(),
            ),
        )
        .map(drop)
    }

    pub fn move_park(&self, token: &str, conversation: &str) -> Result<()> {
        let sql = "UPDATE parks SET conversation = ?2 WHERE token = ?1";
        self.execute(sql, (token, conversation)).map(drop)
    }

    pub fn knows_park(&self, token: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM parks WHERE token = ?1", [token])
    }

    /// By its job's id or a prefix of its token. An open park goes before ended ones.
    pub fn find_park(&self, name: &str) -> Result<Park> {
        let sql = "SELECT * FROM parks WHERE job_id = ?1 OR token >= ?1 AND token < ?1 || x'7f'
                   ORDER BY token != ?1, outcome IS NOT NULL LIMIT 2";
        let mut found = self.rows(sql, [name], |row| self.read_park(row))?;
        if found.first().is_some_and(|park| park.token == name) {
            found.truncate(1);
        } else if found.first().is_some_and(|park| park.ended.is_none()) {
            found.retain(|park| park.ended.is_none());
        }
        the_one(found, "park", name)
    }

    /// All but the [locked ones](Self::locked_parks).
    pub fn all_parks(&self) -> Result<Vec<Park>> {
        let sql = "SELECT parks.* FROM parks JOIN conversations ON id = conversation
                   WHERE (key_id != ?1) IS NOT TRUE ORDER BY created_at";
        self.rows(sql, [self.seal.key_id()], |row| self.read_park(row))
    }

    pub fn open_parks(&self) -> Result<Vec<Park>> {
        let sql = "SELECT parks.* FROM parks JOIN conversations ON id = conversation
                   WHERE outcome IS NULL AND (key_id != ?1) IS NOT TRUE ORDER BY created_at";
        self.rows(sql, [self.seal.key_id()], |row| self.read_park(row))
    }

    pub fn open_parks_of(&self, conversation: &str) -> Result<Vec<Park>> {
        let sql = "SELECT * FROM parks WHERE conversation = ?1 AND outcome IS NULL
                   ORDER BY created_at";
        self.rows(sql, [conversation], |row| self.read_park(row))
    }

    pub fn open_parks_under(&self, host: &HostLock) -> Result<Vec<Park>> {
        let sql = "SELECT * FROM parks WHERE owner = ?1 AND outcome IS NULL ORDER BY created_at";
        self.rows(sql, [host.id()], |row| self.read_park(row))
    }

    pub fn has_ever_parked(&self, conversation: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM parks WHERE conversation = ?1";
        self.exists(sql, [conversation])
    }

    /// Ends a park and puts its outcome in the log, as one transaction. Of several callers that
    /// race, exactly one gets `true`.
    pub fn end_park(
        &self,
        park: &Park,
        outcome: Outcome,
        report: String,
        now: Timestamp,
    ) -> Result<bool> {
        self.commit(|| {
            let conversation = self.unlocked(&park.conversation)?;
            let won = self.execute(
                "UPDATE parks SET outcome = ?2, ended_at = ?3, probing = 0
                 WHERE token = ?1 AND outcome IS NULL",
                (&park.token, outcome.to_string(), to_sql_time(now)),
            )? == 1;
            if !won {
                return Ok(false);
            }
            let cancelled = outcome == Outcome::Cancelled;
            if !cancelled {
                // If the log is damaged the park stays open, as its snapshot is the only sound copy.
                self.read_log(None, conversation.head, |_, _| {})?;
            }
            let state = match conversation.state {
                State::Parked | State::Failed if !cancelled => State::Running,
                State::Parked if self.open_parks_of(&conversation.id)?.is_empty() => State::Done,
                state => state,
            };
            let wake = Wake {
                token: park.token.clone(),
                outcome: outcome.to_string(),
                report,
                cancelled,
                failure: park.failure(outcome),
            };
            self.extend_log(&conversation, &[Entry::Woke(wake)], state, now)?;
            let seal = self.seal_for(&conversation.id)?;
            self.add_to_trail_under(&seal, &park.token, &format!("ended: {outcome}"), now)?;
            Ok(true)
        })
    }

    /// Removes an ended park and its trail.
    pub fn forget_park(&self, token: &str) -> Result<()> {
        self.execute("DELETE FROM parks WHERE token = ?1 AND outcome IS NOT NULL", [token])
            .map(drop)
    }

    fn read_park(&self, row: &Row<'_>) -> Result<Park> {
        let outcome = row.get::<_, Option<String>>("outcome")?;
        let outcome = outcome.map(|name| name.parse().unwrap_or(Outcome::Error));
        Ok(Park {
            token: row.get("token")?,
            job_id: row.get("job_id")?,
            conversation: self.unlocked(&row.get::<_, String>("conversation")?)?.id,
            plan: self.unsealed(row, "plan")?,
            created_at: from_sql_time(row.get("created_at")?),
            due_at: from_sql_time(row.get("due_at")?),
            probing: row.get("probing")?,
            supervisor: row.get("supervisor")?,
            probes: row.get("probes")?,
            last_probe: self.unsealed(row, "last_probe")?,
            ended: outcome.zip(row.get::<_, Option<i64>>("ended_at")?.map(from_sql_time)),
        })
    }
}
