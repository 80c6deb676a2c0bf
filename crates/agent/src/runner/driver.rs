//! All that surrounds the steps of a turn: pauses, questions, saving back and notices.

use std::{mem, path::Path, slice};
use store::{ConversationRow, Park, State};
use tokio::sync::{Mutex, mpsc::UnboundedReceiver};
use transcript::{Decision, Entry};

use super::notices::{Notice, NoticeKind, Notifier};
use crate::{
    Error, Result,
    conversation::{Conversation, Listener, compaction, steps},
    event::{End, Event},
    host::Host,
    model::Choice,
};

/// All that differs between the terminal, `-p` and the background hosts.
#[derive(Clone, Copy)]
pub struct Manner {
    pub stay: Stay,
    /// Puts a notice into the words that `CHATCLI_NOTIFY_CMD` gets.
    pub word_notice: fn(&Notice) -> String,
}

/// How long a turn stays with its task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stay {
    /// It hands the task to a detached process before the first step.
    NotAtAll,
    /// Each wake is a turn of its own.
    UntilPause,
    /// Until it waits for nothing that was due when the turn began.
    UntilParked,
    UntilDone,
}

/// The ways to end a turn before its time.
pub enum Command {
    /// End the task here. The conversation and its parks are kept.
    Stop,
    /// Leave it so that nothing probes or fires until the user carries it on.
    Hold,
    /// Leave it as it is, for any host to carry on.
    Leave,
}

/// The runner's side of a turn.
pub(super) struct Driver {
    pub manner: Manner,
    pub listener: Listener,
    pub sends_notices: bool,
    pub answers: Mutex<UnboundedReceiver<(String, Option<Decision>)>>,
    pub commands: Mutex<UnboundedReceiver<Command>>,
}

impl Driver {
    /// For a conversation that no front end has in hand. Its failure stops no other. Gives its id.
    pub(super) async fn open_and_drive(self, host: &Host, row: ConversationRow) -> String {
        let open = || {
            let mut conversation = host.conversations().open(&row)?;
            conversation.listener = Some(self.listener.clone());
            conversation.claim().map(|()| conversation)
        };
        let outcome = match open() {
            Ok(mut conversation) => self.drive(&mut conversation).await,
            Err(error) => {
                self.report_failure(host, &row.id, &row.directory, &error).await;
                Err(error)
            }
        };
        if let Err(error) = host.ownership().release(&row.id) {
            self.emit(Event::Warning(error.to_string()));
        }
        self.emit(Event::Ended(outcome));
        row.id
    }

    pub(super) async fn drive(&self, conversation: &mut Conversation<'_>) -> Result<End> {
        if self.manner.stay == Stay::NotAtAll {
            return detach(conversation);
        }
        let (outcome, command) = match self.unless_told(self.through_pauses(conversation)).await {
            Ok(outcome) => (outcome, None),
            Err(command) => (Ok(End::Interrupted), Some(command)),
        };
        if mem::take(&mut conversation.waits_for_journal) {
            return put_away_at_once(conversation, command);
        }
        let outcome = put_away(conversation, outcome, command);
        let (host, id, directory) =
            (conversation.host, conversation.id(), conversation.directory());
        match &outcome {
            // Only the owner tells, so that each event is told once.
            _ if !conversation.is_owned => {}
            Ok(End::Done) => {
                let answer = conversation.transcript().answer_text().unwrap_or_default();
                self.notify(host, id, directory, NoticeKind::Finished { answer }).await;
            }
            Ok(_) => {}
            Err(error) => self.report_failure(host, id, directory, error).await,
        }
        outcome
    }

    pub(super) async fn compact(
        &self,
        conversation: &mut Conversation<'_>,
        choice: &Choice,
        instruction: &str,
    ) -> Result<End> {
        match self.unless_told(compaction::compact(conversation, choice, instruction)).await {
            Ok(compacted) => Ok(if compacted? { End::Done } else { End::NothingToCompact }),
            Err(_) => Ok(End::Interrupted),
        }
    }

    async fn through_pauses(&self, conversation: &mut Conversation<'_>) -> Result<End> {
        let started = conversation.host.clock.now();
        loop {
            match steps::carry_on(conversation).await? {
                State::Done => return conversation.conclusion().map(|()| End::Done),
                State::Blocked => {
                    if let Some(call) = self.ask(conversation).await? {
                        return Ok(End::Pending(call));
                    }
                }
                _ if self.manner.stay == Stay::UntilPause => return Ok(End::Paused(Vec::new())),
                State::Parked => {
                    let parks = conversation.open_parks()?;
                    parks.iter().for_each(|park| self.emit(Event::Parked(Box::new(park.clone()))));
                    // What was due at the start gets its turn, or a loop of `wait` would never end.
                    let is_overdue = |park: &Park| park.due_at <= started || park.awaits_start();
                    let has_work = conversation.is_owned && parks.iter().any(is_overdue);
                    // With none open, one has just ended and its wake is in the log.
                    if self.manner.stay == Stay::UntilParked && !parks.is_empty() && !has_work {
                        return Ok(End::Paused(parks));
                    }
                    steps::changed(conversation).await;
                }
                State::Running | State::Failed => {}
            }
        }
    }

