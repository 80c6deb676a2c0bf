//! Takes a valid conversation on each wire, breaks it in one way, and expects the refusal.

use serde_json::{Value, json};

use super::{Wire, text_of};
use crate::{Request, ToolResult, says, script::Answer};

fn request(wire: Wire, body: &Value) -> Request {
    let request = axum::http::Request::builder().header("anthropic-version", "2026-10-21").body(());
    Request::new(wire, request.unwrap().into_parts().0, body.to_string().into())
}

/// The events of a reply to `body` that says "On it" and calls `exec`.
fn reply_to(wire: Wire, body: &Value) -> Vec<Value> {
    let step = says("On it").and_calls("exec", json!({})).with_id("c1");
    let Answer::Reply(reply) = step.answer else { unreachable!() };
    let stream = wire.events(&reply, 1, &request(wire, body)).content.concat();
    let data = stream.lines().filter_map(|line| line.strip_prefix("data: "));
    data.map(|data| serde_json::from_str(data).unwrap()).collect()
}

fn joined(events: &[Value], pointer: &str) -> String {
    events.iter().filter_map(|event| event.pointer(pointer)).map(text_of).collect()
}

/// A prompt, the mock's own reply to it, and the call's result.
fn conversation(wire: Wire) -> Value {
    let prompt = json!({"role": "user", "content": "Hi"});
    let schema = json!({"type": "object"});
    let mut body = match wire {
        Wire::Anthropic => json!({
            "max_tokens": 9, "system": "Be brief", "messages": [prompt],
            "tools": [{"name": "exec", "input_schema": schema}],
        }),
        Wire::Responses => json!({
            "store": false, "instructions": "Be brief", "input": [prompt],
            "tools": [{"type": "function", "name": "exec", "parameters": schema}],
        }),
        Wire::Chat => json!({
            "messages": [{"role": "system", "content": "Be brief"}, prompt],
            "tools": [{"type": "function", "function": {"name": "exec", "parameters": schema}}],
        }),
    };
    body["model"] = json!("m");
    body["stream"] = json!(true);
    let events = reply_to(wire, &body);
    let (history, round) = match wire {
        Wire::Anthropic => (
            "messages",
            vec![
                json!({"role": "assistant", "content": [
                    {
                        "type": "thinking", "thinking": joined(&events, "/delta/thinking"),
                        "signature": joined(&events, "/delta/signature"),
                    },
                    {"type": "text", "text": joined(&events, "/delta/text")},
                    {"type": "tool_use", "id": "c1", "name": "exec", "input": {}},
                ]}),
                json!({"role": "user", "content": [
                    {"type": "tool_result", "tool_use_id": "c1", "content": "ok"},
                ]}),
            ],
        ),
        Wire::Responses => {
            let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
            let output = json!({"type": "function_call_output", "call_id": "c1", "output": "ok"});
            ("input", done.map(|event| event["item"].clone()).chain([output]).collect())
        }
        Wire::Chat => (
            "messages",
            vec![
                json!({
                    "role": "assistant", "content": joined(&events, "/choices/0/delta/content"),
                    "reasoning_content": joined(&events, "/choices/0/delta/reasoning_content"),
                    "tool_calls": events.iter().find_map(|e| e.pointer("/choices/0/delta/tool_calls")),
                }),
                json!({"role": "tool", "tool_call_id": "c1", "content": "ok"}),
            ],
        ),
    };
    body[history].as_array_mut().unwrap().extend(round);
    body
}

