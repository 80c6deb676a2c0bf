//! What tokens cost: by the user's word, or by the makers' lists in `prices/table.tsv`.

use std::{ops::Range, str::FromStr};

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    tz::TimeZone,
};
use transcript::{Dollars, Usage};

const TABLE: &str = include_str!("../prices/table.tsv");

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

/// A model's price, and the requests that it applies to.
struct Row {
    names: Vec<&'static str>,
    from: Date,
    /// In UTC.
    hours: Option<Range<Time>>,
    /// The whole of a request with more input than this has this price.
    above: u64,
    price: Price,
}

impl Price {
    /// The list price of a request with this much input. A gateway's prefix does not count, and
    /// nor does a date that has no price of its own.
    pub(crate) fn listed(model: &str, input_tokens: u64, now: Timestamp) -> Option<Self> {
        let name = model.rsplit('/').next()?.to_ascii_lowercase();
        // Bedrock's names begin with the maker, or with a region and the maker.
        let on_bedrock = ["anthropic.", "openai."].iter().find_map(|it| name.split_once(it));
        let name = on_bedrock.map_or(&*name, |(_, rest)| rest).replace(['.', '@'], "-");
        let now = TimeZone::UTC.to_datetime(now);
        let find = |name: &str| {
            // To read every row would take a twentieth of a short run.
            let mut rows = TABLE.lines().filter(|line| line.contains(name)).filter_map(Row::read);
            rows.rfind(|row| row.applies(name, input_tokens, now))
        };
        Some(find(&name).or_else(|| find(without_version(&name)?))?.price)
    }

    pub(crate) fn of(self, usage: Usage) -> Dollars {
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        let parts = [
            (usage.input_tokens.saturating_sub(cached), self.input),
            (usage.output_tokens, self.output),
            (usage.cache_read_tokens, self.cache_read),
            (usage.cache_write_tokens, self.cache_write),
        ];
        parts.into_iter().map(|(tokens, rate)| tokens as f64 * rate / 1e6).sum::<f64>().into()
    }
}

impl FromStr for Price {
    type Err = ();

    /// Reads `IN,OUT`. Cached tokens then cost as much as other input.
    fn from_str(text: &str) -> Result<Self, ()> {
        let rate = |text: &str| text.trim().parse().ok().filter(|it| (0.0..f64::MAX).contains(it));
        let (input, output) = text.split_once(',').ok_or(())?;
        let (input, output) = rate(input).zip(rate(output)).ok_or(())?;
        Ok(Self { input, output, cache_read: input, cache_write: input })
    }
}

impl Row {
    /// `None` for a comment.
    fn read(line: &'static str) -> Option<Self> {
        let fields: Vec<_> = line.split('\t').collect();
        let [names, from, hours, above, input, output, read, write] = fields[..] else {
            return None;
        };
        Some(Self {
            names: names.split(',').collect(),
            from: if from == "-" { Date::MIN } else { from.parse().ok()? },
            hours: match hours.split_once('-')? {
                ("", "") => None,
                (start, end) => Some(start.parse().ok()?..end.parse().ok()?),
            },
            above: above.parse().ok()?,
            price: Price {
                input: input.parse().ok()?,
                output: output.parse().ok()?,
                cache_read: read.parse().ok()?,
                cache_write: write.parse().ok()?,
            },
        })
    }

    fn applies(&self, name: &str, input_tokens: u64, now: DateTime) -> bool {
        self.names.contains(&name)
            && self.from <= now.date()
            && self.hours.as_ref().is_none_or(|hours| hours.contains(&now.time()))
            && (self.above == 0 || input_tokens > self.above)
    }
}

/// The name before `-latest`, `-20251001` or `-2025-10-01`.
fn without_version(name: &str) -> Option<&str> {
    let mut dashes = name.match_indices('-').map(|(at, _)| name.split_at(at));
    let is_version = |end: &str| end == "latest" || end.parse::<Date>().is_ok();
    dashes.find(|(_, end)| is_version(&end[1..])).map(|(start, _)| start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_read_and_every_default_model_has_a_price() {
        assert!(TABLE.lines().all(|line| line.starts_with('#') != Row::read(line).is_some()));
        for model in crate::Provider::ALL.into_iter().filter_map(crate::Provider::default_model) {
            assert!(Price::listed(model, 1, Timestamp::UNIX_EPOCH).is_some(), "{model}");
        }
    }

    #[test]
    fn a_price_depends_on_the_model_the_length_and_the_time() {
        let (noon, night) = ("2026-12-30T12:00Z", "2026-12-30T02:00Z");
        for (model, tokens, time, input) in [
            ("claude-sonnet-5-6", 1, noon, Some(2.0)),
            ("anthropic/Claude-Sonnet-5.6", 1, noon, Some(2.0)),
            ("us.anthropic.claude-opus-5-5", 1, noon, Some(4.0)),
            ("openai.gpt-6-astra", 1, noon, Some(10.0)),
            ("claude-haiku-4-5-20251001", 1, noon, Some(1.0)),
            ("gpt-6.2-sol-2026-11-05", 1, noon, Some(2.0)),
            ("gpt-4o", 1, noon, Some(2.5)),
            ("gpt-4o-2024-05-13", 1, noon, Some(5.0)),
            ("gpt-6.2-sol", 272_000, noon, Some(2.0)),
            ("gpt-6.2-sol", 272_001, noon, Some(4.0)),
            ("deepseek-flash", 1, noon, Some(0.15)),
            ("deepseek-flash", 1, night, Some(0.3)),
            ("gemini-3.8-flash", 1, noon, Some(0.75)),
            ("gemini-3.8-flash", 1, "2027-01-01T00:00Z", Some(1.5)),
            ("claude-sonnet-5-9", 1, noon, None),
            ("gpt-6.2-sol-pro", 1, noon, None),
            ("gpt-oss-20b", 1, noon, None),
            ("", 1, noon, None),
        ] {
            let price = Price::listed(model, tokens, time.parse().unwrap());
            assert_eq!(price.map(|price| price.input), input, "{model} {tokens} {time}");
        }
    }

    #[test]
    fn each_kind_of_token_has_its_rate() {
        let usage = Usage {
            input_tokens: 7_000_000,
            output_tokens: 1_000,
            cache_read_tokens: 2_000_000,
            cache_write_tokens: 4_000_000,
            cost_usd: None,
        };
        let listed = Price::listed("claude-sonnet-5-6", 1, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(listed.of(usage), Dollars::from(2.0 + 0.01 + 0.2 + 10.0));
        assert_eq!(" 3, 15".parse::<Price>().unwrap().of(usage), Dollars::from(21.015));
        for wrong in ["3", "3,", "3,15,1", "-1,2", "NaN,1", "1,inf"] {
            assert!(wrong.parse::<Price>().is_err(), "{wrong}");
        }
    }
}
