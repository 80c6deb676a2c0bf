//! Amounts of money, which add up without rounding errors.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

const BILLION: f64 = 1e9;

/// US dollars, kept in billionths. In JSON it is a number of dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Dollars(u64);

impl Dollars {
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl From<f64> for Dollars {
    fn from(dollars: f64) -> Self {
        Self((dollars * BILLION).round() as u64)
    }
}

impl From<Dollars> for f64 {
    fn from(Dollars(billionths): Dollars) -> Self {
        billionths as f64 / BILLION
    }
}

impl FromStr for Dollars {
    type Err = &'static str;

    /// Reads an amount above zero, with or without its `$`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().trim_start_matches('$').parse::<f64>().ok();
        let amount = number.filter(|it| it.is_finite()).map(Self::from);
        amount.filter(|it| it.0 > 0).ok_or("not an amount of dollars above 0, such as 2.50")
    }
}

impl fmt::Display for Dollars {
    /// To the cent, and below ten cents to two digits, so that no cost looks like nothing.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places =
            self.0.checked_ilog10().map_or(2, |log| 10_u32.saturating_sub(log).clamp(2, 9));
        write!(f, "${:.*}", places as usize, f64::from(*self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_and_shown() {
        for (text, shown) in [
            ("2", Some("$2.00")),
            ("$1234.567", Some("$1234.57")),
            (".25", Some("$0.25")),
            ("0.0312", Some("$0.031")),
            ("0.00004", Some("$0.000040")),
            ("0", None),
            ("-1", None),
            ("inf", None),
            ("NaN", None),
            ("1,50", None),
        ] {
            let amount = text.parse::<Dollars>().ok();
            assert_eq!(amount.map(|it| it.to_string()).as_deref(), shown, "{text}");
        }
    }
}
