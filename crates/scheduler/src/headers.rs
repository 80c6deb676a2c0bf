//! Header values, in which `${NAME}` stands for a variable.

use std::{collections::BTreeMap, sync::LazyLock};

use platform::{Variables, set_in};
use regex::{Captures, Regex};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

pub const MASK: &str = "***";

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z0-9_]+)\}").expect("a valid regex"));

/// Never holds a header's value.
#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("a header's name is empty or holds a space, a colon or the like")]
    Name,
    #[error("the value of the header {0} holds a line break or another control character")]
    Value(String),
    #[error(
        "the variable {0}, which a header names, is unset or empty; export it before the task begins"
    )]
    Unset(String),
}

pub fn variables_in(value: &str) -> impl Iterator<Item = &str> {
    VARIABLE.captures_iter(value).map(|found| found.extract::<1>().1[0])
}

/// `value` with all but its `${NAME}`s hidden.
pub fn masked(value: &str) -> String {
    let literals = VARIABLE.split(value).map(|text| if text.is_empty() { "" } else { MASK });
    let variables = VARIABLE.find_iter(value).map(|found| found.as_str()).chain([""]);
    literals.zip(variables).flat_map(<[_; 2]>::from).collect()
}

/// The header as it would be sent, if it can be.
pub fn checked(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), HeaderError> {
    let header = name.parse().map_err(|_| HeaderError::Name)?;
    let mut value = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| HeaderError::Value(name.to_owned()))?;
    value.set_sensitive(true);
    Ok((header, value))
}

/// The headers with their variables filled in.
pub fn expand(
    headers: &BTreeMap<String, String>,
    variables: &Variables,
) -> Result<HeaderMap, HeaderError> {
    let mut expanded = HeaderMap::new();
    for (name, value) in headers {
        if let Some(unset) = variables_in(value).find(|name| set_in(variables, name).is_none()) {
            return Err(HeaderError::Unset(unset.to_owned()));
        }
        let fill = |found: &Captures| set_in(variables, &found[1]).unwrap_or_default();
        let (name, value) = checked(name, &VARIABLE.replace_all(value, fill))?;
        expanded.append(name, value);
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_braced_name_is_a_variable_and_it_is_read_once() {
        let variables = [("A".into(), "1\n".into()), ("B_2".into(), "${A}".into())].into();
        for (value, sent, shown) in [
            ("", "", ""),
            ("Bearer ${A}", "Bearer 1", "***${A}"),
            ("${A}${B_2}!", "1${A}!", "${A}${B_2}***"),
            ("$A ${} ${a b} ${A", "$A ${} ${a b} ${A", "***"),
            ("é${${A}}", "é${1}", "***${A}***"),
        ] {
            let headers = expand(&[("X".into(), value.into())].into(), &variables).unwrap();
            assert_eq!(headers["x"].as_bytes(), sent.as_bytes());
            assert_eq!(masked(value), shown);
        }
    }

    #[test]
    fn a_variable_cannot_add_a_header() {
        let variables = [("A".into(), "1\r\nY: 2".into())].into();
        let result = expand(&[("X".into(), "${A}".into())].into(), &variables);
        assert!(matches!(result, Err(HeaderError::Value(name)) if name == "X"));
    }
}
