//! Joins the pieces of streamed tool calls. `index` is meant to say which call a piece is of.
//! Servers leave it out or use it twice, and do the same with `id`.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::request::goes_back;
use crate::{
    ErrorKind,
    failure::Failure,
    wire::{
        builder::ReplyBuilder,
        json::{self, Object, text},
    },
};

/// Bounds the search for the call that a piece is of.
const MAX_CALLS: usize = 4096;

#[derive(Default)]
pub struct Calls(Vec<Call>);

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    vendor_fields: Object,
}

impl Calls {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn accept(&mut self, piece: &Value) -> Result<(), Failure> {
        let index = piece["index"].as_u64();
        let (id, name) = (text(&piece["id"]), text(&piece["function"]["name"]));

        let in_place = |call: &Call| index.is_none() || call.index == index;
        let position = (self.0.iter())
            .rposition(|call| in_place(call) && !id.is_empty() && call.id == id)
            .or_else(|| self.0.iter().rposition(in_place))
            .filter(|&position| self.0[position].is_continued_by(index, id, name));
        let position = position.unwrap_or_else(|| {
            self.0.push(Call { index, ..Call::default() });
            self.0.len() - 1
        });
        if position >= MAX_CALLS {
            let limit = format!("one reply may hold at most {MAX_CALLS} tool calls");
            return Err(Failure::new(ErrorKind::TooLarge, limit));
        }

        let call = &mut self.0[position];
        if call.id.is_empty() {
            id.clone_into(&mut call.id);
        }
        if call.name.is_empty() {
            name.clone_into(&mut call.name);
        }
        call.arguments.push_str(&json::arguments_text(&piece["function"]["arguments"]));
        for (key, value) in piece.as_object().into_iter().flatten() {
            if goes_back(key) {
                json::merge(&mut call.vendor_fields, key, value);
            }
        }
        Ok(())
    }

    /// Adds the calls to `builder`, and returns them as they are to be sent back.
    pub fn finish(mut self, builder: &mut ReplyBuilder) -> Result<Vec<Value>, Failure> {
        self.0.dedup_by(|later, earlier| later.only_repeats(earlier));
        let mut native = Vec::new();
        for call in self.0 {
            let replay = builder.add_call(&call.id, &call.name, call.arguments)?;
            let function = json!({ "name": call.name, "arguments": replay.arguments_text });
            let own =
                [("id", replay.id.into()), ("type", "function".into()), ("function", function)];
            let own = own.into_iter().map(|(key, value)| (key.to_owned(), value));
            native.push(own.chain(call.vendor_fields).collect());
        }
        Ok(native)
    }
}

impl Call {
    fn is_continued_by(&self, index: Option<u64>, id: &str, name: &str) -> bool {
        let has_other_id = !id.is_empty() && !self.id.is_empty() && id != self.id;
        if name.is_empty() || self.name.is_empty() {
            index.is_some() || !has_other_id
        } else {
            // Either the name is repeated with every piece, or the same tool is called again.
            !has_other_id && name == self.name && !self.has_all_arguments()
        }
    }

    fn has_all_arguments(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    /// A last piece that names a finished call once more looks at first like the next call.
    fn only_repeats(&self, earlier: &Self) -> bool {
        self.arguments.is_empty()
            && self.vendor_fields.is_empty()
            && (self.index, &self.name) == (earlier.index, &earlier.name)
            && (self.id.is_empty() || self.id == earlier.id)
    }
}
