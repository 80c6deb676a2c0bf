use serde_json::Value;
use transcript::{Reply, Usage};

use super::{output, request::plain};
use crate::{
    Progress,
    failure::Failure,
    wire::{
        Flow,
        builder::{ReplyBuilder, unless_blank},
        json::{self, Object, field, items, text},
        reported_cost,
        stop::Stop,
    },
};

const PARAGRAPH_BREAK: &str = "\n\n";

#[derive(Default)]
pub struct Assembler {
    /// Finished items only: one that has just been added may hold half of its reasoning.
    items: Vec<Object>,
    calls_begun: usize,
    text: String,
    /// Where in `text` the message that is being written begins.
    message_start: Option<usize>,
    stop: Stop,
    pub usage: Usage,
}

impl Assembler {
    pub fn accept(&mut self, event: &Value, on: &mut dyn FnMut(Progress)) -> Result<Flow, Failure> {
        let (delta, response) = (text(&event["delta"]), &event["response"]);
        if response["usage"].is_object() {
            self.usage = usage(&response["usage"]);
        }
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => self.write(delta, on),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                on(Progress::Reasoning(delta));
            }
            "response.reasoning_summary_part.added"
                if event["summary_index"].as_u64() > Some(0) =>
            {
                on(Progress::Reasoning(PARAGRAPH_BREAK));
            }
            "response.output_item.added" if event["item"]["type"] == "function_call" => {
                self.calls_begun += 1;
            }
            "response.output_item.done" => {
                if let Some(item) = event["item"].as_object() {
                    self.keep(item, on);
                }
            }
            "response.failed" => return Err(Failure::from_event(response)),
            kind @ ("response.completed" | "response.incomplete") => {
                if response["status"] == "failed" {
                    return Err(Failure::from_event(response));
                }
                self.merge(items(&response["output"]), on);
                if kind == "response.incomplete" || response["status"] == "incomplete" {
                    self.stop = match Stop::named(text(&response["incomplete_details"]["reason"]))?
                    {
                        Stop::Done => Stop::Limit,
                        stop => stop,
                    };
                }
                return Ok(Flow::Finished);
            }
            _ => {}
        }
        Ok(Flow::Continues)
    }

    pub fn finish(mut self, mut builder: ReplyBuilder) -> Result<Reply, Failure> {
        let text = unless_blank(&self.text);
        let calls = self.items.iter().filter(|item| is(item, "function_call")).count();
        if let Some(reply) = self.stop.cut_short(text, self.calls_begun + calls > 0, self.usage) {
            return Ok(reply);
        }
        if calls < self.calls_begun {
            return Err(Failure::malformed("a tool call was begun and never finished"));
        }

        output::drop_repeated_calls(&mut self.items);
        for item in self.items.iter_mut().filter(|item| is(item, "function_call")) {
            let written = item.get("arguments").map(json::arguments_text).unwrap_or_default();
            let call = builder.add_call(field(item, "call_id"), field(item, "name"), written)?;
            item.insert("call_id".into(), call.id.into());
            item.insert("arguments".into(), call.arguments_text.into());
        }
        drop_unusable_reasoning(&mut self.items);
        let exchanges = builder.exchanges();
        let plain = plain(text, &exchanges);
        // Items that lack a message which was streamed would replay as less than was said.
        let native = match self.message_start {
            None => self.items.into(),
            Some(_) => serde_json::json!(plain),
        };
        Ok(builder.complete(text, self.usage, native, plain))
    }

    fn write(&mut self, piece: &str, on: &mut dyn FnMut(Progress)) {
        if piece.is_empty() {
            return;
        }
        if self.message_start.is_none() {
            if !self.text.is_empty() {
                self.text.push_str(PARAGRAPH_BREAK);
                on(Progress::Text(PARAGRAPH_BREAK));
            }
            self.message_start = Some(self.text.len());
        }
        self.text.push_str(piece);
        on(Progress::Text(piece));
    }

    /// Puts the items in the order of the final list, with those that only one side has.
    fn merge(&mut self, listed: &[Value], on: &mut dyn FnMut(Progress)) {
        let listed: Vec<_> = listed.iter().filter_map(Value::as_object).collect();
        let places = output::places(&listed, &self.items);
        let mut streamed: Vec<_> = self.items.drain(..).map(Some).collect();
        for (item, place) in listed.into_iter().zip(places) {
            match place {
                Some(place) => self.items.extend(streamed[place].take()),
                None => self.keep(item, on),
            }
        }
        for (place, unlisted) in streamed.into_iter().enumerate() {
            if let Some(item) = unlisted {
                self.items.insert(place.min(self.items.len()), item);
            }
        }
    }

    fn keep(&mut self, item: &Object, on: &mut dyn FnMut(Progress)) {
        if is(item, "message") {
            let whole = output::words(item);
            let parts = item.get("content").map_or(&[][..], items);
            if parts.iter().any(|part| part["type"] == "refusal") {
                self.stop = Stop::Refusal(whole.clone());
            }
            let streamed = self.message_start.map_or("", |start| &self.text[start..]);
            self.write(whole.strip_prefix(streamed).unwrap_or_default(), on);
            self.message_start = None;
        }
        self.items.push(item.clone());
    }
}

fn is(item: &Object, kind: &str) -> bool {
    field(item, "type") == kind
}

/// The server refuses reasoning that lacks its encrypted content or the item after it. Once that
/// reasoning is dropped, it refuses the ids of the other items too.
fn drop_unusable_reasoning(items: &mut Vec<Object>) {
    let lacks_blob = |item| is(item, "reasoning") && field(item, "encrypted_content").is_empty();
    if items.iter().any(lacks_blob) || items.last().is_some_and(|item| is(item, "reasoning")) {
        items.retain_mut(|item| {
            item.shift_remove("id");
            !is(item, "reasoning")
        });
    }
}

fn usage(usage: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let input_tokens = count(&usage["input_tokens"]);
    let beyond_input = count(&usage["total_tokens"]).saturating_sub(input_tokens);
    Usage {
        input_tokens,
        output_tokens: count(&usage["output_tokens"]).max(beyond_input),
        cache_read_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
        cache_write_tokens: count(&usage["input_tokens_details"]["cache_write_tokens"]),
        cost_usd: reported_cost(usage),
    }
}