    /// Waits for an answer, from the front end or from another process. Gives the call if the front
    /// end leaves it pending.
    async fn ask(&self, conversation: &mut Conversation<'_>) -> Result<Option<String>> {
        let Some(approval) = conversation.approval_off_thread().await? else {
            steps::changed(conversation).await;
            return Ok(None);
        };
        if conversation.is_owned {
            let (host, kind) = (conversation.host, NoticeKind::Asked(&approval.question));
            self.notify(host, conversation.id(), conversation.directory(), kind).await;
        }
        let call = approval.call.id.clone();
        self.emit(Event::Asked(Box::new(approval)));
        let mut answers = self.answers.lock().await;
        while conversation.transcript().awaits_decision(&call) {
            tokio::select! {
                Some((answered, decision)) = answers.recv() => match decision {
                    _ if answered != call => {}
                    None => return Ok(Some(call)),
                    Some(decision) => if conversation.decide(&call, decision)? {
                        return Ok(None);
                    },
                },
                () = steps::changed(conversation) => drop(conversation.catch_up()?),
            }
        }
        self.emit(Event::DecidedElsewhere);
        Ok(None)
    }

    /// Marks a conversation as failed and tells the user, unless the user is the cause.
    async fn report_failure(&self, host: &Host, id: &str, directory: &Path, error: &Error) {
        match error {
            Error::Stopped | Error::Cancelled | Error::Store(store::Error::Owned(_)) => return,
            // Its log says how it ended, and there is nothing to try again.
            Error::Unfinished(_) => {}
            Error::NotSaved { .. } if !host.lock.role.is_background() => {}
            _ => host.ownership().mark_failed(id, error),
        }
        self.notify(host, id, directory, NoticeKind::Failed(error)).await;
    }

    /// The one place where `CHATCLI_NOTIFY_CMD` is run. Its failure is only a warning.
    async fn notify(&self, host: &Host, id: &str, directory: &Path, kind: NoticeKind<'_>) {
        let notifier = self.sends_notices.then(|| Notifier::of(host, id, directory)).flatten();
        let Some(notifier) = notifier else { return };
        let title = host.journal_of(id).conversations().title(id).unwrap_or_default();
        let notice = Notice { conversation: id, directory, title, time: host.clock.now(), kind };
        self.emit(Event::Notifying);
        let send = notifier.send((self.manner.word_notice)(&notice));
        // While the steps run, they are the ones that listen for a command.
        let sent = match self.commands.try_lock() {
            Ok(mut commands) => tokio::select! {
                sent = send => sent,
                Some(_) = commands.recv() => Ok(()),
            },
            Err(_) => send.await,
        };
        if let Err(error) = sent {
            self.emit(Event::Warning(error.to_string()));
        }
    }

    /// Drops `work` if the front end sends a command first, or lets go of the turn.
    async fn unless_told<T>(&self, work: impl Future<Output = T>) -> Result<T, Command> {
        let mut commands = self.commands.lock().await;
        tokio::select! {
            biased;
            command = commands.recv() => Err(command.unwrap_or(Command::Leave)),
            done = work => Ok(done),
        }
    }

    pub(super) fn emit(&self, event: Event) {
        // A front end that has gone needs no events.
        let _ = self.listener.events.send(event);
    }
}

/// Saves the session back, and only then records that the task is done: after that, no host would
/// come back to a save that a crash had cut off.
fn put_away(
    conversation: &mut Conversation,
    outcome: Result<End>,
    command: Option<Command>,
) -> Result<End> {
    let (host, id) = (conversation.host, conversation.id().to_owned());
    let mut saved = Ok(());
    if conversation.is_owned {
        if let Some(Command::Stop) = command {
            conversation.record(vec![Entry::Stopped])?;
        }
        saved = conversation.saving().save_back();
        if outcome.as_ref().err().is_none_or(Error::is_end_of_task) {
            conversation.record_state()?;
            conversation.leave_disk_if_done()?;
        }
        if let Some(Command::Hold) = command {
            host.ownership().hold(slice::from_ref(&id))?;
        }
    }
    if !host.lock.role.is_background() {
        conversation.mark_seen()?;
    }
    let end = outcome?;
    saved
        .map(|()| end)
        .map_err(|cause| Error::NotSaved { conversation: id, cause: Box::new(cause) })
}

/// For a turn that was ended while it waited for the journal, and must not wait for it again. What
/// is left unwritten is as safe as a crash, except a stop: without it the task would go on.
fn put_away_at_once(conversation: &mut Conversation, command: Option<Command>) -> Result<End> {
    let (host, is_stop) = (conversation.host, matches!(command, Some(Command::Stop)));
    host.journal.without_waiting(|| match put_away(conversation, Ok(End::Interrupted), command) {
        Err(error) if is_stop => {
            host.ownership().mark_failed(conversation.id(), &error);
            Err(error)
        }
        _ => Ok(End::Interrupted),
    })
}

/// One that a live host has already is left with that host.
fn detach(conversation: &mut Conversation) -> Result<End> {
    conversation.keep_until_done()?;
    let (ownership, row) = (conversation.host.ownership(), conversation.catch_up()?);
    if !ownership.is_elsewhere(&row) && row.state != State::Done {
        conversation.claim()?;
        ownership.detach(slice::from_ref(&row.id))?;
    }
    Ok(End::Detached)
}
