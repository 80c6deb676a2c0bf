//! The prompt is free during a park, and a wake needs no key.

use super::*;

const DRAFT: &str = "日本語 🎉 half";

#[test]
fn a_timer_wakes_with_no_key_and_rings() {
    let s = story([delay("1s"), says("Woke up")]);
    let t = open(&s, &[]);
    enter(&t, "/coder Wait", "Woke up");
    assert_has(&t.screen(), &format!("🔔 park ready: token={} outcome=elapsed", last_token(&t)));
    assert_eq!(t.bells(), 1);
}

#[test]
fn a_wake_queues_behind_typing_and_gives_the_line_back() {
    for (term, columns, resized) in
        [("xterm", 100, 100), ("xterm", 60, 60), ("xterm", 100, 70), ("dumb", 60, 60)]
    {
        let mut s = story([delay("1h"), says("Woke up"), says("Heard")]);
        s.set("TERM", term);
        let t = Terminal::open(&s, &[], 50, columns);
        t.wait_for_ending(CHAT);
        enter(&t, "/coder Wait", "  parked ");
        t.send(DRAFT);
        t.wait_for_ending(DRAFT);
        t.resize(50, resized);

        let resume = s.spawn(&["resume", &last_token(&t)]);
        wait_until("the badge", || {
            type_slowly(&t, "x\x7f");
            t.screen().contains("resume ready: 1]")
        });
        assert_eq!(s.model.request_count(), 1);
        resume.finish().exits(0);

        t.wait_for("Woke up");
        t.wait_for_ending(&format!("\n{CODER} {DRAFT}"));
        enter(&t, " done", "Heard");
        assert_has(&s.model.last_request().last_user_text(), &format!("{DRAFT} done"));
    }
}

#[test]
fn task_a_finishes_after_task_b_and_has_seen_it() {
    let s = story([delay("1h"), says("B is done"), says("A is done")]);
    let t = open(&s, &[]);
    enter(&t, "/coder Task A", "  parked ");
    enter(&t, "Task B", "B is done");
    enter(&t, &format!("/resume {} -m 'go on'", last_token(&t)), "A is done");
    assert_has(&t.screen(), "outcome=manual");
    for said in ["Task A", "Task B", "B is done", "go on"] {
        assert!(s.model.last_request().mentions(said), "{said}");
    }
}

#[test]
fn a_wake_queues_behind_a_running_turn() {
    let gate = Gate::default();
    let s = story([delay("1h"), says("B is done").ends_after(&gate), says("A is done")]);
    let t = open(&s, &[]);
    enter(&t, "/coder Task A", "  parked ");
    t.send_line("Task B");
    gate.wait_until_reached();
    s.run(&["resume", &last_token(&t)]).exits(0);
    gate.open();
    t.wait_for("A is done");
    let screen = t.screen();
    assert_has(screen.split_once("B is done").unwrap().1, "🔔 park ready");
}

#[test]
fn several_parks_are_listed_and_cancelled_one_by_one() {
    let s = story([delay("1h"), for_cmd("exit 7")]);
    let t = open(&s, &["--yes"]);
    enter(&t, "/coder Task A", "wait 1h");
    let timer = last_token(&t);
    enter(&t, "Task B", "deadline");
    wait_until("a probe", || s.parked().iter().any(|park| !park["last_probe"].is_null()));
    enter(&t, "/parked", "last probe: exit 7");
    assert_has(&t.screen(), &format!("{timer}  [delay] wait 1h\n  resumes "));
    enter(&t, &format!("/cancel-park {timer}"), &format!("cancelled {timer}"));
    assert_eq!((s.parked().len(), s.model.request_count()), (1, 2));
}

#[test]
fn after_kill_9_a_restart_finishes_the_task_once() {
    let s = story([for_cmd("test -e ready"), exec("echo once >> ran"), says("Shipped")]);
    let mut t = open(&s, &["--yes"]);
    enter(&t, "/coder Ship it", "  parked ");
    t.signal(Signal::KILL);
    t.finish();
    s.write("ready", "");

    let t = Terminal::open(&s, &[], 50, 100);
    t.wait_for("└─ end of");
    t.wait_for_ending(CHAT);
    for shown in ["┌─ another conversation", "Ship it", "outcome=matched", "Shipped"] {
        assert_has(&t.screen(), shown);
    }
    leave(t);
    leave(open(&s, &[]));
    assert_eq!((s.read("ran").as_str(), s.model.request_count()), ("once\n", 3));
}

#[test]
fn resume_carries_on_a_park_that_nobody_owns() {
    let s = story([delay("1h"), says("Shipped")]);
    let t = open(&s, &[]);
    let token = s.park(&[]);
    enter(&t, &format!("/resume {token}"), "└─ end of");
    assert_has(&t.screen(), "Shipped");
    s.assert_woke("delay", "manual");
}
