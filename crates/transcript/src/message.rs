//! The parts that a conversation is made of.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{Dollars, Image};

/// A tool as the model is told of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema whose root is an object.
    pub parameters: Value,
}

/// A model's request to use a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// An object; or a string that holds the model's text, where that was not valid JSON.
    pub arguments: Value,
}

/// One finished answer of a model.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// The calls were written as envelopes inside `text`, so their results go back as text too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub enveloped: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub native: Option<Native>,
    #[serde(default)]
    pub ending: Ending,
    /// Why it was refused, if the server said.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub refusal: String,
    #[serde(default)]
    pub usage: Usage,
}

/// A reply in its provider's own JSON, with reasoning and vendor fields, for exact replay.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Native {
    /// Names the provider, wire format and model. Only the same origin gets `json` back.
    pub origin: String,
    pub json: Box<RawValue>,
}

/// Why a model stopped writing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Complete,
    /// The token limit came in the middle of text.
    TextCutOff,
    /// The token limit came while calls were being written. They are dropped.
    CallCutOff,
    Refused,
    /// It has neither words nor calls.
    Empty,
    /// It tried to call a tool, and wrote the call as plain text.
    BotchedCall,
}

/// Tokens that requests used, and what they cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Usage {
    /// The whole prompt, cached parts included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// `None` if the price of any of the tokens is unknown.
    #[serde(default)]
    pub cost_usd: Option<Dollars>,
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.cost_usd = match (self.cost_usd, other.cost_usd) {
            (Some(own), Some(more)) => Some(own.saturating_add(more)),
            (None, cost) if self.tokens() == 0 => cost,
            (cost, None) if other.tokens() == 0 => cost,
            _ => None,
        };
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
    }
}

/// What a call came to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl Output {
    pub fn new(text: impl Into<String>, is_error: bool) -> Self {
        Self { text: text.into(), is_error, images: Vec::new() }
    }

    pub fn ok(text: impl Into<String>) -> Self {
        Self::new(text, false)
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self::new(text, true)
    }
}
