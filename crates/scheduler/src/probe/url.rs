//! An HTTP request as a probe.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use platform::{
    Clock, Variables, format_duration,
    http::{self, client_for, root_cause},
};
use reqwest::{
    Method, Response, Url,
    header::{HeaderMap, LOCATION},
};
use tokio::time::{Instant, timeout_at};

use super::{Answer, Conditions, Refusal, reply};
use crate::{headers, observation::Ending};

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

pub(super) struct Request {
    url: Url,
    method: Method,
    headers: HeaderMap,
}

impl Request {
    pub fn new(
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

    pub async fn fetch(
        self,
        conditions: &Conditions,
        limit: SignedDuration,
        clock: &Clock,
    ) -> Answer {
        let cutoff = Instant::now() + limit.unsigned_abs();
        match timeout_at(cutoff, self.send(conditions)).await {
            Ok(Ok(response)) => reply::read(response, conditions, cutoff, clock.now()).await,
            Ok(Err(failure)) => failure,
            Err(_) => Ending::Unanswered(format!("no reply in {}", format_duration(limit))).into(),
        }
    }

    /// The reply at the end of the redirects, or the first whose status a condition asks for.
    async fn send(mut self, conditions: &Conditions) -> Result<Response, Answer> {
        for _ in 0..=MAX_REDIRECTS {
            let client =
                client_for(&self.url).map_err(|error| Ending::Unworkable(error.to_string()))?;
            let request = client.request(self.method.clone(), self.url.clone());
            let response =
                http::send(request.headers(self.headers.clone())).await.map_err(failure)?;
            let is_asked_for = conditions.ask_for_status(response.status().as_u16());
            let Some(target) = self.redirect_target(&response).filter(|_| !is_asked_for) else {
                return Ok(response);
            };
            if target.origin() != self.url.origin() {
                self.headers.clear();
            }
            self.method = match (response.status().as_u16(), self.method) {
                (307 | 308, method) | (_, method @ Method::HEAD) => method,
                _ => Method::GET,
            };
            self.url = target;
        }
        let ending = Ending::Unanswered(format!("more than {MAX_REDIRECTS} redirects"));
        Err(Answer { refusal: Some(Refusal::Other), ..ending.into() })
    }

    fn redirect_target(&self, response: &Response) -> Option<Url> {
        if !matches!(response.status().as_u16(), 301..=303 | 307 | 308) {
            return None;
        }
        let location = str::from_utf8(response.headers().get(LOCATION)?.as_bytes()).ok()?;
        self.url.join(location).ok().filter(|target| matches!(target.scheme(), "http" | "https"))
    }
}

fn failure(error: reqwest::Error) -> Answer {
    let refusal = match http::is_bad_certificate(&error) {
        true => Some(Refusal::Certificate),
        false => (!http::is_unreachable(&error)).then_some(Refusal::Other),
    };
    Answer { refusal, ..Ending::Unanswered(plain_cause(error)).into() }
}

/// "connection refused" for "Connection refused (os error 111)".
fn plain_cause(error: reqwest::Error) -> String {
    let cause = root_cause(error);
    match cause.split_once(" (os error ") {
        Some((words, _)) => words.to_lowercase(),
        None => cause,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Kind, testing::wait};

    #[tokio::test]
    async fn a_silent_server_is_given_up_on() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", silent.local_addr().unwrap());
        let limit = SignedDuration::from_millis(50);
        let Kind::Poll(poll) = wait(json!({"url": url})).kind else { panic!("no poll") };
        let request = Request::new(&url, "GET", &[].into(), &[].into()).unwrap();
        let answer = request.fetch(&Conditions::of(&poll).unwrap(), limit, &Clock::system()).await;
        assert_eq!(answer.ending, Ending::Unanswered("no reply in 50ms".to_owned()));
    }
}
