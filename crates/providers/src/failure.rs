//! Sorts what servers say when they fail into the kinds that a caller can act on.

use std::time::Duration;

use platform::http;
use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

const MAX_RETRY_AFTER: Duration = Duration::from_hours(7 * 24);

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
    "prompt is too long",
    "exceeds the context window",
    "maximum context length",
    "maximum prompt length",
    "input token count",
    "exceeds the available context size",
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    BadKey,
    NoCredit,
    RateLimited {
        retry_after: Option<Duration>,
    },
    /// No connection, a server's error, or a stream that stalled or was cut.
    Outage {
        retry_after: Option<Duration>,
    },
    /// The history must be made shorter.
    Overflow,
    /// The history must be sent again without its reasoning.
    ReasoningRefused,
    UnknownModel,
    Rejected,
    Malformed,
    /// The reply passed its limit.
    TooLarge,
}

/// One attempt's failure. `detail` is the server's own text, which may hold the key or escapes.
#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Failure {
    pub kind: ErrorKind,
    pub detail: String,
    pub status: Option<u16>,
    /// Overrides what `kind` says about trying again.
    pub should_retry: Option<bool>,
}

impl Failure {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), status: None, should_retry: None }
    }

    pub fn outage(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Outage { retry_after: None }, detail)
    }

    pub fn malformed(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, detail)
    }

    /// The model wrote a malformed reply, and a retry may get a good one.
    pub fn malformed_by_model(stop_reason: &str) -> Self {
        let detail = format!("the reply ended with `{stop_reason}`");
        Self { should_retry: Some(true), ..Self::malformed(detail) }
    }

    pub fn refuses_temperature(&self) -> bool {
        self.kind == ErrorKind::Rejected && self.detail.to_lowercase().contains("temperature")
    }

    pub fn from_response(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let mut report = match serde_json::from_str(body) {
            Ok(json) => Report::read(&json),
            Err(_) => Report { message: summarise(body), ..Report::default() },
        };
        if report.message.trim().is_empty() {
            report.message = status.canonical_reason().unwrap_or("no reason given").to_owned();
        }
        let retry_after = http::retry_after(headers, jiff::Timestamp::now(), MAX_RETRY_AFTER);
        Self {
            kind: report.kind(status.as_u16(), retry_after),
            detail: report.message,
            status: Some(status.as_u16()),
            should_retry: http::header(headers, "x-should-retry").and_then(|v| v.parse().ok()),
        }
    }

    /// An error that came under HTTP 200. Unless it says otherwise, the server is at fault.
    pub fn from_event(event: &Value) -> Self {
        let report = Report::read(event);
        let named = STATUS_BY_NAME.iter().find(|(name, _)| report.labels.contains(name));
        let status = report.status.or(named.map(|&(_, status)| status)).unwrap_or(500);
        Self::new(report.kind(status, None), report.message)
    }
}

/// What the providers' error objects have in common.
#[derive(Default)]
struct Report {
    message: String,
    /// Its type and codes.
    labels: String,
    status: Option<u16>,
}

