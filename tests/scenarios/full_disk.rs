//! Writes that fail halfway. A limit on the size of files plays the full disk.

use crate::story::*;

/// More than the limit, whichever size of block the shell counts in.
const TOO_MUCH: usize = 3 << 20;

#[track_caller]
fn run_with_room(s: &Story, blocks: &str, arguments: &[&str]) -> Finished {
    s.spawn_in_shell(&format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$@""#), arguments).finish()
}

#[test]
fn an_edit_that_does_not_fit_leaves_the_old_file_whole() {
    let s = story([
        calls("read", json!({"path": "notes"})),
        calls("edit", json!({"path": "notes", "old": "draft", "new": "final"})),
        says("No room"),
    ]);
    let notes = format!("draft\n{}", "x\n".repeat(TOO_MUCH / 2));
    s.write("notes", &notes);

    run_with_room(&s, "2048", &["--yes", "-p", "/coder Finish the notes"]).exits(0);
    assert_has(&s.model.last_request().last_result(), "File too large");
    assert!(s.read("notes") == notes, "the file has changed");
    assert_eq!(s.project().read_dir().unwrap().count(), 1, "a partial copy is left");
}

#[test]
fn a_journal_that_cannot_grow_is_named_and_keeps_the_conversation() {
    let s = story([says("Noted"), says("x".repeat(TOO_MUCH)), says("Done")]);
    run_with_room(&s, "2048", &["-p", TASK]).exits(0);

    let line = r#"trap '' XFSZ; ulimit -f 2048; exec "$@""#;
    let task = s.spawn_in_shell(line, &["-c", "-p", "Tell me all"]);
    assert_has(&task.wait_for_stderr("the task waits"), "journal");
    task.signal(Signal::INT);
    assert!(task.finish().exits(130).stdout.is_empty(), "a reply was shown that is not saved");

    assert_eq!(run_with_room(&s, "unlimited", &["wait"]).exits(0).stdout, "Done\n");
    let request = s.model.last_request();
    assert!(request.mentions(TASK) && request.mentions("Tell me all"));
    assert_eq!(request.assistant_texts(), ["Noted"]);
}
