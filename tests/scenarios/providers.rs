//! Providers that fail, stall or sit behind a proxy.

use crate::story::*;

#[test]
fn passing_failures_are_retried_and_spend_no_turn() {
    on_every_wire(|wire| {
        let s = story_on(wire, [overloaded(), rate_limit("0.1"), says("Done")]);
        assert_eq!(s.task(&["--max-turns", "1"]).exits(0).stdout, "Done\n");
    });
}

#[test]
fn lasting_failures_are_told_apart_and_not_retried() {
    for (wire, status, kind, message) in [
        (Wire::Anthropic, 401, "authentication_error", "invalid x-api-key"),
        (Wire::Anthropic, 404, "not_found_error", "model: mock-model"),
        (Wire::Anthropic, 400, "invalid_request_error", "Your credit balance is too low"),
        (Wire::Responses, 429, "insufficient_quota", "You exceeded your current quota"),
        (Wire::Chat, 402, "billing_error", "Insufficient Balance"),
    ] {
        let error = http_error(status, json!({"error": {"type": kind, "message": message}}));
        let s = story_on(wire, [error, says("Done")]);
        let failure = s.task(&[]).exits(1);
        assert_has(&failure.stderr, message);
        assert_lacks(&failure.stderr, API_KEY);
        assert_eq!((&*failure.stdout, s.model.request_count()), ("", 1));
        assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n", "once the cause is mended");
    }
}

#[test]
fn the_temperature_stays_with_the_task_that_it_was_set_for() {
    on_every_wire(|wire| {
        let mut s = story_on(wire, [delay("1h"), says("Done"), says("Hello")]);
        s.set("CHATCLI_TEMPERATURE", "0");
        s.set("ANTHROPIC_VERSION", "2023-06-01");
        let token = s.park(&[]);
        assert_eq!(s.model.last_request().json["temperature"], 0.0);
        s.unset("CHATCLI_TEMPERATURE");
        s.run(&["resume", &token]).exits(0);
        assert_eq!(s.model.last_request().json["temperature"], 0.0);
        s.run(&["-p", "Hi"]).exits(0);
        assert_eq!(s.model.last_request().json.get("temperature"), None);
    });
}

#[test]
fn a_bad_temperature_is_a_usage_error() {
    let mut s = story([]);
    for value in ["warm", "-1", "2.5", "NaN", "0,5"] {
        s.set("CHATCLI_TEMPERATURE", value);
        assert_has(
            &s.task(&[]).exits(2).stderr,
            "CHATCLI_TEMPERATURE must be a number from 0 to 2",
        );
    }
}

#[test]
fn an_error_inside_the_stream_is_retried() {
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}});
    let s = story([raw_sse(format!("event: error\ndata: {error}\n\n")), says("Done")]);
    assert_eq!(s.task(&[]).exits(0).stdout, "Done\n");
}

#[test]
fn a_stream_that_drops_or_goes_silent_is_retried_and_its_half_forgotten() {
    on_every_wire(|wire| {
        for fault in [Step::dropped, Step::stalled] {
            let half = says("Half").and_calls("exec", json!({"cmd": "touch ran"}));
            let mut s = story_on(wire, [fault(half), says("Whole"), says("Bye")]);
            s.set("CHATCLI_IDLE_TIMEOUT", "1s");
            assert_eq!(s.task(&["--yes"]).exits(0).stdout, "Whole\n");
            s.unset("CHATCLI_IDLE_TIMEOUT");
            s.run(&["-c", "-p", "Thanks"]).exits(0);
            assert_eq!(s.model.last_request().assistant_texts(), ["Whole"]);
            assert!(!s.exists("ran"));
        }
    });
}

#[test]
fn a_bent_tool_call_from_a_compatible_server_runs() {
    let call = json!({"function": {"name": "exec", "arguments": {"cmd": "touch ran"}}});
    let chunk = json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]});
    let s =
        story_on(Wire::Chat, [raw_sse(format!("data: {chunk}\n\ndata: [DONE]\n\n")), says("Done")]);
    s.task(&["--yes"]).exits(0);
    assert!(s.exists("ran"));
}

#[test]
fn a_reply_past_the_limit_is_refused_by_name() {
    let chunk = json!({"choices": [{"delta": {"content": "x".repeat(1 << 20)}}]});
    let s = story_on(Wire::Chat, [raw_sse(format!("data: {chunk}\n\n").repeat(33))]);
    assert_has(&s.task(&[]).exits(1).stderr, "32 MiB");
}

#[test]
fn the_proxy_carries_requests_and_probes() {
    // The mock plays the proxy, and answers the probe with a 404 of its own.
    let far = "http://far.invalid";
    for name in ["HTTP_PROXY", "all_proxy"] {
        let park = poll(json!({"mode": "for_url", "url": far, "success_when": "status=404"}));
        let mut s = story([park, says("Done")]);
        s.write(s.home().join(".env"), format!("{name}={}\n", s.model.url()));
        s.set("ANTHROPIC_BASE_URL", far);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_url", "matched");
        assert!(s.model.last_request().target().starts_with(far));
    }
}

#[test]
fn loopback_goes_around_the_proxy() {
    let (proxy, site) = (Site::new(502, ""), Site::new(200, ""));
    let mut s = story([for_url(&site), says("Done")]);
    s.set("HTTP_PROXY", proxy.url());
    s.task(&["--yes"]).exits(0);
    s.assert_woke("for_url", "matched");
    assert!(proxy.hits().is_empty());
}

#[test]
fn a_proxy_of_an_unknown_kind_is_refused_by_name() {
    let mut s = story([]);
    s.set("ALL_PROXY", "gopher://ana:hunter2@127.0.0.1:1");
    s.set("ANTHROPIC_BASE_URL", "http://far.invalid");
    let refusal = s.task(&[]).exits(1).stderr;
    assert_has(&refusal, "ALL_PROXY is not a proxy's address");
    assert_lacks(&refusal, "hunter2");
}
