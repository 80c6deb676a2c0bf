//! What a turn shows, and what keys do meanwhile.

use super::*;

#[test]
fn markdown_streams_before_the_reply_ends() {
    let gate = Gate::default();
    let s = story([says("A **bold** plan\n\n- one\n- two").ends_after(&gate)]);
    let t = open(&s, &[]);
    t.send_line("Plan");
    t.wait_for("A bold plan\n\n• one\n• two");
    t.wait_for("Ctrl-C stops");
    gate.open();
    t.wait_for_ending(CHAT);
    assert_has(&t.screen(), " out · ");
    assert_lacks(&t.screen(), "Ctrl-C stops");
}

#[test]
fn output_is_folded_and_only_a_failure_shows_its_exit_code() {
    let s = story([exec("echo fine"), exec("seq 9; exit 3"), says("Done")]);
    let t = open(&s, &["--yes"]);
    enter(&t, "/coder Go", "Done");
    assert_has(&t.screen(), "● exec echo fine\n  │ fine\n∴ thinking");
    assert_has(&t.screen(), "5 earlier lines\n  │ 6\n  │ 7\n  │ 8\n  │ 9\n  exit code: 3\n");
}

#[test]
fn a_long_diff_is_folded_and_a_huge_one_is_only_counted() {
    let write =
        |path, lines| calls("write", json!({"path": path, "content": "line\n".repeat(lines)}));
    let s = story([write("long", 100), write("huge", 250_000), says("Done")]);
    let t = open(&s, &["--yes"]);
    enter(&t, "/coder Go", "Done");
    assert_has(&t.screen(), "24 + line\n  … 76 more lines");
    assert_has(&t.screen(), "250000 lines; too large for a diff");
}

#[test]
fn ctrl_c_stops_the_command_and_keeps_the_conversation() {
    let s = story([exec(&format!("echo begun; {HANG}")), says("Heard")]);
    let t = open(&s, &["--yes"]);
    t.send_line("/coder First task");
    t.wait_for("│ begun");
    let child = s.pid_in("pid");
    t.send(CTRL_C);
    t.wait_for("stopped; the conversation is kept");
    wait_until_gone(child);
    enter(&t, "Go on", "Heard");
    assert!(s.model.last_request().mentions("First task"));
}

#[test]
fn what_is_typed_during_a_turn_is_shown_and_kept() {
    let gate = Gate::default();
    let s = story([says("First").starts_after(&gate), says("Second")]);
    let t = open(&s, &[]);
    t.send_line("One");
    gate.wait_until_reached();
    let draft = format!("{}end", "long ".repeat(30));
    t.send_line("/chat Two");
    t.wait_for("next: /chat Two");
    t.send(&draft);
    t.wait_for_ending("long end");
    gate.open();
    t.wait_for("Second");
    t.wait_for_ending(&format!("{CHAT} {draft}"));
    assert_has(&s.model.last_request().last_user_text(), "Two");
}

#[test]
fn no_color_and_a_dumb_terminal_get_no_styles() {
    for (name, value, is_styled) in
        [("NO_COLOR", "", true), ("NO_COLOR", "1", false), ("TERM", "dumb", false)]
    {
        let mut s = story([exec("false"), says("# Done")]);
        s.set(name, value);
        let t = open(&s, &[]);
        t.send_line("/coder Go");
        t.wait_for_ending(QUESTION);
        enter(&t, "y", "Done");
        assert_eq!(t.is_styled(), is_styled, "{name}={value}");
        assert_eq!(t.marks_pastes(), value != "dumb");
    }
}

#[test]
fn a_turn_ends_with_its_cost_and_the_context_that_is_used() {
    let mut s = story([says("First"), says("Second"), says("Third")]);
    let t = open(&s, &[]);
    enter(&t, "One", "First");
    assert_has(&t.screen(), "\ncontext ");
    assert_lacks(&t.screen(), "$");

    s.set("CHATCLI_PRICE", "0,50000");
    let t = Terminal::open(&s, &["--model", "claude-haiku-4-5", "Ask one"], 50, 100);
    t.wait_for("of 200.0k (0%) · $1.00 so far");
    t.wait_for_ending(">");
    enter(&t, "Two", "$2.00 so far");
    assert_eq!(t.screen().matches("20 out · $1.00 · ").count(), 2);
}
