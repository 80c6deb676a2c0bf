//! What is under another key is listed, never changed, and blocks nothing.

use std::fs;

use crate::story::*;

const MARKER: &str = "archaeopteryx";

#[test]
fn a_locked_park_is_listed_and_left_alone() {
    for (key, cause) in [("", "KEY is not set"), (OTHER_KEY, "another CHATCLI_ENCRYPTION_KEY")] {
        let mut s = story([delay("1h"), says("Done")]);
        s.set(ENCRYPTION_KEY, KEY);
        let token = s.park(&[]);
        let stored = [s.home().join("state.db"), s.home().join(format!("parked/{token}.json"))];
        let on_disk = || stored.each_ref().map(|file| fs::read(file).unwrap());
        // The last process to close the journal moves its log into the database.
        s.parked();
        let before = on_disk();

        s.use_key(key);
        assert_eq!(s.parked()[0]["status"], "locked");
        for list in ["parked", "jobs"] {
            assert_has(&s.run(&[list]).exits(0).stdout, "locked");
        }
        let opening: [&[&str]; 6] = [
            &["resume", &token],
            &["cancel-park", &token],
            &["jobs", "show", &token],
            &["wait", &token],
            &["wait"],
            &["-c", "-p", "Go on"],
        ];
        for command in opening {
            assert_has(&s.run(command).exits(1).stderr, cause);
        }
        assert_has(&s.run(&["parked", "gc", "0s"]).exits(0).stdout, "removed 0 parks");
        s.run(&["parked", "prune"]).exits(0);
        assert_lacks(&s.run_with_input(&[], "/parked\n").exits(0).stderr, "error");
        assert!(on_disk() == before, "it was changed");

        s.set(ENCRYPTION_KEY, KEY);
        s.run(&["resume", &token]).exits(0);
        s.assert_woke("delay", "manual");
    }
}

#[test]
fn a_later_locked_conversation_is_passed_over() {
    let mut s = story([delay("1s"), delay("1h"), says("Woke"), says("Again")]);
    s.park(&[]);
    s.set(ENCRYPTION_KEY, KEY);
    s.park(&[]);
    s.unset(ENCRYPTION_KEY);
    assert_has(&s.run(&["wait"]).exits(0).stdout, "Woke");
    s.run(&["-c", "-p", "Go on"]).exits(0);
    assert!(s.model.last_request().mentions("Woke"));
}

#[test]
fn a_plain_conversation_comes_to_belong_to_the_key_that_continues_it() {
    let mut s = story([says("Hello"), says("Noted"), says("Still here")]);
    s.run(&["-p", "In the open"]).exits(0);
    s.set(ENCRYPTION_KEY, KEY);
    s.run(&["-c", "-p", MARKER]).exits(0);
    assert_not_on_disk(&s, MARKER);

    s.set(ENCRYPTION_KEY, OTHER_KEY);
    assert_has(&s.run(&["-c", "-p", "Go on"]).exits(1).stderr, "is locked");
    let converted = s.run(&["config", "encrypt", "--yes"]).exits(0);
    assert_has(&converted.stdout, "encrypted 0 records");
    assert_has(&converted.stderr, "under another key");

    s.set(ENCRYPTION_KEY, KEY);
    s.run(&["-c", "-p", "Go on"]).exits(0);
    assert!(s.model.last_request().mentions("In the open"));
}

#[test]
fn a_host_without_a_key_can_read_on_after_one_with_a_key_ends_its_park() {
    for (command, requests) in [("resume", 2), ("cancel-park", 1)] {
        let mut s = story([delay("1h"), says("Done")].into_iter().take(requests));
        let keyless = s.start_task(&["--output", "json"]);
        let token = text(&keyless.wait_for_event("parked")["token"]).to_owned();

        s.set(ENCRYPTION_KEY, KEY);
        assert_has(&s.run(&["resume", &token, "-m", MARKER]).exits(1).stderr, "in the clear");
        s.run(&[command, &token]).exits(0);
        keyless.finish().exits(if command == "resume" { 0 } else { 1 });
        assert_eq!(s.model.requests().len(), requests);
        assert_not_on_disk(&s, MARKER);

        s.unset(ENCRYPTION_KEY);
        assert_has(&s.run(&["jobs", "logs", &token]).exits(0).stdout, "ended");
    }
}

