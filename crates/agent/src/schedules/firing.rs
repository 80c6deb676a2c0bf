//! One slot, from its gate to its conversation.

use jiff::Timestamp;

use super::{Schedule, SlotResult, catalog::Schedules, gate};
use crate::{Error, Result, conversation::Draft};

/// All that may be slow is done by now, so that the transaction is short.
enum Readiness<'h> {
    Ready(Box<Draft<'h>>),
    Not(SlotResult),
}

impl<'h> Schedules<'h> {
    /// Fires it now, also if it is paused, and leaves its slots as they are. Gives it as it then is.
    pub async fn run(&self, name: &str, despite_gate: bool) -> Result<Schedule> {
        self.check_is_user()?;
        self.fire(self.get(name)?, None, despite_gate).await?;
        self.get(name)
    }

    /// Counts the result of its latest run, and fires it if it has a slot by `time`.
    pub(crate) async fn attend_to(
        &self,
        name: &str,
        time: Timestamp,
    ) -> Result<Option<SlotResult>> {
        let schedule = self.host.retry_while_busy(|| self.get(name)).await?;
        match schedule.next_run().filter(|&slot| slot <= time) {
            Some(slot) => self.fire(schedule, Some(slot), false).await,
            None => self.host.retry_while_busy(|| self.change(name, |_| Ok(None))).await,
        }
    }

    /// `None` if the slot was taken away while its gate ran.
    async fn fire(
        &self,
        mut before: Schedule,
        slot: Option<Timestamp>,
        despite_gate: bool,
    ) -> Result<Option<SlotResult>> {
        let host = self.host;
        let mut readiness = match self.unfinished_run(&before)? {
            Some(_) => Readiness::Not(SlotResult::Skipped),
            None => (self.prepare(&mut before, despite_gate).await)
                .unwrap_or_else(|error| Readiness::Not(SlotResult::Failed(error.to_string()))),
        };
        let mut record = |schedule: &mut Schedule| {
            let now = host.clock.now();
            if let Some(slot) = slot {
                if schedule.next_run() != Some(slot) {
                    return Ok(None);
                }
                // Counted from now, so that missed slots fire as one.
                schedule.plan_from(host, now.max(slot));
            }
            let is_overtaken = schedule.conversation != before.conversation
                || self.unfinished_run(schedule)?.is_some();
            let result = match &mut readiness {
                _ if is_overtaken => SlotResult::Skipped,
                Readiness::Not(result) => result.clone(),
                Readiness::Ready(draft) => {
                    (schedule.conversation, schedule.awaits_result) = (Some(draft.record()?), true);
                    SlotResult::Started
                }
            };
            if let SlotResult::Started | SlotResult::NotMet(_) = result {
                schedule.baseline.clone_from(&before.baseline);
            }
            schedule.note(result.clone(), now);
            Ok(Some(result))
        };
        host.retry_while_busy(|| self.change(&before.name, &mut record)).await
    }

    /// Leaves in `schedule` what the gate's next check is to compare with.
    async fn prepare(&self, schedule: &mut Schedule, despite_gate: bool) -> Result<Readiness<'h>> {
        let (host, task) = (self.host, &schedule.task);
        if !task.directory().is_dir() {
            let directory = task.directory();
            return Err(Error::setting(format!("its directory {} is gone", directory.display())));
        }
        let mut notice = None;
        if let Some(gate) = &schedule.gate {
            let check = gate::check(host, gate, schedule.baseline.clone(), task).await?;
            notice = Some(gate::report(gate, &check));
            let fires = check.holds || despite_gate;
            schedule.baseline = check.next_baseline(fires);
            if !fires {
                return Ok(Readiness::Not(SlotResult::NotMet(check.seen.summary())));
            }
        }
        Ok(Readiness::Ready(Box::new(task.draft(host, notice)?)))
    }
}
