//! The limits of a task, and the check that says whether it has succeeded.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{CutShort, Dollars, Output, Reason, Transcript, Usage, state::Task};

/// How often a failed check goes back to the model.
const CHECK_RETRIES: u32 = 3;

/// A stored format, like the entries that hold it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub max_cost: Option<Dollars>,
    /// Input and output together.
    pub max_tokens: Option<u64>,
    /// Wall time, waits included.
    pub timeout: Option<Duration>,
    /// A command that must succeed once the model has finished.
    pub check: Option<String>,
}

/// How far the check of the model's latest answer has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    Due,
    Started,
}

impl Caps {
    /// These caps, with `others` wherever these set none.
    pub fn or(self, others: Self) -> Self {
        Self {
            max_cost: self.max_cost.or(others.max_cost),
            max_tokens: self.max_tokens.or(others.max_tokens),
            timeout: self.timeout.or(others.timeout),
            check: self.check.or(others.check),
        }
    }

    /// The cap that `usage` has reached, if any.
    pub fn reached_by(&self, usage: Usage) -> Option<Reason> {
        let cost = self.max_cost.filter(|&cap| usage.cost_usd >= Some(cap));
        let tokens = self.max_tokens.filter(|&cap| usage.tokens() >= cap);
        cost.map(Reason::MaxCost).or(tokens.map(Reason::MaxTokens))
    }
}

impl Task {
    /// The cap that allows no further request, if any.
    pub(crate) fn reached_cap(&self) -> Option<Reason> {
        let check = (self.failed_checks > CHECK_RETRIES).then_some(Reason::Check);
        let turns = (self.turns >= self.terms.max_turns).then_some(Reason::MaxTurns(self.turns));
        check.or(self.terms.caps.reached_by(self.usage)).or(turns)
    }
}

impl Transcript {
    /// What the task at work has used, across its wakes, retries and compactions.
    pub fn task_usage(&self) -> Usage {
        self.tasks.get(self.active).map(|task| task.usage).unwrap_or_default()
    }

    /// The cap that ended the task at work, if it can go on under a higher one.
    pub fn ended_at_cap(&self) -> Option<Reason> {
        use Reason::{Check, MaxCost, MaxTokens, MaxTurns};
        match self.cut_short? {
            CutShort::Failed(cap @ (MaxTurns(_) | MaxCost(_) | MaxTokens(_) | Check)) => Some(cap),
            _ => None,
        }
    }

    pub(crate) fn spend(&mut self, usage: Usage) {
        self.usage += usage;
        if let Some(task) = self.tasks.get_mut(self.active) {
            task.usage += usage;
        }
    }

    /// A task that still has a park has not finished, whatever the model says meanwhile.
    pub(crate) fn expect_check(&mut self) {
        let has_check = self.active_terms().is_some_and(|terms| terms.caps.check.is_some());
        let has_finished = !self.awaits_model && !self.parks.values().any(|&it| it == self.active);
        self.check = (has_check && has_finished).then_some(Check::Due);
    }

    pub(crate) fn end_check(&mut self, output: Output) {
        let (Some(_), Some(task)) = (self.check.take(), self.tasks.get_mut(self.active)) else {
            return;
        };
        if let Some(command) = task.terms.caps.check.as_ref().filter(|_| output.is_error) {
            let notice = format!(
                "The task is not done until the user's check passes, and it failed. Mend the \
                 cause, then finish again.\n$ {command}\n{}",
                output.text
            );
            task.failed_checks += 1;
            self.awaits_model = true;
            self.notice(&notice);
        }
    }

    pub(crate) fn raise(&mut self, caps: Caps, max_turns: Option<u32>) {
        let Some(task) = self.tasks.get_mut(self.active) else { return };
        if caps.check.is_some() {
            task.failed_checks = 0;
        }
        task.terms.caps = caps.or(task.terms.caps.clone());
        task.terms.max_turns = max_turns.unwrap_or(task.terms.max_turns);
        if self.ended_at_cap().is_some() {
            (self.cut_short, self.awaits_model) = (None, true);
        }
    }
}
