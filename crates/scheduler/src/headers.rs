//! Header values, in which `${NAME}` stands for a variable.

use std::collections::BTreeMap;

use platform::Variables;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

pub const MASK: &str = "***";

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

enum Part<'a> {
    Literal(&'a str),
    Variable(&'a str),
}

fn parts(mut value: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, rest)) = leading_variable(value) {
            value = rest;
            return Some(Part::Variable(name));
        }
        let mut starts = value.match_indices("${").map(|(start, _)| start);
        let end = starts.find(|&start| leading_variable(&value[start..]).is_some());
        let (literal, rest) = value.split_at(end.unwrap_or(value.len()));
        value = rest;
        (!literal.is_empty()).then_some(Part::Literal(literal))
    })
}

fn leading_variable(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("${")?;
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    Some((name, rest.strip_prefix('}')?)).filter(|_| !name.is_empty())
}

pub fn variables_in(value: &str) -> impl Iterator<Item = &str> {
    parts(value).filter_map(|part| match part {
        Part::Variable(name) => Some(name),
        Part::Literal(_) => None,
    })
}

/// `value` with all but its `${NAME}`s hidden.
pub fn masked(value: &str) -> String {
    parts(value)
        .map(|part| match part {
            Part::Variable(name) => format!("${{{name}}}"),
            Part::Literal(_) => MASK.to_owned(),
        })
        .collect()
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
        let value = parts(value).map(|part| match part {
            Part::Literal(text) => Ok(text),
            Part::Variable(name) => match variables.get(name).map(|value| value.trim()) {
                None | Some("") => Err(HeaderError::Unset(name.to_owned())),
                Some(value) => Ok(value),
            },
        });
        let (name, value) = checked(name, &value.collect::<Result<String, _>>()?)?;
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
