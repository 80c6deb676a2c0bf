//! What a server's reply to a probe says.

use std::time::Duration;

use jiff::Timestamp;
use platform::{
    Secrets,
    http::{self, header},
    process::Printout,
};
use reqwest::{Response, header::HeaderMap};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use super::{Answer, Conditions, OUTPUT_BYTES, Refusal};
use crate::{observation::Ending, time::LONGEST_WAIT};

/// How often a body that has not ended is tested.
const TEST_INTERVAL: Duration = Duration::from_secs(2);

/// A body that breaks off or never ends, as a stream of events, is judged by what came.
pub(super) async fn read(
    mut response: Response,
    conditions: &Conditions,
    cutoff: Instant,
    now: Timestamp,
) -> Answer {
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    // The client takes this header away from what it decodes.
    let packing = header(&headers, "content-encoding").filter(|&it| it != "identity");
    let is_event_stream =
        header(&headers, "content-type").is_some_and(|it| it.starts_with("text/event-stream"));
    let retry_at = retry_at(status, &headers, now);
    let refusal = refusal(status, retry_at.is_some());
    let mut body = Body { reads_all: conditions.watch_whole_body(), ..Body::default() };
    loop {
        let next_test = cutoff.min(Instant::now() + TEST_INTERVAL);
        let ended = timeout_at(next_test, body.read(&mut response)).await;
        let (has_ended, digest) = (ended.is_ok(), ended.ok().flatten());
        let (output, is_garbled) = text_of(&body.start, &headers);
        if let Some(packing) = packing
            && is_garbled
            && response.status().is_success()
            && conditions.read_output()
        {
            let reason = format!("the reply is compressed with {packing}, which cannot be read");
            return Ending::Unworkable(reason).into();
        }
        let answer = Answer {
            output,
            digest,
            is_garbled,
            retry_at,
            refusal,
            ..Ending::Status(status).into()
        };
        if has_ended || next_test == cutoff || conditions.are_decided_by(&answer, is_event_stream) {
            return answer;
        }
    }
}

#[derive(Default)]
struct Body {
    /// As much as is matched.
    start: Vec<u8>,
    digest: Sha256,
    /// Whether the rest is read too, for the digest.
    reads_all: bool,
}

impl Body {
    /// Gives the digest if the body came whole.
    async fn read(&mut self, response: &mut Response) -> Option<Sha256> {
        while self.reads_all || self.start.len() < OUTPUT_BYTES {
            let Some(chunk) = response.chunk().await.ok()? else {
                return Some(self.digest.clone());
            };
            self.digest.update(&chunk);
            self.start
                .extend_from_slice(&chunk[..chunk.len().min(OUTPUT_BYTES - self.start.len())]);
        }
        None
    }
}

/// Also says whether some bytes could not be read.
fn text_of(body: &[u8], headers: &HeaderMap) -> (String, bool) {
    let (text, _, is_garbled) = http::charset(headers).decode(body);
    let mut printout = Printout::new(text.len(), 0);
    printout.push(text.replace(char::REPLACEMENT_CHARACTER, "?").as_bytes());
    (printout.into_text(&Secrets::default()), is_garbled)
}

fn refusal(status: u16, is_rate_limited: bool) -> Option<Refusal> {
    match status {
        401 => Some(Refusal::Credentials),
        // Not there yet, too slow, in conflict, locked, too early, too often.
        404 | 408 | 409 | 423 | 425 | 429 => None,
        400..=499 | 501 | 505 | 511 if !is_rate_limited => Some(Refusal::Other),
        _ => None,
    }
}

fn retry_at(status: u16, headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    let pause = http::retry_after(headers, now, LONGEST_WAIT.unsigned_abs());
    if let (403 | 429 | 503, Some(pause)) = (status, pause) {
        return now.checked_add(pause).ok();
    }
    // Ordinary replies have the time of the reset too.
    header(headers, "x-ratelimit-remaining").filter(|&remaining| remaining == "0")?;
    Timestamp::from_second(header(headers, "x-ratelimit-reset")?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::after;

    #[test]
    fn a_server_holds_the_next_probe_by_a_pause_or_by_a_limit_that_is_used_up() {
        let reset = after(900).as_second().to_string();
        for (status, retry_after, remaining, seconds) in [
            (429, "120", "", Some(120)),
            (403, "120", "0", Some(120)),
            (503, "Mon, 04 May 2026 15:33:00 GMT", "", Some(60)),
            (503, "soon", "", None),
            (429, "-5", "", None),
            (404, "120", "", None),
            (403, "", "0", Some(900)),
            (200, "", "0", Some(900)),
            (403, "", "12", None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("retry-after", retry_after.parse().unwrap());
            headers.insert("x-ratelimit-remaining", remaining.parse().unwrap());
            headers.insert("x-ratelimit-reset", reset.parse().unwrap());
            assert_eq!(retry_at(status, &headers, after(0)), seconds.map(after), "{headers:?}");
        }
    }
}
