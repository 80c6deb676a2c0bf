//! How a task notices that its model is getting nowhere.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use crate::{Call, Ending, Reason, Reply};

/// How often in a row the model is asked again, after each kind of reply that is no answer.
const RETRIES: [(Ending, u32, Reason); 3] = [
    (Ending::Empty, 1, Reason::EmptyReply),
    (Ending::BotchedCall, 2, Reason::BotchedCall),
    (Ending::CallCutOff, 2, Reason::TokenLimit),
];
const REMINDED_AT: u32 = 3;
const FAILS_AT: u32 = 6;

#[derive(Debug, Default)]
pub(crate) struct Setbacks {
    /// Counts for [`RETRIES`], since the last reply that called a tool.
    non_answers: [u32; RETRIES.len()],
    /// How often each call has failed with each error, since a file was last changed.
    failures: HashMap<u64, u32>,
    /// The highest of those counts in the latest round, until the model is reminded of it.
    repeats: u32,
    was_reminded: bool,
}

impl Setbacks {
    pub(crate) fn note_reply(&mut self, reply: &Reply) {
        self.repeats = 0;
        match RETRIES.iter().position(|&(ending, ..)| ending == reply.ending) {
            Some(kind) => self.non_answers[kind] += 1,
            None => self.non_answers = Default::default(),
        }
    }

    pub(crate) fn note_failure(&mut self, call: &Call, error: &str) {
        // Models write the same arguments in any order.
        let mut arguments = call.arguments.clone();
        arguments.sort_all_objects();
        let mut hasher = DefaultHasher::new();
        (&call.name, arguments.to_string(), error).hash(&mut hasher);
        let count = self.failures.entry(hasher.finish()).or_default();
        *count += 1;
        self.repeats = self.repeats.max(*count);
    }

    pub(crate) fn note_changed_file(&mut self) {
        *self = Self::default();
    }

    pub(crate) fn note_reminder(&mut self) {
        (self.repeats, self.was_reminded) = (0, true);
    }

    pub(crate) fn needs_reminder(&self) -> bool {
        self.repeats >= REMINDED_AT
    }

    pub(crate) fn reason_to_fail(&self) -> Option<Reason> {
        if self.was_reminded && self.repeats >= FAILS_AT {
            return Some(Reason::RepeatedFailure);
        }
        let mut kinds = RETRIES.iter().zip(self.non_answers);
        kinds.find_map(|(&(_, retries, reason), count)| (count > retries).then_some(reason))
    }
}
