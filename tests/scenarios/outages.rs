//! Rate limits and outages become parks.

use crate::story::*;

#[test]
fn a_long_rate_limit_becomes_a_park_that_costs_no_turn() {
    on_every_wire(|wire| {
        let s = story_on(wire, [rate_limit("3600"), says("Done")]);
        let token = s.park(&["--max-turns", "1"]);
        assert_has(text(&s.parked()[0]["description"]), "1h");
        assert_eq!(s.run(&["resume", &token]).exits(0).stdout, "Done\n");
        let [refused, repeated] = &s.model.requests()[..] else { panic!("not two requests") };
        assert_eq!(refused.prefix(), repeated.prefix());
    });
}

#[test]
fn an_outage_at_a_wake_becomes_a_park_and_keeps_the_outcome() {
    let s = Story::new(Wire::Anthropic, Mock::answering(|_| overloaded()));
    s.model.append([delay("1h")]);
    let first = s.park(&[]);
    let second = s.run(&["resume", &first, "--no-wait"]).exits(75).stdout;
    let third = s.run(&["resume", second.trim(), "--no-wait"]).exits(75).stdout;
    assert_eq!(s.parked()[0]["description"], "wait 1m");

    s.model.append([says("Done")]);
    assert_eq!(s.run(&["resume", third.trim()]).exits(0).stdout, "Done\n");
    s.assert_woke("delay", "manual");
}

#[test]
fn a_cancelled_rate_limit_asks_no_more_and_the_talk_can_go_on() {
    let s = story([rate_limit("3600"), says("Hello")]);
    let token = s.park(&[]);
    s.run(&["cancel-park", &token]).exits(0);
    s.run(&["wait"]).exits(0);
    assert_eq!(s.model.request_count(), 1);
    s.run(&["-c", "-p", "Hi"]).exits(0);
}

#[test]
fn a_task_that_was_put_off_resumes_after_other_talk() {
    let s = story([rate_limit("3600"), says("Hello"), says("Done")]);
    let token = s.park(&[]);
    s.run(&["-c", "-p", "/chat Hi", "--no-wait"]).exits(75);
    s.run(&["resume", &token]).exits(0);
    assert!(s.model.last_request().may_call_tools());
    assert_has(&s.model.last_request().last_user_text(), "put off");
}
