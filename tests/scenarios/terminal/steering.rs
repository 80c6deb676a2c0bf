//! A line that is entered during a turn.

use super::*;

#[test]
fn a_line_goes_into_the_next_request_once_and_into_the_history() {
    let s = story([exec("until test -f go; do sleep 0.05; done"), says("Changed course")]);
    s.write("plan", "use make");
    let t = open(&s, &["--yes"]);
    t.send_line("/coder Go");
    t.wait_for("running");
    t.send_line("Follow @plan");
    t.wait_for("> Follow @plan");
    s.write("go", "");
    t.wait_for("Changed course");
    t.wait_for_ending(CODER);
    assert!(s.model.last_request().mentions("use make"));
    t.send("\x1b[A");
    t.wait_for_ending(&format!("{CODER} Follow @plan"));
    assert_eq!(s.model.request_count(), 2);
}

#[test]
fn a_yes_that_is_entered_before_the_question_steers_and_approves_nothing() {
    for (before, during) in [("y\r", ""), ("ye", "s okay\r")] {
        let gate = Gate::default();
        let s = story([exec("touch ran").starts_after(&gate), says("Heard")]);
        let t = open(&s, &[]);
        t.send_line("/coder Go");
        gate.wait_until_reached();
        t.send(before);
        t.wait_for("> y");
        gate.open();
        type_slowly(&t, during);
        t.wait_for("Heard");
        t.wait_for_ending(CODER);
        assert_has(&s.last_result(), "not run");
        assert_lacks(&t.screen(), "another terminal");
        assert!(!s.exists("ran"));
    }
}

#[test]
fn commands_and_the_lines_behind_them_wait_for_the_end_of_the_turn() {
    let gate = Gate::default();
    let s = story([says("First").starts_after(&gate), says("Second")]);
    let t = open(&s, &[]);
    t.send_line("One");
    gate.wait_until_reached();
    for line in ["!touch ran", "/clear", "Two"] {
        t.send_line(line);
        t.wait_for(&format!("next: {line}"));
    }
    assert!(!s.exists("ran"));
    gate.open();
    t.wait_for("Second");
    let request = s.model.last_request();
    assert!(s.exists("ran") && request.mentions("Two"));
    assert!(!request.mentions("touch ran") && !request.mentions("/clear"));
}

#[test]
fn a_wake_takes_the_question_about_another_park_off_the_screen() {
    let probe = json!({"mode": "for_cmd", "cmd": "touch ran"});
    let s = story([delay("1h").and_calls("park", probe), says("Woken")]);
    let t = open(&s, &[]);
    t.send_line("/coder Go");
    t.wait_for("The probe runs now");
    s.sql("UPDATE parks SET due_at = 0");
    t.wait_for("Woken");
    assert_has(&t.screen(), "another wait has ended");
    assert!(!s.exists("ran"));
}
