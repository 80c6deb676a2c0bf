//! Odd turns that must not spoil the next request.

use crate::story::*;

#[test]
fn an_empty_reply_is_not_replayed() {
    on_every_wire(|wire| {
        let model = Mock::answering(|request| {
            if request.mentions("Still there?") { says("Yes") } else { empty_reply() }
        });
        let s = Story::new(wire, model);
        let silence = s.run(&["-p", "Hi"]);
        assert!(matches!(silence.code, Some(0 | 1)), "{silence}");
        assert_eq!(s.run(&["-c", "-p", "Still there?"]).exits(0).stdout, "Yes\n");
    });
}

#[test]
fn blank_text_and_empty_output_are_made_acceptable() {
    on_every_wire(|wire| {
        let reply = says("\n\n").and_calls("read", json!({"path": "empty"}));
        let s = story_on(wire, [reply, exec("false"), says("Done")]);
        s.write("empty", "");
        s.task(&["--yes"]).exits(0);
        assert_eq!(s.results().len(), 2);
    });
}

#[test]
fn a_call_to_an_unknown_tool_or_with_bad_arguments_is_answered() {
    on_every_wire(|wire| {
        let reply = calls("teleport", json!({})).and_calls("exec", json!({"line": 7}));
        let s = story_on(wire, [reply, says("Oops")]);
        s.task(&["--yes"]).exits(0);
        assert_has(&s.results()[0], "teleport");
        assert_has(&s.results()[1], "cmd");
    });
}

#[test]
fn a_call_cut_off_by_the_token_limit_is_not_run() {
    on_every_wire(|wire| {
        let s = Story::new(wire, Mock::answering(|_| says("Done")));
        s.model.append([exec("touch ran").out_of_tokens()]);
        let cut_off = s.task(&["--yes"]);
        assert!(matches!(cut_off.code, Some(0 | 1)), "{cut_off}");
        s.run(&["-c", "--yes", "-p", "/coder Go on"]).exits(0);
        assert!(s.model.last_request().mentions("Go on"));
        assert!(!s.exists("ran"));
    });
}

#[test]
fn a_server_that_reuses_call_ids_confuses_nothing() {
    let script = [exec("expr 100 + 11"), delay("300ms"), exec("expr 200 + 22")];
    let mut s = story_on(Wire::Chat, script.map(|step| step.with_id("call_0")));
    s.model.append([says("Done"), says("Still fine")]);
    s.task(&["--yes"]).exits(0);
    s.switch_to(Wire::Anthropic);
    s.run(&["-c", "--provider", "anthropic", "-p", "And now?"]).exits(0);

    for request in &s.model.requests()[3..] {
        let results = request.tool_results();
        assert_eq!(results.len(), 3);
        for (result, expected) in results.iter().zip(["111", "outcome: elapsed", "222"]) {
            assert_has(&result.output, expected);
        }
    }
}

#[test]
fn a_conversation_moves_between_providers() {
    let mut s = story([exec("true"), says("Done")]);
    s.task(&["--yes"]).exits(0);
    let tour = [Wire::Responses, Wire::Chat, Wire::Anthropic];
    for (stop, wire) in tour.into_iter().enumerate() {
        s.switch_to(wire);
        s.model.append([exec("true"), says("Done")]);
        let provider = if wire == Wire::Anthropic { "anthropic" } else { "openai" };
        s.task(&["-c", "--yes", "--provider", provider]).exits(0);
        assert_eq!((s.model.last_request().wire, s.results().len()), (wire, stop + 2));
    }
}

#[test]
fn reasoning_that_the_provider_now_refuses_is_dropped_for_good() {
    for (wire, message) in [
        (Wire::Anthropic, "`thinking` block is bound to a different conversation"),
        (Wire::Responses, "The encrypted content could not be verified"),
    ] {
        let error = json!({"error": {"type": "invalid_request_error", "message": message}});
        let s = story_on(wire, [delay("300ms"), http_error(400, error), says("Done"), says("Bye")]);
        s.task(&[]).exits(0);
        s.run(&["-c", "-p", "Thanks"]).exits(0);
        let counts: Vec<_> = s.model.requests().iter().map(Request::reasoning_count).collect();
        assert_eq!(counts[..3], [0, 1, 0]);
        assert!(counts[3] <= 1, "the refused reasoning came back");
    }
}
