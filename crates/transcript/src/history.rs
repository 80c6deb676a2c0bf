//! The messages of a conversation, in a form that cannot hold a result without its call.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Call, Mode, Output, Reply};

// The model's answers for calls that the conversation moved past. They are part of the frozen
// prefix, so rewording one costs every open conversation its cache and its reasoning.
const NOT_RUN: &str = "not run: the conversation moved on. Call it again if it is still needed.";
pub(crate) const NOT_RUN_AFTER_PARK: &str =
    "not run: it came after a park in the same reply. Call it again if it is still needed.";
pub(crate) const NOT_RUN_AFTER_WORDS: &str =
    "not run: the user spoke first. Call it again if it is still needed.";
pub(crate) const INTERRUPTED: &str =
    "interrupted: it may or may not have run. Check its effects before you repeat it.";
pub(crate) const PARKED_ELSEWHERE: &str =
    "no longer parked here: its outcome will not come. Park again if it is still needed.";

/// What a session file held that chatcli has no use for. It is kept for the next save.
pub type Unknown = Option<Box<RawValue>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Note(Note),
    Round(Round),
}

/// A message on the user's side of the conversation.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub speaker: Speaker,
    pub text: String,
    /// Sent to the model after the text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub instructions: String,
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown: Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Speaker {
    User,
    /// The scheduler, or chatcli itself.
    Program,
    /// It stands in for this many earlier messages.
    Summary {
        of: usize,
    },
    /// A system message in a session file.
    System,
    /// A tool's result in a session file, whose call is missing.
    StrayResult,
}

/// A reply, and how far each of its calls has come.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Round {
    pub reply: Reply,
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unknown: Unknown,
    pub(crate) states: Vec<CallState>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum CallState {
    Proposed,
    Approved,
    Started,
    Parked { token: String },
    Answered(Output),
}

impl Message {
    /// Its text, if the user said it.
    pub fn words_of_user(&self) -> Option<&str> {
        match self {
            Self::Note(Note { speaker: Speaker::User, text, .. }) => Some(text),
            _ => None,
        }
    }

    pub fn is_summary(&self) -> bool {
        matches!(self, Self::Note(Note { speaker: Speaker::Summary { .. }, .. }))
    }

    /// How many messages this is in a session file, where each result counts as one.
    pub fn count(&self) -> usize {
        match self {
            Self::Note(_) => 1,
            Self::Round(round) => 1 + round.states.iter().filter_map(CallState::output).count(),
        }
    }
}

impl CallState {
    pub fn output(&self) -> Option<&Output> {
        match self {
            Self::Answered(output) => Some(output),
            _ => None,
        }
    }
}

impl Round {
    pub(crate) fn new(reply: Reply, mode: Mode) -> Self {
        Self { states: vec![CallState::Proposed; reply.calls.len()], reply, mode, unknown: None }
    }

    /// A round from a file, with a result for each call in order. A call that lacks one never runs.
    pub fn finished(
        reply: Reply,
        mode: Mode,
        results: Vec<Option<Output>>,
        unknown: Unknown,
    ) -> Self {
        let mut results = results.into_iter();
        let mut answer = || results.next().flatten().unwrap_or_else(|| Output::error(INTERRUPTED));
        let states = reply.calls.iter().map(|_| CallState::Answered(answer())).collect();
        Self { reply, mode, unknown, states }
    }

    pub fn calls(&self) -> impl Iterator<Item = (&Call, &CallState)> {
        self.reply.calls.iter().zip(&self.states)
    }

    /// Calls are taken in order, so this is the only one that can change.
    pub(crate) fn open_call(&self) -> Option<(&Call, &CallState)> {
        self.calls().find(|(_, state)| state.output().is_none())
    }

    /// Moves the open call to `next`, if that is the call named. Says whether it did.
    pub(crate) fn advance(&mut self, id: &str, next: CallState) -> bool {
        let mut calls = self.reply.calls.iter().zip(&mut self.states);
        match calls.find(|(_, state)| state.output().is_none()) {
            Some((call, state)) if call.id == id => *state = next,
            _ => return false,
        }
        true
    }

    pub(crate) fn skip_proposed(&mut self, reason: &str) {
        for state in self.states.iter_mut().filter(|state| **state == CallState::Proposed) {
            *state = CallState::Answered(Output::error(reason));
        }
    }

    /// Answers every call that is still open, so that another message can follow.
    pub(crate) fn close(&mut self) {
        for state in &mut self.states {
            *state = CallState::Answered(match state {
                CallState::Proposed | CallState::Approved => Output::error(NOT_RUN),
                CallState::Started => Output::error(INTERRUPTED),
                CallState::Parked { token } => Output::ok(format!(
                    "still parked (token {token}). Do not park for it again: its outcome will \
                     come later, in a message from the scheduler."
                )),
                CallState::Answered(_) => continue,
            });
        }
    }
}
