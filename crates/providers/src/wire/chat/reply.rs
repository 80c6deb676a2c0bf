use serde_json::Value;
use transcript::{Reply, Usage};

use super::{
    calls::Calls,
    details::Details,
    request::{demands_reasoning, goes_back, plain},
};
use crate::{
    Progress, Provider,
    failure::Failure,
    ollama,
    wire::{
        Flow,
        builder::{ReplyBuilder, unless_blank},
        json::{self, Object, items, text},
        reported_cost,
        stop::Stop,
    },
};

#[derive(Default)]
pub struct Assembler {
    text: String,
    calls: Calls,
    details: Details,
    thinking_blocks: Details,
    /// Reasoning, under the names that the server gave it.
    vendor_fields: Object,
    refused: bool,
    stop: Option<Stop>,
    pub usage: Usage,
    pub is_from_ollama: bool,
}

impl Assembler {
    pub fn accept(&mut self, chunk: &Value, on: &mut dyn FnMut(Progress)) -> Result<Flow, Failure> {
        if chunk["usage"].is_object() {
            self.usage = usage(&chunk["usage"]);
        }
        self.is_from_ollama |= chunk["system_fingerprint"] == ollama::FINGERPRINT;
        let choice = &chunk["choices"][0];
        if !choice["error"].is_null() {
            return Err(Failure::from_event(choice));
        }
        self.extend(&choice["delta"], on)?;
        let reason = text(&choice["finish_reason"]);
        if !reason.is_empty() && matches!(self.stop, None | Some(Stop::Done)) {
            self.stop = Some(Stop::named(reason)?);
        }
        Ok(Flow::Continues)
    }

    pub fn has_finish_reason(&self) -> bool {
        self.stop.is_some()
    }

    pub fn finish(self, mut builder: ReplyBuilder, provider: Provider) -> Result<Reply, Failure> {
        let text = unless_blank(&self.text);
        let stop = if self.refused {
            Stop::Refusal(text.to_owned())
        } else {
            self.stop.unwrap_or_default()
        };
        if let Some(reply) = stop.cut_short(text, !self.calls.is_empty(), self.usage) {
            return Ok(reply);
        }

        let mut message = Object::new();
        message.insert("role".into(), "assistant".into());
        message.insert("content".into(), Some(text).filter(|text| !text.is_empty()).into());
        message.extend(self.vendor_fields);
        json::merge(&mut message, "reasoning_details", &self.details.finish());
        json::merge(&mut message, "thinking_blocks", &self.thinking_blocks.finish());
        if demands_reasoning(provider) {
            message.entry("reasoning_content").or_insert("".into());
        }
        if !self.calls.is_empty() {
            message.insert("tool_calls".into(), self.calls.finish(&mut builder)?.into());
        }
        let exchanges = builder.exchanges();
        Ok(builder.complete(text, self.usage, message.into(), plain(provider, text, &exchanges)))
    }

    fn extend(&mut self, delta: &Value, on: &mut dyn FnMut(Progress)) -> Result<(), Failure> {
        // Some servers send the same reasoning under both names.
        let reasoning = [&delta["reasoning_content"], &delta["reasoning"]].map(text);
        on(Progress::Reasoning(
            reasoning.into_iter().find(|piece| !piece.is_empty()).unwrap_or(""),
        ));

        for (key, value) in delta.as_object().into_iter().flatten() {
            match (key.as_str(), value) {
                ("content", Value::Array(parts)) => {
                    parts.iter().for_each(|part| self.write(text(&part["text"]), on));
                }
                ("content", _) => self.write(text(value), on),
                ("refusal", _) => {
                    self.refused |= !text(value).is_empty();
                    self.write(text(value), on);
                }
                ("tool_calls", _) => {
                    items(value).iter().try_for_each(|piece| self.calls.accept(piece))?
                }
                ("reasoning_details", _) => self.details.extend(value),
                ("thinking_blocks", _) => self.thinking_blocks.extend(value),
                ("reasoning_content" | "reasoning", Value::String(piece)) if !piece.is_empty() => {
                    json::append(&mut self.vendor_fields, key, piece);
                }
                _ if goes_back(key) => json::merge(&mut self.vendor_fields, key, value),
                _ => {}
            }
        }
        Ok(())
    }

    fn write(&mut self, piece: &str, on: &mut dyn FnMut(Progress)) {
        self.text.push_str(piece);
        on(Progress::Text(piece));
    }
}

fn usage(usage: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let details = &usage["prompt_tokens_details"];
    let input_tokens = count(&usage["prompt_tokens"]);
    // Gemini and xAI count reasoning in the total only.
    let beyond_input = count(&usage["total_tokens"]).saturating_sub(input_tokens);
    Usage {
        input_tokens,
        output_tokens: count(&usage["completion_tokens"]).max(beyond_input),
        cache_read_tokens: count(&details["cached_tokens"]),
        cache_write_tokens: count(&details["cache_write_tokens"]),
        cost_usd: reported_cost(usage),
    }
}
