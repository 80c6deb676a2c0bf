//! The one loop.

use std::time::Duration;

use providers::{ErrorKind, Progress, Request};
use store::State;
use transcript::{CutShort, Ending, Entry, Mode, Output, Reply, Step, Terms, envelope};

use crate::{Approval, Conversation, Error, Event, Observer, Result, prompts};

/// How often a follower looks at the owner's progress, and at whether the owner lives.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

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
            && !matches!(error, Error::OutOfTurns(_) | Error::Store(store::Error::Owned(_)))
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
            Some(CutShort::Cancelled) => Err(Error::Cancelled),
        }
    }

    /// Returns when it is worth calling [`Self::carry_on`] again after a pause.
    pub async fn changed(&mut self) {
        if self.owned {
            // The sender is in the host, which outlives this.
            let _ = self.changes.changed().await;
        } else {
            tokio::time::sleep(FOLLOW_INTERVAL).await;
        }
    }

    /// Returns once another process has answered the question about `call`.
    pub async fn decided_elsewhere(&mut self, call: &str) -> Result<()> {
        while self.awaits_decision(call) {
            self.changed().await;
            self.catch_up(&mut |_| {})?;
        }
        Ok(())
    }

    /// `None` once this host is the owner.
    async fn follow(&mut self, on: &mut Observer<'_>) -> Result<Option<Pause>> {
        let journal = self.journal;
        while !self.owned {
            let row = match self.catch_up(on) {
                // With autosave off, it left the disk when it ended.
                Err(Error::Store(store::Error::Unknown { .. })) if self.followed => {
                    return Ok(Some(Pause::Done));
                }
                row => row?,
            };
            let has_owner = journal.live_owner(&row).is_some() && !self.host.owns(&row);
            // The user asks for a retry, and a background host gives a failed task up for that.
            let may_retry = row.state == State::Failed && !self.followed;
            self.followed |= has_owner;
            match row.state {
                State::Done => return Ok(Some(Pause::Done)),
                _ if row.held && self.followed => return Err(Error::Held),
                _ if !has_owner || may_retry => match self.claim(on) {
                    Err(Error::Store(store::Error::Owned(_))) => continue,
                    claimed => return claimed.map(|()| None),
                },
                State::Parked => return Ok(Some(Pause::Parked)),
                State::Failed => {
                    return Err(Error::Elsewhere(journal.failure(&self.id)?.unwrap_or_default()));
                }
                State::Blocked if let Some(approval) = self.pending_approval()? => {
                    return Ok(Some(Pause::Blocked(approval)));
                }
                State::Blocked | State::Running => self.changed().await,
            }
        }
        Ok(None)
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
            if self.journal.settle(&self.id, self.head, state)? {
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
            Step::OutOfTurns(&Terms { max_turns, .. }) => {
                self.stop(on)?;
                return Err(Error::OutOfTurns(max_turns));
            }
            Step::Wait | Step::Idle => {}
        }
        Ok(None)
    }

    /// Ends the current turn where it is. The conversation and its parks are kept.
    pub fn stop(&mut self, on: &mut Observer<'_>) -> Result<()> {
        self.record(vec![Entry::Stopped], on)?;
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
        self.journal.settle(&self.id, self.head, state)?;
        Ok(())
    }

    async fn ask_model(&mut self, terms: &Terms, on: &mut Observer<'_>) -> Result<()> {
        self.tell_missing_secrets(terms, on)?;
        let mut reply = match self.request_with_room(terms, on).await {
            Err(Error::Provider(error)) => return self.wait_out(error, terms, on),
            reply => reply?,
        };
        if terms.mode != Mode::Chat && reply.calls.is_empty() {
            self.open_envelopes(&mut reply);
        }
        let warning = warning_about(&reply, terms.mode);
        let mut refusals = Vec::new();
        if terms.mode == Mode::Chat && !reply.calls.is_empty() {
            refusals.extend(reply.calls.iter().map(|call| Entry::Answered {
                call: call.id.clone(),
                output: Output::error("not run: chat mode has no tools."),
                seen: None,
            }));
            refusals.push(Entry::Stopped);
        }
        self.record([Entry::Reply(reply)].into_iter().chain(refusals).collect(), on)?;
        if let Some(warning) = warning {
            on(Event::Warning(warning));
        }
        Ok(())
    }

    pub(crate) async fn request_reply(
        &mut self,
        terms: &Terms,
        on: &mut Observer<'_>,
    ) -> Result<Reply> {
        match self.request(terms, on).await {
            Err(Error::Provider(error)) if matches!(error.kind, ErrorKind::ReasoningRefused) => {
                self.record(vec![Entry::ReasoningDropped], on)?;
                self.request(terms, on).await
            }
            reply => reply,
        }
    }

    async fn request(&self, terms: &Terms, on: &mut Observer<'_>) -> Result<Reply> {
        let model = &terms.model;
        let client = self.host.settings.client_for(model, &self.environment, &self.directory)?;
        let request = Request {
            model: &model.id,
            view: self.transcript.view(&client.endpoint.origin(&model.id)),
            may_call_tools: terms.mode != Mode::Chat,
            cache_key: &self.id,
            call_id_taken: &|id| self.transcript.has_call_id(id),
        };
        on(Event::Asking);
        let mut relay = |progress: Progress<'_>| match progress {
            Progress::Text(piece) => on(Event::TextPiece(piece)),
            Progress::Reasoning(piece) => on(Event::ReasoningPiece(piece)),
            Progress::Retrying { error, delay } => on(Event::Retrying { cause: error, delay }),
        };
        Ok(client.ask(request, &mut relay).await?)
    }

    fn open_envelopes(&self, reply: &mut Reply) {
        let mut calls = envelope::calls_in(&reply.text);
        match reply.ending {
            Ending::Complete => {
                for (position, call) in calls.iter_mut().enumerate() {
                    call.id = format!("text_{}_{position}", self.transcript.messages().len());
                }
                reply.enveloped = !calls.is_empty();
                reply.calls = calls;
            }
            Ending::TextCutOff if envelope::begun_in(&reply.text) => {
                reply.ending = Ending::CallCutOff
            }
            _ => {}
        }
    }

    fn tell_missing_secrets(&mut self, terms: &Terms, on: &mut Observer<'_>) -> Result<()> {
        if !self.inherited || terms.mode == Mode::Chat {
            return Ok(());
        }
        let missing = self.environment.missing(&terms.model.provider).join(", ");
        if !missing.is_empty() {
            let notice = format!(
                "commands now run without {missing}: this process does not have the values that \
                 the conversation began with"
            );
            if self.transcript.warning() != Some(&notice) {
                self.record(vec![Entry::Warning(notice)], on)?;
            }
        }
        self.inherited = false;
        Ok(())
    }
}

fn warning_about(reply: &Reply, mode: Mode) -> Option<&'static str> {
    Some(match reply.ending {
        Ending::TextCutOff => "the reply was cut off at the model's token limit",
        Ending::CallCutOff => {
            "the reply was cut off at the model's token limit; its calls did not run"
        }
        Ending::Refused => "the model declined to answer",
        Ending::Complete if reply.calls.is_empty() && reply.text.trim().is_empty() => {
            "the model's reply was empty"
        }
        Ending::Complete if mode == Mode::Chat && !reply.calls.is_empty() => {
            "the model asked for a tool, and chat mode runs none; begin the prompt with /coder"
        }
        Ending::Complete => return None,
    })
}
