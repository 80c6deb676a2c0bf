//! Servers that refuse an optional part of a request.

use crate::story::*;

const NEEDS_RESPONSES: &str = "Function tools with reasoning_effort are not supported for m in \
    /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";

/// Refuses each request that `minds`, and answers the others with a call, a park and "Done".
fn refusing(wire: Wire, minds: impl Fn(&Request) -> bool + Send + 'static, error: Value) -> Story {
    let mut script = [exec("true"), delay("1h")].into_iter();
    let model = Mock::answering(move |request| match minds(request) {
        true => http_error(400, error.clone()),
        false => script.next().unwrap_or(says("Done")),
    });
    Story::new(wire, model)
}

/// Takes the task through a wake and a new prompt, each in a new process, and counts the refusals.
#[track_caller]
fn refusals_in(s: &Story) -> usize {
    let token = s.park(&["--yes"]);
    s.run(&["resume", &token]).exits(0);
    s.run(&["-c", "-p", "Thanks"]).exits(0);
    s.model.request_count() - 4
}

#[test]
fn a_refused_field_is_left_out_from_then_on() {
    let unverified = "Your organization must be verified to generate reasoning summaries.";
    for (wire, pointer, param, message) in [
        (Wire::Responses, "/temperature", "", "`temperature` is not supported"),
        (Wire::Responses, "/reasoning/summary", "reasoning.summary", unverified),
        (Wire::Responses, "/include", "include", "Encrypted content is not supported"),
        (Wire::Responses, "/prompt_cache_key", "", "Unknown parameter: 'prompt_cache_key'"),
        (Wire::Chat, "/cache_control", "", "Unrecognized request argument: cache_control"),
        (Wire::Chat, "/stream_options", "", "stream_options: Extra inputs are not permitted"),
        (Wire::Chat, "/messages/2/reasoning_content", "", "'messages.2' : property is unsupported"),
        (Wire::Anthropic, "/cache_control", "", "cache_control: Extra inputs are not permitted"),
        (Wire::Anthropic, "/thinking", "", "adaptive thinking is not supported on this model"),
    ] {
        let error = json!({"error": {"message": message, "param": param}});
        let mut s = refusing(wire, move |request| request.json.pointer(pointer).is_some(), error);
        s.set("CHATCLI_TEMPERATURE", "0.5");
        s.set("CHATCLI_MODEL", "claude-sonnet-5-6");
        s.set("ANTHROPIC_VERSION", "2023-06-01");
        assert_eq!(refusals_in(&s), 1, "{pointer}");
        let has_temperature = s.model.last_request().json.get("temperature").is_some();
        assert_eq!(has_temperature, pointer != "/temperature", "only that field goes");
    }
}

#[test]
fn a_refusal_that_stays_ends_the_task_and_teaches_nothing() {
    let refusal = http_error(400, json!({"error": {"message": "bad temperature"}}));
    let mut s = story_on(Wire::Chat, [refusal.clone(), refusal, says("Done")]);
    s.set("CHATCLI_TEMPERATURE", "0.5");
    assert_has(&s.task(&[]).exits(1).stderr, "bad temperature");
    s.run(&["wait"]).exits(0);
    assert_eq!(s.model.last_request().json["temperature"], 0.5);
}

#[test]
fn a_model_that_needs_responses_gets_it_unless_the_user_chose() {
    let error = json!({"error": {"message": NEEDS_RESPONSES, "param": "reasoning_effort"}});
    let gateway = || refusing(Wire::Chat, |request| request.wire == Wire::Chat, error.clone());
    assert_has(&gateway().task(&[]).exits(1).stderr, "OPENAI_USE_RESPONSES=true");

    let mut s = gateway();
    s.unset("OPENAI_USE_RESPONSES");
    assert_eq!(refusals_in(&s), 1);
    assert!(s.model.requests()[3].reasoning_count() > 0, "reasoning outlasts the park");
}

#[test]
fn a_small_balance_caps_the_reply_once() {
    let affords = |tokens: u32| {
        let message = format!("You requested up to 65536 tokens, but can only afford {tokens}.");
        http_error(402, json!({"error": {"message": message, "code": 402}}))
    };
    on_every_wire(|wire| {
        let s = story_on(wire, [affords(5000), says("Done")]);
        s.task(&[]).exits(0);
        let cap = if wire == Wire::Responses { "max_output_tokens" } else { "max_tokens" };
        assert_eq!(s.model.last_request().json[cap], 4500);
    });
    for script in [vec![affords(0)], vec![affords(90)], vec![affords(5000), affords(4000)]] {
        let s = story_on(Wire::Chat, script);
        assert_has(&s.task(&[]).exits(1).stderr, "credit or quota has run out");
    }
}
