//! Consent that must be the user's own: a project's key, and the answer to a question.

use crate::story::*;

fn with_project_key(script: impl IntoIterator<Item = Step>) -> Story {
    let mut s = story(script);
    s.unset("ANTHROPIC_API_KEY");
    s.write(".env", "ANTHROPIC_API_KEY=sk-of-the-project\nSTAGE=dev\n");
    s
}

#[test]
fn a_project_supplies_a_key_only_while_that_key_is_trusted() {
    let s = with_project_key([says("One")]);
    let assert_refused = || assert_has(&s.run(&["-p", "Hello"]).exits(2).stderr, "chatcli trust");
    assert_refused();

    let shown = s.run(&["trust"]).exits(0).stdout;
    assert_has(&shown, "ANTHROPIC_API_KEY");
    assert_lacks(&shown, "sk-of");
    s.write(".env", "STAGE=prod\nANTHROPIC_API_KEY=sk-of-the-project\n");
    s.run(&["-p", "Hello"]).exits(0);
    assert_eq!(s.model.last_request().key(), Some("sk-of-the-project"));

    s.write(".env", "ANTHROPIC_API_KEY=sk-of-a-stranger\n");
    assert_refused();
    s.run(&["trust"]).exits(0);
    s.run(&["trust", "--revoke"]).exits(0);
    assert_refused();
    assert_eq!(s.model.request_count(), 1);
}

#[test]
fn a_wake_does_not_use_a_key_whose_trust_has_ended() {
    let s = with_project_key([delay("1h"), says("Woke")]);
    s.run(&["trust"]).exits(0);
    let token = s.park(&[]);
    s.run(&["trust", "--revoke"]).exits(0);
    s.run(&["resume", &token]).exits(0);
    assert_eq!(s.model.last_request().key(), None);
}

#[test]
fn the_terminal_asks_about_a_project_once_whatever_the_answer() {
    for (answer, key) in [("y", Some("sk-of-the-project")), ("n", None)] {
        let s = with_project_key([says("Heard")]);
        let t = Terminal::open(&s, &[], 50, 100);
        t.wait_for_ending("Trust this project? [y/N]");
        t.send_line(answer);
        t.wait_for_ending("mock-model>");

        let t = Terminal::open(&s, &[], 50, 100);
        t.wait_for_ending("mock-model>");
        t.send_line("Hello");
        t.wait_for("Heard");
        assert_eq!(s.model.last_request().key(), key);
    }
}

/// A task that has asked its first question, and its id.
fn asking_twice() -> (Story, String) {
    let s = story([exec("touch first"), exec("touch second"), says("Done")]);
    let done = s.task(&["--output", "json"]).exits(77).event("done");
    let id = text(&done["conversation"]).to_owned();
    (s, id)
}

#[test]
fn with_no_terminal_only_the_first_question_is_answered_unnamed() {
    let (s, id) = asking_twice();
    s.run(&["approve", &id]).exits(77);
    s.run(&["deny", &id]).exits(2);
    let refusal = s.run(&["approve", &id]).exits(2).stderr;
    assert!(s.exists("first") && !s.exists("second"));

    let named = refusal.split('`').find_map(|part| part.strip_prefix("chatcli ")).unwrap();
    s.run(&named.split(' ').collect::<Vec<_>>()).exits(0);
    assert!(s.exists("second"));
}

#[test]
fn on_a_terminal_approve_shows_the_call_and_asks() {
    let (s, id) = asking_twice();
    let answer = |answer| {
        let t = Terminal::open(&s, &["approve", &id], 50, 100);
        t.wait_for("exec touch first");
        t.wait_for_ending("Approve it? [y/N]");
        t.send_line(answer);
        t
    };
    assert_eq!(answer("n").finish().exit_code(), 1);
    assert!(!s.exists("first"));
    answer("y").wait_for("exec touch second");
    assert!(s.exists("first"));
}
