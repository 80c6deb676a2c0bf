//! Which messages a summary stands in for, and how it takes their place.

use std::mem;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Image, Message, Note, Speaker, Transcript, Usage};

/// Low for most text, so a size that is worked out from it errs on the small side.
const BYTES_PER_TOKEN: usize = 4;
/// A latest round up to this size is worth keeping, however short the history is.
const SMALL_ROUND_BYTES: usize = 8 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compaction {
    pub cut: Cut,
    pub summary: String,
    /// What writing the summary took.
    pub usage: Usage,
}

/// The messages before `end`, but for those in `kept`. A round is one message, so no cut can
/// part a call from its result.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cut {
    end: usize,
    kept: Vec<usize>,
}

/// Whether a cut may spare the model's latest round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Older,
    All,
}

#[derive(Debug, Clone, Copy)]
pub struct Size {
    /// As a session file counts them.
    pub messages: usize,
    /// An estimate.
    pub tokens: u64,
}

impl Cut {
    fn covers(&self, index: usize) -> bool {
        index < self.end && !self.kept.contains(&index)
    }
}

impl Size {
    pub fn tokens_in(text: &str) -> u64 {
        text.len().div_ceil(BYTES_PER_TOKEN) as u64
    }
    pub fn of<'a>(messages: impl IntoIterator<Item = &'a Message>) -> Self {
        let (messages, bytes) = messages.into_iter().fold((0, 0), |(count, bytes), message| {
            (count + message.count(), bytes + bytes_in(message))
        });
        Self { messages, tokens: bytes.div_ceil(BYTES_PER_TOKEN) as u64 }
    }
}

impl Transcript {
    pub fn size(&self) -> Size {
        Size::of(&self.messages)
    }

    /// About how many tokens the next request takes. The provider's last count is better than an
    /// estimate, if it gave one under this prefix.
    pub fn request_tokens(&self) -> u64 {
        let mut signed = self.messages.iter().enumerate().skip(self.signed_from);
        let counted = signed.rfind(|(_, message)| matches!(message, Message::Round(_)));
        let counted = match counted {
            Some((index, Message::Round(round))) => {
                let since = Size::of(&self.messages[index..]).tokens;
                round.reply.usage.input_tokens.saturating_add(since)
            }
            _ => 0,
        };
        counted.max(self.size().tokens)
    }

    /// What a summary may replace. `None` if that is nothing, or only an earlier summary.
    pub fn cut(&self, reach: Reach) -> Option<Cut> {
        let latest =
            self.messages.iter().rposition(|message| !is_from(message, Speaker::Program))?;
        let kept = self.indispensable();
        let modest = SMALL_ROUND_BYTES.max(self.messages.iter().map(bytes_in).sum::<usize>() / 4);
        let may_spare_from = |&start: &usize| {
            let spared = (start..=latest).filter(|index| !kept.contains(index));
            let bytes: usize = spared.map(|index| bytes_in(&self.messages[index])).sum();
            self.open_call().is_some() || (reach == Reach::Older && bytes <= modest)
        };
        // A new prompt often answers the reply before it, as "do step 2" does.
        let round = self.messages.iter().rposition(|message| matches!(message, Message::Round(_)));
        let end = round.into_iter().chain([latest]).find(may_spare_from).unwrap_or(latest + 1);
        let cut = Cut { end, kept };

        let has_news = !self.covered_by(&cut).all(Message::is_summary);
        has_news.then_some(cut)
    }

    pub fn covered_by(&self, cut: &Cut) -> impl Iterator<Item = &Message> {
        let covered = self.messages.iter().enumerate().filter(|(index, _)| cut.covers(*index));
        covered.map(|(_, message)| message)
    }

    /// The requests that are still being worked on, and the calls of their parks.
    fn indispensable(&self) -> Vec<usize> {
        let tasks = self.parks.values().chain([&self.active]);
        let requests = tasks.filter_map(|&task| self.tasks.get(task)?.request);
        let rounds = self.parks.keys().filter_map(|token| self.park_rounds.get(token).copied());
        let mut kept: Vec<_> = requests.chain(self.latest_request()).chain(rounds).collect();
        kept.sort_unstable();
        kept.dedup();
        kept
    }

    pub(crate) fn latest_request(&self) -> Option<usize> {
        self.messages.iter().rposition(|message| is_from(message, Speaker::User))
    }

    /// The summary goes where the last message that it covers was, so that work on a request
    /// still follows that request.
    pub(crate) fn compact(&mut self, Compaction { cut, summary, usage }: Compaction) {
        self.spend(usage);
        let Some(last) = (0..self.messages.len()).rfind(|&index| cut.covers(index)) else { return };
        let of = Size::of(self.covered_by(&cut)).messages;
        let summary = Note::new(Speaker::Summary { of }, summary, self.mode());
        self.messages[last] = Message::Note(summary);
        let mut places = Vec::with_capacity(self.messages.len());
        for (index, message) in mem::take(&mut self.messages).into_iter().enumerate() {
            places.push((!cut.covers(index)).then_some(self.messages.len()));
            if index == last || !cut.covers(index) {
                self.messages.push(message);
            }
        }
        let moved = |index: usize| places.get(index).copied().flatten();
        for task in &mut self.tasks {
            task.request = task.request.and_then(moved);
        }
        self.park_rounds.retain(|_, round| moved(*round).map(|place| *round = place).is_some());
        self.signed_from = self.messages.len();
    }
}

fn is_from(message: &Message, speaker: Speaker) -> bool {
    matches!(message, Message::Note(note) if note.speaker == speaker)
}

/// An image counts as the text that would take as many tokens.
fn bytes_in(message: &Message) -> usize {
    text_bytes_in(message) + message.images().map(Image::tokens).sum::<usize>() * BYTES_PER_TOKEN
}

fn text_bytes_in(message: &Message) -> usize {
    match message {
        Message::Note(note) => note.text.len() + note.instructions.len(),
        Message::Round(round) => {
            let calls = round.calls().map(|(call, state)| {
                bytes_of(&call.arguments) + state.output().map_or(0, |output| output.text.len())
            });
            round.reply.text.len() + calls.sum::<usize>()
        }
    }
}

fn bytes_of(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(bytes_of).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| key.len() + bytes_of(field)).sum()
        }
        _ => BYTES_PER_TOKEN,
    }
}
