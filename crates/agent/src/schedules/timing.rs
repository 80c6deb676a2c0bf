//! When a schedule's slots are.

use std::fmt;

use croner::{
    Cron,
    errors::CronError,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{SignedDuration, Timestamp, ZonedDateTime, tz::TimeZone};
use platform::{format_duration, parse_duration};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_secs(5);
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// A stored format.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Timing {
    Cron(String),
    /// The slots lie at whole intervals after `from`, so a late run shifts no later one.
    Every {
        interval: SignedDuration,
        from: Timestamp,
    },
    At(Timestamp),
}

impl Timing {
    pub fn cron(expression: &str) -> Result<Self> {
        let wrong = |error: CronError| {
            Error::setting(format!(
                "--cron: {}; give the minute, hour, day, month and weekday, as in '0 9 * * MON-FRI'",
                error.to_string().trim_end_matches('.')
            ))
        };
        parse_cron(expression).map(|_| Self::Cron(expression.trim().to_owned())).map_err(wrong)
    }

    pub fn every(duration: &str, now: &ZonedDateTime) -> Result<Self> {
        match parse_duration(duration) {
            Ok(interval) if interval >= SHORTEST_INTERVAL => {
                Ok(Self::Every { interval, from: now.timestamp() })
            }
            _ => Err(Error::setting("--every takes a duration of 5s or more, such as 15m")),
        }
    }

    pub fn at(time: &str, now: &ZonedDateTime) -> Result<Self> {
        let wrong = |_| Error::setting("--at takes a time, such as 18:00 or '2030-01-31 18:00'");
        scheduler::parse_time(time, now).map(Self::At).map_err(wrong)
    }

    /// A clock that is set back by more than this was wrong, and so was the slot planned by it. A
    /// smaller step is waited out, so that no slot fires twice.
    pub(super) fn longest_step_back(&self) -> Option<SignedDuration> {
        match self {
            Self::Cron(_) => Some(DAY),
            Self::Every { interval, .. } => Some(DAY.min(*interval)),
            Self::At(_) => None,
        }
    }

    /// The first slot that is later than `time`.
    pub fn slot_after(&self, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Cron(expression) => {
                let second = Timestamp::from_second(time.as_second()).ok()?;
                let start = second.to_zoned_datetime(zone.clone());
                let slot = parse_cron(expression).ok()?.find_next_occurrence(&start, false);
                Some(slot.ok()?.timestamp())
            }
            Self::Every { interval, from } => {
                let passed = time.duration_since(*from).as_nanos();
                let count = passed.checked_div_euclid(interval.as_nanos())? + 1;
                Timestamp::from_nanosecond(from.as_nanosecond() + count * interval.as_nanos()).ok()
            }
            Self::At(slot) => Some(*slot).filter(|&slot| slot > time),
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cron(expression) => f.write_str(expression),
            Self::Every { interval, .. } => write!(f, "every {}", format_duration(*interval)),
            Self::At(_) => f.write_str("once"),
        }
    }
}

/// Times of day that are spelled out, also in lists and ranges, fire once when the clocks change.
fn parse_cron(expression: &str) -> Result<Cron, CronError> {
    let five_fields = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
    let parser = five_fields.sloppy_ranges(true).fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(expression)
}
