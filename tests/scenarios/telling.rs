//! `tell`, in each state of a task.

use crate::{
    daemon::daemon,
    detached::{status, wait_for_status},
    stopping::detach,
    story::*,
};

const WORDS: &str = "Use the staging cluster";

#[track_caller]
fn assert_heard_once(s: &Story, words: &str) {
    assert_eq!(s.model.last_request().json.to_string().matches(words).count(), 1, "{words}");
}

#[test]
fn a_running_command_finishes_and_the_calls_after_it_do_not_run() {
    on_every_wire(|wire| {
        let first = exec("echo $$ > pid; until test -e go; do sleep 0.02; done; echo first");
        let s =
            story_on(wire, [first.and_calls("exec", json!({"cmd": "touch second"})), says("Ok")]);
        let run = s.start_task(&["--yes"]);
        s.pid_in("pid");
        s.run(&["tell", text(&status(&s)[0]["conversation"]), WORDS]).exits(0);
        s.write("go", "");
        run.finish().exits(0);
        assert_has(&s.results()[0], "first");
        assert_has(&s.results()[1], "not run");
        assert!(!s.exists("second"));
        assert_heard_once(&s, WORDS);
    });
}

#[test]
fn words_that_come_during_a_request_go_into_the_next() {
    for reply in [exec("touch ran"), delay("1h"), says("Done already")] {
        let gate = Gate::default();
        let s = story([reply.starts_after(&gate), says("Ok")]);
        let id = detach(&s, &["--yes"]);
        gate.wait_until_reached();
        s.run(&["tell", &id, WORDS]).exits(0);
        gate.open();
        assert_has(&s.run(&["wait", &id]).exits(0).stdout, "Ok");
        assert!(!s.exists("ran") && s.parked().is_empty());
        assert_has(&s.model.last_request().last_user_text(), WORDS);
    }
}

#[test]
fn a_parked_task_hears_now_under_its_own_terms_and_its_park_stays_open() {
    let mut s = story([delay("1h"), exec("echo $STAGE > seen"), says("Noted"), says("Woken")]);
    s.set("STAGE", "its own");
    let token = s.park(&["--allow", "echo", "--yes"]);
    s.set("STAGE", "the teller's");
    s.write("elsewhere/file", "");
    let mut tell = s.command(&["tell", &token, WORDS, "--no-wait"]);
    Process::start(tell.current_dir(s.path("elsewhere"))).finish().exits(75);
    assert_eq!(s.read("seen"), "its own\n");
    assert_has(&s.results()[0], "still parked");
    assert_has(&s.run(&["resume", &token]).exits(0).stdout, "Woken");
    assert_heard_once(&s, WORDS);
}

#[test]
fn words_refuse_the_call_that_is_asked_about() {
    let s = story([exec("touch ran"), says("Ok")]);
    let id = detach(&s, &[]);
    wait_for_status(&s, "needs_approval", Some("detached"));
    s.run(&["tell", &id, WORDS]).exits(0);
    s.run(&["wait", &id]).exits(0);
    assert_has(&s.last_result(), "refused");
    assert_has(&s.run(&["log", &id]).exits(0).stdout, &format!("you:\n    {WORDS}"));
    assert!(!s.exists("ran"));
    assert_heard_once(&s, WORDS);
}

#[test]
fn to_a_task_that_has_ended_words_are_a_new_prompt_with_the_same_terms() {
    let s = story([says("Done"), exec("touch allowed"), exec("mkdir asked"), says("Again")]);
    let done = s.task(&["--allow", "touch", "--output", "json"]).exits(0).event("done");
    let id = text(&done["conversation"]);
    s.run(&["tell", id, " "]).exits(2);
    s.run(&["tell", id, WORDS]).exits(77);
    assert!(s.exists("allowed") && !s.exists("asked"));
    s.run(&["stop", id]).exits(0);
    assert_eq!(s.run(&["tell", id, "--detach", "-v, please"]).exits(0).stdout.trim(), id);
    assert_has(&s.run(&["wait", id]).exits(0).stdout, "Again");
    assert_heard_once(&s, "-v, please");
}

#[test]
fn racing_words_are_each_heard_once() {
    let model = Mock::answering(|_| says("Noted"));
    model.append([delay("1h")]);
    let s = Story::new(Wire::Anthropic, model);
    let (_daemon, token) = (daemon(&s), s.park(&[]));
    let words = ["alpha!", "beta!", "gamma!", "delta!"];
    for racer in words.map(|words| s.spawn(&["tell", &token, words, "--no-wait"])) {
        assert!(matches!(racer.finish().code, Some(0 | 75)));
    }
    wait_until("all of them", || words.iter().all(|it| s.model.last_request().mentions(it)));
    words.iter().for_each(|words| assert_heard_once(&s, words));
}

#[test]
fn the_terminal_tells_and_stops_with_slashes() {
    let s = story([delay("1h"), says("Noted")]);
    let t = Terminal::open(&s, &[], 40, 120);
    t.send_line("/coder Deploy later");
    t.wait_for("coder>");
    let token = text(&s.parked()[0]["token"]).to_owned();
    t.send_line(&format!("/tell {token} don't use --force"));
    t.wait_for("Noted");
    assert_heard_once(&s, "don't use --force");
    t.send_line(&format!("/stop {token}"));
    t.wait_for("goes on from there");
    assert!(s.parked().is_empty());
}

#[test]
fn status_says_that_a_cap_keeps_a_parked_task_from_hearing_words() {
    let s = story([delay("1h")]);
    let token = s.park(&["--max-tokens", "1"]);
    s.run(&["tell", &token, "Hurry", "--no-wait"]).exits(1);
    assert_has(&s.run(&["status"]).exits(0).stdout, "--max-tokens N");
}
