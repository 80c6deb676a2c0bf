//! Several parks in one reply, and the model cancelling its own.

use crate::story::*;

fn timer(duration: &str) -> Value {
    json!({"mode": "delay", "duration": duration})
}

fn cancel(token: &str) -> Step {
    calls("park", json!({"mode": "cancel", "token": token}))
}

fn token_of(s: &Story, description: &str) -> String {
    let parks = s.parked();
    let park = parks.iter().find(|park| text(&park["description"]).contains(description));
    text(&park.expect("such a park")["token"]).to_owned()
}

/// An hour's timer and a two hours' one, both parked. Gives their tokens.
fn two_timers(then: impl IntoIterator<Item = Step>) -> (Story, [String; 2]) {
    let s = story([delay("1h").and_calls("park", timer("2h"))]);
    s.model.append(then);
    s.task(&["--no-wait"]).exits(75);
    let tokens = ["1h", "2h"].map(|length| token_of(&s, length));
    (s, tokens)
}

fn conversation(s: &Story) -> String {
    let rows: Value =
        serde_json::from_str(&s.run(&["status", "--json"]).exits(0).stdout).expect("a list");
    text(&rows[0]["conversation"]).to_owned()
}

#[test]
fn the_first_to_end_wakes_the_model_and_then_the_next() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h").and_calls("park", timer("10ms")), says("One")]);
        let host = s.start_task(&[]);
        s.model.wait_for_requests(2);
        let (token, results) = (token_of(&s, "1h"), s.results());
        assert_has(&results[0], &format!("still parked (token {token})"));
        assert_has(&results[1], &format!("still open (token {token}): wait 1h\n"));

        host.wait_for_stdout("One");
        s.model.append([says("Two")]);
        s.run(&["resume", &token]).exits(0);
        host.finish().exits(0);
        assert_has(&s.model.last_request().last_user_text(), "outcome: manual");
    });
}

#[test]
fn envelopes_race_too() {
    let envelope = |length| format!("<tool_call name=\"@park\" args='{}' />", timer(length));
    let s = story([says(envelope("1h") + &envelope("2h")), says("One")]);
    s.task(&["--no-wait"]).exits(75);
    s.run(&["resume", &token_of(&s, "2h"), "--no-wait"]).exits(75);
    let results = s.model.last_request().last_user_text();
    assert_has(&results, "still parked");
    assert_has(&results, "outcome: manual");
}

#[test]
fn a_job_or_any_other_call_after_a_park_is_not_run() {
    let reply = delay("1h")
        .and_calls("park", json!({"mode": "for_exit", "cmd": "touch ran"}))
        .and_calls("park", timer("2h"))
        .and_calls("exec", json!({"cmd": "touch ran"}))
        .and_calls("park", timer("3h"));
    let s = story([reply, says("One")]);
    s.task(&["--yes", "--no-wait"]).exits(75);
    assert_eq!(s.parked().len(), 2);
    s.run(&["resume", &token_of(&s, "2h"), "--no-wait"]).exits(75);
    let not_run: Vec<_> = s.results().iter().map(|it| it.starts_with("not run")).collect();
    assert_eq!(not_run, [false, true, false, true, true]);
    assert!(!s.exists("ran"));
}

#[test]
fn a_park_that_cannot_start_is_heard_of_at_once() {
    let s = story([delay("1h").and_calls("park", timer("never")), says("Oops")]);
    s.task(&["--no-wait"]).exits(75);
    assert_has(&s.results()[0], "still parked");
    assert_has(&s.results()[1], "`duration`");

    let s = story([delay("never").and_calls("park", timer("1h")), says("Oops")]);
    s.task(&["--no-wait"]).exits(75);
    assert_has(&s.results()[0], "`duration`");
    assert_has(&s.results()[1], "still parked");
}

#[test]
fn parks_that_ended_together_are_heard_together() {
    let (s, _) = two_timers([says("Both")]);
    s.sql("UPDATE parks SET due_at = 0");
    s.run(&["wait"]).exits(0);
    assert!(s.results().iter().all(|it| it.contains("outcome: elapsed")), "{:?}", s.results());
}

