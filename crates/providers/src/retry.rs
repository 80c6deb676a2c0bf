//! Whether a failed request is sent again, and when.

use std::time::Duration;

use jiff::Timestamp;
use platform::http;
use reqwest::header::HeaderMap;

use crate::{ErrorKind, fault::Fault};

const MAX_RETRIES: u32 = 2;
const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
/// A longer wait is for the caller to decide on.
const MAX_SLEEP: Duration = Duration::from_secs(60);
const MAX_HINT: Duration = Duration::from_hours(7 * 24);

/// The pause before the next attempt, if there is to be one.
pub fn delay(fault: &Fault, retries_made: u32) -> Option<Duration> {
    let (transient, hinted) = match fault.kind {
        ErrorKind::NoCredit => return None,
        ErrorKind::RateLimited { retry_after } | ErrorKind::Outage { retry_after } => {
            (true, retry_after)
        }
        _ => (false, None),
    };
    if retries_made >= MAX_RETRIES || !fault.should_retry.unwrap_or(transient) {
        return None;
    }
    let back_off = (FIRST_BACK_OFF * (1 << retries_made)).mul_f64(1.0 - fastrand::f64() / 4.0);
    Some(hinted.unwrap_or(back_off)).filter(|&delay| delay <= MAX_SLEEP)
}

/// The pause that a server asks for.
pub fn hinted_delay(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    http::retry_after(headers, now, MAX_HINT)
}

#[cfg(test)]
mod tests {
    use reqwest::header::HeaderName;

    use super::*;

    #[test]
    fn hints() {
        let now = "2026-12-25T12:00:00Z".parse().unwrap();
        for (name, value, milliseconds) in [
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "1.5", Some(1500)),
            ("retry-after", "Fri, 25 Dec 2026 12:00:30 GMT", Some(30_000)),
            ("retry-after", "Fri, 25 Dec 2026 11:00:00 GMT", None),
            ("retry-after", "1e300", Some(604_800_000)),
            ("retry-after", "-1", None),
            ("retry-after", "NaN", None),
        ] {
            let headers =
                HeaderMap::from_iter([(HeaderName::from_static(name), value.parse().unwrap())]);
            assert_eq!(
                hinted_delay(&headers, now),
                milliseconds.map(Duration::from_millis),
                "{value}"
            );
        }
    }

    #[test]
    fn delays() {
        let limited =
            |seconds| ErrorKind::RateLimited { retry_after: Some(Duration::from_secs(seconds)) };
        let outage = ErrorKind::Outage { retry_after: None };
        for (kind, should_retry, retries_made, milliseconds) in [
            (outage, None, 0, Some(375..=500)),
            (outage, None, 1, Some(750..=1000)),
            (outage, None, 2, None),
            (outage, Some(false), 0, None),
            (limited(60), None, 0, Some(60_000..=60_000)),
            (limited(61), None, 0, None),
            (ErrorKind::Rejected, None, 0, None),
            (ErrorKind::Rejected, Some(true), 0, Some(375..=500)),
            (ErrorKind::NoCredit, Some(true), 0, None),
        ] {
            let fault = Fault { should_retry, ..Fault::new(kind, "") };
            match (delay(&fault, retries_made), milliseconds) {
                (Some(delay), Some(range)) => assert!(range.contains(&delay.as_millis())),
                (delay, range) => assert_eq!((delay, range), (None, None), "{fault:?}"),
            }
        }
    }
}