#[test]
fn locked_memory_and_contexts_are_not_replaced_and_stop_no_prompt() {
    let mut s = story([says("Hello")]);
    s.set(ENCRYPTION_KEY, KEY);
    s.write("notes.txt", "Notes");
    s.run(&["memory", "save", MARKER]).exits(0);
    s.run(&["context", "create", "notes", "notes.txt"]).exits(0);

    s.set(ENCRYPTION_KEY, OTHER_KEY);
    s.run(&["-p", "Hi"]).exits(0);
    assert_has(&s.run(&["context", "list"]).exits(0).stdout, "locked");
    let changes: [&[&str]; 3] = [
        &["memory", "save", "More"],
        &["context", "create", "notes", "notes.txt", "--force"],
        &["context", "delete", "notes"],
    ];
    for command in changes {
        assert_has(&s.run(command).exits(1).stderr, "is locked");
    }
    s.run(&["config", "encrypt", "--yes"]).exits(0);

    s.set(ENCRYPTION_KEY, KEY);
    assert_has(&s.run(&["memory", "list"]).exits(0).stdout, MARKER);
    s.run(&["context", "show", "notes"]).exits(0);
}

#[test]
fn a_locked_session_is_listed_and_not_even_force_replaces_it() {
    let mut s = story([says("Hello"), says("Hello")]);
    s.set(ENCRYPTION_KEY, KEY);
    s.run(&["--session", "work", "-p", MARKER]).exits(0);
    let on_disk = |s: &Story| fs::read(s.path(".chatcli_session_work.json")).unwrap();
    let before = on_disk(&s);

    s.unset(ENCRYPTION_KEY);
    for list in ["list", "recent"] {
        assert_has(&s.run(&["session", list]).exits(0).stdout, "locked");
    }
    s.run(&["session", "search", "Hello"]).exits(0);
    assert_has(&s.run(&["session", "delete", "work"]).exits(1).stderr, "is locked");
    assert_has(&s.run(&["--session", "work", "-p", "Hi"]).exits(1).stderr, "is locked");
    let forced = s.run_with_input(&[], "Hi\n/session save work --force\n");
    assert_has(&forced.exits(1).stderr, "is locked");
    assert!(on_disk(&s) == before, "it was changed");
}

#[test]
fn branches_under_two_keys_both_keep_the_entries_that_they_share() {
    let s = &mut story(["One", "Two", "Three", "Four", "Five"].map(says));
    let prompt = |s: &Story, flag: &str, text| {
        let done = s.run(&[flag, "--output", "json", "-p", text]).exits(0).event("done");
        format!("--continue={}", crate::story::text(&done["conversation"]))
    };
    prompt(s, "--mode=chat", "Shared");
    let trunk = prompt(s, "-c", "Undone");
    s.run_with_input(&["-c"], "/rewind 1\n").exits(0);
    s.set(ENCRYPTION_KEY, KEY);
    let branch = prompt(s, "-c", "Instead");
    assert_ne!(trunk, branch);

    s.set(ENCRYPTION_KEY, OTHER_KEY);
    assert_has(&s.run(&["config", "encrypt", "--yes"]).exits(0).stderr, "under another key");
    assert_not_on_disk(s, "Undone");
    for (key, conversation) in [(OTHER_KEY, trunk), (KEY, branch)] {
        s.use_key(key);
        prompt(s, &conversation, "Go on");
        assert!(s.model.last_request().mentions("Shared"));
    }
}
