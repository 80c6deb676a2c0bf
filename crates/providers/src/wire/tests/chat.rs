use transcript::Ending;

use super::*;
use crate::Provider::{DeepSeek, Gemini, Ollama, OpenRouter};

pub fn completion(deltas: &[Value], finish_reason: &str) -> Vec<Value> {
    let chunk = |delta| json!({"choices": [{"delta": delta, "finish_reason": null}]});
    let mut events: Vec<_> = deltas.iter().map(chunk).collect();
    events.push(json!({"choices": [{"delta": {}, "finish_reason": finish_reason}]}));
    events.push(json!({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 7}}));
    events.push("[DONE]".into());
    events
}

fn piece(index: Option<u8>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    let function = json!({"name": name, "arguments": arguments.into()});
    json!({"tool_calls": [{"index": index, "id": id, "function": function}]})
}

pub fn reasoned_call(id: &str, head: &str, tail: &str) -> Vec<Value> {
    let deltas = [
        json!({"role": "assistant", "content": null, "reasoning_content": "H"}),
        json!({"reasoning_content": "m", "reasoning_details": [{"z": 1}]}),
        json!({"content": "Olá", "reasoning_content": null, "reasoning_details": [{"a": 2}]}),
        piece(Some(0), id, "read", head),
        piece(Some(0), "", "", tail),
    ];
    completion(&deltas, "tool_calls")
}

