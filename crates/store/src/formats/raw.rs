//! JSON that stays text, since a tree takes 30 times the room.

use std::fmt;

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{MapAccess, Visitor},
    ser::SerializeMap,
};
use serde_json::{Value, json, value::RawValue};
use serde_transcode::Transcoder;
use transcript::Unknown;

/// An object's fields in the file's order, which serde_json's own map cannot borrow.
#[derive(Default)]
pub(super) struct RawFields<'a>(pub(super) Vec<(String, &'a RawValue)>);

/// What a session's [`Unknown`] holds: a `Kept` that has only fields.
#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    #[serde(borrow, default)]
    fields: RawFields<'a>,
}

impl<'a> RawFields<'a> {
    pub(super) fn pack(self) -> Unknown {
        (!self.0.is_empty())
            .then(|| serde_json::value::to_raw_value(&Packed { fields: self }).ok())?
    }

    pub(super) fn unpack(unknown: &'a Unknown) -> serde_json::Result<Self> {
        let Some(packed) = unknown else { return Ok(Self::default()) };
        serde_json::from_str(packed.get()).map(|Packed { fields }| fields)
    }
}

/// A message without what is only carried along: calls' arguments, and all that is inside the
/// lists and objects of unknown fields. It is counted, and refused, as the whole one would be.
pub(super) fn outline(raw: &RawValue) -> serde_json::Result<Value> {
    let text = raw.get();
    if text.starts_with('[') {
        return serde_json::from_str::<Vec<_>>(text)?.into_iter().map(outline).collect();
    }
    if !text.starts_with('{') {
        return serde_json::from_str(text);
    }
    let field = |(key, raw): (String, &RawValue)| {
        let value = match (key.to_ascii_lowercase().as_str(), raw.get().split_at(1)) {
            ("arguments", _) => Value::Null,
            ("meta" | "content" | "tool_calls", _) => outline(raw)?,
            (_, ("[", rest)) if rest.trim() != "]" => json!([null]),
            (_, ("{", _)) => json!({}),
            _ => serde_json::from_str(raw.get())?,
        };
        Ok((key, value))
    };
    serde_json::from_str::<RawFields<'_>>(text)?.0.into_iter().map(field).collect()
}

/// The values are laid out anew, compactly or indented, like what surrounds them.
impl Serialize for RawFields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (key, raw) in &self.0 {
            let mut value = serde_json::Deserializer::from_str(raw.get());
            map.serialize_entry(key, &Transcoder::new(&mut value))?;
        }
        map.end()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawFields<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for RawFields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
