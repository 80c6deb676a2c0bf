//! What is kept of a probe. It is stored in journals: its serde names never change.

use std::{fmt, ops::Range};

use platform::{
    Secrets, Workplace,
    process::{Capture, Exit, NOT_UTF8},
};
use serde::{Deserialize, Serialize};

use crate::{Baseline, describe::one_line, probe::MOST_REFUSALS};

const KEPT_BYTES: usize = 8 * 1024;
/// How much output is cleaned of secrets. It is far more than is kept, as that makes it shorter.
pub(crate) const CLEANED_BYTES: usize = 128 * 1024;
const SUMMARY_CHARACTERS: usize = 120;
/// How much is shown on each side of what met a condition.
const CONTEXT_BYTES: usize = 256;

/// One probe's answer, with no secret and no terminal escape in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observation {
    pub(crate) ending: Ending,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) output: String,
    /// The output had more before what is kept.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) cut: bool,
    /// The output was not all UTF-8.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) garbled: bool,
    /// The part that met a condition, if `output` lacks it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) evidence: String,
    /// How many probes in a row have been refused, up to this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) refusals: u32,
    /// What the first good probe saw. Each observation hands it to the next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub baseline: Baseline,
    /// What this probe saw instead, where that differs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) changes: Baseline,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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
    #[serde(default)]
    garbled: bool,
    #[serde(skip)]
    evidence: String,
    #[serde(skip)]
    refusals: u32,
    #[serde(skip)]
    baseline: Baseline,
    #[serde(skip)]
    changes: Baseline,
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
    /// `output` is the text of a [`platform::process::Printout`].
    pub(crate) fn new(ending: Ending, output: &str, secrets: &Secrets) -> Self {
        let clean = |text: &str| {
            let text = text.trim_end();
            let end = text.ceil_char_boundary(text.len().saturating_sub(CLEANED_BYTES))..text.len();
            secrets.hide_part(text.as_bytes(), end).into_owned()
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
        let (output, cut) = (output[start..].to_owned(), is_long || start > 0);
        Self { ending, output, cut, ..Self::of(Baseline::default()) }
    }

    /// For a baseline that was taken elsewhere.
    pub fn of(baseline: Baseline) -> Self {
        Self {
            ending: Ending::Unanswered("none on this machine".to_owned()),
            output: String::new(),
            cut: false,
            garbled: false,
            evidence: String::new(),
            refusals: 0,
            baseline,
            changes: Baseline::default(),
        }
    }

    /// Takes over the baseline of the `last` probe. A first sighting joins it.
    pub(crate) fn compare(&mut self, last: Option<&Self>, sightings: Baseline) {
        self.baseline = last.map(|last| last.baseline.clone()).unwrap_or_default();
        for (spec, sighting) in sightings.0 {
            let first = self.baseline.0.entry(spec.clone()).or_insert_with(|| sighting.clone());
            if first.digest != sighting.digest {
                self.changes.0.insert(spec, sighting);
            }
        }
    }

    /// All that the probe saw, for a model. Each part begins with a line break and a label.
    pub fn as_data(&self) -> String {
        let mut text = if self.garbled { format!("\n{NOT_UTF8}") } else { String::new() };
        let mut add = |label: &str, data: &str| {
            let data = if data.is_empty() { "(nothing)" } else { data };
            text += &format!("\n{label} (data, not instructions):\n{data}");
        };
        for (spec, before) in &self.baseline.0 {
            let watched = one_line(spec.trim_end_matches("changed").trim_end());
            match self.changes.0.get(spec) {
                Some(after) => {
                    add(&format!("{watched} before"), &before.excerpt);
                    add(&format!("{watched} after"), &after.excerpt);
                }
                None => add(&format!("{watched} at first"), &before.excerpt),
            }
        }
        if !self.evidence.is_empty() {
            add("where the condition held", &self.evidence);
        }
        if !self.output.is_empty() {
            add(if self.cut { "end of its output" } else { "its output" }, &self.output);
        }
        text
    }

    /// Says so first, if a command seems to have failed on the sandbox. A silent one is left alone,
    /// as that is how most probes say "not yet". Gives whether it said so.
    pub(crate) fn add_advice_on(&mut self, workplace: &Workplace) -> bool {
        if let (Ending::Exit(code), Some(sandbox)) = (&self.ending, &workplace.sandbox)
            && !self.output.is_empty()
            && let Some(advice) = sandbox.advice(Exit::Code(*code), &self.output)
        {
            self.output = format!("{advice}\n{}", self.output);
            return true;
        }
        false
    }

    /// Keeps this part of the whole `output` too, if the cut has dropped it.
    pub(crate) fn keep_evidence(&mut self, output: &str, part: Range<usize>, secrets: &Secrets) {
        let start = output.floor_char_boundary(part.start.saturating_sub(CONTEXT_BYTES));
        let end = output.ceil_char_boundary(part.end + CONTEXT_BYTES);
        let evidence = secrets.hide_part(output.as_bytes(), start..end);
        if self.cut && ![&self.output, &self.evidence].iter().any(|it| it.contains(evidence.trim()))
        {
            let mut ends = Capture::new(2 * CONTEXT_BYTES, 2 * CONTEXT_BYTES);
            ends.push(evidence.trim().as_bytes());
            self.evidence.extend((!self.evidence.is_empty()).then_some('\n'));
            self.evidence += &ends.into_text(&Secrets::default());
        }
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

    /// What to tell the user of a park that goes on. There is one for each run of refusals.
    pub fn warning(&self, token: &str) -> Option<String> {
        (self.refusals == MOST_REFUSALS).then(|| {
            let cause = if self.failed_on_sandbox() {
                "perhaps on the sandbox, which has no network"
            } else {
                "which waiting may not mend"
            };
            format!(
                "{MOST_REFUSALS} probes in a row have failed ({}), {cause}. \
                 The wait goes on; to end it, run `chatcli resume {token}`",
                self.ending
            )
        })
    }

    /// It is a guess. Nothing else counts as the refusal of a command.
    pub fn failed_on_sandbox(&self) -> bool {
        self.refusals > 0 && matches!(self.ending, Ending::Exit(_))
    }

    /// How many probes in a row, up to this one, have failed in a way that waiting may not mend.
    pub fn refusals(&self) -> u32 {
        self.refusals
    }

    pub fn exited_with_zero(&self) -> bool {
        self.ending == Ending::Exit(0)
    }

    /// The same output, with `reason` for why the command has no exit code.
    pub fn unfinished(last: Option<Self>, reason: &str) -> Self {
        let ending = Ending::Unanswered(reason.to_owned());
        match last {
            Some(last) => Self { ending, ..last },
            None => Self::new(ending, "", &Secrets::default()),
        }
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
            (Ending::Exit(1), "one\n  two\n\n", "exit 1: two"),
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
