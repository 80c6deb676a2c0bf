//! The `json:` matchers: a path, and a test of what it finds.

use std::{cell::Cell, cmp::Ordering, ops::Range};

use serde_json::Value;

use super::json_path::{Path, unquoted};

/// The parser recurses, and backtracks at each level.
const DEEPEST_NESTING: usize = 5;
/// Each `..` multiplies what is found by the depth of the document.
const MAX_DESCENTS: usize = 2;
const NEEDS_A_TEST: &str = "it needs =, !=, >, >=, <, <=, `in` or `changed` after a whole path";

#[derive(Debug)]
pub struct Comparison {
    pub(super) path: Path,
    pub(super) test: Test,
}

#[derive(Debug)]
pub enum Test {
    OneOf(Vec<String>),
    Not(String),
    /// How the value may stand to the number.
    Number(&'static [Ordering], String),
}

/// There is no test for `changed`, which needs an earlier answer.
pub fn parse(spec: &str) -> Result<(Path, Option<Test>), String> {
    let (path, rest) = split(spec)?;
    if path.matches("..").count() > MAX_DESCENTS {
        return Err(format!("its path has `..` more than {MAX_DESCENTS} times"));
    }
    let test = (rest != "changed").then(|| Test::parse(rest)).transpose()?;
    let path = Path::parse(path.trim())
        .map_err(|error| format!("its path is not a JSONPath, which begins with $: {error}"))?;
    Ok((path, test))
}

impl Comparison {
    /// Where a value that compares so stands. No form holds if the output is not JSON, or if
    /// the path finds nothing.
    pub fn find(&self, output: &str) -> Option<Range<usize>> {
        let place = Cell::new(None);
        self.path.finds(output.trim_start_matches('\u{feff}'), &|json| {
            let holds = self.test.holds_for(json);
            place.set(holds.then(|| place_of(json, output)));
            holds
        });
        place.take()
    }
}

impl Test {
    fn parse(text: &str) -> Result<Self, String> {
        use Ordering::{Equal, Greater, Less};
        let signs = ["==", "!==", "!=", "=", ">=", ">", "<=", "<", "in"];
        let found = signs.iter().find_map(|&sign| Some((sign, text.strip_prefix(sign)?.trim())));
        let (sign, operand) = found.ok_or(NEEDS_A_TEST)?;
        let is_number = |text: &str| compare(text, text).is_some();
        let number = |orders| match is_number(operand) {
            true => Ok(Self::Number(orders, operand.to_owned())),
            false => Err(format!("it needs a number after {sign}")),
        };
        match sign {
            "=" if operand.strip_prefix(['<', '>']).is_some_and(|it| is_number(it.trim())) => {
                Err("it takes >= or <=, and not => or =<".to_owned())
            }
            "=" => Ok(Self::OneOf(vec![operand.to_owned()])),
            "!=" => Ok(Self::Not(operand.to_owned())),
            ">=" => number(&[Greater, Equal]),
            ">" => number(&[Greater]),
            "<=" => number(&[Less, Equal]),
            "<" => number(&[Less]),
            "in" => choices(operand).map(Self::OneOf),
            _ => Err("it takes = or !=, and not ==".to_owned()),
        }
    }

