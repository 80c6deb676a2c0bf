//! An HTTP request as a probe.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use platform::{
    Clock, Variables, format_duration,
    http::{self, client_for, root_cause},
};
use reqwest::{
    Method, Response, StatusCode, Url,
    header::{HeaderMap, LOCATION},
};
use tokio::time::{Instant, timeout_at};

use super::{Answer, OUTPUT_BYTES};
use crate::{headers, observation::Ending, time::LONGEST_WAIT};

const MAX_REDIRECTS: usize = 10;

/// The error never quotes `text`, which may hold a password.
pub fn web_url(text: &str) -> Result<Url, String> {
    // The parser would drop them, and so fetch another URL than the one approved.
    if text.contains(char::is_control) {
        return Err("holds a line break or another control character".to_owned());
    }
    let (scheme, _) = text.split_once("://").unwrap_or_default();
    if !matches!(scheme.to_ascii_lowercase().as_str(), "http" | "https") {
        return Err("must start with http:// or https://".to_owned());
    }
    Url::parse(text).map_err(|error| error.to_string())
}

pub(super) async fn fetch(
    url: &str,
    method: &str,
    headers: &BTreeMap<String, String>,
    variables: &Variables,
    limit: SignedDuration,
    clock: &Clock,
) -> Answer {
    let request = match Request::new(url, method, headers, variables) {
        Ok(request) => request,
        Err(reason) => return Ending::Unworkable(reason).into(),
    };
    let cutoff = Instant::now() + limit.unsigned_abs();
    let mut response = match timeout_at(cutoff, request.send()).await {
        Ok(Ok(response)) => response,
        Ok(Err(ending)) => return ending.into(),
        Err(_) => {
            return Ending::Unanswered(format!("no reply in {}", format_duration(limit))).into();
        }
    };
    let retry_at = retry_at(response.status(), response.headers(), clock.now());
    // A body that breaks off or never ends, as a stream of events, is judged by what came.
    let mut body = Vec::new();
    while body.len() < OUTPUT_BYTES
        && let Ok(Ok(Some(chunk))) = timeout_at(cutoff, response.chunk()).await
    {
        body.extend_from_slice(&chunk[..chunk.len().min(OUTPUT_BYTES - body.len())]);
    }
    let output = String::from_utf8_lossy(&body).into_owned();
    Answer { output, retry_at, ..Ending::Status(response.status().as_u16()).into() }
}

struct Request {
    url: Url,
    method: Method,
    headers: HeaderMap,
}

impl Request {
    fn new(
        url: &str,
        method: &str,
        headers: &BTreeMap<String, String>,
        variables: &Variables,
    ) -> Result<Self, String> {
        Ok(Self {
            url: web_url(url).map_err(|problem| format!("invalid URL: {problem}"))?,
            method: method.parse::<Method>().map_err(|error| error.to_string())?,
            headers: headers::expand(headers, variables).map_err(|error| error.to_string())?,
        })
    }

    /// The reply at the end of the redirects.
    async fn send(mut self) -> Result<Response, Ending> {
        for _ in 0..=MAX_REDIRECTS {
            let client =
                client_for(&self.url).map_err(|error| Ending::Unworkable(root_cause(error)))?;
            let request = client.request(self.method.clone(), self.url.clone());
            let response = http::send(request.headers(self.headers.clone())).await;
            let response = response.map_err(|error| Ending::Unanswered(plain_cause(error)))?;
            let Some(target) = self.redirect_target(&response) else { return Ok(response) };
            if target.origin() != self.url.origin() {
                self.headers.clear();
            }
            self.method = match (response.status().as_u16(), self.method) {
                (307 | 308, method) | (_, method @ Method::HEAD) => method,
                _ => Method::GET,
            };
            self.url = target;
        }
        Err(Ending::Unanswered(format!("more than {MAX_REDIRECTS} redirects")))
    }

    fn redirect_target(&self, response: &Response) -> Option<Url> {
        if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
            return None;
        }
        let location = str::from_utf8(response.headers().get(LOCATION)?.as_bytes()).ok()?;
        self.url.join(location).ok().filter(|target| matches!(target.scheme(), "http" | "https"))
    }
}

/// "connection refused" for "Connection refused (os error 111)".
fn plain_cause(error: reqwest::Error) -> String {
    let cause = root_cause(error);
    match cause.split_once(" (os error ") {
        Some((words, _)) => words.to_lowercase(),
        None => cause,
    }
}

fn retry_at(status: StatusCode, headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    if !matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) {
        return None;
    }
    now.checked_add(http::retry_after(headers, now, LONGEST_WAIT.unsigned_abs())?).ok()
}

#[cfg(test)]
mod tests {
    use reqwest::header::RETRY_AFTER;

    use super::*;
    use crate::testing::after;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        for (status, value, seconds) in [
            (429, "120", Some(120)),
            (503, "Mon, 04 May 2026 15:33:00 GMT", Some(60)),
            (503, "soon", None),
            (429, "-5", None),
            (404, "120", None),
        ] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]);
            let status = StatusCode::from_u16(status).unwrap();
            assert_eq!(retry_at(status, &headers, after(0)), seconds.map(after), "{value}");
        }
    }

    #[tokio::test]
    async fn a_silent_server_is_given_up_on() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", silent.local_addr().unwrap());
        let limit = SignedDuration::from_millis(50);
        let answer = fetch(&url, "GET", &[].into(), &[].into(), limit, &Clock::system()).await;
        assert_eq!(answer.ending, Ending::Unanswered("no reply in 50ms".to_owned()));
    }
}
