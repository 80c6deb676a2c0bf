//! `CHATCLI_AUTOSAVE=off`.

use crate::story::*;

fn private(script: impl IntoIterator<Item = Step>) -> Story {
    let mut s = story(script);
    s.set("CHATCLI_AUTOSAVE", "off");
    s
}

fn is_on_disk(s: &Story, words: &str) -> bool {
    let holds =
        |file| String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).contains(words);
    s.files().into_iter().any(holds)
}

#[test]
fn a_task_that_never_waits_leaves_nothing() {
    let s = private([exec("true"), says("Done")]);
    s.task(&["--yes"]).exits(0);
    assert!(!is_on_disk(&s, TASK));
}

#[test]
fn a_parked_task_is_on_disk_until_it_ends() {
    let s = private([exec("true"), delay("1h"), says("Done")]);
    let token = s.park(&["--yes"]);
    assert!(is_on_disk(&s, TASK));
    assert_eq!(s.run(&["resume", &token]).exits(0).stdout, "Done\n");
    assert!(s.model.last_request().mentions(TASK));
    assert!(!is_on_disk(&s, TASK));
}

#[test]
fn a_pending_approval_is_on_disk() {
    let s = private([exec("true")]);
    s.task(&[]).exits(77);
    s.run(&["wait"]).exits(77);
}

#[test]
fn a_cancelled_task_goes_at_the_next_start() {
    let s = private([delay("1h")]);
    let token = s.park(&[]);
    s.run(&["cancel-park", &token]).exits(0);
    assert!(s.parked().is_empty());
    assert!(!is_on_disk(&s, TASK));
}

#[test]
fn the_talk_goes_on_after_a_wake_and_a_save_keeps_it() {
    let s = private([delay("10ms"), says("Woke up"), says("Still here")]);
    let terminal = Terminal::open(&s, &[], 40, 100);
    terminal.send_line("/coder Nap");
    terminal.wait_for("Woke up");
    terminal.send_line("And now?");
    terminal.wait_for("Still here");
    assert!(s.model.last_request().mentions("Woke up") && !is_on_disk(&s, "Woke up"));
    terminal.send_line("/session save work");
    terminal.wait_for("saved work");
    assert_has(&s.run(&["session", "recent"]).exits(0).stdout, "Nap");
}

#[test]
fn a_rewind_that_cancels_the_park_takes_both_conversations_off_the_disk() {
    let s = private([delay("1h"), says("Fine")]);
    let input = format!("/coder {TASK}\n/rewind 1\nSomething else\n/session recent\n");
    let stdout = s.run_with_input(&[], input).exits(0).stdout;
    assert_has(stdout.split_once("BEGINS").expect("a table").1, TASK);
    assert!(!is_on_disk(&s, TASK) && !is_on_disk(&s, "Something else"));
}

#[test]
fn search_and_delete_reach_a_conversation_in_memory() {
    let s = private([says("Unsaved words")]);
    s.write(".chatcli_session_work.json", r#"[{"role": "user", "content": "Hello"}]"#);
    let input = "/session load work\nGo on\n/session search unsaved\n/session new\n\
                 /session delete work\n/session recent\n";
    let stdout = s.run_with_input(&[], input).exits(0).stdout;
    assert_has(&stdout, "1 place");
    assert_has(&stdout, "kept until you exit");
    assert_has(&stdout, "no conversations");
}

#[test]
fn what_is_typed_stays_off_the_disk_too() {
    let mut s = story([says("Heard")]);
    s.set("CHATCLI_AUTOSAVE", "off");
    let t = Terminal::open(&s, &[], 50, 100);
    t.wait_for_ending(">");
    t.send_line("An otter was here");
    t.wait_for("Heard");
    assert_not_on_disk(&s, "otter");
}
