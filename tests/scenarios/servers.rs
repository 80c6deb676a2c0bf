//! Replies and errors as real servers word them.

use crate::story::*;

fn chat_ending(finish_reason: &str) -> Step {
    events([json!({"choices": [{"delta": {"content": "Half"}, "finish_reason": finish_reason}]})])
}

#[test]
fn a_call_that_is_both_streamed_and_listed_runs_once() {
    let arguments = json!({"cmd": "echo ran >> log"}).to_string();
    let call =
        json!({"type": "function_call", "call_id": "a", "name": "exec", "arguments": arguments});
    let output = json!([{"type": "reasoning", "id": "rs", "summary": []}, call]);
    let reply = events([
        json!({"type": "response.output_item.done", "item": call}),
        json!({"type": "response.completed", "response": {"output": output}}),
    ]);
    let s = story_on(Wire::Responses, [reply, says("Done")]);
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.read("log"), "ran\n");
}

#[test]
fn a_refusal_fails_with_its_reason_and_the_conversation_is_kept() {
    let details = json!({"category": "cyber", "explanation": "It looks\nlike malware."});
    let anthropic = events([
        json!({"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}),
        json!({"type": "message_stop"}),
    ]);
    let filtered = json!({"incomplete_details": {"reason": "content_filter"}});
    let responses = events([json!({"type": "response.incomplete", "response": filtered})]);
    for (wire, refusal, why) in [
        (Wire::Anthropic, anthropic, "cyber: It looks like malware."),
        (Wire::Responses, responses, "content_filter"),
        (Wire::Chat, chat_ending("content_filter"), "content_filter"),
        (Wire::Chat, chat_ending("sensitive"), "sensitive"),
    ] {
        let s = story_on(wire, [refusal, says("Gladly")]);
        let run = s.task(&["--output", "json"]).exits(1);
        let done = run.event("done");
        assert_eq!((text(&done["status"]), text(&done["reason"])), ("failed", "refusal"));
        assert_has(&run.event("error").to_string(), why);
        assert_has(&s.run(&["wait", text(&done["conversation"])]).exits(1).stderr, why);
        s.run(&["-c", "-p", "Then just the notes"]).exits(0);
        assert!(s.model.last_request().mentions(TASK));
    }
}

#[test]
fn half_a_reply_is_not_taken_for_a_whole_one() {
    let s = story_on(Wire::Chat, [chat_ending("network_error"), says("Whole")]);
    assert_eq!(s.task(&[]).exits(0).stdout, "Whole\n");
    s.model.append([chat_ending("model_context_window_exceeded")]);
    assert_eq!(s.task(&["--output", "json"]).exits(1).event("done")["reason"], "token_limit");
}

#[test]
fn a_delay_in_an_errors_body_is_slept_through_or_parked_for() {
    let gemini = |delay| {
        let error = json!({"code": 429, "message": "Quota", "details": [{"retryDelay": delay}]});
        http_error(429, json!([{"error": error}]))
    };
    let responses = |delay| {
        let message = format!("Rate limit reached. Please try again in {delay}.");
        let error = json!({"code": "rate_limit_exceeded", "message": message});
        events([json!({"type": "response.failed", "response": {"error": error}})])
    };
    for (wire, script) in [
        (Wire::Chat, ["0.01s", "65205s"].map(gemini)),
        (Wire::Responses, ["10ms", "18h6m45s"].map(responses)),
    ] {
        let s = story_on(wire, script);
        s.park(&[]);
        assert_eq!((s.model.request_count(), s.parked().len()), (2, 1));
    }
}

#[test]
fn a_request_that_can_never_pass_is_compacted_and_not_sent_again() {
    for (status, message) in [
        (400, "Input is too long for requested model."),
        (429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 36278."),
    ] {
        let refusal = http_error(status, json!({"error": {"message": message}}));
        let s = story_on(Wire::Chat, [exec("seq 3000"), refusal, says("Counted"), says("Done")]);
        assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Done\n");
        assert!(asks_for_summary(&s.model.requests()[2]));
    }
}

#[test]
fn a_call_that_the_server_could_not_read_is_asked_for_again() {
    let error = json!({"error": {"type": "invalid_request_error", "code": "tool_use_failed"}});
    let s = story_on(Wire::Chat, [http_error(400, error.clone()), events([error]), says("Done")]);
    assert_eq!(s.task(&[]).exits(0).stdout, "Done\n");
}

#[test]
fn a_model_without_tools_gets_a_hint_that_works() {
    let model = Mock::answering(|request| match request.tool_names().len() {
        0 => says("Done"),
        _ => http_error(400, json!({"error": {"message": "gemma does not support tools"}})),
    });
    let s = Story::new(Wire::Chat, model);
    assert_has(&s.task(&[]).exits(1).stderr, "--tool-protocol text");
    s.run(&["-c", "-p", "Again", "--tool-protocol", "text"]).exits(0);
}

#[test]
fn no_schema_closes_an_object_for_a_server_that_holds_calls_to_it() {
    let s = story_on(Wire::Chat, [says("Done")]);
    s.task(&[]).exits(0);
    let tools = s.model.last_request().json["tools"].clone();
    assert_lacks(&tools.to_string(), r#""additionalProperties":false"#);
    for tool in tools.as_array().unwrap() {
        for field in tool["function"]["parameters"]["properties"].as_object().unwrap().values() {
            assert!(field["type"] != "object" || field["additionalProperties"] == true, "{field}");
        }
    }
}
