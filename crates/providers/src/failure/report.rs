//! A server's error object, and the kind of failure that it tells of.

use std::time::Duration;

use serde_json::Value;

use super::{ErrorKind, wording};
use crate::wire::json::{items, text};

// Each list is matched, in lower case, against an error's message, type and codes.
const NO_CREDIT: &[&str] = &[
    "insufficient_quota",
    "billing_error",
    "credit_balance_exhausted",
    "usage_limit_exceeded",
    "spend_limit_",
    "reached your specified",
    "credit balance is too low",
];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "request_too_large",
    "maximum context length",
    "maximum prompt length",
    "input token count",
    "no user query found",
];
const REASONING_REFUSED: &[&str] = &[
    "bound to a different conversation",
    "invalid `signature`",
    "invalid_encrypted_content",
    "encrypted content",
    "thought signature",
    "thought_signature",
];
const BAD_KEY: &[&str] = &[
    "authentication_error",
    "invalid_api_key",
    "api key not valid",
    "valid api key",
    "incorrect api key",
    "api key expired",
];
const UNKNOWN_MODEL: &[&str] = &[
    "model_not_found",
    "not a valid model",
    "model not exist",
    "model not found",
    "unknown model",
    "deploymentnotfound",
];
const BOTCHED_CALL: &[&str] = &[
    "tool_use_failed",
    "output_parse_failed",
    "tool call validation failed",
    "failed to call a function",
];
const NO_TOOLS: &[&str] = &[
    "not support tool",
    "not support function",
    "support tool use",
    "tools are not supported",
    "tools is not supported",
    "tool use is not supported",
    "calling is not supported",
    "calling` is not supported",
    "--enable-auto-tool-choice",
    "--jinja",
];
/// Stands in for the status of an error that arrives inside a stream.
const STATUS_BY_NAME: &[(&str, u16)] = &[
    ("rate_limit", 429),
    ("slow_down", 429),
    ("permission_error", 403),
    ("not_found_error", 404),
    ("invalid_", 400),
    ("_policy", 400),
    ("data_residency_mismatch", 400),
];

/// What the providers' error objects have in common.
pub struct Report {
    pub message: String,
    pub field: String,
    /// Its type and codes.
    labels: String,
    status: Option<u16>,
    /// Google's stand-in for `Retry-After`.
    retry_delay: Option<Duration>,
}

impl Report {
    pub fn read(json: &Value) -> Self {
        let json = json.get(0).unwrap_or(json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let message =
            [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let mut message = message.map_or_else(|| error.to_string(), str::to_owned);
        // OpenRouter keeps the words of the provider behind it apart.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {upstream}");
        }
        let labels = [
            &error["type"],
            &error["code"],
            &error["details"]["error_code"],
            &error["metadata"]["error_type"],
        ];
        Self {
            message,
            field: text(&error["param"]).to_owned(),
            labels: labels.map(text).join(" "),
            status: [&error["code"], &error["status_code"]]
                .into_iter()
                .filter_map(|code| code.as_u64()?.try_into().ok())
                .find(|code| (400..600).contains(code)),
            retry_delay: items(&error["details"])
                .iter()
                .find_map(|detail| wording::duration(text(&detail["retryDelay"]))),
        }
    }

    /// The status that it would have had outside a stream.
    pub fn status(&self) -> Option<u16> {
        let named = STATUS_BY_NAME.iter().find(|(name, _)| self.labels.contains(name));
        self.status.or(named.map(|&(_, status)| status))
    }

    pub fn delay(&self) -> Option<Duration> {
        self.retry_delay.or_else(|| wording::delay(&self.message.to_lowercase()))
    }

    pub fn kind(&self, status: u16, retry_after: Option<Duration>) -> ErrorKind {
        let message = self.message.to_lowercase();
        let text = format!("{} {message}", self.labels.to_lowercase());
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        match status {
            _ if says(NO_CREDIT) => ErrorKind::NoCredit,
            402 if retry_after.is_none() => ErrorKind::NoCredit,
            429 if wording::is_over_a_whole_allowance(&message) => ErrorKind::Overflow,
            402 | 429 => ErrorKind::RateLimited { retry_after },
            401 => ErrorKind::BadKey,
            413 => ErrorKind::Overflow,
            _ if says(BOTCHED_CALL) => ErrorKind::Malformed,
            _ if wording::is_rate_limit(&message) => ErrorKind::RateLimited { retry_after },
            _ if says(OVERFLOW) => ErrorKind::Overflow,
            // A gateway's outage and a refusal of access may speak of sizes and tokens too.
            ..403 | 404..502 if wording::is_overflow(&message) => ErrorKind::Overflow,
            // These name reasoning or the model, though it is a feature that they refuse.
            400..500 if self.field == "include" || wording::asks_for_responses(&message) => {
                ErrorKind::Rejected
            }
            _ if says(NO_TOOLS) => ErrorKind::NoTools,
            _ if says(REASONING_REFUSED) => ErrorKind::ReasoningRefused,
            400 if says(&["could not be verified"]) => ErrorKind::ReasoningRefused,
            _ if says(BAD_KEY) => ErrorKind::BadKey,
            _ if says(UNKNOWN_MODEL) => ErrorKind::UnknownModel,
            404 if says(&["model ", "model:", "models/"]) => ErrorKind::UnknownModel,
            408 | 409 | 500.. => ErrorKind::Outage { retry_after },
            _ => ErrorKind::Rejected,
        }
    }
}
