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