impl Report {
    fn read(json: &Value) -> Self {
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
            labels: labels.map(|label| label.as_str().unwrap_or_default()).join(" "),
            status: error["code"]
                .as_u64()
                .filter(|code| (400..600).contains(code))
                .map(|code| code as u16),
        }
    }

    fn kind(&self, status: u16, retry_after: Option<Duration>) -> ErrorKind {
        let text = format!("{} {}", self.labels, self.message).to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        match status {
            _ if says(NO_CREDIT) => ErrorKind::NoCredit,
            402 if retry_after.is_none() => ErrorKind::NoCredit,
            402 | 429 => ErrorKind::RateLimited { retry_after },
            401 => ErrorKind::BadKey,
            413 => ErrorKind::Overflow,
            _ if says(OVERFLOW) => ErrorKind::Overflow,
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

/// A body that is not JSON. Of a proxy's web page, only the title is worth reading.
pub fn summarise(body: &str) -> String {
    if !body.trim_start().starts_with('<') {
        return body.to_owned();
    }
    let lower = body.to_ascii_lowercase();
    let bounds = lower.find("<title>").zip(lower.find("</title>"));
    match bounds.and_then(|(open, close)| body.get(open + "<title>".len()..close)) {
        Some(title) => format!("a web page titled \"{}\"", title.trim()),
        None => "a web page".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use ErrorKind::*;

    use super::*;

    const LIMITED: ErrorKind = RateLimited { retry_after: None };
    const OUTAGE: ErrorKind = Outage { retry_after: None };

    fn response(status: u16, body: &str) -> Failure {
        Failure::from_response(StatusCode::from_u16(status).unwrap(), &HeaderMap::new(), body)
    }

    #[test]
    fn responses() {
        for (status, kind, body) in [
            (401, BadKey, ""),
            (400, BadKey, r#"[{"error":{"code":400,"message":"API key not valid."}}]"#),
            (400, BadKey, r#"{"code":"x","error":"Incorrect API key provided"}"#),
            (402, NoCredit, "{}"),
            (429, NoCredit, r#"{"error":{"type":"insufficient_quota"}}"#),
            (429, NoCredit, r#"{"error":{"code":"project_spend_limit_exceeded"}}"#),
            (
                429,
                NoCredit,
                r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#,
            ),
            (400, NoCredit, r#"{"error":{"message":"Your credit balance is too low"}}"#),
            (429, LIMITED, r#"{"error":{"message":"Quota of input token count per minute"}}"#),
            (529, OUTAGE, r#"{"error":{"type":"overloaded_error"}}"#),
            (408, OUTAGE, ""),
            (400, Overflow, r#"{"error":{"message":"Prompt is too long: 9 > 8"}}"#),
            (400, Overflow, r#"{"error":{"code":"context_length_exceeded"}}"#),
            (400, Overflow, r#"{"error":{"metadata":{"raw":"prompt is too long"}}}"#),
            (500, Overflow, r#"{"error":"no user query found in messages"}"#),
            (413, Overflow, "<html></html>"),
            (400, ReasoningRefused, r#"{"error":{"message":"bound to a different conversation"}}"#),
            (
                400,
                ReasoningRefused,
                r#"{"error":{"code":null,"message":"It could not be verified"}}"#,
            ),
            (404, UnknownModel, r#"{"error":{"type":"not_found_error","message":"model: x"}}"#),
            (404, UnknownModel, r#"{"error":{"message":"model 'x' not found"}}"#),
            (404, Rejected, "Cannot GET /v1/models"),
            (403, Rejected, r#"{"error":{"type":"permission_error"}}"#),
            (307, Rejected, ""),
        ] {
            assert_eq!(response(status, body).kind, kind, "{status} {body}");
        }
    }

    #[test]
    fn errors_inside_a_stream() {
        for (kind, event) in [
            (OUTAGE, r#"{"type":"error","error":{"type":"overloaded_error"}}"#),
            (OUTAGE, r#"{"error":"the runner died"}"#),
            (LIMITED, r#"{"type":"error","code":"rate_limit_exceeded"}"#),
            (NoCredit, r#"{"error":{"code":402}}"#),
            (Overflow, r#"{"error":{"code":"context_length_exceeded"}}"#),
            (
                Overflow,
                r#"{"error":{"code":400,"metadata":{"error_type":"context_length_exceeded"}}}"#,
            ),
            (Rejected, r#"{"error":{"type":"invalid_request_error"}}"#),
            (Rejected, r#"{"error":{"code":"bio_policy"}}"#),
            (Rejected, r#"{"error":{"code":"misalignment_policy_violation"}}"#),
            (Rejected, r#"{"error":{"code":"data_residency_mismatch"}}"#),
        ] {
            assert_eq!(
                Failure::from_event(&serde_json::from_str(event).unwrap()).kind,
                kind,
                "{event}"
            );
        }
    }

    #[test]
    fn the_detail_is_the_servers_own_message() {
        for (body, detail) in [
            (r#"{"error":{"message":"try later"}}"#, "try later"),
            (r#"{"detail":"try later"}"#, "try later"),
            ("try later", "try later"),
            ("<html><TITLE> Proxy down </TITLE><p>…", "a web page titled \"Proxy down\""),
            ("</title><title>", "a web page"),
            ("", "Bad Gateway"),
        ] {
            assert_eq!(response(502, body).detail, detail);
        }
    }
}
