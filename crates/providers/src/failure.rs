//! Sorts what servers say when they fail into the kinds that a caller can act on.

mod report;
mod wording;

use std::time::Duration;

use platform::http;
use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

use self::report::Report;

const MAX_RETRY_AFTER: Duration = Duration::from_hours(7 * 24);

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
    /// The model has no vision, or an image is not to its liking.
    ImageRefused,
    UnknownModel,
    /// The model or its server takes no tool definitions.
    NoTools,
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
    /// The field of the request that the server blames, or nothing.
    pub field: String,
    /// Overrides what `kind` says about trying again.
    pub should_retry: Option<bool>,
}

impl Failure {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), status: None, field: String::new(), should_retry: None }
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

    pub fn asks_for_responses(&self) -> bool {
        wording::asks_for_responses(&self.detail.to_lowercase())
    }

    /// For a request with images. Servers refuse them under all manner of statuses.
    pub fn blames_image(&self) -> bool {
        let detail = self.detail.to_lowercase();
        let may_be_meant = match self.kind {
            ErrorKind::Rejected => self.status != Some(403),
            ErrorKind::Outage { .. } => matches!(self.status, Some(500 | 501)),
            // A count of tokens names the share of the images too.
            ErrorKind::Overflow => !detail.contains("token"),
            ErrorKind::UnknownModel => detail.contains("support"),
            _ => false,
        };
        may_be_meant && wording::speaks_of_images(&detail)
    }

    /// How many tokens of output the balance still pays for, if the server says.
    pub fn affordable_tokens(&self) -> Option<u64> {
        wording::number_after(&self.detail.to_lowercase(), "afford")
            .filter(|_| self.kind == ErrorKind::NoCredit)
    }

    pub fn from_response(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let mut report = match serde_json::from_str(body) {
            Ok(json) => Report::read(&json),
            Err(_) => Report::read(&summarise(body).into()),
        };
        if report.message.trim().is_empty() {
            report.message = status.canonical_reason().unwrap_or("no reason given").to_owned();
        }
        let retry_after = http::retry_after(headers, jiff::Timestamp::now(), MAX_RETRY_AFTER);
        let failure = Self::reported(report, status.as_u16(), retry_after);
        let advice = http::header(headers, "x-should-retry").and_then(|it| it.parse().ok());
        Self {
            status: Some(status.as_u16()),
            should_retry: failure.should_retry.or(advice),
            ..failure
        }
    }

    /// An error that came under HTTP 200. Unless it says otherwise, the server is at fault.
    pub fn from_event(event: &Value) -> Self {
        let report = Report::read(event);
        let status = report.status().unwrap_or(500);
        Self::reported(report, status, None)
    }

    fn reported(report: Report, status: u16, retry_after: Option<Duration>) -> Self {
        let retry_after = retry_after.or_else(|| Some(report.delay()?.min(MAX_RETRY_AFTER)));
        let kind = report.kind(status, retry_after);
        // A server reports a malformed reply only when its model wrote one.
        let should_retry = (kind == ErrorKind::Malformed).then_some(true);
        Self { field: report.field, should_retry, ..Self::new(kind, report.message) }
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
mod tests;
