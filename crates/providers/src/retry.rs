//! Whether a failed request is sent again, and when.

use std::time::Duration;

use crate::{ErrorKind, failure::Failure};

const MAX_RETRIES: u32 = 2;
const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
/// A longer wait is for the caller to decide on.
const MAX_SLEEP: Duration = Duration::from_secs(60);

/// The pause before the next attempt, if there is to be one.
pub fn delay(failure: &Failure, retries_made: u32) -> Option<Duration> {
    let (transient, hinted) = match failure.kind {
        ErrorKind::NoCredit | ErrorKind::Overflow => return None,
        ErrorKind::RateLimited { retry_after } | ErrorKind::Outage { retry_after } => {
            (true, retry_after)
        }
        _ => (false, None),
    };
    if retries_made >= MAX_RETRIES || !failure.should_retry.unwrap_or(transient) {
        return None;
    }
    let back_off = (FIRST_BACK_OFF * (1 << retries_made)).mul_f64(1.0 - fastrand::f64() / 4.0);
    Some(hinted.unwrap_or(back_off)).filter(|&delay| delay <= MAX_SLEEP)
}

#[cfg(test)]
mod tests {
    use super::*;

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
            (ErrorKind::Overflow, Some(true), 0, None),
        ] {
            let failure = Failure { should_retry, ..Failure::new(kind, "") };
            match (delay(&failure, retries_made), milliseconds) {
                (Some(delay), Some(range)) => assert!(range.contains(&delay.as_millis())),
                (delay, range) => assert_eq!((delay, range), (None, None), "{failure:?}"),
            }
        }
    }
}
