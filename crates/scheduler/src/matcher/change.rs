//! `body changed` and `json:PATH changed`, and the baselines that they compare with.

use std::{cell::RefCell, collections::BTreeMap};

use platform::{Secrets, process::Capture};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use transcript::nesting::depth;

use super::{
    json_path::Path,
    json_text::{each_item, members},
};

/// How much of each end of a body or a value is kept to be shown.
const EXCERPT_END_BYTES: usize = 1024;

/// What each `changed` matcher saw, by the matcher's text. It is stored: its form never changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline(pub(crate) BTreeMap<String, Sighting>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    /// Of the whole body or value.
    pub(crate) digest: String,
    /// Its beginning and its end, with no secret.
    pub(crate) excerpt: String,
}

#[derive(Debug)]
pub struct Watch {
    pub(crate) spec: String,
    /// Without one, the whole body is watched.
    pub(crate) path: Option<Path>,
}

impl Baseline {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Watch {
    /// `digest` covers the bytes that `output` was cut and decoded from. `None` if a path is
    /// watched and the output is not JSON. A value that is not there is a sighting too.
    pub fn sight(&self, output: &str, digest: Sha256, secrets: &Secrets) -> Option<Sighting> {
        let mut excerpt = Capture::new(EXCERPT_END_BYTES, EXCERPT_END_BYTES);
        let Some(path) = &self.path else {
            excerpt.push(output.trim().as_bytes());
            return Some(Sighting::new(digest, excerpt, secrets));
        };
        let document = output.trim_start_matches('\u{feff}');
        depth(document).ok()?;
        let values = RefCell::new((Sha256::new(), excerpt));
        path.finds(document, &|value| {
            let (digest, excerpt) = &mut *values.borrow_mut();
            let mut text = String::new();
            write_canonically(value, &mut text);
            text.push('\n');
            digest.update(&text);
            excerpt.push(text.as_bytes());
            false
        });
        let (digest, excerpt) = values.into_inner();
        Some(Sighting::new(digest, excerpt, secrets))
    }
}

impl Sighting {
    fn new(digest: Sha256, excerpt: Capture, secrets: &Secrets) -> Self {
        Self {
            digest: digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect(),
            excerpt: excerpt.into_text(secrets).trim_end().to_owned(),
        }
    }
}

/// Spacing, escapes and the order of an object's members are no part of a value.
fn write_canonically(json: &str, out: &mut String) {
    let start = out.len() + 1;
    let separate = |out: &mut String| out.extend((out.len() > start).then_some(','));
    if json.starts_with('[') {
        out.push('[');
        each_item(json, |item| {
            separate(out);
            write_canonically(item, out);
        });
        out.push(']');
    } else if json.starts_with('{') {
        out.push('{');
        for (name, value) in members(json) {
            separate(out);
            *out += &format!("{}:", Value::from(name));
            write_canonically(value, out);
        }
        out.push('}');
    } else if let Ok(text) = serde_json::from_str::<String>(json) {
        *out += &Value::from(text).to_string();
    } else {
        *out += json;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sight(path: &str, output: &str) -> Option<Sighting> {
        let watch = Watch { spec: String::new(), path: Path::parse(path).ok() };
        watch.sight(output, Sha256::new(), &Secrets::default())
    }

    #[test]
    fn a_value_changes_only_with_its_content() {
        let long = |middle| format!(r#"{{"a":"{0}{middle}{0}"}}"#, "x".repeat(9_000));
        for (path, before, after, has_changed) in [
            ("$.a", r#"{"a":1,"b":1}"#, r#"{"a":1,"b":2}"#, false),
            ("$.a", r#"{"a":{"x":[1,2],"y":"/"}}"#, r#"{"a": {"y":"\/", "x":[1, 2]}}"#, false),
            ("$.a", r#"{"a":[1,2]}"#, r#"{"a":[2,1]}"#, true),
            ("$.a", r#"{"a":[1,2]}"#, r#"{"a":[12]}"#, true),
            ("$.a", "{}", r#"{"a":null}"#, true),
            ("$.a", &long(1), &long(2), true),
            ("$[*].id", r#"[{"id":1}]"#, r#"[{"id":1},{"id":1}]"#, true),
            ("$", "123456789012345678901234567890", "123456789012345678901234567891", true),
        ] {
            let [before, after] = [before, after].map(|output| sight(path, output).unwrap());
            assert_eq!(before.digest != after.digest, has_changed, "{before:?} {after:?}");
            assert!(after.excerpt.len() < 3 * EXCERPT_END_BYTES);
        }
    }

    #[test]
    fn what_is_not_json_has_no_value() {
        for output in ["<html>", "", r#"{"a": 1"#] {
            assert_eq!(sight("$.a", output), None, "{output}");
        }
    }
}
