//! When a history is made shorter, and how its summary gets written.

use providers::{ErrorKind, Progress, Request};
use store::State;
use transcript::{Compaction, Cut, Ending, Entry, Model, Reach, Reply, Size, Terms, Usage};

use crate::{Choice, Conversation, Error, Event, Observer, Result, summary};

/// The share of a model's window that a request may fill before it is compacted.
const FULL_PERCENT: u64 = 85;
/// How much is summarised at once where the model's window is not known.
const FIRST_PART_BYTES: usize = 400_000;
/// A model that cannot take this much cannot write a summary.
const SMALLEST_PART_BYTES: usize = 1_000;

impl Conversation<'_> {
    /// Replaces older messages with a summary. False if there are none. If it fails or is
    /// dropped, nothing has changed.
    pub async fn compact(
        &mut self,
        choice: &Choice,
        instruction: &str,
        on: &mut Observer<'_>,
    ) -> Result<bool> {
        self.claim(on)?;
        let Some(cut) = self.transcript.cut(Reach::Older) else { return Ok(false) };
        let model = choice.stored(&self.environment)?;
        let compaction = self.summarise(cut, &model, instruction, on).await?;
        let state = self.catch_up(on)?.state;
        self.record(vec![Entry::Compacted(compaction)], on)?;
        if matches!(state, State::Failed | State::Blocked) {
            // It waited for the user, and still does.
            self.journal.conversations().record_state(&self.id, self.head, state)?;
        } else {
            self.rest()?;
        }
        Ok(true)
    }

    /// Asks for the next reply, and makes room for it as needed. Each remedy is tried once.
    pub(crate) async fn request_with_room(
        &mut self,
        terms: &Terms,
        on: &mut Observer<'_>,
    ) -> Result<Reply> {
        self.compact_if_nearly_full(&terms.model, on).await?;
        let mut reaches = [Reach::Older, Reach::All].into_iter();
        loop {
            let error = match self.request_reply(terms, on).await {
                Err(Error::Provider(error)) if error.kind == ErrorKind::Overflow => error,
                reply => return reply,
            };
            let cut = reaches.find_map(|reach| self.transcript.cut(reach)).ok_or(error)?;
            let compaction = self.summarise(cut, &terms.model, "", on).await?;
            self.record(vec![Entry::Compacted(compaction)], on)?;
        }
    }

    async fn compact_if_nearly_full(&mut self, model: &Model, on: &mut Observer<'_>) -> Result<()> {
        let is_nearly_full = providers::context_window(&model.id)
            .is_some_and(|window| self.transcript.request_tokens() > window * FULL_PERCENT / 100);
        if !is_nearly_full || self.summary_failed {
            return Ok(());
        }
        // If what must stay is what fills the window, every step would compact in vain.
        let frees_room = |cut: &Cut| {
            Size::of(self.transcript.covered_by(cut)).tokens >= self.transcript.size().tokens / 4
        };
        let Some(cut) = self.transcript.cut(Reach::Older).filter(frees_room) else { return Ok(()) };
        match self.summarise(cut, model, "", on).await {
            Ok(compaction) => self.record(vec![Entry::Compacted(compaction)], on)?,
            // The request may well fit, so this is no reason to end the task.
            Err(error) => {
                self.summary_failed = true;
                on(Event::Warning(&format!("the history is nearly full, and stays so: {error}")));
            }
        }
        Ok(())
    }

    /// Goes through the messages in parts, each of which is merged into the summary so far. Every
    /// request either uses up a part or halves their size.
    async fn summarise(
        &self,
        cut: Cut,
        model: &Model,
        instruction: &str,
        on: &mut Observer<'_>,
    ) -> Result<Compaction> {
        let client = self.host.settings.client_for(model, &self.environment, &self.directory)?;
        let record = summary::record_of(self.transcript.covered_by(&cut));
        // Two bytes for each token leave room for the answer, even in dense text.
        let window = providers::context_window(&model.id);
        let mut part_bytes = window.map_or(FIRST_PART_BYTES, |tokens| tokens as usize * 2);
        let (mut rest, mut summary, mut usage) = (record.as_str(), String::new(), Usage::default());
        on(Event::Compacting);
        let mut relay = |progress: Progress<'_>| {
            if let Progress::Retrying { error, delay } = progress {
                on(Event::Retrying { cause: error, delay });
            }
        };
        while !rest.is_empty() {
            let (part, after) = rest.split_at(rest.floor_char_boundary(part_bytes));
            let request = Request {
                model: &model.id,
                view: summary::question(&summary, part, instruction),
                may_call_tools: false,
                cache_key: &self.id,
                call_id_taken: &|_| false,
            };
            match client.ask(request, &mut relay).await {
                Err(error)
                    if error.kind == ErrorKind::Overflow && part.len() > SMALLEST_PART_BYTES =>
                {
                    part_bytes = part.len() / 2;
                }
                reply => {
                    let reply = reply?;
                    usage += reply.usage;
                    (summary, rest) = (summary_in(&reply)?.to_owned(), after);
                }
            }
        }
        Ok(Compaction { cut, summary, usage })
    }
}

fn summary_in(reply: &Reply) -> Result<&str> {
    match (reply.ending, reply.text.trim()) {
        (Ending::TextCutOff | Ending::CallCutOff, _) => Err(Error::BadSummary("was cut off")),
        (Ending::Refused, _) => Err(Error::BadSummary("was a refusal")),
        (Ending::Empty, _) | (Ending::Complete, "") => Err(Error::BadSummary("was empty")),
        (Ending::Complete, text) if reply.calls.is_empty() => Ok(text),
        (Ending::Complete | Ending::BotchedCall, _) => Err(Error::BadSummary("was a tool call")),
    }
}
