//! JSON objects as people and other programs write them, and what is kept of them.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, value::to_raw_value};
use transcript::Unknown;

pub(super) type Object = Map<String, Value>;

/// An object whose known keys may be in any letter case. A null or empty value under one of them
/// counts as none.
#[derive(Default)]
pub(super) struct Fields(Object);

impl Fields {
    pub(super) fn new(object: Object, known: &[&str]) -> Self {
        let tidy = |(mut key, value): (String, Value)| {
            if !known.iter().any(|known| known.eq_ignore_ascii_case(&key)) {
                return Some((key, value));
            }
            key.make_ascii_lowercase();
            (!is_empty(&value)).then_some((key, value))
        };
        Self(object.into_iter().filter_map(tidy).collect())
    }

    /// Takes every key for a known one, for an object of which nothing else is kept.
    pub(super) fn all(object: Object) -> Self {
        let given = object.into_iter().filter(|(_, value)| !is_empty(value));
        Self(given.map(|(key, value)| (key.to_ascii_lowercase(), value)).collect())
    }

    pub(super) fn take_value(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    /// The error says what is wrong with the value.
    pub(super) fn take<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T, String> {
        let Some(mut value) = self.take_value(key) else { return Ok(T::default()) };
        // Some tools write every number with a point.
        if let Some(whole) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0)
        {
            value = (whole as i64).into();
        }
        serde_json::from_value(value).map_err(|error| format!("`{key}`: {error}"))
    }

    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub(super) fn keep(&mut self, key: &str, value: Value) {
        self.0.insert(key.to_owned(), value);
    }

    /// All that was not taken.
    pub(super) fn rest(self) -> Object {
        self.0
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Number(number) => number.as_u64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Bool(true) | Value::Object(_) => false,
    }
}

/// What an [`Unknown`] holds. The journal stores it, so never rename a field.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Kept {
    pub(super) fields: Object,
    pub(super) meta: Object,
    /// For each call, in order: its own fields, and those of its result.
    pub(super) calls: Vec<(Object, Kept)>,
}

impl Kept {
    pub(super) fn pack(&self) -> Unknown {
        (!self.is_empty()).then(|| to_raw_value(self).ok())?
    }

    pub(super) fn unpack(unknown: &Unknown) -> serde_json::Result<Self> {
        unknown.as_ref().map_or_else(|| Ok(Self::default()), |raw| serde_json::from_str(raw.get()))
    }

    fn is_empty(&self) -> bool {
        self.fields.is_empty()
            && self.meta.is_empty()
            && self.calls.iter().all(|(call, result)| call.is_empty() && result.is_empty())
    }
}
