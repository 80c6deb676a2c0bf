//! Going back to before a prompt.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::story::*;

fn write(path: &str, content: &str) -> Step {
    calls("write", json!({"path": path, "content": content}))
}

fn edit(path: &str, old: &str, new: &str) -> Step {
    calls("edit", json!({"path": path, "old": old, "new": new}))
}

#[test]
fn a_rewind_reaches_across_a_compaction_and_keeps_what_it_undid() {
    on_every_wire(|wire| {
        let s = story_on(wire, ["One", "Two", "Three", "The gist", "Four", "Five"].map(says));
        let input = "Alpha\nBeta\nGamma\n/compact\n/rewind\n/rewind 4\n/rewind 2\n";
        let run = s.run_with_input(&[], input).exits(2);
        assert_has(&run.stdout, "  3  Alpha\n  2  Beta\n  1  Gamma\n");
        assert_has(&run.stderr, "from 1, the latest, to 3");

        s.run(&["-c", "-p", "Delta"]).exits(0);
        let request = s.model.last_request();
        assert_eq!((request.assistant_texts(), request.reasoning_count()), (vec!["One".into()], 1));
        assert!(!request.mentions("Beta") && !request.mentions("The gist"));

        let way_back = run.stdout.split_once("is kept: ").expect("a way back").1.lines().next();
        s.run_with_input(&[], format!("{}\nEpsilon\n", way_back.unwrap())).exits(0);
        assert!(s.model.last_request().mentions("Gamma"));
    });
}

#[test]
fn a_rewind_reaches_into_a_loaded_session() {
    on_every_wire(|wire| {
        let s = story_on(wire, ["One", "Two", "Three"].map(says));
        s.run_with_input(&[], "Alpha\nBeta\n/session save work\n").exits(0);
        let input = "/session load work\n/rewind 1\nGamma\n/session save\n";
        assert_lacks(&s.run_with_input(&[], input).exits(0).stderr, "error");
        assert_eq!(s.model.last_request().assistant_texts(), ["One"]);
        let saved = s.run(&["session", "show", "work"]).exits(0).stdout;
        assert_has(&saved, "Gamma");
        assert_lacks(&saved, "Beta");
    });
}

#[test]
fn files_go_back_to_their_exact_bytes_and_can_be_edited_again() {
    on_every_wire(|wire| {
        let original = b"caf\xe9 one\r\nend";
        let reads = calls("read", json!({"path": "old"}));
        let changes = [edit("old", "one", "two"), edit("old", "two", "three"), write("a/new", "x")];
        let s = story_on(wire, [reads, says("Read")].into_iter().chain(changes));
        s.model.append([write("theirs", "agent"), says("Changed")]);
        s.write("old", original);
        fs::set_permissions(s.path("old"), fs::Permissions::from_mode(0o755)).unwrap();
        s.run_with_input(&["--yes"], "/coder Look\nChange\n").exits(0);
        s.write("theirs", "user");

        assert_has(
            &s.run_with_input(&["-c"], "/rewind 1 --files\n").exits(0).stderr,
            "left theirs",
        );
        assert_eq!(fs::read(s.path("old")).unwrap(), original);
        assert_eq!(fs::metadata(s.path("old")).unwrap().permissions().mode() & 0o777, 0o755);
        assert!(!s.exists("a/new"));
        assert_eq!(s.read("theirs"), "user");

        s.model.append([edit("old", "one", "four"), says("Done")]);
        s.run(&["-c", "--yes", "-p", "/coder Again"]).exits(0);
        assert_eq!(s.last_result(), "edited old");
    });
}

#[test]
fn files_stay_unless_asked_for_or_if_they_hold_other_work() {
    let other_work = [exec("echo mine >> file"), calls("read", json!({"path": "file"}))];
    for (flag, between) in [("", &[][..]), ("--keep-files", &[]), ("--files", &other_work)] {
        let s = story([write("file", "one\n")]);
        s.model.append([between, &[edit("file", "one", "two"), says("Done")]].concat());
        s.run_with_input(&["--yes"], format!("/coder Change\n/rewind 1 {flag}\n")).exits(0);
        assert_has(&s.read("file"), "two");
    }
}

