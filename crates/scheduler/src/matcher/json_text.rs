//! One level of valid JSON at a time, with all below it left as text.

use std::{borrow::Cow, cmp::Reverse, fmt};

use serde::{
    Deserialize, Deserializer as _,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::{Deserializer, value::RawValue};

/// Visits the items of a list. Anything else has none.
pub fn each_item<'a>(json: &'a str, mut visit: impl FnMut(&'a str)) {
    if json.starts_with('[') {
        _ = Deserializer::from_str(json).deserialize_seq(Children(|_, item| visit(item)));
    }
}

/// The members of an object, in no set order. Of several with one name, the last counts.
pub fn members(json: &str) -> Vec<(Cow<'_, str>, &str)> {
    let mut members = Vec::new();
    if json.starts_with('{') {
        let keep = Children(|name, value| members.push((name, value)));
        _ = Deserializer::from_str(json).deserialize_map(keep);
    }
    members.sort_unstable_by(|(a, first), (b, second)| {
        (a, Reverse(first.as_ptr())).cmp(&(b, Reverse(second.as_ptr())))
    });
    members.dedup_by(|(a, _), (b, _)| a == b);
    members
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

struct Children<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Children<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0(Cow::default(), item.get());
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((Name(name), value)) = members.next_entry::<_, &RawValue>()? {
            self.0(name, value.get());
        }
        Ok(())
    }
}
