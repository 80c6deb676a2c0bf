//! Reading and writing JSON whose full shape only its provider knows.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

/// The string in `value`, or an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The string under `key`, or an empty one.
pub fn field<'a>(object: &'a Object, key: &str) -> &'a str {
    object.get(key).map_or("", text)
}

/// The items of an array, or none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Adds `piece` to the string under `key`.
pub fn append(object: &mut Object, key: &str, piece: &str) {
    match object.get_mut(key) {
        Some(Value::String(whole)) => whole.push_str(piece),
        _ => drop(object.insert(key.to_owned(), piece.into())),
    }
}

/// Folds in a streamed field: arrays grow, objects merge, and the rest is replaced, unless by
/// nothing.
pub fn merge(object: &mut Object, key: &str, value: &Value) {
    match (object.get_mut(key), value) {
        (_, Value::Null) => {}
        (_, Value::String(text)) if text.is_empty() => {}
        (_, Value::Array(more)) if more.is_empty() => {}
        (Some(Value::Array(all)), Value::Array(more)) => all.extend_from_slice(more),
        (Some(Value::Object(all)), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| merge(all, key, value));
        }
        _ => drop(object.insert(key.to_owned(), value.clone())),
    }
}

/// Arguments as they were streamed. They should be a string of JSON, but some come as the JSON.
pub fn arguments_text(arguments: &Value) -> String {
    match arguments {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Writes JSON as a string that holds it.
pub struct Quoted<'a>(pub &'a Value);

impl Serialize for Quoted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self.0)
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum CacheControl {
    Ephemeral,
}
