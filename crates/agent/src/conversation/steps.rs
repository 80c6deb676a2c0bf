//! The one loop inside a turn, and following it while another host runs it.

use std::time::Duration;

use platform::process::unless_interrupted;
use store::State;
use transcript::{CutShort, Entry, Reason, Step};

use super::{Conversation, asking, calling, checking, open_parks};
use crate::{Error, Result};

/// A host that dies writes nothing to the journal, so a follower looks this often at whether the
/// owner lives.
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

/// Steps until the log needs something from outside, and gives the state that it is then in.
/// `Running` means that a turn has ended and a wake is queued behind it. Dropping the future is as
/// safe as a crash.
pub(crate) async fn carry_on(conversation: &mut Conversation<'_>) -> Result<State> {
    if let Some(state) = follow(conversation).await? {
        return Ok(state);
    }
    conversation.catch_up()?;
    let start = conversation.head;
    loop {
        keep_deadline(conversation).await?;
        match conversation.transcript.next_step() {
            // The runner records this state, once it has saved the session.
            Step::Idle => {
                if conversation.transcript.cut_short() == Some(CutShort::Failed(Reason::Timeout)) {
                    // The runner warns of work that does not end.
                    let _ = conversation.host.stops().clear_away(&conversation.id).await;
                }
                return Ok(State::Done);
            }
            Step::Wait if conversation.journal.queue().has_stuck(&conversation.id)? => {
                return Err(recorded_failure(conversation)?);
            }
            Step::Wait => {}
            Step::Resume { .. } if conversation.head != start => {}
            _ => match step_unless_halted(conversation).await? {
                // The front end shows each step before the next one begins.
                true if conversation.has_steps() => {
                    tokio::task::yield_now().await;
                    continue;
                }
                true => continue,
                // The runner records this state, once it has noted the notice that it owes.
                false => return conversation.keep_until_done().map(|()| State::Blocked),
            },
        }
        let state = conversation.state();
        let record =
            |it: &Conversation| it.journal.conversations().record_state(&it.id, it.head, state);
        if conversation.write_patiently(record).await? {
            return Ok(state);
        }
        conversation.catch_up()?;
    }
}

/// Ends a task that has run out of time, and otherwise tells the timekeeper when that will be.
async fn keep_deadline(conversation: &mut Conversation<'_>) -> Result<()> {
    let host = conversation.host;
    let row = host.retry_while_busy(|| conversation.catch_up_with_clock()).await?;
    let deadline = conversation.transcript.deadline();
    if deadline != row.deadline {
        let store = |it: &Conversation| it.journal.conversations().set_deadline(&it.id, deadline);
        conversation.write_patiently(store).await?;
        host.reschedule.notify_one();
    }
    Ok(())
}

/// Takes a step, and gives it up if a stop, a timeout or the user's words overtake it.
async fn step_unless_halted(conversation: &mut Conversation<'_>) -> Result<bool> {
    let host = conversation.host;
    let _at_work = host.journal.hosts().mark_work(&conversation.id, &host.lock)?;
    match unless_interrupted(halted(conversation), step(conversation)).await {
        None | Some(Err(Error::Store(store::Error::Overtaken))) => {
            conversation.waits_for_journal = false;
            conversation.catch_up().map(|_| true)
        }
        Some(Err(end)) if end.is_end_of_task() && conversation.transcript.has_unheard_words() => {
            Ok(true)
        }
        Some(outcome) => outcome,
    }
}

/// Returns once the log has a halt that the conversation has not yet taken in.
fn halted<'h>(conversation: &Conversation<'h>) -> impl Future<Output = ()> + use<'h> {
    let (journal, id, mut seen) =
        (conversation.journal, conversation.id.clone(), conversation.head);
    let mut changes = conversation.host.changes.subscribe();
    let mut look = move || -> store::Result<bool> {
        let (head, mut found) = (journal.conversations().get(&id)?.head, false);
        journal.log().read(seen, head, |_, entry| found |= matches!(entry, Entry::Halted(_)))?;
        seen = head;
        Ok(found)
    };
    async move {
        // If the journal cannot be read, the step's own next write fails and says why.
        while !look().unwrap_or(false) {
            let _ = changes.changed().await;
        }
    }
}

