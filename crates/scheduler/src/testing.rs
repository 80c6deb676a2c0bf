//! What the unit tests share.

use jiff::{SignedDuration, Timestamp, ZonedDateTime, tz::TimeZone};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::Wait;

/// 12:32 in a zone three hours behind UTC.
pub fn now() -> ZonedDateTime {
    after(0).to_zoned_datetime(TimeZone::fixed(jiff::tz::offset(-3)))
}

/// That many seconds after [`now`].
pub fn after(seconds: i64) -> Timestamp {
    "2026-05-04T15:32:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds)
}

pub fn wait(arguments: Value) -> Wait {
    Wait::from_arguments(&arguments, &now()).unwrap()
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
