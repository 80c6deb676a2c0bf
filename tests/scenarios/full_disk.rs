//! Writes that fail halfway. A limit on the size of files plays the full disk.

use crate::story::*;

/// More than the limit, whichever size of block the shell counts in.
const TOO_MUCH: usize = 3 << 20;

/// A sandbox whose program is a shell, so that a run can be given a limit.
fn machine(model: &Mock) -> Sandbox {
    Sandbox::new("/bin/sh", model, Wire::Anthropic)
}

#[track_caller]
fn run_with_room(machine: &Sandbox, blocks: &str, arguments: &[&str]) -> Finished {
    let line = format!(r#"trap '' XFSZ; ulimit -f {blocks}; exec "$0" "$@""#);
    machine.run(&[&["-c", &line, env!("CARGO_BIN_EXE_chatcli")], arguments].concat())
}

#[test]
fn an_edit_that_does_not_fit_leaves_the_old_file_whole() {
    let model = Mock::new([
        calls("read", json!({"path": "notes"})),
        calls("edit", json!({"path": "notes", "old": "draft", "new": "final"})),
        says("No room"),
    ]);
    let machine = machine(&model);
    let notes = format!("draft\n{}", "x\n".repeat(TOO_MUCH / 2));
    machine.write("notes", &notes);

    run_with_room(&machine, "2048", &["--yes", "-p", "/coder Finish the notes"]).exits(0);
    assert_has(&model.last_request().last_result(), "File too large");
    assert!(machine.read("notes") == notes, "the file has changed");
    assert_eq!(machine.project().read_dir().unwrap().count(), 1, "a partial copy is left");
}

#[test]
fn a_journal_that_cannot_grow_is_named_and_keeps_the_conversation() {
    let model = Mock::new([says("Noted"), says("x".repeat(TOO_MUCH)), says("Done")]);
    let machine = machine(&model);
    run_with_room(&machine, "2048", &["-p", TASK]).exits(0);

    let failure = run_with_room(&machine, "2048", &["-c", "-p", "Tell me all"]).exits(1);
    assert_has(&failure.stderr, "journal");
    assert!(failure.stdout.is_empty(), "a reply was shown that is not saved");

    assert_eq!(run_with_room(&machine, "unlimited", &["wait"]).exits(0).stdout, "Done\n");
    let request = model.last_request();
    assert!(request.mentions(TASK) && request.mentions("Tell me all"));
    assert_eq!(request.assistant_texts(), ["Noted"]);
}
