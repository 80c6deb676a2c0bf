//! `json:PATH=VALUE` and `json:PATH!=VALUE`.

use std::{cell::Cell, ops::Range};

use serde_json::Value;

use super::json_path::{Path, unquoted};

/// The parser recurses, and backtracks at each level.
const DEEPEST_NESTING: usize = 5;
/// Each `..` multiplies what is found by the depth of the document.
const MAX_DESCENTS: usize = 2;

#[derive(Debug)]
pub struct Comparison {
    path: Path,
    wants_equal: bool,
    text: String,
}

impl Comparison {
    pub fn parse(spec: &str) -> Result<Self, String> {
        let (path, text) = split(spec)?;
        let (path, wants_equal) = path.strip_suffix('!').map_or((path, true), |path| (path, false));
        if text.starts_with('=') {
            return Err("it takes = or !=, and not ==".to_owned());
        }
        if path.matches("..").count() > MAX_DESCENTS {
            return Err(format!("its path has `..` more than {MAX_DESCENTS} times"));
        }
        let path = Path::parse(path.trim())
            .map_err(|error| format!("its path is not a JSONPath, which begins with $: {error}"))?;
        Ok(Self { path, wants_equal, text: text.trim().to_owned() })
    }

    /// Where a value that compares so stands. Neither form holds if the output is not JSON, or if
    /// the path finds nothing.
    pub fn find(&self, output: &str) -> Option<Range<usize>> {
        let place = Cell::new(None);
        self.path.finds(output.trim_start_matches('\u{feff}'), &|json| {
            let holds = self.holds_for(json);
            place.set(holds.then(|| place_of(json, output)));
            holds
        });
        place.take()
    }

    /// APIs write `null` or `""` for a result that is not there yet, so neither satisfies `!=`.
    fn holds_for(&self, json: &str) -> bool {
        // A list or an object may be huge, and can equal only another.
        if json.starts_with(['[', '{']) && !self.text.starts_with(&json[..1]) {
            return !self.wants_equal;
        }
        let Ok(value) = &serde_json::from_str::<Value>(json) else { return false };
        let is_pending = value.is_null() || value == "";
        if self.wants_equal { self.equals(value) } else { !is_pending && !self.equals(value) }
    }

    /// A string may be written with or without its quotes.
    fn equals(&self, value: &Value) -> bool {
        let json = value.to_string();
        json == self.text || value.as_str() == Some(&self.text)
    }
}

/// `value` is a slice of `document`, unless a path that needs the whole tree has written it anew.
fn place_of(value: &str, document: &str) -> Range<usize> {
    let offset = value.as_ptr().addr().wrapping_sub(document.as_ptr().addr());
    let start = Some(offset).filter(|&it| it < document.len()).or_else(|| document.find(value));
    start.map_or(0..0, |start| start..start + value.len())
}

/// At the first `=` outside the path's brackets, in which a filter has its own.
fn split(spec: &str) -> Result<(&str, &str), String> {
    let mut depth = 0_usize;
    for (at, character) in unquoted(spec) {
        match character {
            '[' | '(' if depth == DEEPEST_NESTING => {
                return Err(format!("its path nests more than {DEEPEST_NESTING} deep"));
            }
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            '=' if depth == 0 => return Ok((&spec[..at], &spec[at + 1..])),
            _ => {}
        }
    }
    Err("it needs = or != after a whole path".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_if_any_value_found_compares_so() {
        let runs =
            r#"{"runs": [{"name": "a]=", "end": null, "n": 2}, {"name": "ci", "end": "x=y"}]}"#;
        for (spec, output, holds) in [
            ("$.runs[1].name=ci", runs, true),
            (r#" $.runs[1].name = "ci" "#, runs, true),
            ("$.runs[0].name=ci", runs, false),
            ("$.runs[*].name!=ci", runs, true),
            ("$.runs[1].name!=ci", runs, false),
            ("$.runs[?@.name=='ci'].end=x=y", runs, true),
            ("$.runs[?@.name=='a]='].end=null", runs, true),
            ("$..n=2", runs, true),
            ("$.missing!=ci", runs, false),
            ("$.runs[0].end!=ci", runs, false),
            ("$.runs[*].end!=ci", runs, true),
            ("$.runs[1].end!=null", runs, true),
            ("$.a!=ci", r#"{"a": ""}"#, false),
            ("$.a!=null", r#"{"a": ""}"#, false),
            ("$.a=", r#"{"a": ""}"#, true),
            ("$.a!=true", r#"{"a": false}"#, true),
            ("$.a!=ci", "<html>", false),
            ("$=true", "true\n", true),
        ] {
            assert_eq!(Comparison::parse(spec).unwrap().find(output).is_some(), holds, "{spec}");
        }
    }

    #[test]
    fn what_cannot_work_is_refused() {
        for (spec, reason) in [
            ("$.a", "needs ="),
            ("$.a[0=1", "needs ="),
            ("$.a==1", "not =="),
            (".a=1", "JSONPath"),
            ("$..*..*..*=1", "more than 2"),
            (&format!("$[?{}", "(".repeat(60_000)), "nests"),
        ] {
            let error = Comparison::parse(spec).unwrap_err();
            assert!(error.contains(reason), "{spec:.20}: {error}");
        }
    }
}
