//! Times and durations.

use std::sync::LazyLock;

use jiff::{SignedDuration, ZonedDateTime};
use platform::{format_duration, parse_duration};
use scheduler::parse_time;

/// Hours before the clocks skip an hour, and within the hour that they repeat.
pub static NOWS: LazyLock<[ZonedDateTime; 2]> = LazyLock::new(|| {
    let zone = jiff::tz::TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
    ["2026-03-07T17:00:00Z", "2026-11-01T05:45:00Z"]
        .map(|now| now.parse::<jiff::Timestamp>().unwrap().to_zoned_datetime(zone.clone()))
});

pub fn time(text: &str) {
    for now in &*NOWS {
        let Ok(moment) = parse_time(text, now) else { continue };
        assert_eq!(parse_time(&moment.to_string(), now), Ok(moment));
        assert_eq!(parse_time(&format!(" {text}\n"), now), Ok(moment));

        let ahead = moment.duration_since(now.timestamp());
        if let Ok(duration) = parse_duration(text) {
            assert_eq!(ahead, duration);
        } else if text.chars().all(|c| c.is_ascii_digit() || c == ':') && text.contains(':') {
            assert!(ahead.is_positive() && ahead <= SignedDuration::from_hours(25), "{ahead}");
        }
    }
}

pub fn duration(text: &str) {
    let Ok(duration) = parse_duration(text) else { return };
    let nanoseconds = duration.as_nanos();
    assert_eq!(parse_duration(&format!("{nanoseconds}ns")), Ok(duration));
    assert_eq!(parse_duration(&format!(" {}\n", text.to_ascii_uppercase())), Ok(duration));
    assert!(duration.is_zero() || duration.is_negative() == text.trim().starts_with('-'));

    // Rounding takes the very longest past what can be read.
    if nanoseconds.abs() < i128::from(i64::MAX - 1_000_000_000) {
        let error = (parse_duration(&format_duration(duration)).unwrap() - duration).abs();
        assert!(error <= SignedDuration::from_millis(500).min(duration.abs() / 2), "{error}");
    }
}
