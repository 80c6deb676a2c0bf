//! The one loop.

use store::State;
use transcript::{CutShort, Entry, Reason, Step};

use crate::{Approval, Conversation, Error, Observer, Result, prompts};

/// Why the loop has nothing to do for now.
pub enum Pause {
    Done,
    Parked,
    /// A turn has ended, and a wake is queued behind it.
    Ready,
    Blocked(Box<Approval>),
}

impl Conversation<'_> {
    /// Steps until the log needs something from outside. If a live host owns the conversation,
    /// this follows that host instead. Dropping the future is as safe as a crash.
    pub async fn carry_on(&mut self, on: &mut Observer<'_>) -> Result<Pause> {
        if let Some(pause) = self.follow(on).await? {
            return Ok(pause);
        }
        let outcome = self.drive(on).await;
        if let Err(error) = &outcome
            && !matches!(error, Error::Unfinished(_) | Error::Store(store::Error::Owned(_)))
        {
            self.host.set_aside(&self.id, error);
        }
        outcome
    }

    /// For a conversation that is [done](Pause::Done): whether its task got to its end.
    pub fn conclusion(&self) -> Result<()> {
        match self.transcript.cut_short() {
            None => Ok(()),
            Some(CutShort::Stopped) => Err(Error::Stopped),
            Some(CutShort::Failed(reason)) => Err(Error::Unfinished(reason)),
            Some(CutShort::Cancelled) => Err(Error::Cancelled),
        }
    }

    async fn drive(&mut self, on: &mut Observer<'_>) -> Result<Pause> {
        self.catch_up(on)?;
        let start = self.head;
        loop {
            let (state, pause) = match self.transcript.next_step() {
                Step::Resume { .. } if self.head != start => (State::Running, Pause::Ready),
                Step::Idle => {
                    // Once it is done, no host would come back to a save that a crash cut off.
                    // If this fails, the front end tries again and tells why.
                    let _ = self.save_back();
                    (State::Done, Pause::Done)
                }
                Step::Wait => {
                    self.host.check_parks_of(&self.id)?;
                    (State::Parked, Pause::Parked)
                }
                _ => match self.step(on).await? {
                    Some(approval) => (State::Blocked, Pause::Blocked(approval)),
                    None => continue,
                },
            };
            if self.journal.conversations().record_state(&self.id, self.head, state)? {
                match state {
                    State::Blocked => self.keep_until_done()?,
                    State::Done => self.leave_disk_if_transient()?,
                    _ => {}
                }
                return Ok(pause);
            }
            self.catch_up(on)?;
        }
    }

    /// Appends the answer to the log's open question, unless only the user can give it.
    async fn step(&mut self, on: &mut Observer<'_>) -> Result<Option<Box<Approval>>> {
        if !self.directory.is_dir() {
            return Err(Error::DirectoryGone(self.directory.clone()));
        }
        match self.transcript.next_step() {
            Step::AskModel(terms) => self.ask_model(&terms.clone(), on).await?,
            Step::Run { call, terms, approved } => {
                return self.take_call(&call.clone(), &terms.clone(), approved, on).await;
            }
            Step::Answer { call, output } => self.answer(&call.id.clone(), output, on)?,
            Step::Resume { wake, terms } => {
                let instructions = prompts::instructions(terms.mode, &self.host.now());
                self.record(vec![Entry::Resumed { token: wake.token.clone(), instructions }], on)?;
            }
            Step::Remind => self.record(vec![Entry::Reminded], on)?,
            Step::Fail(reason) => self.fail(Vec::new(), reason, on)?,
            Step::Wait | Step::Idle => {}
        }
        Ok(None)
    }

    /// Ends the current turn where it is. The conversation and its parks are kept.
    pub fn stop(&mut self, on: &mut Observer<'_>) -> Result<()> {
        self.end_turn(vec![Entry::Stopped], on)
    }

    /// Records `entries` and the failure in one commit, so that no crash leaves the task done.
    pub(crate) fn fail(
        &mut self,
        mut entries: Vec<Entry>,
        reason: Reason,
        on: &mut Observer<'_>,
    ) -> Result<()> {
        entries.push(Entry::Failed(reason));
        self.end_turn(entries, on)?;
        Err(Error::Unfinished(reason))
    }

    fn end_turn(&mut self, entries: Vec<Entry>, on: &mut Observer<'_>) -> Result<()> {
        self.record(entries, on)?;
        self.rest()?;
        if self.is_finished() { self.leave_disk_if_transient() } else { Ok(()) }
    }

    /// Records what the log has come to, after an entry that was not a step of the loop.
    pub(crate) fn rest(&mut self) -> Result<()> {
        let state = match self.transcript.next_step() {
            Step::Idle => State::Done,
            Step::Wait => State::Parked,
            _ => State::Running,
        };
        self.journal.conversations().record_state(&self.id, self.head, state)?;
        Ok(())
    }
}
