//! What is stored of a schedule, and how its slots' results add up.

use std::iter;

use jiff::{Timestamp, fmt::temporal::DateTimePrinter, tz::TimeZone};
use scheduler::{Baseline, Gate};
use serde::{Deserialize, Serialize};
use store::ScheduleRow;

use super::Timing;
use crate::{conversation::Template, host::Host};

const FAILURES_BEFORE_PAUSE: u32 = 3;

/// A stored format.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub name: String,
    pub timing: Timing,
    /// `None` if the system's had no name, and then it is the system's again.
    #[serde(with = "jiff::fmt::serde::tz::optional")]
    pub zone: Option<TimeZone>,
    pub gate: Option<Gate>,
    /// What the gate saw at the last firing, or else at its first check.
    pub(super) baseline: Baseline,
    pub task: Template,
    pub is_paused: bool,
    /// `None` once it has no slot left.
    pub(super) next_slot: Option<Timestamp>,
    /// When `next_slot` was worked out.
    planned_at: Timestamp,
    pub last: Option<Slot>,
    /// The latest that it began.
    pub conversation: Option<String>,
    /// That conversation's result has yet to be counted.
    pub(super) awaits_result: bool,
    /// In a row.
    pub failures: u32,
    /// The cause of a pause that the user has yet to be told of.
    pub(crate) owed_notice: Option<String>,
}

/// What came of a slot, or of `schedule run`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slot {
    pub at: Timestamp,
    pub result: SlotResult,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SlotResult {
    Started,
    Done,
    Stopped,
    Failed(String),
    /// The run before was unfinished.
    Skipped,
    /// The gate did not hold, and saw this.
    NotMet(String),
}

impl Schedule {
    pub fn new(
        host: &Host,
        name: &str,
        timing: Timing,
        gate: Option<Gate>,
        task: Template,
    ) -> Self {
        let has_name = |zone: &TimeZone| DateTimePrinter::new().time_zone_to_string(zone).is_ok();
        let now = host.clock.now();
        Self {
            name: name.to_owned(),
            next_slot: timing.slot_after(now, &host.zone),
            planned_at: now,
            timing,
            zone: Some(host.zone.clone()).filter(has_name),
            gate,
            task,
            baseline: Baseline::default(),
            is_paused: false,
            last: None,
            conversation: None,
            awaits_result: false,
            failures: 0,
            owed_notice: None,
        }
    }

    /// It lies in the past if the slot was missed.
    pub fn next_run(&self) -> Option<Timestamp> {
        self.next_slot.filter(|_| !self.is_paused)
    }

    pub fn runs_ahead(&self, host: &Host) -> impl Iterator<Item = Timestamp> {
        let after = |slot: &Timestamp| self.slot_after(host, host.clock.now().max(*slot));
        iter::successors(self.next_run(), after)
    }

    pub(super) fn plan_from(&mut self, host: &Host, time: Timestamp) {
        (self.next_slot, self.planned_at) = (self.slot_after(host, time), time);
    }

    pub(super) fn follow_clock_back(&mut self, host: &Host) {
        let now = host.clock.now();
        if self.replan_before().is_some_and(|limit| now < limit) {
            self.plan_from(host, now);
        }
    }

    fn replan_before(&self) -> Option<Timestamp> {
        self.planned_at.checked_sub(self.timing.longest_step_back()?).ok()
    }

    fn slot_after(&self, host: &Host, time: Timestamp) -> Option<Timestamp> {
        self.timing.slot_after(time, self.zone.as_ref().unwrap_or(&host.zone))
    }

    pub(super) fn note(&mut self, result: SlotResult, at: Timestamp) {
        match &result {
            SlotResult::Done => self.failures = 0,
            SlotResult::Failed(cause) => {
                self.failures = self.failures.saturating_add(1);
                if self.failures >= FAILURES_BEFORE_PAUSE && !self.is_paused {
                    (self.is_paused, self.owed_notice) = (true, Some(cause.clone()));
                }
            }
            _ => {}
        }
        self.last = Some(Slot { at, result });
    }

    pub(super) fn row(&self) -> ScheduleRow<'_, Self> {
        let at_once = self.owed_notice.as_ref().map(|_| Timestamp::UNIX_EPOCH);
        ScheduleRow {
            name: &self.name,
            due_at: at_once.or(self.next_run()),
            run: self.conversation.as_deref().filter(|_| self.awaits_result),
            replan_before: self.replan_before(),
            body: self,
        }
    }
}
