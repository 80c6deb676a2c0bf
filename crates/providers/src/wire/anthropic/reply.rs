use std::collections::BTreeMap;

use serde_json::Value;
use transcript::{Reply, Usage};

use super::request::plain;
use crate::{
    Progress,
    failure::Failure,
    wire::{
        Flow,
        builder::{ReplyBuilder, unless_blank},
        json::{self, Object, field, text},
        reported_cost,
        stop::Stop,
    },
};

#[derive(Default)]
pub struct Assembler {
    blocks: BTreeMap<u64, Block>,
    stop: Stop,
    usage: Object,
}

struct Block {
    fields: Object,
    /// The pieces of `input` so far.
    input: String,
}

impl Assembler {
    pub fn accept(&mut self, event: &Value, on: &mut dyn FnMut(Progress)) -> Result<Flow, Failure> {
        let index = event["index"].as_u64().unwrap_or(0);
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"]),
            "content_block_start" => {
                let fields = event["content_block"].as_object().cloned();
                let fields =
                    fields.ok_or_else(|| Failure::malformed("a block is not an object"))?;
                on(Progress::Reasoning(field(&fields, "thinking")));
                on(Progress::Text(field(&fields, "text")));
                if self.blocks.insert(index, Block { fields, input: String::new() }).is_some() {
                    return Err(Failure::malformed(format!("block {index} began twice")));
                }
            }
            "content_block_delta" => self
                .blocks
                .get_mut(&index)
                .ok_or_else(|| Failure::malformed(format!("block {index} never began")))?
                .extend(&event["delta"], on),
            "message_delta" => {
                self.count(&event["usage"]);
                if event["delta"]["stop_reason"].is_string() {
                    self.stop = stop(&event["delta"], self.began_call())?;
                }
            }
            "message_stop" => return Ok(Flow::Finished),
            _ => {}
        }
        Ok(Flow::Continues)
    }

    pub fn finish(self, mut builder: ReplyBuilder) -> Result<Reply, Failure> {
        let usage = self.usage();
        let texts = self.blocks.values().filter(|block| block.is("text"));
        let text: String = texts.map(|block| field(&block.fields, "text")).collect();
        let text = unless_blank(&text);
        if let Some(reply) = self.stop.cut_short(text, self.began_call(), usage) {
            return Ok(reply);
        }

        let mut native = Vec::new();
        for block in self.blocks.into_values() {
            if !(block.is("text") && field(&block.fields, "text").trim().is_empty()) {
                native.push(block.close(&mut builder)?);
            }
        }
        Ok(builder.complete(text, usage, native.into(), plain(text, &builder.exchanges())))
    }

    fn began_call(&self) -> bool {
        self.blocks.values().any(|block| block.is("tool_use"))
    }

    /// Later counts are totals, not increments.
    fn count(&mut self, usage: &Value) {
        for (key, value) in usage.as_object().into_iter().flatten() {
            json::merge(&mut self.usage, key, value);
        }
    }

    pub fn usage(&self) -> Usage {
        let count = |key| self.usage.get(key).and_then(Value::as_u64).unwrap_or(0);
        let read = count("cache_read_input_tokens");
        let written = count("cache_creation_input_tokens");
        Usage {
            input_tokens: count("input_tokens").saturating_add(read).saturating_add(written),
            output_tokens: count("output_tokens"),
            cache_read_tokens: read,
            cache_write_tokens: written,
            cost_usd: reported_cost(&self.usage.clone().into()),
        }
    }
}

impl Block {
    fn is(&self, kind: &str) -> bool {
        field(&self.fields, "type") == kind
    }

    fn extend(&mut self, delta: &Value, on: &mut dyn FnMut(Progress)) {
        match text(&delta["type"]) {
            "text_delta" => {
                json::append(&mut self.fields, "text", text(&delta["text"]));
                on(Progress::Text(text(&delta["text"])));
            }
            "thinking_delta" => {
                json::append(&mut self.fields, "thinking", text(&delta["thinking"]));
                on(Progress::Reasoning(text(&delta["thinking"])));
            }
            "signature_delta" => json::merge(&mut self.fields, "signature", &delta["signature"]),
            "input_json_delta" => self.input.push_str(text(&delta["partial_json"])),
            _ => {}
        }
    }

    fn close(mut self, builder: &mut ReplyBuilder) -> Result<Value, Failure> {
        if self.is("tool_use") {
            let written = match self.fields.get("input") {
                Some(whole) if self.input.is_empty() => json::arguments_text(whole),
                _ => self.input,
            };
            let call = builder.add_call(
                field(&self.fields, "id"),
                field(&self.fields, "name"),
                written,
            )?;
            self.fields.insert("id".into(), call.id.into());
            self.fields.insert("input".into(), call.arguments);
        } else if let Ok(input) = serde_json::from_str(&self.input) {
            self.fields.insert("input".into(), input);
        }
        Ok(self.fields.into())
    }
}

fn stop(delta: &Value, began_call: bool) -> Result<Stop, Failure> {
    match text(&delta["stop_reason"]) {
        "tool_use" | "end_turn" | "stop_sequence" => Ok(Stop::Done),
        "refusal" => {
            let details = ["category", "explanation"].map(|key| text(&delta["stop_details"][key]));
            let given: Vec<_> = details.into_iter().filter(|detail| !detail.is_empty()).collect();
            Ok(Stop::Refusal(given.join(": ")))
        }
        reason => match Stop::named(reason)? {
            // A reason that is new may mean that the call is not whole.
            Stop::Done if began_call => Err(Failure::malformed_by_model(reason)),
            stop => Ok(stop),
        },
    }
}