/// Appends what the log needs next. False if only the user can give that.
async fn step(conversation: &mut Conversation<'_>) -> Result<bool> {
    let terms = match conversation.transcript.next_step() {
        Step::Resume { terms, .. } => Some(terms),
        _ => conversation.transcript.active_terms(),
    };
    if let Some(terms) = terms {
        conversation.environment.enter(terms.shell);
    }
    let directory = conversation.working_directory();
    if !directory.is_dir() {
        conversation.make_worktree().await?;
    }
    // The end of a served wait runs nothing, and must be told wherever it began.
    if !directory.is_dir() && conversation.transcript.served().is_none() {
        return Err(Error::DirectoryGone(directory, conversation.id.clone()));
    }
    match conversation.transcript.next_step() {
        Step::AskModel(terms) => asking::ask_model(conversation, &terms.clone()).await?,
        Step::Run { call, terms, approved } => {
            return calling::take_call(conversation, &call.clone(), &terms.clone(), approved).await;
        }
        Step::Answer { call, output } => {
            conversation.record_patiently(vec![Entry::answer(call, output)]).await?
        }
        Step::Resume { wake, terms } => {
            let instructions = conversation.instructions(terms);
            let (token, report) = (wake.token.clone(), open_parks::report_of(conversation, wake)?);
            conversation
                .record_patiently(vec![Entry::Resumed { token, instructions, report }])
                .await?;
        }
        Step::Check { command, terms, was_started } => {
            let (command, terms) = (command.to_owned(), terms.clone());
            checking::check(conversation, &command, &terms, was_started).await?
        }
        Step::Hear => conversation.record_patiently(vec![Entry::Heard]).await?,
        Step::Remind => conversation.record_patiently(vec![Entry::Reminded]).await?,
        Step::Fail(reason) => {
            conversation.record_patiently(vec![Entry::Failed(reason)]).await?;
            return Err(Error::Unfinished(reason));
        }
        Step::Wait | Step::Idle => {}
    }
    Ok(true)
}

/// Returns when the log may have grown.
pub(crate) async fn changed(conversation: &mut Conversation<'_>) {
    if conversation.is_owned {
        // The sender is in the host, which outlives this.
        let _ = conversation.changes.changed().await;
    } else {
        conversation.host.clock.sleep(FOLLOW_INTERVAL).await;
    }
}

/// Gives the state in which the owner pauses, or `None` once this host is the owner.
async fn follow(conversation: &mut Conversation<'_>) -> Result<Option<State>> {
    while !conversation.is_owned {
        let was_followed = conversation.was_followed;
        let row = match conversation.catch_up() {
            // With autosave off, it left the disk when it ended.
            Err(Error::Store(store::Error::Unknown { .. })) if was_followed => {
                return Ok(Some(State::Done));
            }
            row => row?,
        };
        let has_owner = conversation.host.ownership().is_elsewhere(&row);
        // The user asks for a retry, and a background host gives a failed task up for that.
        let may_retry = row.state == State::Failed && !was_followed;
        conversation.was_followed |= has_owner;
        match row.state {
            State::Done => return Ok(Some(State::Done)),
            _ if row.held && conversation.was_followed => return Err(Error::Held),
            _ if !has_owner || may_retry => match conversation.claim() {
                Err(Error::Store(store::Error::Owned(_))) => {}
                claimed => claimed?,
            },
            State::Failed => return Err(recorded_failure(conversation)?),
            State::Running => changed(conversation).await,
            paused @ (State::Parked | State::Blocked) => return Ok(Some(paused)),
        }
    }
    Ok(None)
}

fn recorded_failure(conversation: &Conversation) -> Result<Error> {
    let reason = conversation.journal.conversations().failure(&conversation.id)?;
    Ok(Error::Recorded(reason.unwrap_or_default()))
}
