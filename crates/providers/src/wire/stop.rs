//! Why a server says that a reply ended. Each has words of its own, and gateways pass on those of
//! the server behind them, so every wire knows them all.

use transcript::{Ending, Reply, Usage};

use crate::{error::one_line, failure::Failure};

// Each list holds parts of reasons, in lower case.
const BOTCHED: &[&str] = &["malformed", "unexpected_tool_call", "schema_enforcement_failed"];
const REFUSED: &[&str] = &[
    "refus",
    "filter",
    "safety",
    "sensitive",
    "guardrail",
    "moderation",
    "policy",
    "block",
    "prohibited",
    "recitation",
    "spii",
];
const BROKEN: &[&str] = &["error", "abort", "fail", "timeout", "overload", "insufficient_system"];
const LIMITED: &[&str] = &["length", "max_", "limit", "context", "continuation", "pause_turn"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stop {
    #[default]
    Done,
    Limit,
    /// With the server's reason, if it gave one.
    Refusal(String),
}

impl Stop {
    /// A reason that tells of no trouble counts as [`Self::Done`].
    pub fn named(reason: &str) -> Result<Self, Failure> {
        let lower = reason.to_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| lower.contains(part));
        match reason {
            _ if has(BOTCHED) => Err(Failure::malformed_by_model(reason)),
            _ if has(REFUSED) => Ok(Self::Refusal(reason.to_owned())),
            _ if has(BROKEN) => {
                Err(Failure::outage(format!("the reply was broken off with `{reason}`")))
            }
            _ if has(LIMITED) => Ok(Self::Limit),
            _ => Ok(Self::Done),
        }
    }

    /// The reply, if the model did not get to finish it. Nothing in it may be run or replayed.
    pub fn cut_short(&self, text: &str, began_call: bool, usage: Usage) -> Option<Reply> {
        let (ending, refusal) = match self {
            Self::Done => return None,
            Self::Limit if began_call => (Ending::CallCutOff, String::new()),
            Self::Limit => (Ending::TextCutOff, String::new()),
            Self::Refusal(reason) => (Ending::Refused, one_line(reason, [])),
        };
        Some(Reply { text: text.to_owned(), ending, refusal, usage, ..Reply::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::retry;

    #[test]
    fn reasons() {
        for reason in ["stop", "tool_calls", "end_turn", "eos_token", "STOP", "function_call"] {
            assert_eq!(Stop::named(reason).unwrap(), Stop::Done, "{reason}");
        }
        for reason in ["model_context_window_exceeded", "model_length", "MAX_TOKENS"] {
            assert_eq!(Stop::named(reason).unwrap(), Stop::Limit, "{reason}");
        }
        for reason in ["sensitive", "content_filtered", "guardrail_intervened", "IMAGE_SAFETY"] {
            assert_eq!(Stop::named(reason).unwrap(), Stop::Refusal(reason.into()));
        }
        for reason in ["network_error", "server_error", "timeout", "malformed_tool_use"] {
            assert!(retry::delay(&Stop::named(reason).unwrap_err(), 0).is_some(), "{reason}");
        }
    }
}
