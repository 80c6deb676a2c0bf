//! The three wire formats: how each is read, what it refuses and how it streams.

/// Refuses the request unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($reason)+));
        }
    };
}

mod anthropic;
mod chat;
mod images;
mod responses;
mod rules;
#[cfg(test)]
mod tests;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub(crate) use self::images::images;
use crate::{Request, ToolResult, script::Reply};

// The usage that every reply reports. The input includes what was read from the cache.
const INPUT_TOKENS: u64 = 100;
const CACHED_TOKENS: u64 = 40;
const OUTPUT_TOKENS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    Responses,
    Chat,
}

/// A piece of history, whatever wire it came on.
pub(crate) enum Item {
    User(String),
    Assistant(String),
    Reasoning,
    Call { id: String, name: String },
    Result(ToolResult),
}

/// A streamed reply, split where a stalled or dropped stream stops.
pub(crate) struct Events {
    pub content: Vec<String>,
    pub ending: Vec<String>,
}

type Verdict = Result<(), String>;

impl Wire {
    pub const ALL: [Self; 3] = [Self::Anthropic, Self::Responses, Self::Chat];

    pub(crate) fn items(self, body: &Value) -> Vec<Item> {
        match self {
            Self::Anthropic => anthropic::items(body),
            Self::Responses => responses::items(body),
            Self::Chat => chat::items(body),
        }
    }

    pub(crate) fn check(self, request: &Request) -> Verdict {
        rules::check(request)?;
        images(self, &request.json)?;
        match self {
            Self::Anthropic => anthropic::check(request),
            Self::Responses => responses::check(&request.json),
            Self::Chat => chat::check(&request.json),
        }
    }

    pub(crate) fn events(self, reply: &Reply, turn: usize, request: &Request) -> Events {
        match self {
            Self::Anthropic => anthropic::events(reply, turn, &request.json),
            Self::Responses => responses::events(reply, turn),
            Self::Chat => chat::events(reply, turn),
        }
    }

    /// Starts every thought and signature, so that one is noticed on another wire.
    fn mark(self) -> String {
        format!("Private-to-{self:?}")
    }

    fn thought(self, turn: usize) -> String {
        format!("{}: weighing turn {turn}.", self.mark())
    }

    fn sign(self, content: impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        format!("{}-{:016x}", self.mark(), hasher.finish())
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, or of a list of text blocks.
pub(crate) fn text_of(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let texts: Vec<_> = list(content).iter().filter_map(|block| block["text"].as_str()).collect();
    texts.join("\n")
}

pub(crate) fn without_cache_marks(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_cache_marks).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| *name != "cache_control")
            .map(|(name, value)| (name.clone(), without_cache_marks(value)))
            .collect(),
        other => other.clone(),
    }
}

fn result(id: &Value, output: &Value) -> Item {
    Item::Result(ToolResult { id: text_of(id), output: text_of(output) })
}

fn call(id: &Value, name: &Value) -> Item {
    Item::Call { id: text_of(id), name: text_of(name) }
}

/// Cuts `text` into deltas: a few characters each, but never very many.
fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks((characters.len() / 64).max(7)).map(String::from_iter).collect()
}

/// A server-sent event that is named after its `type`.
fn named_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", text_of(&data["type"]))
}
