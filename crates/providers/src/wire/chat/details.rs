//! Joins OpenRouter's `reasoning_details` and LiteLLM's `thinking_blocks`. A block is streamed in
//! pieces, and its signature, which comes last, holds only for the whole.

use serde_json::Value;

use crate::wire::json::{self, Object, field, items};

#[derive(Default)]
pub struct Details(Vec<Object>);

impl Details {
    pub fn extend(&mut self, pieces: &Value) {
        items(pieces).iter().filter_map(Value::as_object).for_each(|piece| self.accept(piece));
    }

    fn accept(&mut self, piece: &Object) {
        let Some(block) = self.0.last_mut().filter(|block| is_continued_by(block, piece)) else {
            return self.0.push(piece.clone());
        };
        for (key, value) in piece {
            match (key.as_str(), value) {
                ("text" | "summary" | "thinking", Value::String(more)) => {
                    json::append(block, key, more)
                }
                _ => json::merge(block, key, value),
            }
        }
    }

    pub fn finish(self) -> Value {
        self.0.into()
    }
}

/// Encrypted blocks come whole, and a signature closes its block.
fn is_continued_by(block: &Object, piece: &Object) -> bool {
    matches!(field(block, "type"), "reasoning.text" | "reasoning.summary" | "thinking")
        && ["type", "index"].iter().all(|&key| block.get(key) == piece.get(key))
        && field(block, "signature").is_empty()
}