    fn holds_for(&self, json: &str) -> bool {
        match self {
            Self::OneOf(texts) => texts.iter().any(|text| equals(json, text)),
            // APIs write these for a result that is not there yet.
            Self::Not(text) => !matches!(json, "null" | r#""""#) && !equals(json, text),
            Self::Number(orders, number) => {
                compare(json.trim_matches('"'), number).is_some_and(|it| orders.contains(&it))
            }
        }
    }
}

/// A string may be written with or without its quotes.
fn equals(json: &str, text: &str) -> bool {
    // A list or an object may be huge, and can equal only another.
    if json.starts_with(['[', '{']) && !text.starts_with(&json[..1]) {
        return false;
    }
    let Ok(value) = serde_json::from_str::<Value>(json) else { return false };
    let json = value.to_string();
    json == text || value.as_str() == Some(text)
}

/// Whole numbers are compared exactly, since ids outgrow a float.
fn compare(left: &str, right: &str) -> Option<Ordering> {
    if let (Ok(left), Ok(right)) = (left.parse::<i128>(), right.parse()) {
        return Some(left.cmp(&right));
    }
    let finite = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    finite(left)?.partial_cmp(&finite(right)?)
}

/// `a,b`, which models also write as `[a, b]`, `('a', 'b')` or `"a","b"`.
fn choices(list: &str) -> Result<Vec<String>, String> {
    let inside = |(open, close)| list.strip_prefix(open)?.strip_suffix(close);
    let mut rest = [('[', ']'), ('(', ')')].into_iter().find_map(inside).unwrap_or(list).trim();
    let mut choices = Vec::new();
    loop {
        // A comma between quotes belongs to the value.
        let end = match rest.starts_with(['"', '\'']) {
            true => unquoted(rest).find(|&(_, it)| it == ',').map(|(at, _)| at),
            false => rest.find(','),
        };
        let choice = rest[..end.unwrap_or(rest.len())].trim_end();
        if choice.is_empty() {
            return Err("it needs values after `in`, with a comma between each two".to_owned());
        }
        let bare = choice.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
        choices.push(bare.unwrap_or(choice).to_owned());
        let Some(end) = end else { return Ok(choices) };
        rest = rest[end + 1..].trim_start();
    }
}

/// `value` is a slice of `document`, unless a path that needs the whole tree has written it anew.
fn place_of(value: &str, document: &str) -> Range<usize> {
    let offset = value.as_ptr().addr().wrapping_sub(document.as_ptr().addr());
    let start = Some(offset).filter(|&it| it < document.len()).or_else(|| document.find(value));
    start.map_or(0..0, |start| start..start + value.len())
}

/// At the first test outside the path's brackets, in which a filter has its own.
fn split(spec: &str) -> Result<(&str, &str), String> {
    let mut depth = 0_usize;
    for (at, character) in unquoted(spec) {
        match character {
            '[' | '(' if depth == DEEPEST_NESTING => {
                return Err(format!("its path nests more than {DEEPEST_NESTING} deep"));
            }
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            '=' | '!' | '<' | '>' if depth == 0 => return Ok(spec.split_at(at)),
            ' ' if depth == 0
                && ["in ", "changed"].iter().any(|it| spec[at + 1..].starts_with(it)) =>
            {
                return Ok((&spec[..at], &spec[at + 1..]));
            }
            _ => {}
        }
    }
    Err(NEEDS_A_TEST.to_owned())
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
            ("$.a=it changed", r#"{"a": "it changed"}"#, true),
            ("$.runs[1].name in cd, ci", runs, true),
            ("$.runs[1].name in c,i", runs, false),
            ("$.runs[0].n in [1,2]", runs, true),
            ("$.in in ('a', 'b')", r#"{"in": "b"}"#, true),
            (r#"$.a in "x,y",z"#, r#"{"a": "x,y"}"#, true),
            ("$.a in it's,b", r#"{"a": "b"}"#, true),
            ("$.runs[?@.n>1].n>1", runs, true),
            ("$..n>2", runs, false),
            ("$..n >= 2", runs, true),
            ("$..n<10", runs, true),
            ("$..n<=1.5", runs, false),
            ("$..end<1", runs, false),
            ("$.a>-1e3", r#"{"a": "-5.5"}"#, true),
            ("$.a>0", r#"{"a": "inf"}"#, false),
            ("$>9007199254740992", "9007199254740993", true),
        ] {
            let (path, test) = parse(spec).unwrap();
            let comparison = Comparison { path, test: test.unwrap() };
            assert_eq!(comparison.find(output).is_some(), holds, "{spec}");
        }
    }

    #[test]
    fn what_cannot_work_is_refused() {
        for (spec, reason) in [
            ("$.a", "needs ="),
            ("$.a[0=1", "needs ="),
            ("$.a==1", "not =="),
            ("$.a=>1", "not =>"),
            ("$.a>many", "a number"),
            ("$.a<NaN", "a number"),
            ("$.a in a,,b", "values"),
            ("$.a changed twice", "needs ="),
            (".a=1", "JSONPath"),
            ("$..*..*..*=1", "more than 2"),
            (&format!("$[?{}", "(".repeat(60_000)), "nests"),
        ] {
            let error = parse(spec).unwrap_err();
            assert!(error.contains(reason), "{spec:.20}: {error}");
        }
    }
}
