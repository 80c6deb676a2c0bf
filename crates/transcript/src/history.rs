//! The messages of a conversation, in a form that cannot hold a result without its call.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Call, Image, Mode, Output, Reply};

// The model's answers for calls that the conversation moved past. They are part of the frozen
// prefix, so rewording one costs every open conversation its cache and its reasoning.
pub(crate) const NOT_RUN: &str =
    "not run: the conversation moved on. Call it again if it is still needed.";
pub(crate) const NOT_RUN_AFTER_PARK: &str =
    "not run: it came after a park in the same reply. Call it again if it is still needed.";
pub(crate) const REFUSED: &str = "not run: the user refused it.";
pub(crate) const NOT_RUN_AFTER_WAKE: &str =
    "not run: a park ended before the user had answered. Call it again if it is still needed.";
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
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

impl Note {
    pub fn new(speaker: Speaker, text: String, mode: Mode) -> Self {
        Self { speaker, text, instructions: String::new(), images: Vec::new(), mode, unknown: None }
    }
}

impl Message {
    pub fn images(&self) -> impl DoubleEndedIterator<Item = &Image> {
        let (attached, states): (&[_], &[_]) = match self {
            Self::Note(note) => (&note.images, &[]),
            Self::Round(round) => (&[], &round.states),
        };
        let outputs = states.iter().filter_map(CallState::output);
        attached.iter().chain(outputs.flat_map(|output| &output.images))
    }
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
    pub(crate) fn is_pending(&self) -> bool {
        matches!(self, Self::Proposed | Self::Approved | Self::Started)
    }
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

    /// Calls are taken in order. Once all have been taken, the first that is parked.
    pub(crate) fn open_call(&self) -> Option<(&Call, &CallState)> {
        let parked = || self.calls().find(|(_, state)| state.output().is_none());
        self.calls().find(|(_, state)| state.is_pending()).or_else(parked)
    }

    /// With their tokens.
    pub(crate) fn parked_calls(&self) -> impl Iterator<Item = (&Call, &str)> {
        self.calls().filter_map(|(call, state)| match state {
            CallState::Parked { token } => Some((call, token.as_str())),
            _ => None,
        })
    }

    /// Moves the call named to `next`, if it is the open one or is parked. Says whether it did.
    pub(crate) fn advance(&mut self, id: &str, next: CallState) -> bool {
        let is_open = self.open_call().is_some_and(|(call, _)| call.id == id);
        match self.reply.calls.iter().zip(&mut self.states).find(|(call, _)| call.id == id) {
            Some((_, state)) if is_open || matches!(state, CallState::Parked { .. }) => {
                *state = next;
                true
            }
            _ => false,
        }
    }

    /// Answers the calls that have yet to be taken, but for those in `spared`.
    pub(crate) fn skip_pending(&mut self, reason: &str, spared: &[String]) {
        for (call, state) in self.reply.calls.iter().zip(&mut self.states) {
            if state.is_pending() && !spared.contains(&call.id) {
                let reason = if *state == CallState::Started { INTERRUPTED } else { reason };
                *state = CallState::Answered(Output::error(reason));
            }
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
