//! What reaches a task from outside while it is at work: a stop, its deadline, and the user's words.

use std::mem;

use jiff::Timestamp;

use crate::{CutShort, Entry, Halt, Output, Reason, Speaker, Step, Transcript};

const NO_LONGER_PARKED: &str = "no longer parked: the task was stopped.";

impl Transcript {
    /// Whether a stop or a timeout has come since the last prompt.
    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    pub fn has_unheard_words(&self) -> bool {
        !self.told.is_empty()
    }

    /// The earliest of the times at which the unfinished tasks run out of time.
    pub fn deadline(&self) -> Option<Timestamp> {
        let is_at_work = !matches!(self.next_step(), Step::Idle | Step::Wait | Step::Resume { .. });
        let unfinished = self.awaiting_terms().chain(self.active_terms().filter(|_| is_at_work));
        unfinished.filter_map(|terms| terms.began_at?.checked_add(terms.caps.timeout?).ok()).min()
    }

    /// Whether `entry` must stay out of the log, because of what was appended while its writer was
    /// at work on it. Nothing takes a halted task further, and no call begins after the user's words.
    pub fn is_overtaken(&self, entry: &Entry, missed: &[Entry]) -> bool {
        let is_halted = self.is_halted || missed.iter().any(|it| matches!(it, Entry::Halted(_)));
        match entry {
            Entry::Asked(_) | Entry::Started { .. } | Entry::Parked { .. } => {
                is_halted || missed.iter().any(|it| matches!(it, Entry::Told(_)))
            }
            Entry::Reply(_)
            | Entry::Answered { .. }
            | Entry::Deferred { .. }
            | Entry::Resumed { .. }
            | Entry::CheckStarted
            | Entry::Checked(_)
            | Entry::Heard
            | Entry::Failed(_) => is_halted,
            _ => false,
        }
    }

    pub(crate) fn halt(&mut self, cause: Halt) {
        if let Some((call, token)) = self.parked_call() {
            let report = self.queued_wake(token).map_or(NO_LONGER_PARKED, |wake| &wake.report);
            self.answer(&call.id.clone(), Output::ok(report));
        }
        self.parks.clear();
        self.wakes.clear();
        self.deferrals.clear();
        self.place_words();
        self.end_turn(match cause {
            Halt::Stop => CutShort::Stopped,
            Halt::Timeout => CutShort::Failed(Reason::Timeout),
        });
        self.is_halted = true;
    }

    pub(crate) fn queue_words(&mut self, words: String) {
        // The words are for a task that is unfinished, and the latest one may not be.
        if self.next_step() == Step::Wait && !self.parks.values().any(|&it| it == self.active) {
            self.active = self.parks.values().copied().max().unwrap_or(self.active);
        }
        self.told.push(words);
    }

    pub(crate) fn hear(&mut self) {
        if self.has_unheard_words() {
            self.place_words();
            (self.awaits_model, self.cut_short, self.check) = (true, None, None);
        }
    }

    /// Puts the queued words in the history, also when their turn ends before it has heard them.
    pub(crate) fn place_words(&mut self) {
        for words in mem::take(&mut self.told) {
            self.close_round();
            self.tell_notices();
            self.say(Speaker::User, words, String::new());
        }
    }
}
