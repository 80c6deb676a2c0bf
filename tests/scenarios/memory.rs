//! Notes that every conversation sees.

use crate::story::*;

#[test]
fn a_note_reaches_every_conversation_until_it_is_forgotten() {
    let s = story(["A", "B", "C"].map(says));
    s.run(&["-p", "Hi"]).exits(0);
    let bare = s.model.last_request().system();
    s.run_with_input(&[], "/memory save say \"ahoy\"  and use --locked\n").exits(0);
    s.run(&["-p", "Hi"]).exits(0);
    assert_has(&s.model.last_request().system(), "- say \"ahoy\"  and use --locked");
    assert_has(&s.run(&["memory", "forget", "1"]).exits(0).stdout, "ahoy");
    s.run(&["-c", "-p", "Hi"]).exits(0);
    assert_eq!(s.model.last_request().system(), bare);
}

#[test]
fn what_was_written_by_hand_survives() {
    let s = story([]);
    let file = s.home().join("memories.md");
    s.write(&file, "\u{feff}# Mine\r\n\r\n* one\r\n  and more\r\nplain line");
    s.run(&["memory", "save", "two\n\n# lines"]).exits(0);
    let listed = s.run(&["memory", "list"]).exits(0).stdout;
    assert_eq!(listed, " 1. one\n    and more\n 2. plain line\n 3. two\n    \n    # lines\n");
    s.run(&["memory", "forget", "3"]).exits(0);
    for number in ["0", "3"] {
        assert_has(&s.run(&["memory", "forget", number]).exits(1).stderr, "no note");
    }
    assert_eq!(s.read(&file), "# Mine\r\n\r\n* one\r\n  and more\r\nplain line\r\n");
}

#[test]
fn processes_that_save_at_once_lose_nothing() {
    let s = story([]);
    let notes: Vec<_> = (0..8).map(|number| format!("note-{number}")).collect();
    let savers: Vec<_> = notes.iter().map(|note| s.spawn(&["memory", "save", note])).collect();
    for saver in savers {
        saver.finish().exits(0);
    }
    let listed = s.run(&["memory", "list"]).exits(0).stdout;
    notes.iter().for_each(|note| assert_has(&listed, note));
}

#[test]
fn a_file_that_cannot_be_read_warns_and_is_kept() {
    let s = story([says("Hello")]);
    let file = s.home().join("memories.md");
    s.write(&file, "a\0b");
    assert_has(&s.run(&["-p", "Hi"]).exits(0).stderr, "memories.md");
    s.run(&["memory", "save", "more"]).exits(1);
    assert_eq!(s.read(&file), "a\0b");
}

#[test]
fn a_note_that_would_pass_the_limit_is_refused() {
    let s = story([]);
    s.write(s.home().join("memories.md"), "x".repeat(256 << 10));
    assert_has(&s.run(&["memory", "save", "more"]).exits(1).stderr, "256 KiB");
    s.run(&["memory", "forget", "1"]).exits(0);
}