#[test]
fn request_body() {
    let expected = json!({
        "model": "m", "stream": true, "stream_options": {"include_usage": true},
        "tools": [{"type": "function",
            "function": {"name": "read", "description": "Reads.", "parameters": {"type": "object"}}}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "On it.", "tool_calls": [
                {"type": "function", "id": "a", "function": {"name": "read", "arguments": r#"{"p":"\""}"#}}]},
            {"role": "tool", "tool_call_id": "a", "content": "gone"}]
    });
    assert_eq!(round_of_another_model(Ollama, "m"), expected);
}

#[test]
fn presets_add_what_their_server_demands() {
    let signature = "/messages/2/tool_calls/0/extra_content/google/thought_signature";
    for (provider, model, pointer, expected) in [
        (Gemini, "m", signature, Some("skip_thought_signature_validator")),
        (DeepSeek, "m", "/messages/2/reasoning_content", Some("")),
        (OpenRouter, "anthropic/claude-opus-5.6", "/cache_control/type", Some("ephemeral")),
        (OpenRouter, "qwen/qwen4", "/cache_control/type", None),
        (Ollama, "team-Sonnet", "/cache_control/type", Some("ephemeral")),
    ] {
        assert_eq!(
            round_of_another_model(provider, model).pointer(pointer).and_then(Value::as_str),
            expected
        );
    }
}

#[test]
fn reasoning_and_vendor_fields_are_kept() {
    let reasoned = reply(DeepSeek, &reasoned_call("a", "{ ", "}"));
    let expected = json!({
        "role": "assistant", "content": "Olá",
        "reasoning_content": "Hm", "reasoning_details": [{"z": 1}, {"a": 2}],
        "tool_calls": [{"id": "a", "type": "function", "function": {"name": "read", "arguments": "{ }"}}]
    });
    assert_eq!(native(&reasoned), expected.to_string());
    assert_eq!((reasoned.usage.input_tokens, reasoned.usage.output_tokens), (9, 7));

    let signature =
        json!({"tool_calls": [{"extra_content": {"google": {"thought_signature": "sig"}}}]});
    let signed = reply(Gemini, &completion(&[piece(None, "a", "read", "{}"), signature], "stop"));
    assert!(
        native(&signed).ends_with(r#""extra_content":{"google":{"thought_signature":"sig"}}}]}"#)
    );
}

#[test]
fn other_streamed_fields_do_not_go_back() {
    let mut call = piece(Some(0), "a", "read", "{}");
    call["tool_calls"][0]["status"] = "done".into();
    let deltas = [
        json!({"reasoning": "Hm", "channel": "analysis"}),
        json!({"index": 0, "token_id": 7}),
        call,
    ];
    let expected = json!({
        "role": "assistant", "content": null, "reasoning": "Hm",
        "tool_calls": [{"id": "a", "type": "function", "function": {"name": "read", "arguments": "{}"}}]
    });
    assert_eq!(native(&reply(Ollama, &completion(&deltas, "tool_calls"))), expected.to_string());
}

#[test]
fn reasoning_counts_as_output_once() {
    for (completion, total, output) in [(12, 109, 74), (74, 109, 74), (12, 0, 12)] {
        let usage =
            json!({"prompt_tokens": 35, "completion_tokens": completion, "total_tokens": total});
        let reply = reply(Gemini, &[json!({"usage": usage}), "[DONE]".into()]);
        assert_eq!(reply.usage.output_tokens, output);
    }
}

#[test]
fn pieces_of_thinking_stay_with_their_signature() {
    let block =
        |text, signature| json!({"type": "thinking", "thinking": text, "signature": signature});
    let deltas = [block("let ", ""), block("me", ""), block("", "sig")]
        .map(|it| json!({"thinking_blocks": [it]}));
    let reply =
        reply(DeepSeek, &completion(&[&deltas[..], &[json!({"content": "Hi"})]].concat(), "stop"));
    let message: Value = serde_json::from_str(native(&reply)).unwrap();
    assert_eq!(message["thinking_blocks"], json!([block("let me", "sig")]));
}

#[test]
fn pieces_of_reasoning_details_become_whole_blocks() {
    let text = |index: u8, text| json!({"type": "reasoning.text", "index": index, "text": text});
    let summary = |text| json!({"type": "reasoning.summary", "index": 1, "summary": text});
    let blob = |data| json!({"type": "reasoning.encrypted", "index": 1, "data": data});
    let signature = json!({"type": "reasoning.text", "index": 0, "signature": "sig"});
    let pieces = [
        text(0, "H"),
        text(0, "m"),
        signature,
        text(0, "So"),
        text(1, "Next"),
        summary("a"),
        summary("b"),
        blob("x"),
        blob("y"),
    ];
    let deltas = pieces.map(|piece| json!({"content": ".", "reasoning_details": [piece]}));
    let reply = reply(OpenRouter, &completion(&deltas, "stop"));
    let signed = json!({"type": "reasoning.text", "index": 0, "text": "Hm", "signature": "sig"});
    assert_eq!(
        serde_json::from_str::<Value>(native(&reply)).unwrap()["reasoning_details"],
        json!([signed, text(0, "So"), text(1, "Next"), summary("ab"), blob("x"), blob("y")])
    );
}

#[test]
fn a_call_that_gemini_could_not_form_is_asked_for_again() {
    let events = completion(&[], "function_call_filter: MALFORMED_FUNCTION_CALL");
    assert!(crate::retry::delay(&try_reply(Gemini, &events).unwrap_err(), 0).is_some());
}

#[test]
fn bent_streams_give_the_same_two_calls() {
    let (zero, one) = (Some(0), Some(1));
    let (first, second) = (r#"{"n":1}"#, r#"{"n":2}"#);
    let split = |[i, j]: [Option<u8>; 2], [a, b]: [&str; 2], repeated: bool| {
        let again = |text| if repeated { text } else { "" };
        [(i, a, "1}"), (j, b, "2}")]
            .into_iter()
            .flat_map(move |(index, id, tail)| {
                let rest = [r#"{"n":"#, tail, ""]
                    .map(|text| piece(index, if repeated { id } else { "" }, again("read"), text));
                [piece(index, id, "read", "")].into_iter().chain(rest)
            })
            .collect::<Vec<_>>()
    };
    let mut streams = vec![
        vec![piece(zero, "a", "read", json!({"n": 1})), piece(one, "b", "read", json!({"n": 2}))],
        vec![
            piece(zero, "a", "read", ""),
            piece(one, "b", "read", second),
            piece(zero, "", "", first),
        ],
        vec![
            piece(None, "a", "read", ""),
            piece(None, "b", "read", second),
            piece(None, "a", "", first),
        ],
        vec![
            piece(zero, "a", "read", ""),
            piece(zero, "x", "", first),
            piece(one, "b", "read", second),
        ],
    ];
    for indices in [[zero, one], [zero, zero], [None, None]] {
        for ids in [["a", "b"], ["a", "a"], ["", ""]] {
            streams.push(vec![
                piece(indices[0], ids[0], "read", first),
                piece(indices[1], ids[1], "read", second),
            ]);
            streams.extend([false, true].map(|repeated| split(indices, ids, repeated)));
        }
    }
    for stream in streams {
        let calls = reply(Ollama, &completion(&stream, "stop")).calls;
        let found: Vec<_> =
            calls.iter().map(|call| (&*call.name, call.arguments.to_string())).collect();
        assert_eq!(found, [("read", first.into()), ("read", second.into())], "{}", sse(&stream));
        assert!(calls[0].id != calls[1].id && calls.iter().all(|call| !call.id.is_empty()));
    }
}

#[test]
fn endings_that_leave_nothing_native() {
    for (delta, reason, ending, calls) in [
        (json!({"content": "Hi", "refusal": null, "annotations": []}), "stop", Ending::Complete, 0),
        (json!({"content": "\n", "reasoning": "Hm"}), "stop", Ending::Complete, 0),
        (piece(Some(0), "a", "read", ""), "", Ending::Complete, 1),
        (json!({"content": "Hi", "reasoning": "Hm"}), "length", Ending::TextCutOff, 0),
        (piece(Some(0), "a", "read", "{}"), "length", Ending::CallCutOff, 0),
        (piece(Some(0), "a", "read", "{}"), "content_filter", Ending::Refused, 0),
        (piece(Some(0), "a", "read", "{}"), "SAFETY", Ending::Refused, 0),
        (json!({"content": "Hi"}), "CONTINUATION", Ending::TextCutOff, 0),
        (json!({"refusal": "No"}), "stop", Ending::Refused, 0),
    ] {
        let reply = reply(Ollama, &completion(&[delta], reason));
        assert_eq!(
            (reply.ending, reply.calls.len(), reply.native.is_none()),
            (ending, calls, true),
            "{reason}"
        );
    }
    assert!(
        try_reply(OpenRouter, &completion(&[piece(None, "a", "read", "{}")], "error")).is_err()
    );
}
