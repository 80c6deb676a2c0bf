//! Exit 0 and the status `done` mean that the model finished its turn by itself.

use crate::story::*;

const BOTCHED: &str = r#"{"name": "exec", "arguments": {"cmd": "touch made"}}"#;

/// Plays the task to its failure, and checks that a later `wait` gives the same verdict.
#[track_caller]
fn assert_fails(s: &Story, reason: &str, requests: usize) {
    let done = s.task(&["--yes", "--output", "json"]).exits(1).event("done");
    assert_eq!((text(&done["status"]), text(&done["reason"])), ("failed", reason));
    let again = s.run(&["wait", text(&done["conversation"]), "--output", "json"]).exits(1);
    assert_eq!(again.event("done")["reason"], reason);
    assert_eq!(s.model.request_count(), requests);
}

#[test]
fn an_empty_reply_is_asked_for_once_more() {
    on_every_wire(|wire| {
        assert_fails(&story_on(wire, [empty_reply(), says(" \n")]), "empty_reply", 2);
        let s = story_on(wire, [empty_reply(), says("Here")]);
        assert_eq!(s.run(&["-p", "Hello"]).exits(0).stdout, "Here\n");
    });
}

#[test]
fn a_call_in_plain_text_runs_nothing_and_is_corrected_twice() {
    let s = story([says(BOTCHED), says("Making it.\n</tool_call>"), says(BOTCHED)]);
    assert_fails(&s, "botched_call", 3);
    assert_has(&s.model.last_request().last_user_text(), "Nothing ran");
    assert!(!s.exists("made"));
}

#[test]
fn a_corrected_model_goes_on_and_only_its_answer_is_printed() {
    let answer = format!("At first I sent `{BOTCHED}`");
    let s = story([says(BOTCHED), exec("touch made"), says(&answer)]);
    assert_eq!(s.task(&["--yes"]).exits(0).stdout.trim_end(), answer);
    assert!(s.exists("made"));
}

#[test]
fn a_reply_that_the_token_limit_cut_off_is_not_done() {
    assert_fails(&story([says("The first half").out_of_tokens()]), "token_limit", 1);
    assert_fails(&story(vec![exec("touch made").out_of_tokens(); 3]), "token_limit", 3);
}

#[test]
fn a_failing_call_is_pointed_out_at_the_third_time_and_ends_the_task_at_the_sixth() {
    let s = story(vec![exec("false"); 6]);
    assert_fails(&s, "repeated_failure", 6);
    let told: Vec<_> = s.model.requests().iter().map(|it| it.mentions("same error")).collect();
    assert_eq!(told, [false, false, false, true, true, true]);
}

#[test]
fn a_short_cycle_counts_as_repeating() {
    let cycle = [exec("false"), calls("read", json!({"path": "a.txt"})), exec("exit 2")];
    let s = story(cycle.into_iter().cycle().take(16));
    s.write("a.txt", "a");
    assert_fails(&s, "repeated_failure", 16);
}

#[test]
fn a_changed_file_resets_the_count_and_calls_that_succeed_may_repeat() {
    let write = calls("write", json!({"path": "a.txt", "content": "a"}));
    let failing = vec![exec("false"); 5];
    let s =
        story([&failing[..], &[write], &failing, &vec![exec("true"); 7], &[says("Done")]].concat());
    assert!(s.task(&["--yes", "--output", "json"]).exits(0).event("done")["reason"].is_null());
}

#[test]
fn other_failures_have_a_reason_too() {
    let reason = |run: Finished, code| run.exits(code).event("done")["reason"].clone();
    let s = story([exec("true"), http_error(401, json!({"error": {"message": "no"}}))]);
    assert_eq!(reason(s.task(&["--yes", "--max-turns", "1", "--output", "json"]), 1), "max_turns");
    assert_eq!(reason(s.task(&["--output", "json"]), 1), "provider");
    assert_eq!(reason(s.run(&["-p", "/codr go", "--output", "json"]), 2), "usage");
}

#[test]
fn a_prompt_that_was_not_meant_as_chat_is_refused() {
    let s = story([says("One"), says("Two"), says("Three")]);
    for (arguments, hint) in [
        (&["-p", "/codr fix it"][..], "did you mean /coder?"),
        (&["-p", " /Agnet fix it"], "did you mean /agent?"),
        (&["-p", "/compact"], "a command of the terminal"),
        (&["--yes", "-p", "fix the tests"], "/coder or /agent, or give --mode"),
        (&["--allow", "make", "-p", "fix the tests"], "/coder or /agent, or give --mode"),
    ] {
        assert_has(&s.run(arguments).exits(2).stderr, hint);
    }
    assert_has(&s.run(&["session", "recent"]).exits(0).stdout, "no conversations");
    s.run(&["-p", "/etc/hosts looks wrong"]).exits(0);
    s.run(&["-p", "/tmp is full"]).exits(0);
    s.run(&["--yes", "--mode", "chat", "-p", "Hello"]).exits(0);
}

#[test]
fn piped_lines_exit_with_the_first_failure() {
    let refused = http_error(401, json!({"error": {"message": "invalid x-api-key"}}));
    let s = story([refused, says("Heard"), exec("touch made")]);
    assert_has(&s.run_with_input(&[], "One\nTwo\n").exits(1).stdout, "Heard");
    s.run_with_input(&[], "/nonsense\n/exit\n").exits(2);
    s.run_with_input(&[], "/coder go\n").exits(77);
}

#[test]
fn a_wait_that_keeps_going_wrong_counts_as_a_failing_call() {
    assert_fails(&story(vec![for_cmd("no-such-program"); 6]), "repeated_failure", 6);
    assert_fails(&story(vec![for_exit("exit 2"); 6]), "repeated_failure", 6);
}
