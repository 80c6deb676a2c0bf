//! Anthropic Messages.

use serde_json::{Value, json};

use super::{
    CACHED_TOKENS, Events, INPUT_TOKENS, Item, OUTPUT_TOKENS, Verdict, Wire::Anthropic, call, list,
    named_event, pieces, result, text_of, without_cache_marks,
};
use crate::{MODEL, Request, script::Reply};

/// Every block with its role. How they were grouped is lost, as adjacent messages merge.
fn blocks(body: &Value) -> Vec<(&Value, Value)> {
    let mut blocks = Vec::new();
    for message in list(&body["messages"]) {
        let role = &message["role"];
        match &message["content"] {
            Value::String(text) => blocks.push((role, json!({"type": "text", "text": text}))),
            content => blocks.extend(list(content).iter().map(|block| (role, block.clone()))),
        }
    }
    blocks
}

pub fn items(body: &Value) -> Vec<Item> {
    let item = |(role, block): (&Value, Value)| match block["type"].as_str()? {
        "text" if role == "assistant" => Some(Item::Assistant(text_of(&block["text"]))),
        "text" => Some(Item::User(text_of(&block["text"]))),
        "thinking" => Some(Item::Reasoning),
        "tool_use" => Some(call(&block["id"], &block["name"])),
        "tool_result" => Some(result(&block["tool_use_id"], &block["content"])),
        _ => None,
    };
    blocks(body).into_iter().filter_map(item).collect()
}

pub fn check(request: &Request) -> Verdict {
    let body = &request.json;
    require!(request.header("anthropic-version").is_some(), "anthropic-version is required");
    require!(body["max_tokens"].is_u64(), "max_tokens is required");
    let takes_sampling = request.header("anthropic-version") == Some("2023-06-01");
    for sampling in ["temperature", "top_p", "top_k"] {
        require!(takes_sampling || body.get(sampling).is_none(), "{sampling} is not supported");
    }
    let choice = &body["tool_choice"];
    let is_free = choice.is_null() || choice["type"] == "auto" || choice["type"] == "none";
    require!(is_free, "tool_choice {choice} is not supported");
    require!(body.to_string().matches(r#""cache_control":"#).count() <= 4, "too many cache marks");
    for message in list(&body["messages"]) {
        let content = &message["content"];
        require!(content.is_string() || !list(content).is_empty(), "empty message");
    }

    let drops_unbound = request
        .header("anthropic-beta")
        .is_some_and(|beta| beta.contains("thinking-binding-controls"))
        && body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block";
    let blocks = blocks(body);
    for (index, (role, block)) in blocks.iter().enumerate() {
        match (text_of(role).as_str(), text_of(&block["type"]).as_str()) {
            ("user" | "assistant" | "system", "text") => {}
            ("user", "image") => {}
            ("assistant", "tool_use") => {
                require!(block["input"].is_object(), "a call's input must be an object");
            }
            ("user", "tool_result") => {
                let is_empty = text_of(&block["content"]).is_empty();
                require!(!is_empty || block["is_error"] != true, "an error result needs content");
            }
            ("assistant", "thinking") => {
                require!(block.get("cache_control").is_none(), "thinking takes no cache mark");
                let signed = text_of(&block["signature"]);
                let thought = text_of(&block["thinking"]);
                require!(
                    signed.starts_with(&Anthropic.sign(&thought)),
                    "Invalid `signature` in `thinking` block"
                );
                let is_bound = signed == signature(&thought, body, &blocks[..index]);
                require!(
                    is_bound || drops_unbound,
                    "`thinking` block is bound to a different conversation"
                );
            }
            (role, kind) => return Err(format!("unexpected block `{kind}` from `{role}`")),
        }
    }
    Ok(())
}

fn signature(thought: &str, body: &Value, earlier: &[(&Value, Value)]) -> String {
    let prefix = without_cache_marks(&json!([body["system"], body["tools"], earlier]));
    format!("{}.{}", Anthropic.sign(thought), Anthropic.sign(prefix.to_string()))
}

pub fn events(reply: &Reply, turn: usize, body: &Value) -> Events {
    let deltas = |kind: &str, field: &str, text: &str| -> Vec<Value> {
        pieces(text).iter().map(|piece| json!({"type": kind, field: piece})).collect()
    };
    let mut streamed = Vec::new();
    if !reply.is_empty() {
        let thought = Anthropic.thought(turn);
        let mut deltas = deltas("thinking_delta", "thinking", &thought);
        let signature = signature(&thought, body, &blocks(body));
        deltas.push(json!({"type": "signature_delta", "signature": signature}));
        streamed.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if !reply.text.is_empty() {
        streamed
            .push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", &reply.text)));
    }
    for (index, call) in reply.calls.iter().enumerate() {
        let start =
            json!({"type": "tool_use", "id": call.id(turn, index), "name": call.name, "input": {}});
        streamed.push((start, deltas("input_json_delta", "partial_json", &call.arguments)));
    }

    let mut content = vec![
        json!({"type": "message_start", "message": {
            "id": format!("msg_{turn}"), "type": "message", "role": "assistant", "model": MODEL,
            "content": [], "stop_reason": null,
            "usage": {
                "input_tokens": INPUT_TOKENS - CACHED_TOKENS, "output_tokens": 1,
                "cache_read_input_tokens": CACHED_TOKENS, "cache_creation_input_tokens": 0,
            },
        }}),
        json!({"type": "ping"}),
    ];
    for (index, (start, deltas)) in streamed.into_iter().enumerate() {
        let event = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        content
            .push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        content.extend(deltas.into_iter().map(event));
        content.push(json!({"type": "content_block_stop", "index": index}));
    }
    let stop_reason = match reply.calls.len() {
        _ if reply.hit_token_limit() => "max_tokens",
        0 => "end_turn",
        _ => "tool_use",
    };
    let ending = [
        json!({
            "type": "message_delta", "delta": {"stop_reason": stop_reason},
            "usage": {"input_tokens": null, "output_tokens": OUTPUT_TOKENS},
        }),
        json!({"type": "message_stop"}),
    ];
    Events {
        content: content.into_iter().map(named_event).collect(),
        ending: ending.map(named_event).into(),
    }
}
