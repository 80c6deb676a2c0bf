use transcript::{Ending, Usage};

use super::*;
use crate::Provider::Anthropic;

fn message(blocks: &[(Value, &[Value])], stop_reason: &str) -> Vec<Value> {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300});
    let mut events = vec![
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let usage = json!({"input_tokens": null, "output_tokens": 7});
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
    );
    events.push(json!({"type": "message_stop"}));
    events
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "read", "input": {}})
}

fn input(piece: &str) -> Value {
    json!({"type": "input_json_delta", "partial_json": piece})
}

pub fn reasoned_call(id: &str, head: &str, tail: &str) -> Vec<Value> {
    let thinking = [
        json!({"type": "thinking_delta", "thinking": "Hm"}),
        json!({"type": "signature_delta", "signature": "old"}),
        json!({"type": "signature_delta", "signature": "sig"}),
    ];
    message(
        &[
            (json!({"type": "thinking", "thinking": "", "signature": ""}), &thinking),
            (json!({"z": 1, "type": "novel"}), &[]),
            (text(""), &[json!({"type": "text_delta", "text": "Olá"})]),
            (text(""), &[]),
            (call(id), &[input(head), input(tail)]),
        ],
        "tool_use",
    )
}

#[test]
fn request_body() {
    let expected = json!({
        "model": "claude-sonnet-5-6", "max_tokens": 64000, "stream": true,
        "thinking": {"type": "adaptive", "display": "summarized"},
        "cache_control": {"type": "ephemeral"},
        "tools": [{"name": "read", "description": "Reads.", "input_schema": {"type": "object"}}],
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": [
                {"type": "text", "text": "On it."},
                {"type": "tool_use", "id": "a", "name": "read", "input": {"p": "\""}}]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "a", "content": "gone", "is_error": true}]}]
    });
    assert_eq!(round_of_another_model(Anthropic, "claude-sonnet-5-6"), expected);
    for model in ["claude-haiku-4-5", "smollm2"] {
        assert_eq!(round_of_another_model(Anthropic, model).get("thinking"), None);
    }
}

#[test]
fn blocks_are_kept_as_they_came_but_for_blank_text() {
    let reply = reply(Anthropic, &reasoned_call("a", r#"{"z":1,"#, r#""a":2}"#));
    let expected = json!([
        {"type": "thinking", "thinking": "Hm", "signature": "sig"},
        {"z": 1, "type": "novel"},
        {"type": "text", "text": "Olá"},
        {"type": "tool_use", "id": "a", "name": "read", "input": {"z": 1, "a": 2}}
    ]);
    assert_eq!(native(&reply), expected.to_string());
    let usage = Usage {
        cost_usd: None,
        input_tokens: 321,
        output_tokens: 7,
        cache_read_tokens: 20,
        cache_write_tokens: 300,
    };
    assert_eq!(reply.usage, usage);
}

#[test]
fn endings_that_leave_nothing_native() {
    let thinking = json!({"type": "thinking", "thinking": "", "signature": "sig"});
    for (block, reason, ending, calls) in [
        (text("Hi"), "end_turn", Ending::Complete, 0),
        (text("Hi"), "novel", Ending::Complete, 0),
        (thinking, "end_turn", Ending::Complete, 0),
        (call("a"), "tool_use", Ending::Complete, 1),
        (text("Hi"), "max_tokens", Ending::TextCutOff, 0),
        (text("Hi"), "pause_turn", Ending::TextCutOff, 0),
        (call("a"), "model_context_window_exceeded", Ending::CallCutOff, 0),
        (call("a"), "refusal", Ending::Refused, 0),
    ] {
        let reply = reply(Anthropic, &message(&[(block, &[])], reason));
        assert_eq!(
            (reply.ending, reply.calls.len(), reply.native.is_none()),
            (ending, calls, true),
            "{reason}"
        );
    }
    for reason in ["schema_enforcement_failed", "server_timeout", "novel"] {
        assert!(try_reply(Anthropic, &message(&[(call("a"), &[])], reason)).is_err(), "{reason}");
    }
}
