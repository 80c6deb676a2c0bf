//! Parks that are locked or damaged. They can be listed, and the damaged ones removed.

use jiff::Timestamp;
use rusqlite::Row;
use scheduler::Outcome;
use transcript::{Entry, Wake};

use super::{ConversationRow, Conversations, Log, Parks, Queues, State, from_sql_time};
use crate::{Error, Result};

const DISCARDED: &str = "The record of this park was damaged, and the user has removed it. What \
    it waited for may or may not have happened.";

/// What a list can show of a park without its plan.
pub struct UnreadablePark {
    pub token: String,
    pub job_id: String,
    pub conversation: ConversationRow,
    pub created_at: Timestamp,
    pub is_open: bool,
    /// What is wrong with its record. `None` if it is only locked.
    pub damage: Option<String>,
}

impl Parks<'_> {
    /// Those that [`Self::all`] leaves out.
    pub fn unreadable(&self) -> Result<Vec<UnreadablePark>> {
        self.select_unreadable("TRUE")
    }

    /// Those that [`Self::open`] leaves out.
    pub fn unreadable_open(&self) -> Result<Vec<UnreadablePark>> {
        self.select_unreadable("outcome IS NULL")
    }

    /// Removes a park without reading it. If it is open, its log records it as cancelled.
    pub fn discard(&self, token: &str, now: Timestamp) -> Result<()> {
        self.0.commit(|| {
            let sql = "SELECT conversation FROM parks WHERE token = ?1 AND outcome IS NULL";
            let Some(id) = self.0.value::<String>(sql, [token])? else { return self.forget(token) };
            let conversation = Conversations(self.0).unlocked(&id)?;
            let only_waits = conversation.state == State::Parked
                || conversation.state == State::Failed && Queues(self.0).has_stuck(&id)?;
            self.0.write("DELETE FROM parks WHERE token = ?1", [token])?;
            let state = match (only_waits, self.has_open(&id)?) {
                (true, true) => State::Parked,
                (true, false) => State::Done,
                (false, _) => conversation.state,
            };
            let wake = Wake {
                words: None,
                token: token.to_owned(),
                outcome: Outcome::Cancelled.to_string(),
                report: DISCARDED.to_owned(),
                cancelled: true,
                failure: None,
            };
            Log(self.0).extend(&conversation, &[Entry::Woke(wake)], state, now).map(drop)
        })
    }

    fn select_unreadable(&self, condition: &str) -> Result<Vec<UnreadablePark>> {
        let read = |row: &Row<'_>| {
            let damage = match self.read_park(row) {
                Ok(_) => return Ok(None),
                Err(Error::Locked { .. }) => None,
                Err(Error::DamagedPark { cause, .. }) => Some(cause),
                Err(error) => return Err(error),
            };
            Ok(Some(UnreadablePark {
                token: row.get("token")?,
                job_id: row.get("job_id")?,
                conversation: Conversations(self.0).get(&row.get::<_, String>("conversation")?)?,
                created_at: from_sql_time(row.get("created_at")?),
                is_open: row.get::<_, Option<String>>("outcome")?.is_none(),
                damage,
            }))
        };
        Ok(self.0.rows(&Self::query(condition), (), read)?.into_iter().flatten().collect())
    }
}
