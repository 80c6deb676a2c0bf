//! Failures as the user reads them.

use crate::{Client, Endpoint, ErrorKind, Key, Provider, failure::Failure};

const MAX_DETAIL_CHARS: usize = 600;
/// Anything shorter is a placeholder for a local server, and hiding it would garble words.
const MIN_SECRET_BYTES: usize = 4;

/// A failed request. Its text is one bounded line that never holds the key.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

impl Error {
    pub(crate) fn new(failure: &Failure, client: &Client) -> Self {
        let (endpoint, key) = (&client.endpoint, client.key.as_ref());
        let what = match failure.kind {
            ErrorKind::BadKey if key.is_none() => "needs a key",
            ErrorKind::BadKey => "did not accept the key",
            ErrorKind::NoCredit => "reports that credit or quota has run out",
            ErrorKind::RateLimited { .. } => "is limiting the rate of requests",
            ErrorKind::Outage { .. } => "is unavailable",
            ErrorKind::Overflow => "cannot fit the conversation in the model's context",
            ErrorKind::ReasoningRefused => "refused the stored reasoning",
            ErrorKind::ImageRefused => "refused an image",
            ErrorKind::UnknownModel => "does not offer this model",
            ErrorKind::NoTools => "takes no tools for this model",
            ErrorKind::Rejected => "rejected the request",
            ErrorKind::Malformed => "sent an answer that cannot be used",
            ErrorKind::TooLarge => "sent too large a reply",
        };
        let status = failure.status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
        let secrets = key.map(Key::expose).into_iter().chain(client.headers.secrets());
        let detail = one_line(&failure.detail, secrets);
        let message = format!("{} {what}{status}: {detail}", endpoint.provider);
        Self { kind: failure.kind, message, hint: hint(failure, endpoint, key) }
    }

    /// The variable or the step that mends it.
    pub fn hint(&self) -> Option<String> {
        self.hint.clone()
    }
}

fn hint(failure: &Failure, endpoint: &Endpoint, key: Option<&Key>) -> Option<String> {
    let (provider, address) = (endpoint.provider, &endpoint.address);
    let variable = provider.address_variable();
    Some(match (failure.kind, failure.status) {
        (ErrorKind::BadKey, _) => match key {
            Some(key) => format!("check the key in {}", key.variable),
            None => format!("set {}", provider.key_variables().join(" or ")),
        },
        (ErrorKind::NoCredit, _) => {
            "add credit, raise the account's limit, or switch with --provider or /provider".into()
        }
        (ErrorKind::RateLimited { retry_after } | ErrorKind::Outage { retry_after }, Some(_)) => {
            match retry_after {
                Some(delay) => format!("try again in {} s", delay.as_secs_f64().ceil()),
                None => "try again in a while".into(),
            }
        }
        (ErrorKind::Outage { .. }, None) if endpoint.is_local() => {
            format!("check that the server at {address} is running, or set {variable}")
        }
        (ErrorKind::Outage { .. }, None) => {
            format!("check the connection to {address}, and {variable} or a proxy variable if set")
        }
        (ErrorKind::Overflow, _) if provider == Provider::Ollama => {
            "start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or run /compact".into()
        }
        (ErrorKind::Overflow, _) => "run /compact, or send less at once".into(),
        (ErrorKind::UnknownModel, _) if provider == Provider::Ollama => {
            "fetch it with `ollama pull`, or choose another with --model or /model".into()
        }
        (ErrorKind::UnknownModel, _) => "choose another with --model or /model".into(),
        (ErrorKind::NoTools, _) => {
            "run with --tool-protocol text, or choose another model with --model or /model".into()
        }
        (ErrorKind::Rejected, _) if endpoint.wire_is_fixed && failure.asks_for_responses() => {
            "set OPENAI_USE_RESPONSES=true".into()
        }
        (ErrorKind::Malformed, _) if failure.should_retry == Some(true) => {
            "try again, or choose another model with --model or /model".into()
        }
        (ErrorKind::Rejected, Some(403)) => {
            format!("check that {} may use this model", key?.variable)
        }
        (ErrorKind::Rejected, Some(300..400 | 404 | 405)) | (ErrorKind::Malformed, _) => {
            format!("check that {variable} names the API's base URL; requests go to {address}")
        }
        _ => return None,
    })
}

/// A server's words on one bounded line. Secrets are hidden first, or a cut could leave half of one.
pub(crate) fn one_line<'a>(detail: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let secrets = secrets.into_iter().filter(|secret| secret.len() >= MIN_SECRET_BYTES);
    let detail = secrets.fold(detail.to_owned(), |detail, secret| detail.replace(secret, "[key]"));
    let mut chars = detail
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut line: String = chars.by_ref().take(MAX_DETAIL_CHARS).collect();
    line.extend(chars.next().map(|_| '…'));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_words_are_bounded_and_hold_no_key_or_escape() {
        let key = "sk-0123456789";
        assert_eq!(one_line(" bad\r\n\x1bkey sk-0123456789.", [key]), "bad key [key].");

        let padding = "é".repeat(MAX_DETAIL_CHARS - 5);
        let line = one_line(&format!("{padding}sk-0123456789 and more"), [key]);
        assert_eq!(line, format!("{padding}[key]…"));
    }
}
