//! The parts of a request that chatcli can do without, and how a server's refusal names each.

use serde::{Deserialize, Serialize};
use transcript::Effort;

use crate::{ErrorKind, failure::Failure};

/// Those that a server has refused are stored with the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// Chat Completions itself, for which Responses stands in.
    ChatWire,
    Temperature,
    ReasoningSummary,
    EncryptedReasoning,
    Thinking,
    CacheKey,
    /// `cache_control` at the top of a request.
    CacheControl,
    /// `cache_control` on the system prompt.
    CacheMark,
    StreamOptions,
    /// Reasoning that goes back inside a message of Chat Completions.
    VendorFields,
    /// One level alone, since the model may well take another.
    #[strum(disabled)]
    Effort(Effort),
}

impl Feature {
    pub(crate) fn is_blamed_by(self, failure: &Failure) -> bool {
        let text = format!("'{}' {}", failure.field, failure.detail);
        let text = text.to_lowercase().replace(['"', '`'], "'");
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let is_named = match self {
            Self::ChatWire => failure.asks_for_responses(),
            Self::Temperature => has(&["temperature"]),
            Self::ReasoningSummary => {
                has(&["'reasoning'", "reasoning.summary", "reasoning summar"])
            }
            Self::EncryptedReasoning => has(&["'include'", "reasoning.encrypted_content"]),
            Self::Thinking => has(&["thinking"]) && !has(&["messages."]),
            Self::Effort(_) => has(&["effort", "output_config", "'reasoning'", "support thinking"]),
            Self::CacheKey => has(&["prompt_cache_key"]),
            Self::CacheControl | Self::CacheMark => has(&["cache_control", "prompt caching"]),
            Self::StreamOptions => has(&["stream_options", "include_usage"]),
            Self::VendorFields => {
                has(&["messages", "reasoning", "extra_content"])
                    && has(&["unsupported", "not permitted", "not allowed", "unknown", "unrecogni"])
            }
        };
        is_named && failure.kind == ErrorKind::Rejected
    }
}
