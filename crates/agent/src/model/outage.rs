//! A rate limit or an outage becomes a park of its own.

use std::time::Duration;

use providers::ErrorKind;

/// The client sleeps through any shorter wait that a server asks for.
const LONG_WAIT: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(15 * 60);
/// About a day.
const MOST_IN_A_ROW: u32 = 100;

/// How long to park, if waiting is called for.
/// `deferrals` is `None` while the user watches, and would rather hear of an outage at once.
pub(crate) fn pause_after(failure: ErrorKind, deferrals: Option<u32>) -> Option<Duration> {
    let (ErrorKind::RateLimited { retry_after } | ErrorKind::Outage { retry_after }) = failure
    else {
        return None;
    };
    let asked_for = retry_after.unwrap_or_default();
    let deferrals = deferrals.or((asked_for > LONG_WAIT).then_some(0))?;
    let back_off = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(deferrals)).min(LONGEST_PAUSE);
    (deferrals < MOST_IN_A_ROW).then_some(if asked_for > LONG_WAIT {
        asked_for
    } else {
        back_off.max(asked_for)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses() {
        let limited =
            |seconds| ErrorKind::RateLimited { retry_after: Some(Duration::from_secs(seconds)) };
        let outage = ErrorKind::Outage { retry_after: None };
        for (failure, deferrals, seconds) in [
            (outage, None, None),
            (outage, Some(0), Some(30)),
            (outage, Some(2), Some(120)),
            (outage, Some(99), Some(900)),
            (outage, Some(100), None),
            (limited(60), None, None),
            (limited(45), Some(0), Some(45)),
            (limited(3600), None, Some(3600)),
            (ErrorKind::BadKey, Some(0), None),
        ] {
            assert_eq!(
                pause_after(failure, deferrals),
                seconds.map(Duration::from_secs),
                "{failure:?}"
            );
        }
    }
}
