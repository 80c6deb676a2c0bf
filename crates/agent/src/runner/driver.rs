//! All that surrounds the steps of a turn: pauses, questions, saving back and notices.

use std::{mem, path::Path, slice, time::Duration};

use scheduler::Work;
use store::{ConversationRow, Park, State};
use tokio::sync::{Mutex, mpsc::UnboundedReceiver};
use transcript::{Decision, Entry, Served};

use super::notices::{Delivery, Notice, NoticeKind};
use crate::{
    Error, Result,
    conversation::{Conversation, Listener, compaction, steps},
    event::{End, Event},
    host::Host,
    model::Choice,
};

/// Half of the second within which an open park has its snapshot.
const BRIEF_PARK: Duration = Duration::from_millis(500);

/// All that differs between the terminal, `-p` and the background hosts.
#[derive(Clone, Copy)]
pub struct Options {
    pub stay: Stay,
    /// Gives the text that `CHATCLI_NOTIFY_CMD` gets.
    pub format_notice: fn(&Notice) -> String,
}

/// How long a turn stays with its task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stay {
    /// Only to hand it to a detached process.
    UntilDetached,
    /// Each wake is a turn of its own.
    UntilPause,
    /// For `--no-wait`. A park that is already due when the turn begins is still seen through.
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
    pub options: Options,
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
            conversation.claim()?;
            // The terminal may close before it has shown this turn.
            host.journal.conversations().mark_unseen(&row.id)?;
            Ok(conversation)
        };
        let outcome = match open() {
            Ok(mut conversation) => self.drive(&mut conversation).await,
            Err(error) => {
                self.send(host, self.record_failure(host, &row.id, &row.directory, &error)).await;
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
        if self.options.stay == Stay::UntilDetached {
            return detach(conversation);
        }
        let (outcome, command) = match self.unless_told(self.through_pauses(conversation)).await {
            Ok(outcome) => (outcome, None),
            Err(command) => (Ok(End::Interrupted), Some(command)),
        };
        if mem::take(&mut conversation.waits_for_journal) {
            return self.put_away_at_once(conversation, command);
        }
        if command.is_none() && conversation.state() == State::Done {
            conversation.leave_worktree().await;
        }
        // Only the owner tells, so that each event is told once.
        if !conversation.is_owned {
            return outcome;
        }
        let is_at_rest = is_at_rest(&outcome);
        let (outcome, delivery) = self.put_away(conversation, outcome, command)?;
        let _ = self.unless_told(self.send(conversation.host, delivery)).await;
        // Another host may have taken it while the notice was sent.
        if is_at_rest && conversation.catch_up().is_ok() {
            conversation.leave_disk_if_done()?;
        }
        outcome
    }

    /// For a turn that was ended while it waited for the journal, and must not wait for it again.
    /// What is left unwritten is as safe as a crash, except a stop: without it the task would go on.
    fn put_away_at_once(
        &self,
        conversation: &mut Conversation,
        command: Option<Command>,
    ) -> Result<End> {
        let (host, is_stop) = (conversation.host, matches!(command, Some(Command::Stop)));
        host.journal.without_waiting(|| {
            match self.put_away(conversation, Ok(End::Interrupted), command) {
                Err(error) if is_stop => {
                    host.ownership().mark_failed(conversation.id(), &error);
                    Err(error)
                }
                _ => Ok(End::Interrupted),
            }
        })
    }

    /// Saves the session back and notes the notice before it records that the task is done: after
    /// that, no host would come back to what a crash had cut off.
    fn put_away(
        &self,
        conversation: &mut Conversation<'_>,
        outcome: Result<End>,
        command: Option<Command>,
    ) -> Result<(Result<End>, Option<Delivery>)> {
        let (host, id) = (conversation.host, conversation.id().to_owned());
        if let Some(Command::Stop) = command {
            conversation.record(vec![Entry::Stopped])?;
        }
        let saved = conversation.saving().save_back();
        let is_at_rest = is_at_rest(&outcome);
        let not_saved =
            |cause| Error::NotSaved { conversation: id.clone(), cause: Box::new(cause) };
        let outcome = outcome.and_then(|end| saved.map(|()| end).map_err(not_saved));
        let directory = conversation.directory().to_owned();
        let delivery = match &outcome {
            Ok(End::Done) | Err(Error::Cancelled)
                if let Some(Served { client, .. }) = conversation.transcript().served() =>
            {
                conversation.served_wait()?.and_then(|wait| {
                    self.owe(host, &id, &directory, NoticeKind::WaitEnded { wait: &wait, client })
                })
            }
            Ok(End::Done) => {
                let answer = conversation.transcript().answer_text().unwrap_or_default();
                self.owe(host, &id, &directory, NoticeKind::Finished { answer })
            }
            Ok(_) => None,
            Err(error) => self.record_failure(host, &id, &directory, error),
        };
        if is_at_rest && !outcome.as_ref().is_err_and(|error| marks_failed(host, error)) {
            conversation.record_state()?;
            conversation.write_snapshots()?;
        }
        if let Some(Command::Hold) = command {
            host.ownership().hold(slice::from_ref(&id))?;
        }
        Ok((outcome, delivery))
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
        let (started, stay) = (conversation.host.clock.now(), self.options.stay);
        loop {
            match steps::carry_on(conversation).await? {
                State::Done => {
                    if conversation.transcript().is_halted() {
                        // Its probes and its `for_exit` command may be in their time of grace.
                        let rest = conversation.host.stops().await_rest(conversation.id()).await;
                        rest.unwrap_or_else(|error| self.emit(Event::Warning(error.to_string())));
                    }
                    return conversation.conclusion().map(|()| End::Done);
                }
                State::Blocked => {
                    if let Some(call) = self.ask(conversation).await? {
                        return Ok(End::Pending(call));
                    }
                }
                State::Parked if stay == Stay::UntilPause => {
                    // If the park has ended already, a pause would only save the session again.
                    let waited = self.snapshot_unless_brief(conversation).await?;
                    if !waited || !conversation.open_parks()?.is_empty() {
                        return Ok(End::Paused(Vec::new()));
                    }
                }
                _ if stay == Stay::UntilPause => return Ok(End::Paused(Vec::new())),
                State::Parked => {
                    let parks = conversation.open_parks()?;
                    parks.iter().for_each(|park| self.emit(Event::Parked(Box::new(park.clone()))));
                    // What was due at the start gets its turn, or a loop of `wait` would never end.
                    let is_overdue = |park: &Park| park.due_at <= started || park.awaits_start();
                    let has_work = conversation.is_owned && parks.iter().any(is_overdue);
                    // With none open, one has just ended and its wake is in the log.
                    if stay == Stay::UntilParked && !parks.is_empty() && !has_work {
                        return Ok(End::Paused(parks));
                    }
                    if !self.snapshot_unless_brief(conversation).await? {
                        steps::changed(conversation).await;
                    }
                }
                State::Running | State::Failed => {}
            }
        }
    }

    /// A snapshot holds the whole history, so a park that may end in a moment is given that moment
    /// first. Says whether it waited.
    async fn snapshot_unless_brief(&self, conversation: &mut Conversation<'_>) -> Result<bool> {
        if !conversation.is_owned {
            return Ok(false);
        }
        let (host, stay) = (conversation.host, self.options.stay);
        let soon = host.clock.now() + BRIEF_PARK;
        // A user is waiting for the prompt, and `--no-wait` is waiting to exit.
        let may_await_probe = stay == Stay::UntilDone || host.lock.role.is_background();
        let is_brief = |park: &Park| match park.plan.wait.work() {
            Work::Timer | Work::Signal(_) => park.due_at <= soon,
            Work::Poll(_) | Work::Command(_) => may_await_probe && park.probes == 0,
        };
        let waits = conversation.parks_without_snapshot()?.iter().any(is_brief);
        while waits && conversation.parks_without_snapshot()?.iter().any(is_brief) {
            let left = host.clock.now().duration_until(soon).try_into().unwrap_or_default();
            tokio::select! {
                () = host.clock.sleep(BRIEF_PARK.min(left)) => break,
                () = steps::changed(conversation) => {}
            }
        }
        conversation.write_snapshots().map(|()| waits)
    }

    /// Waits for an answer, from the front end or from another process. Gives the call if the front
    /// end leaves it pending.
    async fn ask(&self, conversation: &mut Conversation<'_>) -> Result<Option<String>> {
        let Some(approval) = conversation.approval_off_thread().await? else {
            // Another process has answered already, or the owner has yet to record its question.
            if !conversation.is_owned {
                steps::changed(conversation).await;
            }
            return Ok(None);
        };
        let (host, call, mut delivery) = (conversation.host, approval.call.id.clone(), None);
        if conversation.is_owned {
            let kind = NoticeKind::Asked(&approval.question);
            delivery = self.owe(host, conversation.id(), conversation.directory(), kind);
            conversation.record_state()?;
            conversation.write_snapshots()?;
        }
        self.emit(Event::Asked(Box::new(approval)));
        tokio::join!(self.await_answer(conversation, call), self.send(host, delivery)).0
    }

    async fn await_answer(
        &self,
        conversation: &mut Conversation<'_>,
        call: String,
    ) -> Result<Option<String>> {
        let mut answers = self.answers.lock().await;
        conversation.catch_up()?;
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
        self.emit(match conversation.transcript().is_question_overtaken() {
            true => Event::QuestionOvertaken,
            false => Event::DecidedElsewhere,
        });
        Ok(None)
    }

    /// Marks a conversation as failed, and gives the notice unless the user is the cause.
    fn record_failure(
        &self,
        host: &Host,
        id: &str,
        directory: &Path,
        error: &Error,
    ) -> Option<Delivery> {
        if let Error::Stopped | Error::Cancelled | Error::Store(store::Error::Owned(_)) = error {
            return None;
        }
        let delivery = self.owe(host, id, directory, NoticeKind::Failed(error));
        if marks_failed(host, error) {
            host.ownership().mark_failed(id, error);
        }
        delivery
    }

    pub(super) fn owe(
        &self,
        host: &Host,
        id: &str,
        directory: &Path,
        kind: NoticeKind<'_>,
    ) -> Option<Delivery> {
        let text = || {
            let title = host.journal_of(id).conversations().title(id).unwrap_or_default();
            let time = host.clock.now();
            let environment = host.environment(id, directory).ok();
            let worktree = environment.and_then(|it| it.worktree(&host.settings));
            let worktree = worktree.filter(|it| it.root.exists());
            let notice = Notice { conversation: id, directory, worktree, title, time, kind };
            (self.options.format_notice)(&notice)
        };
        self.sends_notices.then(|| Delivery::owe(host, id, directory, text))?
    }

    /// The one place where `CHATCLI_NOTIFY_CMD` is run. Its failure is only a warning.
    pub(super) async fn send(&self, host: &Host, delivery: Option<Delivery>) {
        let Some(delivery) = delivery else { return };
        self.emit(Event::Notifying);
        if let Err(error) = delivery.send(host).await {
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

/// Whether the conversation is left as failed, for `wait` to try again. The log of a task that has
/// ended says so itself, and a user who watches is told how to save a session that was not saved.
fn marks_failed(host: &Host, error: &Error) -> bool {
    match error {
        Error::NotSaved { .. } => host.lock.role.is_background(),
        other => !other.is_end_of_task(),
    }
}

/// Whether the log says all there is to say of the turn.
fn is_at_rest(outcome: &Result<End>) -> bool {
    outcome.as_ref().err().is_none_or(Error::is_end_of_task)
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
