use jiff::{Timestamp, tz::TimeZone};
use platform::parse_duration;
use scheduler::Wait;
use serde_json::json;

use crate::{Reading, compare, rows, text};

/// Nanoseconds, if it is a duration, and whether a `delay` may last that long.
type Verdict = (Option<i128>, bool);

fn accepted(seconds: i128) -> Verdict {
    (Some(seconds * 1_000_000_000), true)
}

#[test]
#[ignore = "needs the Go program's fixtures"]
fn durations_mean_the_same() {
    let now = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
    let readings = rows("durations.json").into_iter().map(|row| {
        let input = text(&row, "input");
        let delay = Wait::from_arguments(&json!({"mode": "delay", "duration": input}), &now);
        Reading {
            input: input.to_owned(),
            go: (row["nanoseconds"].as_i64().map(i128::from), row["valid_delay"] == true),
            ours: (parse_duration(input).ok().map(|duration| duration.as_nanos()), delay.is_ok()),
        }
    });
    let more_spellings = [
        ("5", accepted(5)),
        ("1d", accepted(86_400)),
        ("14d", accepted(14 * 86_400)),
        ("1w", accepted(7 * 86_400)),
        ("5M", accepted(300)),
        (" 5m", accepted(300)),
        ("5m ", accepted(300)),
        ("5 m", accepted(300)),
        ("5min", accepted(300)),
        ("1h 30m", accepted(5_400)),
    ];
    compare(readings, &more_spellings);
}
