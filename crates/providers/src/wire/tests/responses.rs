use transcript::{Ending, Usage};

use super::*;
use crate::{ErrorKind, Provider::OpenAi};

fn item(stage: &str, item: Value) -> Value {
    json!({"type": format!("response.output_item.{stage}"), "item": item})
}

fn end(status: &str, response: Value) -> Value {
    json!({"type": format!("response.{status}"), "response": response})
}

fn reasoning(blob: &str) -> Value {
    json!({"id": "rs", "type": "reasoning", "summary": [], "encrypted_content": blob})
}

fn message(text: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text}]);
    json!({"id": "msg", "type": "message", "role": "assistant", "phase": "commentary", "content": content})
}

fn call(id: &str, arguments: &str) -> Value {
    json!({"id": "fc", "type": "function_call", "call_id": id, "name": "read", "arguments": arguments})
}

pub fn reasoned_call(id: &str, head: &str, tail: &str) -> Vec<Value> {
    let usage = json!({"input_tokens": 9, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 4}});
    vec![
        item("added", reasoning("bl")),
        item("done", reasoning("blob")),
        json!({"type": "response.output_text.delta", "delta": "Olá"}),
        item("done", message("Olá")),
        item("added", call(id, "")),
        json!({"type": "response.function_call_arguments.delta", "delta": head}),
        item("done", call(id, &format!("{head}{tail}"))),
        end("completed", json!({"error": null, "usage": usage})),
    ]
}

#[test]
fn request_body() {
    let expected = json!({
        "model": "gpt-6.2-sol", "stream": true, "store": false,
        "reasoning": {"summary": "auto"}, "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": "c1", "instructions": "Be brief.",
        "tools": [{"type": "function", "name": "read", "description": "Reads.",
            "parameters": {"type": "object"}, "strict": false}],
        "input": [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "On it."},
            {"type": "function_call", "call_id": "a", "name": "read", "arguments": r#"{"p":"\""}"#},
            {"type": "function_call_output", "call_id": "a", "output": "gone"}]
    });
    assert_eq!(round_of_another_model(OpenAi, "gpt-6.2-sol"), expected);
    assert_eq!(round_of_another_model(OpenAi, "gpt-4.1").get("reasoning"), None);
}

#[test]
fn finished_items_are_kept_as_they_came() {
    let reply = reply(OpenAi, &reasoned_call("a", "{ ", "}"));
    assert_eq!(
        native(&reply),
        json!([reasoning("blob"), message("Olá"), call("a", "{ }")]).to_string()
    );
    assert_eq!(
        reply.usage,
        Usage { input_tokens: 9, output_tokens: 7, cache_read_tokens: 4, ..Usage::default() }
    );
}

#[test]
fn items_may_come_in_the_final_event_alone() {
    let output = json!([message("One"), message("Two"), call("a", "{}")]);
    let reply = reply(OpenAi, &[end("completed", json!({"output": output}))]);
    assert_eq!((&*reply.text, reply.calls.len()), ("One\n\nTwo", 1));
}

#[test]
fn an_item_counts_once_whichever_side_has_it() {
    let whole = [reasoning("blob"), message("Hi"), call("a", "{}"), call("b", r#"{"n":1}"#)];
    let done = |index: usize| item("done", whole[index].clone());
    let mut renamed = whole.clone();
    renamed.iter_mut().for_each(|item| item["id"] = "other".into());
    renamed[3] = call("other", r#"{"n": 1}"#);
    for (streamed, listed) in [
        (&[2, 3][..], &whole[..]),
        (&[3], &whole),
        (&[3, 1, 2, 0], &whole),
        (&[0, 1, 2, 2, 3], &whole),
        (&[0, 1, 2, 3], &whole[2..]),
        (&[0, 1, 2, 3], &renamed),
    ] {
        let mut events: Vec<_> = streamed.iter().copied().map(done).collect();
        events.push(end("completed", json!({"output": listed})));
        let reply = reply(OpenAi, &events);
        assert_eq!((&*reply.text, reply.calls.len()), ("Hi", 2), "{streamed:?}");
        assert_eq!(native(&reply), json!(whole).to_string(), "{streamed:?}");
    }
}

#[test]
fn reasoning_that_would_be_refused_goes_with_the_ids() {
    for output in [[reasoning(""), message("Hi")], [message("Hi"), reasoning("blob")]] {
        let reply = reply(OpenAi, &[end("completed", json!({"output": output}))]);
        let native = native(&reply);
        assert!(
            native.contains("phase") && !native.contains("reasoning") && !native.contains("\"id\""),
            "{native}"
        );
    }
}

#[test]
fn endings() {
    let incomplete = |reason| end("incomplete", json!({"incomplete_details": {"reason": reason}}));
    let refusal = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No"}]});
    for (first, last, ending) in [
        (item("done", message("Hi")), incomplete("max_output_tokens"), Ending::TextCutOff),
        (item("added", call("a", "")), incomplete("max_output_tokens"), Ending::CallCutOff),
        (item("done", call("a", "{}")), incomplete("content_filter"), Ending::Refused),
        (item("done", refusal), end("completed", json!({})), Ending::Refused),
    ] {
        let reply = reply(OpenAi, &[first, last]);
        assert_eq!((reply.ending, reply.calls.len(), reply.native.is_none()), (ending, 0, true));
    }
    let failed = end("failed", json!({"error": {"code": "context_length_exceeded"}}));
    assert_eq!(try_reply(OpenAi, &[failed]).unwrap_err().kind, ErrorKind::Overflow);
    let unfinished = [item("added", call("a", "")), end("completed", json!({}))];
    assert_eq!(try_reply(OpenAi, &unfinished).unwrap_err().kind, ErrorKind::Malformed);
}