#[test]
fn the_menu_asks_and_the_prompt_comes_back_as_a_draft() {
    let s = story([write("file", "x"), says("Written"), says("Fine")]);
    s.write("notes", "attached words");
    s.run_with_input(&["--yes"], "/coder Follow @notes\n").exits(0);
    let terminal = Terminal::open(&s, &["-c"], 30, 80);
    terminal.wait_for(">");
    terminal.send_line("/rewind");
    terminal.wait_for("before which prompt?");
    terminal.send_line("1");
    terminal.wait_for("Put the files back?");
    terminal.send_line("y");
    terminal.wait_for("removed file");
    wait_until("the draft", || terminal.screen().trim_end().ends_with("> Follow @notes"));
    assert!(!s.exists("file"));
    terminal.send_line(" again");
    terminal.wait_for("Fine");
    assert_has(&s.model.last_request().last_user_text(), "Follow @notes again\n");
}

#[test]
fn a_later_park_is_cancelled_and_an_earlier_one_comes_along() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h"), delay("2h"), says("Shipped")]);
        let token = s.park(&["--yes"]);
        let run = s.run_with_input(&["-c", "--yes"], "/coder Wait more\n/rewind 1\n").exits(0);
        assert_eq!(run.stdout.matches("cancelled park").count(), 1, "{}", run.stdout);
        assert_eq!(s.parked().len(), 1);

        s.run(&["resume", &token]).exits(0);
        assert!(!s.model.last_request().mentions("Wait more"));
        assert_has(&s.last_result(), "[@park completed]");
    });
}

#[test]
fn a_wake_that_was_undone_is_told_and_not_acted_on_again() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h"), says("Yes"), says("Shipped"), says("It was")]);
        let token = s.park(&["--yes"]);
        s.run_with_input(&["-c"], "/chat Meanwhile\n").exits(0);
        s.run(&["resume", &token]).exits(0);
        s.run_with_input(&["-c"], "/rewind 1\n").exits(0);
        assert_eq!(s.model.request_count(), 3);
        s.run(&["-c", "-p", "Was it shipped?"]).exits(0);
        assert!(s.model.last_request().mentions("[@park completed]"));
    });
}

#[test]
fn a_wake_that_comes_while_the_menu_is_open_is_delivered_once() {
    on_every_wire(|wire| {
        let s = story_on(wire, [delay("1h"), says("Yes"), says("Shipped")]);
        let token = s.park(&["--yes"]);
        s.run_with_input(&["-c"], "/chat Meanwhile\n").exits(0);
        let mut terminal = Terminal::open(&s, &["-c"], 30, 80);
        terminal.wait_for(">");
        terminal.send_line("/rewind");
        terminal.wait_for("before which prompt?");
        let _resume = s.spawn(&["resume", &token]);
        wait_until("the park to end", || s.parked().is_empty());
        terminal.send_line("1");
        terminal.wait_for("Shipped");
        assert!(!s.model.last_request().mentions("Meanwhile"));
        terminal.signal(Signal::TERM);
        terminal.finish();
        assert_eq!(s.model.request_count(), 3);
    });
}

#[test]
fn a_rewind_to_the_very_start_is_what_continue_goes_on_from() {
    let s = story(["One", "Two"].map(says));
    s.run_with_input(&[], "Alpha\n/rewind 1\n").exits(0);
    s.run(&["-c", "-p", "Beta"]).exits(0);
    assert!(!s.model.last_request().mentions("Alpha"));
    let recent = s.run(&["session", "recent"]).exits(0).stdout;
    assert_has(&recent, "Alpha");
    assert_has(&recent, "Beta");
}
