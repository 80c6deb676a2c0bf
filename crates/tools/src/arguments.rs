//! The fields of a call, read as leniently as is safe.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};

/// Why a call cannot be run as the model wrote it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    #[error("there is no tool `{0}`; the tools are exec, read, write, edit, search and park")]
    UnknownTool(String),
    #[error("the arguments are not valid JSON; send one object, with \\n and \\\" inside strings")]
    InvalidJson,
    #[error(r#"the arguments must be a JSON object, such as {{"path": "src/main.rs"}}"#)]
    NotAnObject,
    #[error(r#"`{field}` is missing; give it as in "{field}": {example}"#)]
    Missing { field: &'static str, example: &'static str },
    #[error(r#"`{field}` must be {expected}, as in "{field}": {example}"#)]
    Invalid { field: &'static str, expected: &'static str, example: &'static str },
    #[error("`{field}` is not supported; {instead}")]
    Unsupported { field: &'static str, instead: &'static str },
    #[error(
        r#"`timeout` is in seconds, and at most 10 minutes, as in "timeout": 600; for longer work, use `park`"#
    )]
    TimeoutTooLong,
}

type Result<T> = std::result::Result<T, ArgumentError>;

/// An argument, by our name for it and the Go program's.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// A right value, as JSON.
    pub example: &'static str,
}

impl Field {
    pub fn invalid(self, expected: &'static str) -> ArgumentError {
        ArgumentError::Invalid { field: self.name, expected, example: self.example }
    }

    fn missing(self) -> ArgumentError {
        ArgumentError::Missing { field: self.name, example: self.example }
    }
}

const ENCODING: Field = Field { name: "encoding", aliases: &[], example: r#""text""# };

pub struct Arguments<'a>(Option<&'a Map<String, Value>>);

impl<'a> Arguments<'a> {
    pub fn new(value: &'a Value) -> Result<Self> {
        match value {
            Value::Object(_) | Value::Null => Ok(Self(value.as_object())),
            Value::String(_) => Err(ArgumentError::InvalidJson),
            _ => Err(ArgumentError::NotAnObject),
        }
    }

    fn values(&self, field: Field) -> impl Iterator<Item = &'a Value> {
        let names = [field.name].into_iter().chain(field.aliases.iter().copied());
        names.filter_map(|name| self.0?.get(name)).filter(|value| !value.is_null())
    }

    /// Models fill the fields that they do not need with `null` or `""`.
    pub fn given(&self, field: Field) -> Option<&'a Value> {
        self.values(field).find(|&value| value != "")
    }

    pub fn optional_text(&self, field: Field) -> Result<Option<&'a str>> {
        self.given(field).map(|value| text_of(value, field)).transpose()
    }

    pub fn text(&self, field: Field) -> Result<&'a str> {
        self.optional_text(field)?.ok_or(field.missing())
    }

    /// Text for a file. It may be empty, and the Go program's calls may have it in base64.
    pub fn content(&self, field: Field) -> Result<String> {
        let text = text_of(self.values(field).next().ok_or(field.missing())?, field)?;
        match self.optional_text(ENCODING)?.map(str::to_ascii_lowercase).as_deref() {
            None | Some("text" | "utf-8" | "utf8") => Ok(text.into()),
            Some("base64") => BASE64_STANDARD
                .decode(text.split_ascii_whitespace().collect::<String>())
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .ok_or(field.invalid("UTF-8 text in base64, or plain text with no `encoding`")),
            Some(_) => Err(ENCODING.invalid("text or base64")),
        }
    }

    /// A number of lines, or a line's number. Zero counts as not given.
    pub fn count(&self, field: Field) -> Result<Option<usize>> {
        let Some(value) = self.given(field) else { return Ok(None) };
        let number = number_of(value).filter(|number| *number >= 0.0 && number.fract() == 0.0);
        let count = number.ok_or(field.invalid("a positive whole number"))? as usize;
        Ok((count > 0).then_some(count))
    }

    pub fn flag(&self, field: Field) -> Result<bool> {
        let Some(value) = self.given(field) else { return Ok(false) };
        let spelled = || value.as_str()?.to_ascii_lowercase().parse().ok();
        value.as_bool().or_else(spelled).ok_or(field.invalid("true or false"))
    }
}

fn text_of(value: &Value, field: Field) -> Result<&str> {
    value.as_str().ok_or(field.invalid("a string"))
}

/// A number, which may be in quotes.
pub fn number_of(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}
