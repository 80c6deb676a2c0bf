//! What to do next, decided from the log alone.

use crate::{
    Call, CallState, Output, Reason, Terms, Transcript, Wake,
    caps::Check,
    history::{INTERRUPTED, NOT_RUN_AFTER_WORDS},
};

#[derive(Debug, PartialEq)]
pub enum Step<'a> {
    AskModel(&'a Terms),
    /// Tell the model that it repeats a failing call.
    Remind,
    /// Give the user's queued words their place in the history.
    Hear,
    Fail(Reason),
    /// Judge the call, and run it if it may run. `approved` says that the user said yes to it.
    Run {
        call: &'a Call,
        terms: &'a Terms,
        approved: bool,
    },
    /// The call is answered without running.
    Answer {
        call: &'a Call,
        output: Output,
    },
    /// Run the task's check, unless it `was_started` before a crash.
    Check {
        command: &'a str,
        terms: &'a Terms,
        was_started: bool,
    },
    Resume {
        wake: &'a Wake,
        terms: &'a Terms,
    },
    Wait,
    Idle,
}

impl Transcript {
    /// A new prompt, a wake and a restart after a crash all go through here.
    pub fn next_step(&self) -> Step<'_> {
        let Some(task) = self.tasks.get(self.active) else { return Step::Idle };
        let terms = &task.terms;
        match self.open_call() {
            _ if self.owes_timeout => Step::Fail(Reason::Timeout),
            _ if self.is_question_overtaken() => self.step_at_rest(),
            Some((call, CallState::Proposed | CallState::Approved)) if self.has_unheard_words() => {
                Step::Answer { call, output: Output::error(NOT_RUN_AFTER_WORDS) }
            }
            Some((call, CallState::Proposed)) => Step::Run { call, terms, approved: false },
            Some((call, CallState::Approved)) => Step::Run { call, terms, approved: true },
            // It may have taken effect before the crash, so it never runs again.
            Some((call, CallState::Started)) => {
                Step::Answer { call, output: Output::error(INTERRUPTED) }
            }
            _ if self.has_unheard_words() && self.wake_of_parked_call().is_none() => Step::Hear,
            None if self.awaits_model && self.served.is_none() => {
                match task.setbacks.reason_to_fail().or(task.reached_cap()) {
                    Some(reason) => Step::Fail(reason),
                    None if task.setbacks.needs_reminder() => Step::Remind,
                    None => Step::AskModel(terms),
                }
            }
            _ => match self.check.zip(terms.caps.check.as_deref()) {
                Some((check, command)) => {
                    Step::Check { command, terms, was_started: check == Check::Started }
                }
                None => self.step_at_rest(),
            },
        }
    }

    fn step_at_rest(&self) -> Step<'_> {
        let next = self.wake_of_parked_call().or(self.wakes.front()).and_then(|wake| {
            let task = self.tasks.get(*self.parks.get(&wake.token)?)?;
            Some(Step::Resume { wake, terms: &task.terms })
        });
        next.unwrap_or(if self.parks.is_empty() { Step::Idle } else { Step::Wait })
    }
}
