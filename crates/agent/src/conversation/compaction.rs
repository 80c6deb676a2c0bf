//! When a history is made shorter.

use providers::{Client, Progress};
use store::State;
use transcript::{Compaction, Cut, Entry, Reach, Size, Terms, Usage};

use super::Conversation;
use crate::{
    Error, Result,
    event::Event,
    model::{Choice, summary::Summariser},
};

/// The share of a model's window that a request may fill before it is compacted.
const FULL_PERCENT: u64 = 85;

impl Conversation<'_> {
    /// About how many tokens the next request takes, and the model's window if that is published.
    pub fn context_used(&self) -> (u64, Option<u64>) {
        let model = self.transcript.active_terms().map(|terms| &terms.model.id);
        (self.transcript.request_tokens(), model.and_then(|id| providers::context_window(id)))
    }
}

/// Replaces older messages with a summary. False if there are none. If it fails or is dropped,
/// the history is unchanged.
pub(crate) async fn compact(
    conversation: &mut Conversation<'_>,
    choice: &Choice,
    instruction: &str,
) -> Result<bool> {
    conversation.claim()?;
    let Some(cut) = conversation.transcript.cut(Reach::Older) else { return Ok(false) };
    let model = choice.stored(&conversation.environment)?;
    // The user asks for this, so no task's cap holds it back.
    let client = conversation.client(&model)?;
    let before = conversation.catch_up()?.state;
    let summarised = summarise(conversation, cut, client, &model.id, instruction).await;
    // A task that had failed is not tried again until the user says so.
    let state = if before == State::Failed { before } else { conversation.state() };
    conversation.journal.conversations().record_state(
        &conversation.id,
        conversation.head,
        state,
    )?;
    summarised.map(|()| true)
}

pub(super) async fn compact_if_nearly_full(
    conversation: &mut Conversation<'_>,
    terms: &Terms,
) -> Result<()> {
    let client = conversation.capped_client(terms, conversation.transcript.task_usage())?;
    let window = client.window(&terms.model.id).await;
    let transcript = &conversation.transcript;
    let is_nearly_full =
        window.is_some_and(|window| transcript.request_tokens() > window * FULL_PERCENT / 100);
    if !is_nearly_full || conversation.summary_failed {
        return Ok(());
    }
    // If what must stay is what fills the window, every step would compact in vain.
    let frees_room =
        |cut: &Cut| Size::of(transcript.covered_by(cut)).tokens >= transcript.size().tokens / 4;
    let Some(cut) = transcript.cut(Reach::Older).filter(frees_room) else { return Ok(()) };
    match summarise(conversation, cut, client, &terms.model.id, "").await {
        Ok(()) => {}
        Err(error @ Error::Store(_)) => return Err(error),
        // The request may well fit, so this is no reason to end the task.
        Err(error) => {
            conversation.summary_failed = true;
            let warning = format!("the history is nearly full, and stays so: {error}");
            conversation.emit(Event::Warning(warning));
        }
    }
    Ok(())
}

/// Records a summary, or else what was spent on the attempt.
pub(super) async fn summarise(
    conversation: &mut Conversation<'_>,
    cut: Cut,
    client: Client,
    model: &str,
    instruction: &str,
) -> Result<()> {
    let Conversation { id, transcript, .. } = &*conversation;
    let mut summariser =
        Summariser { client, model, cache_key: id, instruction, usage: Usage::default() };
    conversation.emit(Event::Compacting);
    let mut relay = |progress: Progress<'_>| {
        if let Progress::Retrying { .. } = progress {
            conversation.emit(progress.into());
        }
    };
    let summary = summariser.summarise(transcript.covered_by(&cut), &mut relay).await;
    let mut usage = summariser.usage;
    usage += summariser.client.meter.wasted;
    let error = match summary {
        Ok(summary) if Size::tokens_in(&summary) < Size::of(transcript.covered_by(&cut)).tokens => {
            let compacted = Entry::Compacted(Compaction { cut, summary, usage });
            return conversation.record_patiently(vec![compacted]).await;
        }
        Ok(_) => Error::BadSummary("was no shorter than what it would replace"),
        Err(error) => error,
    };
    conversation.record_spent(usage).await?;
    Err(error)
}
