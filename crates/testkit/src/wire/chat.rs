//! Chat Completions, with the vendor fields of DeepSeek, Gemini, Groq, Mistral and OpenRouter.

use serde_json::{Value, json};

use super::{
    CACHED_TOKENS, Events, INPUT_TOKENS, Item, OUTPUT_TOKENS, Verdict, Wire::Chat, call, list,
    pieces, result, text_of,
};
use crate::{MODEL, script::Reply};

pub fn items(body: &Value) -> Vec<Item> {
    let mut items = Vec::new();
    for message in list(&body["messages"]) {
        let text = text_of(&message["content"]);
        match message["role"].as_str() {
            Some("user") => items.push(Item::User(text)),
            Some("tool") => items.push(result(&message["tool_call_id"], &message["content"])),
            Some("assistant") => {
                let calls = list(&message["tool_calls"]);
                if !text_of(&message["reasoning_content"]).is_empty() {
                    items.push(Item::Reasoning);
                }
                if !text.is_empty() || calls.is_empty() {
                    items.push(Item::Assistant(text));
                }
                items.extend(calls.iter().map(|each| call(&each["id"], &each["function"]["name"])));
            }
            _ => {}
        }
    }
    items
}

pub fn check(body: &Value) -> Verdict {
    require!(body["tools"] != json!([]), "empty tools");
    let messages = list(&body["messages"]);
    for (index, message) in messages.iter().enumerate() {
        let role = text_of(&message["role"]);
        let is_known = ["user", "assistant", "tool"].contains(&role.as_str());
        require!(is_known || (role == "system" && index == 0), "unexpected role `{role}`");
        require!(message["tool_calls"] != json!([]), "empty tool_calls");
        for field in ["channel", "index"] {
            require!(message.get(field).is_none(), "property '{field}' is unsupported");
        }

        let calls = list(&message["tool_calls"]);
        let content = &message["content"];
        let has_image = list(content).iter().any(|part| part["type"] == "image_url");
        require!(
            content.is_string() || has_image || (content.is_null() && !calls.is_empty()),
            "content must be a string"
        );
        let is_answered = messages.get(index + 1).is_some_and(|next| next["role"] == "tool");
        require!(calls.is_empty() || is_answered, "no result right after the calls");

        let reasoning = text_of(&message["reasoning_content"]);
        let is_intact = reasoning
            .rsplit_once(' ')
            .is_some_and(|(thought, signature)| signature == Chat.sign(thought));
        require!(reasoning.is_empty() || is_intact, "reasoning_content was altered");
        for detail in list(&message["reasoning_details"]) {
            let is_whole = detail["signature"] == Chat.sign(text_of(&detail["text"]));
            require!(is_whole, "Invalid `signature` in `thinking` block");
        }
        for call in calls {
            require!(call["function"]["arguments"].is_string(), "arguments must be a string");
            let signature = &call["extra_content"]["google"]["thought_signature"];
            // A turn that comes back with its reasoning is our own, so its calls were signed.
            let is_foreign = signature.is_null() || signature == "skip_thought_signature_validator";
            let is_intact = *signature == Chat.sign(text_of(&call["function"]["name"]));
            require!(
                is_intact || (is_foreign && reasoning.is_empty()),
                "thought_signature is missing or altered"
            );
        }
    }
    Ok(())
}

pub fn events(reply: &Reply, turn: usize) -> Events {
    let mut deltas =
        vec![json!({"role": "assistant", "content": "", "channel": "final", "index": 0})];
    if !reply.is_empty() {
        let thought = Chat.thought(turn);
        let reasoning = format!("{thought} {}", Chat.sign(&thought));
        deltas.extend(pieces(&reasoning).iter().map(|piece| json!({"reasoning_content": piece})));
        let detail = |field: &str, value: &str| json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, field: value}]});
        deltas.extend(pieces(&thought).iter().map(|piece| detail("text", piece)));
        deltas.push(detail("signature", &Chat.sign(&thought)));
    }
    deltas.extend(pieces(&reply.text).iter().map(|piece| json!({"content": piece})));
    for (index, call) in reply.calls.iter().enumerate() {
        deltas.push(json!({"tool_calls": [{
            "index": index, "id": call.id(turn, index), "type": "function",
            "function": {"name": call.name, "arguments": ""},
            "extra_content": {"google": {"thought_signature": Chat.sign(&call.name)}},
        }]}));
        let delta =
            |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]});
        deltas.extend(pieces(&call.arguments).iter().map(delta));
    }

    let chunk = |choices: Value, usage: Value| {
        let chunk = json!({
            "id": format!("chatcmpl-{turn}"), "object": "chat.completion.chunk", "model": MODEL,
            "choices": choices, "usage": usage, "system_fingerprint": reply.tokens_read.map(|_| "fp_ollama"),
        });
        format!("data: {chunk}\n\n")
    };
    let choice = |delta: Value, finish_reason: Option<&str>| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]), Value::Null)
    };
    let finish_reason = match reply.calls.len() {
        _ if reply.hit_token_limit() => "length",
        0 => "stop",
        _ => "tool_calls",
    };
    let usage = json!({
        "prompt_tokens": reply.tokens_read.unwrap_or(INPUT_TOKENS), "completion_tokens": OUTPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    });
    Events {
        content: deltas.into_iter().map(|delta| choice(delta, None)).collect(),
        ending: vec![
            choice(json!({}), Some(finish_reason)),
            chunk(json!([]), usage),
            "data: [DONE]\n\n".into(),
        ],
    }
}
