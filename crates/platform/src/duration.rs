//! Durations as models write them and as people read them.

use jiff::SignedDuration;

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000 * MICROSECOND;
const SECOND: u64 = 1_000 * MILLISECOND;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DurationError {
    #[error("not a duration, which is a number and a unit (s, m, h or d)")]
    Malformed,
    #[error("longer than any duration can be")]
    Overflow,
}

/// Reads Go's durations (`1h30m`, `1.5h`), and also days, spaces, words and bare seconds.
pub fn parse_duration(text: &str) -> Result<SignedDuration, DurationError> {
    let text = text.trim().to_lowercase();
    let (sign, terms) = match text.strip_prefix('-') {
        Some(terms) => (-1, terms),
        None => (1, text.strip_prefix('+').unwrap_or(&text)),
    };
    let mut total = 0_i128;
    let mut rest = terms;
    loop {
        let (number, tail) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
        let (name, tail) = split_while(tail.trim_start(), char::is_alphabetic);
        let unit = if number == terms { SECOND } else { unit_named(name)? };
        total = total.saturating_add(nanoseconds(number, unit)?);
        if tail.is_empty() {
            let total = i64::try_from(sign * total).map_err(|_| DurationError::Overflow)?;
            return Ok(SignedDuration::from_nanos(total));
        }
        rest = tail.trim_start_matches([',', ' ']).trim_start_matches("and ");
    }
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

fn unit_named(name: &str) -> Result<u64, DurationError> {
    Ok(match name {
        "ns" | "nanosecond" | "nanoseconds" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" | "microsecond" | "microseconds" => MICROSECOND,
        "ms" | "millisecond" | "milliseconds" => MILLISECOND,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hrs" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        "w" | "week" | "weeks" => 7 * DAY,
        _ => return Err(DurationError::Malformed),
    })
}

/// `number`, which holds only digits and dots, times `unit`.
fn nanoseconds(number: &str, unit: u64) -> Result<i128, DurationError> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return Err(DurationError::Malformed);
    }
    let value = |digits| format!("0{digits}").parse::<u64>().map_err(|_| DurationError::Overflow);
    // Go scales the fraction in floating point, which makes `0.3333333333333333333h` 20 minutes.
    let fraction = fraction.get(..19).unwrap_or(fraction);
    let scale = unit as f64 / 10_u64.pow(fraction.len() as u32) as f64;
    Ok(i128::from(value(whole)?) * i128::from(unit) + (value(fraction)? as f64 * scale) as i128)
}

/// A duration for people: `2d3h`, `1h30m`, `45s`, `1.5s`, `300ms`. From ten seconds up it is
/// rounded to the second.
pub fn format_duration(duration: SignedDuration) -> String {
    let sign = if duration.is_negative() { "-" } else { "" };
    let nanoseconds = duration.unsigned_abs().as_nanos();
    let rounded = |unit: u64| (nanoseconds + u128::from(unit / 2)) / u128::from(unit);
    let size = match u64::try_from(nanoseconds) {
        Ok(0) => "0s".to_owned(),
        Ok(n @ ..MICROSECOND) => format!("{n}ns"),
        Ok(n @ ..MILLISECOND) => format!("{}µs", n / MICROSECOND),
        Ok(n @ ..SECOND) => format!("{}ms", n / MILLISECOND),
        Ok(n) if n < 10 * SECOND => format!("{}s", rounded(SECOND / 10) as f64 / 10.0),
        _ => {
            let s = rounded(SECOND);
            [(s / 86_400, 'd'), (s / 3_600 % 24, 'h'), (s / 60 % 60, 'm'), (s % 60, 's')]
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, unit)| format!("{count}{unit}"))
                .collect()
        }
    };
    format!("{sign}{size}")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn reads_every_spelling() {
        for (text, milliseconds) in [
            ("1h30m", 5_400_000),
            ("1.5h", 5_400_000),
            (".5s", 500),
            ("-5m", -300_000),
            ("+2d", 172_800_000),
            ("90", 90_000),
            ("0.25", 250),
            (" 5 Minutes ", 300_000),
            ("1 hour, 2 mins and 3 s", 3_723_000),
        ] {
            assert_eq!(
                parse_duration(text),
                Ok(SignedDuration::from_millis(milliseconds)),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_to_guess() {
        for text in ["", "m", ".", "1h30", "1 30m", "1,5h", "1.2.3s", "1h-5m", "1 month", "5m,"] {
            assert_eq!(parse_duration(text), Err(DurationError::Malformed), "{text}");
        }
        for text in ["2562048h", "99999999999999999999999w"] {
            assert_eq!(parse_duration(text), Err(DurationError::Overflow), "{text}");
        }
    }

    #[test]
    fn writes_what_a_person_would() {
        for (exact, shown) in [
            ("0", "0s"),
            ("7ns", "7ns"),
            ("10us", "10µs"),
            ("300.4ms", "300ms"),
            ("1500ms", "1.5s"),
            ("5.003s", "5s"),
            ("4m59.9s", "5m"),
            ("-90m", "-1h30m"),
            ("51h", "2d3h"),
        ] {
            assert_eq!(format_duration(parse_duration(exact).unwrap()), shown);
        }
        assert!(format_duration(SignedDuration::MIN).starts_with("-106751991167300d"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn whole_seconds_survive_being_written(seconds in -2_000_000_i64..2_000_000) {
            let duration = SignedDuration::from_secs(seconds);
            prop_assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
        }

        #[test]
        fn terms_add_up(a in "[0-9]{1,3}\\.[0-9]{0,25}[µnm]?s", b in "[0-9]{1,4} ?[mhd]") {
            let sum = parse_duration(&a)? + parse_duration(&b)?;
            prop_assert_eq!(parse_duration(&format!("{a}{b}")), Ok(sum));
        }
    }
}
