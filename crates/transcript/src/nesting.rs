//! How deep JSON from outside may nest. The parser reads 128 levels, and the records that such
//! JSON is stored in add their own: without a margin, an entry could be written and never read.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;

const DEEPEST_ARGUMENTS: usize = 112;
/// For a part of a session file, which may hold arguments.
pub const DEEPEST_PART: usize = 120;

/// Arguments that do not fit are kept as text, like those that are not valid JSON.
pub fn arguments_fit(arguments: &Value) -> bool {
    Depth::deserialize(arguments).is_ok_and(|Depth(depth)| depth <= DEEPEST_ARGUMENTS)
}

/// Refuses just what parsing a [`Value`] would, and builds nothing.
pub fn depth(json: &str) -> serde_json::Result<usize> {
    serde_json::from_str(json).map(|Depth(depth)| depth)
}

struct Depth(usize);

impl<'a> Deserialize<'a> for Depth {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(0))
    }
}

impl<'a> Visitor<'a> for Depth {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(depth)) = items.next_element()? {
            self.0 = self.0.max(depth);
        }
        Ok(Self(self.0 + 1))
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((Self(_), Self(depth))) = fields.next_entry()? {
            self.0 = self.0.max(depth);
        }
        Ok(Self(self.0 + 1))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }
}
