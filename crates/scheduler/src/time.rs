//! Moments, absolute or counted from now.

use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::{DateTime, Time},
    fmt::{strtime::BrokenDownTime, temporal::Pieces},
    tz::{AmbiguousOffset, TimeZone},
};
use platform::parse_duration;

pub(crate) const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a time")]
pub struct TimeError;

/// Reads RFC 3339, a local date and time, the next `18:00`, or a duration from `now`.
pub fn parse_time(text: &str, now: &ZonedDateTime) -> Result<Timestamp, TimeError> {
    let text = text.trim();
    relative(text, now.timestamp())
        .or_else(|| time_of_day(text, now))
        .or_else(|| dated(text, now))
        .ok_or(TimeError)
}

/// `duration` after `start`, or the end of time.
pub(crate) fn later_by(start: Timestamp, duration: SignedDuration) -> Timestamp {
    start.checked_add(duration).unwrap_or(Timestamp::MAX)
}

/// Whether it is a length of time, and no time of day or date.
pub(crate) fn is_relative(text: &str) -> bool {
    relative(text.trim(), Timestamp::UNIX_EPOCH).is_some()
}

fn relative(text: &str, now: Timestamp) -> Option<Timestamp> {
    let text = text.to_lowercase();
    let duration = ["+", "in ", "after "]
        .iter()
        .fold(text.as_str(), |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    now.checked_add(parse_duration(duration).ok()?).ok()
}

fn time_of_day(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    // `Time` would accept an offset and then ignore it.
    if !text.contains(':') || !text.chars().all(|c| c.is_ascii_digit() || c == ':') {
        return None;
    }
    let time: Time = with_two_digit_hour(text).parse().ok()?;
    [now.date(), now.date().tomorrow().ok()?]
        .into_iter()
        .filter_map(|date| local(date.to_datetime(time), now.time_zone(), now.timestamp()))
        .find(|moment| *moment > now.timestamp())
}

fn dated(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    // Models copy the form in which they are told the time, weekday and all.
    let told = |form| BrokenDownTime::parse(form, text).ok();
    if let Some(time) = told("%a %F %T %:z").or_else(|| told("%F %T %:z")) {
        return time.to_timestamp().ok();
    }
    if let Some(time) = told("%a %F %T") {
        return local(time.to_datetime().ok()?, now.time_zone(), now.timestamp());
    }
    let text = match text.split_once(['T', 't', ' ']) {
        Some((date, time)) => format!("{date}T{}", with_two_digit_hour(time.trim_start())),
        None => text.to_owned(),
    };
    let pieces = Pieces::parse(&text).ok()?;
    let datetime = pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()));
    if let Some(offset) = pieces.to_numeric_offset() {
        return offset.to_timestamp(datetime).ok();
    }
    let named_zone = pieces.to_time_zone().ok()?;
    local(datetime, named_zone.as_ref().unwrap_or(now.time_zone()), now.timestamp())
}

fn with_two_digit_hour(time: &str) -> String {
    if time.find(':') == Some(1) { format!("0{time}") } else { time.to_owned() }
}

/// When the clocks of `zone` next show `datetime`, or jump over it.
fn local(datetime: DateTime, zone: &TimeZone, now: Timestamp) -> Option<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(datetime);
    let earlier = candidates.earlier().ok()?;
    match candidates.offset() {
        AmbiguousOffset::Gap { .. } => Some(zone.following(earlier).next()?.timestamp()),
        AmbiguousOffset::Fold { .. } if earlier <= now => candidates.later().ok(),
        _ => Some(earlier),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{after, now};

    fn in_new_york(moment: Timestamp) -> ZonedDateTime {
        moment.to_zoned_datetime(TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap())
    }

    #[test]
    fn reads_every_form() {
        for (text, expected) in [
            ("2026-05-04T18:00:00.25+05:30", "2026-05-04T12:30:00.25Z"),
            ("2026-05-04t18:00:00z", "2026-05-04T18:00:00Z"),
            ("2026-05-04T18:00", "2026-05-04T21:00:00Z"),
            ("2026-05-05 9:15:05", "2026-05-05T12:15:05Z"),
            ("2026-05-06", "2026-05-06T03:00:00Z"),
            ("Mon 2026-05-04 18:00:00 +02:00", "2026-05-04T16:00:00Z"),
            ("2026-05-04 18:00:00 +02:00", "2026-05-04T16:00:00Z"),
            ("Mon 2026-05-04 18:00:00", "2026-05-04T21:00:00Z"),
            ("18:00", "2026-05-04T21:00:00Z"),
            ("9:15", "2026-05-05T12:15:00Z"),
            ("12:32", "2026-05-05T15:32:00Z"),
            ("In 5 minutes", "2026-05-04T15:37:00Z"),
            ("after 2d", "2026-05-06T15:32:00Z"),
            ("+30", "2026-05-04T15:32:30Z"),
        ] {
            assert_eq!(parse_time(text, &now()), Ok(expected.parse().unwrap()), "{text}");
        }
    }

    #[test]
    fn refuses_to_guess() {
        for text in ["", "in", "24:00", "18:00+02:00", "2026-02-30", "2026-05-04 6:00 pm", "é:00"]
        {
            assert_eq!(parse_time(text, &now()), Err(TimeError), "{text}");
        }
    }

    #[test]
    fn follows_the_clocks_when_they_change() {
        for (now, text, expected) in [
            ("2026-03-07T17:00:00Z", "09:00", "2026-03-08T09:00:00-04:00"),
            ("2026-03-07T17:00:00Z", "02:30", "2026-03-08T03:00:00-04:00"),
            ("2026-03-07T17:00:00Z", "2026-03-08 02:00", "2026-03-08T03:00:00-04:00"),
            ("2026-10-31T17:00:00Z", "01:30", "2026-11-01T01:30:00-04:00"),
            ("2026-11-01T01:45:00-04:00", "01:30", "2026-11-01T01:30:00-05:00"),
            ("2026-11-01T01:45:00-05:00", "01:30", "2026-11-02T01:30:00-05:00"),
        ] {
            let now = in_new_york(now.parse().unwrap());
            assert_eq!(parse_time(text, &now), Ok(expected.parse().unwrap()), "{text} at {now}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_time_of_day_comes_within_a_day(offset in 0..32_000_000_i64, hour in 0..24, minute in 0..60) {
            let moment = parse_time(&format!("{hour}:{minute:02}"), &in_new_york(after(offset)))?;
            prop_assert!(after(offset) < moment && moment <= after(offset + 25 * 3_600));
        }
    }
}
