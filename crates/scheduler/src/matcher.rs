//! The conditions that end a poll.

mod change;
mod go_regex;
mod json;
mod json_path;
mod json_text;
mod specs;

use std::ops::{Range, RangeInclusive};

use regex::Regex;

use self::change::Watch;
pub use self::{change::Baseline, specs::Specs};
use crate::Probe;

#[derive(Debug)]
pub enum Matcher {
    /// The HTTP status or the exit code, whichever the probe has.
    Code(RangeInclusive<i32>),
    Contains(String),
    Matches(Regex),
    Json(json::Comparison),
    /// No single answer makes it hold.
    Changed(Watch),
}

#[derive(Debug, thiserror::Error)]
pub enum MatcherError {
    #[error("a URL has no exit code")]
    ExitOfUrl,
    #[error("a command has no HTTP status")]
    StatusOfCommand,
    #[error("a tool has no HTTP status; for a field of its result, write json:$.status=<value>")]
    StatusOfTool,
    #[error("the code must be a number or a rising range, within {0:?}")]
    Code(RangeInclusive<i32>),
    #[error("the regex is invalid: {0}")]
    Regex(String),
    #[error("the json: matcher is invalid: {0}")]
    Json(String),
}

impl Matcher {
    /// Refuses a `spec` that no answer of `probe` could match.
    pub fn parse(spec: &str, probe: &Probe) -> Result<Self, MatcherError> {
        let spec = spec.trim();
        if spec.is_empty() {
            return Self::parse(Self::default_for(probe), probe);
        }
        if let Some(text) = spec.strip_prefix("body contains:") {
            return Ok(Self::Contains(text.to_owned()));
        }
        if let Some(pattern) = spec.strip_prefix("body matches:") {
            return go_regex::compile(pattern).map(Self::Matches).map_err(MatcherError::Regex);
        }
        let watch = |path| Self::Changed(Watch { spec: spec.to_owned(), path });
        if spec == "body changed" {
            return Ok(watch(None));
        }
        if let Some(spec) = spec.strip_prefix("json:") {
            return Ok(match json::parse(spec).map_err(MatcherError::Json)? {
                (path, Some(test)) => Self::Json(json::Comparison { path, test }),
                (path, None) => watch(Some(path)),
            });
        }
        let (key, codes) = spec.split_once('=').unwrap_or_default();
        match (key.trim().to_ascii_lowercase().as_str(), probe) {
            ("status", Probe::Url { .. }) => Self::code(codes, 100..=999),
            ("exit", Probe::Command(_) | Probe::Mcp(_)) => Self::code(codes, 0..=255),
            ("status", Probe::Command(_)) => Err(MatcherError::StatusOfCommand),
            ("status", Probe::Mcp(_)) => Err(MatcherError::StatusOfTool),
            ("exit", Probe::Url { .. }) => Err(MatcherError::ExitOfUrl),
            _ => Ok(Self::Contains(spec.to_owned())),
        }
    }

    /// What an empty `success_when` stands for.
    pub fn default_for(probe: &Probe) -> &'static str {
        match probe {
            Probe::Url { .. } => "status=200..299",
            Probe::Command(_) | Probe::Mcp(_) => "exit=0",
        }
    }

    fn code(text: &str, possible: RangeInclusive<i32>) -> Result<Self, MatcherError> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        match (low.trim().parse(), high.trim().parse()) {
            (Ok(low), Ok(high)) if possible.clone().any(|code| (low..=high).contains(&code)) => {
                Ok(Self::Code(low..=high))
            }
            _ => Err(MatcherError::Code(possible)),
        }
    }

    pub fn holds(&self, code: i32, output: &str) -> bool {
        match self {
            Self::Code(range) => range.contains(&code),
            _ => self.find(output).is_some(),
        }
    }

    /// The part of `output` that makes it hold. A code is in no part.
    pub(crate) fn find(&self, output: &str) -> Option<Range<usize>> {
        let output = output.trim_end();
        match self {
            Self::Code(_) | Self::Changed(_) => None,
            Self::Contains(text) => output.find(text).map(|start| start..start + text.len()),
            Self::Matches(regex) => regex.find(output).map(|found| found.range()),
            Self::Json(comparison) => comparison.find(output),
        }
    }

    pub(crate) fn reads_json(&self) -> bool {
        matches!(self, Self::Json(_) | Self::Changed(Watch { path: Some(_), .. }))
    }

    pub(crate) fn reads_output(&self) -> bool {
        !matches!(self, Self::Code(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMAND: &Probe = &Probe::Command(String::new());

    fn url() -> Probe {
        Probe::Url { url: String::new(), method: String::new(), headers: [].into() }
    }

    #[test]
    fn every_form_tells_a_match_from_a_miss() {
        for (probe, spec, hit, miss) in [
            (&url(), "", (204, ""), (304, "")),
            (COMMAND, " ", (0, ""), (1, "")),
            (&url(), " STATUS = 200 .. 299 ", (299, ""), (300, "")),
            (&url(), "status=0..404", (404, ""), (405, "")),
            (COMMAND, "exit=2", (2, ""), (0, "exit=2")),
            (COMMAND, "body contains: ok", (1, "is ok"), (0, "ok")),
            (COMMAND, "body matches:^OK$", (1, "OK\r\n"), (0, "OK\nnot")),
            (COMMAND, "code=7", (1, "code=7"), (7, "")),
            (COMMAND, "status", (1, "a status"), (0, "Status")),
        ] {
            let matcher = Matcher::parse(spec, probe).unwrap();
            assert!(matcher.holds(hit.0, hit.1), "{spec} on {hit:?}");
            assert!(!matcher.holds(miss.0, miss.1), "{spec} on {miss:?}");
        }
    }

    #[test]
    fn what_can_never_match_is_refused() {
        for (probe, spec, reason) in [
            (&url(), "exit=0", "no exit code"),
            (COMMAND, "status=200", "no HTTP status"),
            (&url(), "status=2xx", "100..=999"),
            (&url(), "status=299..200", "rising"),
            (&url(), "status=20", "100..=999"),
            (COMMAND, "exit=256", "0..=255"),
            (COMMAND, "exit=", "number"),
            (COMMAND, "body matches:(", "unclosed group"),
            (COMMAND, "json:$.a", "json: matcher"),
        ] {
            let error = Matcher::parse(spec, probe).unwrap_err().to_string();
            assert!(error.contains(reason), "{spec}: {error}");
        }
    }
}
