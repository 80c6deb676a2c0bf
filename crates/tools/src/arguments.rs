//! The fields of a call, read as leniently as is safe.

use serde_json::{Map, Value};

/// Why a call cannot be run as the model wrote it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ArgumentError {
    #[error("there is no tool `{name}`; the tools are {} and park", known.join(", "))]
    UnknownTool { name: String, known: Vec<&'static str> },
    #[error("not run: this tool takes no `{}`; its arguments are {}", names.join("`, `"), known.join(", "))]
    Unknown { names: Vec<String>, known: Vec<&'static str> },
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

pub type Result<T, E = ArgumentError> = std::result::Result<T, E>;

/// One argument of a tool.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub json_type: &'static str,
    /// A right value, as JSON, to show in errors.
    pub example: &'static str,
    /// Whether the tool's schema names it.
    pub is_listed: bool,
}

impl Field {
    pub const fn text(name: &'static str, example: &'static str) -> Self {
        Self { name, json_type: "string", example, is_listed: true }
    }

    pub const fn integer(name: &'static str, example: &'static str) -> Self {
        Self { name, json_type: "integer", example, is_listed: true }
    }

    pub const fn flag(name: &'static str, example: &'static str) -> Self {
        Self { name, json_type: "boolean", example, is_listed: true }
    }

    pub const fn unlisted(self) -> Self {
        Self { is_listed: false, ..self }
    }

    pub fn invalid(self, expected: &'static str) -> ArgumentError {
        ArgumentError::Invalid { field: self.name, expected, example: self.example }
    }

    fn missing(self) -> ArgumentError {
        ArgumentError::Missing { field: self.name, example: self.example }
    }
}

pub const PATH: Field = Field::text("path", r#""src/main.rs""#);

pub struct Arguments<'a>(Option<&'a Map<String, Value>>);

impl<'a> Arguments<'a> {
    pub fn new(value: &'a Value) -> Result<Self> {
        match value {
            Value::Object(_) | Value::Null => Ok(Self(value.as_object())),
            Value::String(_) => Err(ArgumentError::InvalidJson),
            _ => Err(ArgumentError::NotAnObject),
        }
    }

    /// To ignore an argument, such as `"mode": "append"`, would do what the model did not ask for.
    pub fn check_known(&self, fields: &[Field]) -> Result<()> {
        let known = fields.iter().filter(|it| it.is_listed).map(|it| it.name).collect();
        let given = self.0.into_iter().flatten().filter(|(_, value)| !is_blank(value));
        let names =
            given.map(|(name, _)| name).filter(|name| fields.iter().all(|it| it.name != *name));
        let names: Vec<_> = names.cloned().collect();
        if names.is_empty() { Ok(()) } else { Err(ArgumentError::Unknown { names, known }) }
    }

    pub fn get(&self, field: Field) -> Option<&'a Value> {
        self.0?.get(field.name).filter(|value| !is_blank(value))
    }

    pub fn optional_text(&self, field: Field) -> Result<Option<&'a str>> {
        self.get(field).map(|value| text_of(value, field)).transpose()
    }

    pub fn text(&self, field: Field) -> Result<&'a str> {
        self.optional_text(field)?.ok_or(field.missing())
    }

    /// Text for a file, which may be empty.
    pub fn content(&self, field: Field) -> Result<&'a str> {
        let value = self.0.and_then(|fields| fields.get(field.name));
        text_of(value.filter(|value| !value.is_null()).ok_or(field.missing())?, field)
    }

    /// A number of lines, or a line's number. Zero counts as not given.
    pub fn count(&self, field: Field) -> Result<Option<usize>> {
        let Some(value) = self.get(field) else { return Ok(None) };
        let number = number_of(value).filter(|number| *number >= 0.0 && number.fract() == 0.0);
        let count = number.ok_or(field.invalid("a positive whole number"))? as usize;
        Ok((count > 0).then_some(count))
    }

    pub fn flag(&self, field: Field) -> Result<bool> {
        let Some(value) = self.get(field) else { return Ok(false) };
        let spelled = || value.as_str()?.to_ascii_lowercase().parse().ok();
        value.as_bool().or_else(spelled).ok_or(field.invalid("true or false"))
    }
}

/// Models fill the fields that they do not need with `null` or something empty.
fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

fn text_of(value: &Value, field: Field) -> Result<&str> {
    value.as_str().ok_or(field.invalid("a string"))
}

/// A number, which may be in quotes.
pub fn number_of(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}