#[test]
fn a_question_on_the_second_holds_up_no_wake() {
    for is_by_daemon in [false, true] {
        let probe = json!({"mode": "for_cmd", "cmd": "touch ran"});
        let s = story([delay("1h").and_calls("park", probe), says("Done")]);
        s.task(&[]).exits(77);
        s.sql("UPDATE parks SET due_at = 0");
        match is_by_daemon {
            false => s.run(&["resume", &token_of(&s, "1h")]).exits(0),
            true => s.run(&["daemon", "--once"]).exits(0),
        };
        assert_has(&s.results()[0], "[@park completed]");
        assert_has(&s.results()[1], "not run: a park ended before the user had answered");
        assert!(!s.exists("ran"));
    }
}

#[test]
fn the_first_goes_on_whatever_is_answered_about_the_second() {
    for (answer, open) in [("approve", 2), ("deny", 1)] {
        let probe = json!({"mode": "for_cmd", "cmd": "touch ran; false"});
        let s = story([delay("1h").and_calls("park", probe)]);
        s.task(&[]).exits(77);
        s.run(&[answer, &conversation(&s), "--no-wait"]).exits(75);
        assert_eq!((s.parked().len(), s.model.request_count()), (open, 1));
    }
}

#[test]
fn the_model_moves_a_wait_when_told() {
    for is_new_prompt in [false, true] {
        let (s, [first, second]) = two_timers([]);
        s.model.append([
            cancel(&first).and_calls("park", timer("3h")),
            cancel(&second),
            says("Ok"),
        ]);
        match is_new_prompt {
            true => s.run(&["-c", "-p", "/coder Make that 3h", "--no-wait"]).exits(75),
            false => s.run(&["tell", &conversation(&s), "Make that 3h", "--no-wait"]).exits(75),
        };
        assert_has(&s.results()[0], &first);
        assert_eq!(s.parked().len(), 2);

        s.run(&["resume", &token_of(&s, "3h")]).exits(0);
        assert_has(&s.last_result(), "outcome: cancelled");
        assert!(s.parked().is_empty() && !s.model.last_request().mentions("From the scheduler"));
    }
}

#[test]
fn the_model_cancels_no_park_of_another_conversation() {
    let (s, [token, _]) = two_timers([]);
    s.model.append([cancel(&token), says("Sorry")]);
    s.task(&[]).exits(0);
    assert_has(&s.last_result(), "not cancelled");
    assert_eq!(s.parked().len(), 2);
}

#[test]
fn the_user_cancels_one_and_the_other_goes_on() {
    let (s, [first, second]) = two_timers([says("Done")]);
    s.run(&["cancel-park", &second]).exits(0);
    s.run(&["resume", &first, "--message", "Hurry"]).exits(0);
    assert_has(&s.results()[1], "outcome: cancelled");
    assert_has(&s.model.last_request().last_user_text(), "Hurry");
}

#[test]
fn a_stop_or_a_rewind_ends_them_all() {
    for is_stop in [true, false] {
        let (s, _) = two_timers([says("Hello")]);
        match is_stop {
            true => s.run(&["stop", "--all"]).exits(0),
            false => s.run_with_input(&["-c"], "/rewind 1\n").exits(0),
        };
        assert!(s.parked().is_empty());
        s.run(&["-c", "-p", "Hi"]).exits(0);
        assert!(!s.model.last_request().mentions("still parked"));
    }
}

#[test]
fn a_summary_keeps_their_tokens() {
    let (s, tokens) = two_timers([says("Not yet"), says("Nor now"), says("The gist"), says("One")]);
    for _ in 0..2 {
        s.run(&["-c", "-p", "Any news?", "--no-wait"]).exits(75);
    }
    s.run_with_input(&["-c"], "/compact\n").exits(0);
    s.run(&["resume", &tokens[1], "--no-wait"]).exits(75);
    assert!(s.model.last_request().mentions("The gist"));
    assert_has(&s.results()[0], &tokens[0]);
    assert_has(&s.model.last_request().last_user_text(), &tokens[0]);
}
