//! What reaches a task from outside while it is at work: a stop, its deadline, and the user's words.

use std::mem;

use jiff::Timestamp;

use crate::{CutShort, Entry, Halt, Output, Reason, Speaker, Step, Transcript};

const NO_LONGER_PARKED: &str = "no longer parked: the task was stopped.";

impl Transcript {
    /// Whether a stop or a timeout has ended the task at work.
    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    pub fn has_unheard_words(&self) -> bool {
        !self.told.is_empty()
    }

    /// When the next timeout is due, and its halt. A parked task's interrupts no other task's turn.
    pub fn next_timeout(&self) -> Option<(Timestamp, Halt)> {
        let deadline_of = |&task: &usize| Some((self.deadline_of(task)?, task));
        let (deadline, task) = match self.next_step() {
            Step::Fail(Reason::Timeout) => None,
            Step::Idle | Step::Wait | Step::Resume { .. } => {
                self.parks.values().filter_map(deadline_of).min()
            }
            _ => deadline_of(&self.active),
        }?;
        Some((deadline, Halt::Timeout { task }))
    }

    /// When a task or an open park next runs out of time.
    pub fn deadline(&self) -> Option<Timestamp> {
        let of_parks = self.park_deadlines().map(|(deadline, _)| deadline);
        of_parks.chain(self.next_timeout().map(|(deadline, _)| deadline)).min()
    }

    /// When the task of each open park runs out of time, with the park's token.
    pub fn park_deadlines(&self) -> impl Iterator<Item = (Timestamp, &str)> {
        let timed = self
            .parks
            .iter()
            .filter_map(|(token, &task)| Some((self.deadline_of(task)?, token.as_str())));
        timed.filter(|(_, token)| self.queued_wake(token).is_none())
    }

    fn deadline_of(&self, task: usize) -> Option<Timestamp> {
        let terms = &self.tasks.get(task)?.terms;
        terms.began_at?.checked_add(terms.caps.timeout?).ok()
    }

    /// The tokens of the parks that go on after a halt.
    pub fn parks_spared_by(&self, halt: Halt) -> Vec<String> {
        let is_spared = |owner| matches!(halt, Halt::Timeout { task } if task != owner);
        self.parks.iter().filter(|(_, owner)| is_spared(**owner)).map(|it| it.0.clone()).collect()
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
            | Entry::CheckStarted
            | Entry::Checked(_) => is_halted,
            Entry::Failed(reason) => is_halted && *reason != Reason::Timeout,
            _ => false,
        }
    }

    pub(crate) fn halt(&mut self, cause: Halt) {
        let spared = self.parks_spared_by(cause);
        self.answer_parks_but(&spared, |it, token| {
            Output::ok(it.queued_wake(token).map_or(NO_LONGER_PARKED, |wake| &wake.report))
        });
        self.parks.retain(|token, _| spared.contains(token));
        self.wakes.retain(|wake| spared.contains(&wake.token));
        self.deferrals.retain(|token, _| spared.contains(token));
        self.place_words();
        match cause {
            Halt::Stop => self.end_turn(CutShort::Stopped),
            Halt::Timeout { task } => {
                self.active = task;
                self.end_turn(CutShort::Failed(Reason::Timeout));
            }
        }
        (self.is_halted, self.owes_timeout) = (true, !spared.is_empty());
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
            self.is_halted = false;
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
