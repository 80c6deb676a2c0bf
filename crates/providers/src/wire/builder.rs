//! The rules for a finished reply that hold on every wire.

use std::{borrow::Cow, collections::HashSet};

use serde::Serialize;
use serde_json::{Map, Value, json, value::to_raw_value};
use transcript::{Call, Exchange, Native, Reply, Usage, nesting::arguments_fit};

use crate::failure::Failure;

pub struct ReplyBuilder<'a> {
    origin: String,
    id_taken: &'a dyn Fn(&str) -> bool,
    ids: HashSet<String>,
    calls: Vec<Call>,
}

/// What a call must look like when it is sent back.
pub struct Replay {
    pub id: String,
    pub arguments: Value,
    /// `arguments` as the model wrote them, where that is an object.
    pub arguments_text: String,
}

impl<'a> ReplyBuilder<'a> {
    pub fn new(origin: String, id_taken: &'a dyn Fn(&str) -> bool) -> Self {
        Self { origin, id_taken, ids: HashSet::new(), calls: Vec::new() }
    }

    pub fn add_call(&mut self, id: &str, name: &str, written: String) -> Result<Replay, Failure> {
        if name.is_empty() {
            return Err(Failure::malformed("a tool call has no name"));
        }
        let mut id = id.to_owned();
        while id.trim().is_empty() || (self.id_taken)(&id) || !self.ids.insert(id.clone()) {
            id = format!("call_{:016x}", fastrand::u64(..));
        }
        let empty = || Replay { id: id.clone(), arguments: json!({}), arguments_text: "{}".into() };
        let (arguments, replay) =
            match serde_json::from_str::<Map<_, _>>(&written).map(Value::Object) {
                Ok(object) if arguments_fit(&object) => (
                    object.clone(),
                    Replay { id: id.clone(), arguments: object, arguments_text: written },
                ),
                _ if matches!(written.trim(), "" | "null") => (json!({}), empty()),
                _ => (Value::String(written), empty()),
            };
        self.calls.push(Call { id, name: name.to_owned(), arguments });
        Ok(replay)
    }

    /// The calls as a later request would hold them, before they have results.
    pub fn exchanges(&self) -> Vec<Exchange<'_>> {
        self.calls
            .iter()
            .map(|call| Exchange {
                id: Cow::Borrowed(&call.id),
                name: Cow::Borrowed(&call.name),
                arguments: Cow::Borrowed(&call.arguments),
                output: Cow::Borrowed(""),
                images: Vec::new(),
                is_error: false,
            })
            .collect()
    }

    /// A complete reply. `native` is kept only if it says more than `plain`, which is how the text
    /// and the calls are sent without it.
    pub fn complete(
        &self,
        text: &str,
        usage: Usage,
        native: Value,
        plain: impl Serialize,
    ) -> Reply {
        let is_empty = text.is_empty() && self.calls.is_empty();
        let adds_nothing =
            is_empty || serde_json::to_value(plain).is_ok_and(|plain| plain == native);
        let json = if adds_nothing { None } else { to_raw_value(&native).ok() };
        Reply {
            text: text.to_owned(),
            calls: self.calls.clone(),
            native: json.map(|json| Native { origin: self.origin.clone(), json }),
            usage,
            ..Reply::default()
        }
    }
}

/// Blank text counts as none, because providers refuse to get it back.
pub fn unless_blank(text: &str) -> &str {
    if text.trim().is_empty() { "" } else { text }
}