#[derive(Debug)]
enum Edit {
    Set(&'static str, Value),
    Insert(&'static str, Value),
    Remove(&'static str),
    /// Appends a copy of everything in this list from an index on.
    Repeat(&'static str),
}
use Edit::{Insert, Remove, Repeat, Set};

fn edited(mut body: Value, edit: &Edit) -> Value {
    let (Set(pointer, _) | Insert(pointer, _) | Remove(pointer) | Repeat(pointer)) = edit;
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let index = || key.parse::<usize>().unwrap();
    match (body.pointer_mut(parent).unwrap(), edit) {
        (Value::Object(fields), Set(_, value)) => drop(fields.insert(key.into(), value.clone())),
        (Value::Object(fields), Remove(_)) => drop(fields.remove(key).unwrap()),
        (Value::Array(items), Insert(_, value)) => items.insert(index(), value.clone()),
        (Value::Array(items), Remove(_)) => drop(items.remove(index())),
        (Value::Array(items), Repeat(_)) => items.extend_from_within(index()..),
        _ => panic!("{edit:?} does not fit"),
    }
    body
}

/// An empty reason means that the request stays valid.
fn check(wire: Wire, table: &[(Edit, &str)]) {
    for (edit, expected) in table {
        let verdict = wire.check(&request(wire, &edited(conversation(wire), edit)));
        let reason = verdict.err().unwrap_or_default();
        let is_right = reason.contains(expected) && reason.is_empty() == expected.is_empty();
        assert!(is_right, "{wire:?} {edit:?}: expected `{expected}`, got `{reason}`");
    }
}

fn message(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

#[test]
fn a_faithful_replay_is_accepted_and_reads_the_same_on_every_wire() {
    for wire in Wire::ALL {
        let request = request(wire, &conversation(wire));
        assert_eq!(wire.check(&request), Ok(()));
        assert_eq!(request.system(), "Be brief");
        assert_eq!(request.user_texts(), ["Hi"]);
        assert_eq!(request.assistant_texts(), ["On it"]);
        assert_eq!(request.tool_results(), [ToolResult { id: "c1".into(), output: "ok".into() }]);
        assert_eq!(request.reasoning_count(), 1);
        assert!(request.may_call_tools());
    }
}

#[test]
#[rustfmt::skip]
fn anthropic_refuses_what_the_service_refuses() {
    let mark = json!({"type": "ephemeral"});
    check(Wire::Anthropic, &[
        (Remove("/max_tokens"), "max_tokens"),
        (Set("/temperature", json!(0)), "temperature"),
        (Set("/tool_choice", json!({"type": "any"})), "tool_choice"),
        (Set("/tool_choice", json!({"type": "none"})), ""),
        (Set("/tools/0/name", json!("@park")), "bad tool name"),
        (Set("/tools/0/input_schema/oneOf", json!([])), "plain object"),
        (Remove("/messages/2"), "no result"),
        (Remove("/messages/1/content/2"), "has no call"),
        (Insert("/messages/2", message("user", "Wait")), "no result"),
        (Repeat("/messages/2/content/0"), "has no call"),
        (Repeat("/messages/1"), "repeated call id"),
        (Set("/messages/1/content/2/id", json!("a.b")), "bad call id"),
        (Set("/messages/1/content/2/input", json!("{}")), "must be an object"),
        (Set("/messages/1/content/1/text", json!(" \n")), "blank text"),
        (Insert("/messages/3", json!({"role": "user", "content": []})), "empty message"),
        (Insert("/messages/3", message("assistant", "So")), "must end with"),
        (Set("/messages/2/content", json!([{"type": "tool_result", "tool_use_id": "c1", "is_error": true}])), "needs content"),
        (Set("/messages/1/content/0/thinking", json!("Other")), "Invalid `signature`"),
        (Set("/messages/1/content/0/cache_control", mark.clone()), "no cache mark"),
        (Set("/system", json!("Be long")), "bound to a different"),
        (Set("/tools/0/description", json!("New")), "bound to a different"),
        (Set("/messages/0/content", json!("Ho")), "bound to a different"),
        (Set("/tools/0/cache_control", mark), ""),
        (Remove("/messages/1/content/0"), ""),
        (Set("/messages/1/content/1/text", json!(Wire::Chat.thought(1))), "another wire"),
    ]);
}

#[test]
#[rustfmt::skip]
fn responses_refuses_what_the_service_refuses() {
    check(Wire::Responses, &[
        (Remove("/store"), "store"),
        (Remove("/input/4"), "no result"),
        (Remove("/input/3"), "has no call"),
        (Set("/input/4/call_id", json!("fc_1_0")), "has no call"),
        (Repeat("/input/1"), "repeated call id"),
        (Set("/input/3/arguments", json!({})), "must be a string"),
        (Set("/input/2/content/0/type", json!("input_text")), "output_text"),
        (Set("/input/0/content", json!("")), "blank text"),
        (Remove("/input/1"), "required reasoning item"),
        (Insert("/input/2", message("user", "Wait")), "required following item"),
        (Remove("/input/1/summary"), "needs a summary"),
        (Remove("/input/1/encrypted_content"), "could not be verified"),
        (Set("/input/1/summary/0/text", json!("Other")), "could not be verified"),
        (Set("/input/1/encrypted_content", json!(Wire::Anthropic.sign(1))), "another wire"),
    ]);
}

#[test]
#[rustfmt::skip]
fn chat_refuses_what_the_services_refuse() {
    check(Wire::Chat, &[
        (Set("/tools", json!([])), "empty tools"),
        (Remove("/messages/3"), "no result"),
        (Remove("/messages/2"), "has no call"),
        (Insert("/messages/3", message("assistant", "So")), "no result"),
        (Repeat("/messages/2/tool_calls/0"), "repeated call id"),
        (Repeat("/messages/2"), ""),
        (Insert("/messages/2", message("system", "More")), "unexpected role"),
        (Insert("/messages/2", json!({"role": "assistant", "content": null})), "blank text"),
        (Set("/messages/2/content", Value::Null), ""),
        (Set("/messages/2/tool_calls/0/function/arguments", json!({})), "must be a string"),
        (Set("/messages/2/reasoning_content", json!("Other thoughts")), "altered"),
        (Set("/messages/2/reasoning_details", json!([{"text": "A piece"}])), "`signature`"),
        (Remove("/messages/2/tool_calls/0/extra_content"), "thought_signature"),
        (Set("/messages/2/reasoning_content", json!(Wire::Responses.thought(1))), "another wire"),
    ]);
}
