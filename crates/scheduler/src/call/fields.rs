//! The shapes that a call comes in, reduced to one table of fields.

use std::fmt;

use serde_json::{Map, Value};

use super::{CallError, Mode};

/// No command, header or regex that can work is longer.
const LONGEST_TEXT: usize = 64 * 1024;
const LONGEST_LIST: usize = 16;

type Object = Map<String, Value>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    name: &'static str,
    alias: Option<&'static str>,
    /// How a value is written.
    form: &'static str,
}

impl Field {
    pub const fn new(name: &'static str, form: &'static str) -> Self {
        Self { name, alias: None, form }
    }

    pub const fn or(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    /// The error for an optional field.
    pub fn error(self, problem: impl Into<String>) -> CallError {
        self.error_with(problem, format!("Call park again without it, or in this form: {self}"))
    }

    pub fn error_with(self, problem: impl Into<String>, advice: String) -> CallError {
        CallError::Field { name: self.name, problem: problem.into(), advice }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, r#""{}":{}"#, self.name, self.form)
    }
}

/// A call in the flat form, with lower-case names and no blank value.
pub struct Fields(Object);

impl Fields {
    pub fn new(arguments: &Value) -> Result<Self, CallError> {
        let call = match arguments.as_str().map(str::trim) {
            Some(words) if !words.starts_with('{') => Some(from_words(words)?),
            _ => object(arguments),
        };
        let call = call.ok_or_else(|| shape("the arguments are not a valid JSON object"))?;
        let mut fields: Object = filled(call).collect();
        // In the Go program's form, the outer `cmd` is the mode.
        let is_go_form = fields.contains_key("args")
            || fields.get("cmd").and_then(Value::as_str).and_then(Mode::named).is_some();
        let mode = fields.remove("mode").or_else(|| is_go_form.then(|| fields.remove("cmd"))?);
        if let Some(nested) = fields.remove("args") {
            fields.extend(filled(object(&nested).ok_or_else(|| shape("`args` is not an object"))?));
        }
        fields.extend(mode.map(|mode| ("mode".to_owned(), mode)));
        Ok(Self(fields))
    }

    /// An alias counts as unknown where it contradicts its field.
    pub fn check_known(&self, known: &[Field]) -> Result<(), CallError> {
        let is_read = |name: &str, value| {
            let is_named = |field: &Field| field.name == name || field.alias == Some(name);
            known.iter().any(|field| is_named(field) && self.get(*field) == Some(value))
        };
        let unread = self.0.iter().filter(|(name, value)| !is_read(name, *value));
        let names: Vec<_> = unread.map(|(name, _)| name.clone()).collect();
        let known = known.iter().map(|field| field.name).collect();
        if names.is_empty() { Ok(()) } else { Err(CallError::Unknown { names, known }) }
    }

    pub fn get(&self, field: Field) -> Option<&Value> {
        self.0.get(field.name).or_else(|| self.0.get(field.alias?))
    }

    /// Reads and removes it.
    pub fn take_flag(&mut self, field: Field) -> Result<bool, CallError> {
        let Some(value) = self.0.remove(field.name) else { return Ok(false) };
        let spelled = || value.as_str()?.to_ascii_lowercase().parse().ok();
        value.as_bool().or_else(spelled).ok_or_else(|| field.error("must be true or false"))
    }

    pub fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    /// Reads a field's trimmed text with `parse`. The error says what is wrong with it.
    pub fn read<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        self.get(field).map(|value| read(value, parse)).transpose()
    }

    /// Reads one text or a list of them, which may be written inside a string.
    pub fn list<T>(
        &self,
        field: Field,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, CallError> {
        let written = |json| serde_json::from_str::<Vec<String>>(json).ok();
        let items = match self.get(field) {
            None => Vec::new(),
            Some(Value::Array(items)) => items.clone(),
            Some(value) => match value.as_str().and_then(written) {
                Some(items) if !items.is_empty() => items.into_iter().map(Value::from).collect(),
                _ => vec![value.clone()],
            },
        };
        if items.len() > LONGEST_LIST {
            return Err(field.error(format!("must list at most {LONGEST_LIST}")));
        }
        items.iter().map(|item| read(item, &parse).map_err(|it| field.error(it))).collect()
    }

    pub fn optional<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, CallError> {
        self.read(field, parse).map_err(|problem| field.error(problem))
    }
}

fn read<T>(value: &Value, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T, String> {
    let text = text(value).ok_or("must be a string")?;
    if text.len() > LONGEST_TEXT {
        return Err(format!("must be at most {} KiB", LONGEST_TEXT / 1024));
    }
    parse(text.trim())
}

/// An object, or one written inside a string.
pub fn object(value: &Value) -> Option<Object> {
    match value {
        Value::String(json) => serde_json::from_str(json).ok(),
        _ => value.as_object().cloned(),
    }
}

/// A string, or a number whose quotes were left out.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Models write `null` or something empty for a field that they do not mean to give.
fn filled(object: Object) -> impl Iterator<Item = (String, Value)> {
    let is_blank = |value: &Value| match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => value.is_null(),
    };
    object
        .into_iter()
        .filter(move |(_, value)| !is_blank(value))
        .map(|(name, value)| (name.to_ascii_lowercase(), value))
}

/// `delay --duration 2m --note="a break"`
fn from_words(line: &str) -> Result<Object, CallError> {
    let mut words = shlex::split(line).ok_or_else(|| shape("a quote is not closed"))?.into_iter();
    let mut call = Object::from_iter([("mode".to_owned(), words.next().into())]);
    while let Some(word) = words.next() {
        let option = word.strip_prefix("--").and_then(|option| match option.split_once('=') {
            Some((name, value)) => Some((name, value.to_owned())),
            None => Some((option, words.next()?)),
        });
        let (name, value) =
            option.ok_or_else(|| shape("after the mode, every value needs its own --name"))?;
        call.insert(name.replace('-', "_"), value.into());
    }
    Ok(call)
}

fn shape(problem: &str) -> CallError {
    CallError::Shape(problem.to_owned())
}
