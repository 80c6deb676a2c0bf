//! OpenAI Responses, without stored state.

use serde_json::{Value, json};

use super::{
    CACHED_TOKENS, Events, INPUT_TOKENS, Item, OUTPUT_TOKENS, Verdict, Wire::Responses, call, list,
    named_event, pieces, result, text_of,
};
use crate::{MODEL, script::Reply};

fn kind(item: &Value) -> &str {
    item["type"].as_str().unwrap_or("message")
}

fn is_output(item: &Value) -> bool {
    kind(item) == "function_call" || item["role"] == "assistant"
}

pub fn items(body: &Value) -> Vec<Item> {
    let item = |item: &Value| match kind(item) {
        // The service takes its own items back, blank ones too: reasoning needs its successor.
        "message" if item["id"].is_string() && text_of(&item["content"]).trim().is_empty() => None,
        "message" if is_output(item) => Some(Item::Assistant(text_of(&item["content"]))),
        "message" => Some(Item::User(text_of(&item["content"]))),
        "reasoning" => Some(Item::Reasoning),
        "function_call" => Some(call(&item["call_id"], &item["name"])),
        "function_call_output" => Some(result(&item["call_id"], &item["output"])),
        _ => None,
    };
    list(&body["input"]).iter().filter_map(item).collect()
}

pub fn check(body: &Value) -> Verdict {
    require!(body["store"] == false, "the mock stores nothing: send store=false");
    let input = list(&body["input"]);
    let mut reasoning_id = String::new();
    for (index, item) in input.iter().enumerate() {
        match kind(item) {
            "reasoning" => {
                reasoning_id = text_of(&item["id"]);
                require!(item["summary"].is_array(), "a reasoning item needs a summary");
                let is_intact =
                    item["encrypted_content"] == encrypted(&item["id"], &item["summary"]);
                require!(is_intact, "The encrypted content could not be verified");
                let is_followed = input.get(index + 1).is_some_and(is_output);
                require!(is_followed, "`{reasoning_id}` lacks its required following item");
            }
            "message" => {
                let expected = if is_output(item) { "output_text" } else { "input_text" };
                let fits = |part: &Value| part["type"] == expected || part["type"] == "input_image";
                require!(
                    list(&item["content"]).iter().all(fits),
                    "this message takes parts of type {expected}"
                );
            }
            "function_call" => {
                require!(item["arguments"].is_string(), "arguments must be a string");
            }
            "function_call_output" => {
                require!(!item["output"].is_null(), "output is required");
            }
            other => return Err(format!("unexpected item `{other}`")),
        }
        // Ids hold the turn, as in `fc_7_0`, whose reasoning is `rs_7`.
        if let Some(turn) = item["id"].as_str().and_then(|id| id.split('_').nth(1)) {
            let has_reasoning = reasoning_id == format!("rs_{turn}");
            require!(
                has_reasoning || !is_output(item),
                "{} lacks its required reasoning item",
                item["id"]
            );
        }
    }
    Ok(())
}

fn encrypted(id: &Value, summary: &Value) -> String {
    Responses.sign((text_of(id), text_of(summary)))
}

/// An output item on its way: how it starts, its deltas and how it ends.
struct Output<'a> {
    added: Value,
    delta_type: &'static str,
    text: &'a str,
    done: Value,
}

pub fn events(reply: &Reply, turn: usize) -> Events {
    let status = if reply.hit_token_limit() { "incomplete" } else { "completed" };
    let thought = Responses.thought(turn);
    let mut outputs = Vec::new();
    if !reply.is_empty() {
        let id = json!(format!("rs_{turn}"));
        let summary = json!([{"type": "summary_text", "text": thought}]);
        let blob = encrypted(&id, &summary);
        let item = |summary, blob| json!({"type": "reasoning", "id": id, "summary": summary, "encrypted_content": blob});
        outputs.push(Output {
            added: item(json!([]), &blob[..blob.len() / 2]),
            delta_type: "response.reasoning_summary_text.delta",
            text: &thought,
            done: item(summary, &blob),
        });
    }
    if !reply.text.is_empty() {
        let phase = if reply.calls.is_empty() { "final_answer" } else { "commentary" };
        let item = |status, content| {
            json!({
                "type": "message", "id": format!("msg_{turn}"), "role": "assistant",
                "status": status, "phase": phase, "content": content,
            })
        };
        outputs.push(Output {
            added: item("in_progress", json!([])),
            delta_type: "response.output_text.delta",
            text: &reply.text,
            done: item(
                status,
                json!([{"type": "output_text", "text": reply.text, "annotations": []}]),
            ),
        });
    }
    for (index, call) in reply.calls.iter().enumerate() {
        let item = |status, arguments| {
            json!({
                "type": "function_call", "id": format!("fc_{turn}_{index}"), "status": status,
                "call_id": call.id(turn, index), "name": call.name, "arguments": arguments,
            })
        };
        outputs.push(Output {
            added: item("in_progress", ""),
            delta_type: "response.function_call_arguments.delta",
            text: &call.arguments,
            done: item(status, &call.arguments),
        });
    }

    let id = format!("resp_{turn}");
    let mut content =
        vec![json!({"type": "response.created", "response": {"id": id, "status": "in_progress"}})];
    for (index, Output { added, delta_type, text, done }) in outputs.iter().enumerate() {
        let delta = |piece| json!({"type": delta_type, "item_id": done["id"], "output_index": index, "delta": piece});
        content.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": added}),
        );
        content.extend(pieces(text).into_iter().map(delta));
        content.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": done}),
        );
    }
    let ending = json!({"type": format!("response.{status}"), "response": {
        "id": id, "model": MODEL, "status": status,
        "incomplete_details": reply.hit_token_limit().then(|| json!({"reason": "max_output_tokens"})),
        "output": outputs.iter().map(|output| &output.done).collect::<Vec<_>>(),
        "usage": {
            "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS, "cache_write_tokens": 0},
        },
    }});
    Events {
        content: content.into_iter().map(named_event).collect(),
        ending: vec![named_event(ending)],
    }
}
