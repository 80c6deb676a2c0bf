//! Making, reading and changing schedules.

use jiff::Timestamp;
use store::{ConversationRow, State};

use super::{Schedule, SlotResult, Timing, gate};
use crate::{Error, Result, host::Host, settings::IN_TASK};

pub struct Schedules<'h> {
    pub(super) host: &'h Host,
}

impl Host {
    pub fn schedules(&self) -> Schedules<'_> {
        Schedules { host: self }
    }
}

impl Schedules<'_> {
    pub async fn add(&self, schedule: &Schedule) -> Result<()> {
        self.check_is_user()?;
        if schedule.next_slot.is_none() {
            return Err(Error::setting("the schedule would never fire: it has no time ahead"));
        }
        if let Some(gate) = &schedule.gate {
            gate::check_may_be_stored(self.host, gate, &schedule.task).await?;
        }
        Ok(self.host.journal.schedules().insert(schedule.row())?)
    }

    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.host.journal.schedules().names()?)
    }

    /// With the result of its latest run, if that has ended.
    pub fn get(&self, name: &str) -> Result<Schedule> {
        let mut schedule: Schedule = self.host.journal.schedules().get(name)?;
        schedule.follow_clock_back(self.host);
        if schedule.awaits_result {
            match self.latest_run(&schedule)? {
                Some(run) if is_unfinished(&run) => return Ok(schedule),
                Some(run) => schedule.note(self.result_of(&run), run.updated_at),
                None => {}
            }
            schedule.awaits_result = false;
        }
        Ok(schedule)
    }

    pub fn pause(&self, name: &str) -> Result<()> {
        self.change(name, |schedule| {
            schedule.is_paused = true;
            Ok(())
        })
    }

    /// The slots of the pause are not made up for, unless there is no other.
    pub fn resume(&self, name: &str) -> Result<()> {
        self.check_is_user()?;
        self.change(name, |schedule| {
            if schedule.is_paused {
                let now = self.host.clock.now();
                let is_missed = schedule.next_slot.is_some_and(|slot| slot <= now);
                if is_missed && !matches!(schedule.timing, Timing::At(_)) {
                    schedule.plan_from(self.host, now);
                }
                (schedule.is_paused, schedule.failures, schedule.owed_notice) = (false, 0, None);
            }
            Ok(())
        })
    }

    /// Its conversations stay, and one that is unfinished goes on.
    pub fn remove(&self, name: &str) -> Result<()> {
        Ok(self.host.journal.schedules().remove(name)?)
    }

    pub fn has_due_by(&self, time: Timestamp) -> Result<bool> {
        Ok(!self.due_by(time, 1)?.is_empty())
    }

    /// The first few that the daemon has work for by `time`, each with when that is.
    pub(crate) fn due_by(&self, time: Timestamp, most: u32) -> Result<Vec<(String, Timestamp)>> {
        let (stored, now) = (self.host.journal.schedules(), self.host.clock.now());
        let to_replan = stored.to_replan(now, most)?.into_iter().map(|name| (name, now));
        Ok(to_replan.chain(stored.due_by(time, most)?).collect())
    }

    pub fn has_daemon(&self) -> Result<bool> {
        Ok(self.host.journal.hosts().daemon()?.is_some())
    }

    /// The latest run, if it keeps the next from beginning.
    pub fn unfinished_run(&self, schedule: &Schedule) -> Result<Option<ConversationRow>> {
        Ok(self.latest_run(schedule)?.filter(is_unfinished))
    }

    /// Reads it and writes it back in one transaction, so that no change by another host is lost.
    pub(crate) fn change<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Schedule) -> Result<T>,
    ) -> Result<T> {
        let Host { journal, lock, .. } = self.host;
        journal.commit(|| {
            let mut schedule = self.get(name)?;
            let value = change(&mut schedule)?;
            journal.schedules().update(schedule.row(), lock)?;
            Ok(value)
        })
    }

    /// A schedule would let a task act after its end, with any permissions and no cap.
    pub(super) fn check_is_user(&self) -> Result<()> {
        match self.host.settings.get(IN_TASK) {
            None => Ok(()),
            Some(_) => Err(Error::setting(format!(
                "only the user starts schedules, and this is a task's command ({IN_TASK} is set)"
            ))),
        }
    }

    fn latest_run(&self, schedule: &Schedule) -> Result<Option<ConversationRow>> {
        let Some(id) = &schedule.conversation else { return Ok(None) };
        match self.host.journal.conversations().get(id) {
            Err(store::Error::Unknown { .. }) => Ok(None),
            row => Ok(Some(row?)),
        }
    }

    fn result_of(&self, run: &ConversationRow) -> SlotResult {
        match self.host.conversations().standing(run).failure {
            None => SlotResult::Done,
            Some(Error::Stopped | Error::Cancelled) => SlotResult::Stopped,
            Some(error) => SlotResult::Failed(error.to_string()),
        }
    }
}

fn is_unfinished(run: &ConversationRow) -> bool {
    !matches!(run.state, State::Done | State::Failed)
}
