//! What is kept of a probe. It is stored in journals: its serde names never change.

use std::fmt;

use platform::{Secrets, text::strip_escapes};
use serde::{Deserialize, Serialize};

use crate::describe::one_line;

const KEPT_BYTES: usize = 8 * 1024;
/// How much output is cleaned. It is far more than is kept, because removing escapes and secrets
/// makes it shorter.
pub(crate) const CLEANED_BYTES: usize = 128 * 1024;
const SUMMARY_CHARACTERS: usize = 120;

/// One probe's answer, with no secret and no terminal escape in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    pub(crate) ending: Ending,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    output: String,
    /// The output had more before what is kept.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) cut: bool,
}

/// Reads an [`Observation`] and ignores unknown fields, for a file that a later build may write.
#[derive(Deserialize)]
#[serde(remote = "Observation")]
pub(crate) struct LenientObservation {
    ending: Ending,
    #[serde(default)]
    output: String,
    #[serde(default)]
    cut: bool,
}

/// How a probe ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Status(u16),
    Exit(i32),
    Signal(i32),
    /// No answer, for a reason that may pass.
    Unanswered(String),
    /// No answer, for a reason that waiting will not mend.
    Unworkable(String),
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "HTTP {status}"),
            Self::Exit(code) => write!(f, "exit {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
            Self::Unanswered(reason) | Self::Unworkable(reason) => f.write_str(&one_line(reason)),
        }
    }
}

impl Observation {
    pub(crate) fn new(ending: Ending, output: &str, secrets: &Secrets) -> Self {
        let clean = |text: &str| {
            let text = text.trim_end();
            let end = text.ceil_char_boundary(text.len().saturating_sub(CLEANED_BYTES))..text.len();
            strip_escapes(&secrets.hide_part(text.as_bytes(), end)).into_owned()
        };
        let ending = match ending {
            Ending::Unanswered(reason) => Ending::Unanswered(clean(&reason)),
            Ending::Unworkable(reason) => Ending::Unworkable(clean(&reason)),
            answered => answered,
        };
        let is_long = output.trim_end().len() > CLEANED_BYTES;
        let output = clean(output);
        let output = output.trim_end().trim_start_matches('\n');
        let start = output.ceil_char_boundary(output.len().saturating_sub(KEPT_BYTES));
        Self { ending, output: output[start..].to_owned(), cut: is_long || start > 0 }
    }

    /// One line, which is the same for probes that found the same.
    pub fn summary(&self) -> String {
        let ending = &self.ending;
        let (Ending::Exit(_) | Ending::Signal(_), Some(line)) =
            (ending, self.output.lines().last())
        else {
            return ending.to_string();
        };
        let line = line.trim();
        let start: String = line.chars().take(SUMMARY_CHARACTERS).collect();
        let ellipsis = if start.len() < line.len() { "…" } else { "" };
        format!("{ending}: {}{ellipsis}", one_line(&start))
    }

    pub fn exited_with_zero(&self) -> bool {
        self.ending == Ending::Exit(0)
    }

    /// The same output, with `reason` for why the command has no exit code.
    pub fn unfinished(last: Option<Self>, reason: &str) -> Self {
        let ending = Ending::Unanswered(reason.to_owned());
        let (output, cut) = last.map(|last| (last.output, last.cut)).unwrap_or_default();
        Self { ending, output, cut }
    }

    /// The last 8 KiB of the output.
    pub fn output(&self) -> &str {
        &self.output
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_summary_is_one_short_line() {
        for (ending, output, expected) in [
            (Ending::Status(503), "request 8f3a", "HTTP 503"),
            (Ending::Exit(0), "\n", "exit 0"),
            (Ending::Exit(1), "one\n  \x1b[31mtwo\x1b[0m\n\n", "exit 1: two"),
            (Ending::Exit(1), &"é".repeat(200), &format!("exit 1: {}…", "é".repeat(120))),
            (Ending::Signal(9), "", "killed by signal 9"),
            (Ending::Unanswered("connection refused".into()), "", "connection refused"),
        ] {
            assert_eq!(Observation::new(ending, output, &Secrets::default()).summary(), expected);
        }
    }

    #[test]
    fn the_stored_form_is_stable() {
        let seen = Observation::new(Ending::Exit(1), "busy", &Secrets::default());
        let stored = json!({"ending": {"exit": 1}, "output": "busy"});
        assert_eq!(serde_json::to_value(&seen).unwrap(), stored);
        assert_eq!(serde_json::from_value::<Observation>(stored).unwrap(), seen);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_cut_spares_no_part_of_a_secret(secret in "[A-Z]{4,40}", tail in 4_090..4_110_usize) {
            let output = format!("{}{secret}{}.", "é".repeat(100), "é".repeat(tail));
            let secrets = Secrets::new([platform::Secret { name: "a".into(), value: secret }]);
            let seen = Observation::new(Ending::Status(200), &output, &secrets);
            prop_assert!(seen.cut && (KEPT_BYTES - 1..=KEPT_BYTES).contains(&seen.output().len()));
            prop_assert!(!seen.output().contains(|c: char| c.is_ascii_uppercase()));
        }
    }
}
