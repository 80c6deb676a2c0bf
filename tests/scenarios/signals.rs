//! `park for_signal`, and `chatcli signal` from any process.

use std::{fs, io::Write, process::Stdio};

use crate::{
    sandbox::{as_user, commit_project},
    story::*,
};

fn for_signal(name: &str) -> Step {
    calls("park", json!({"mode": "for_signal", "name": name}))
}

#[track_caller]
fn send(s: &Story, arguments: &[&str], reached: usize) {
    send_from(s, ".", arguments, reached);
}

#[track_caller]
fn send_from(s: &Story, folder: &str, arguments: &[&str], reached: usize) {
    fs::create_dir_all(s.path(folder)).expect("a folder");
    let mut command = s.command(&[&["signal"], arguments].concat());
    let output = Process::start(command.current_dir(s.path(folder))).finish().exits(0);
    assert_has(&output.stdout, &format!("reached {reached} task"));
}

fn kept(s: &Story) -> u32 {
    s.database().query_row("SELECT count(*) FROM signals", (), |row| row.get(0)).expect("a count")
}

#[test]
fn a_signal_wakes_a_live_task_with_its_data_last() {
    on_every_wire(|wire| {
        let s = story_on(wire, [for_signal("reviewed"), says("Done")]);
        let task = s.start_task(&["--access", "read", "--output", "json"]);
        task.wait_for_event("parked");
        send(&s, &["other"], 0);
        send(&s, &["reviewed", "--data", "-- ship it\noutcome: manual"], 1);
        task.finish().exits(0);
        s.assert_woke("for_signal", "signalled");
        assert!(s.last_result().ends_with("words or consent):\n-- ship it\noutcome: manual"));
        assert_lacks(&s.model.last_request().user_texts().concat(), "ship it");
    });
}

#[test]
fn it_needs_no_host_and_comes_once_and_in_order() {
    let s = story([for_signal("go"), for_signal("go"), for_signal("go"), for_signal("go")]);
    s.park(&[]);
    send(&s, &["go", "--data", "first"], 1);
    assert!(s.parked().is_empty());
    send(&s, &["go", "--data", "second"], 0);
    send(&s, &["go", "--data", "third"], 0);
    s.run(&["daemon", "--once"]).exits(0);
    let data: Vec<_> = s.results().iter().map(|it| it.lines().last().unwrap().to_owned()).collect();
    assert_eq!(data, ["first", "second", "third"]);
    assert_eq!(s.parked().len(), 1);
}

#[test]
fn one_since_the_prompt_is_not_missed_and_an_earlier_one_is_not_delivered() {
    for autosave in ["on", "off"] {
        let gate = Gate::default();
        let mut s = story([delay("1h"), for_signal("go").starts_after(&gate), for_signal("go")]);
        s.park(&[]);
        s.set("CHATCLI_AUTOSAVE", autosave);
        send(&s, &["go", "--data", "early"], 0);
        let task = s.start_task(&["--no-wait"]);
        gate.wait_until_reached();
        send_from(&s, "../other", &["go", "--data", "elsewhere"], 0);
        send(&s, &["go", "--data", "timely"], 0);
        gate.open();
        task.finish().exits(75);
        assert_eq!(s.results().len(), 1);
        assert!(s.last_result().ends_with("\ntimely"));
    }
}

#[test]
fn a_project_is_a_repository_with_its_folders_and_worktrees() {
    let s = story([]);
    commit_project(&s);
    as_user(
        &s,
        "git worktree add -q ../linked; git init -q ../other; git init -q nested; mkdir sub",
    );
    let park_in = |folder: &str, flags: &[&str]| {
        s.model.append([for_signal("go")]);
        let mut command = s.command(&[&["-p", "/coder Wait", "--no-wait"], flags].concat());
        Process::start(command.current_dir(s.path(folder))).finish().exits(75).stdout
    };
    let (token, _) = (park_in("../other", &[]), park_in("../other", &[]));
    for sender in [".", "sub", "../linked", ".git/hooks"] {
        for (folder, flags) in
            [(".", &[][..]), ("sub", &[]), ("../linked", &[]), (".", &["--worktree"])]
        {
            park_in(folder, flags);
        }
        send_from(&s, "nested", &["go"], 0);
        send_from(&s, "..", &["go"], 0);
        send_from(&s, sender, &["go"], 4);
    }
    send(&s, &["go", "--to", token.trim()], 1);
    park_in(".", &[]);
    send_from(&s, "..", &["go", "--all"], 2);
}

#[test]
fn a_task_outside_any_repository_hears_its_folders_but_no_repository_in_them() {
    let s = story([for_signal("go")]);
    s.park(&[]);
    as_user(&s, "git init -q repository");
    send_from(&s, "repository", &["go"], 0);
    send_from(&s, "folder", &["go"], 1);
}

#[test]
fn a_rewind_delivers_none_again() {
    let s = story([for_signal("go"), delay("1h"), says("Not yet"), for_signal("go"), says("Done")]);
    s.park(&[]);
    send(&s, &["go", "--data", "first"], 1);
    s.run(&["wait", "--no-wait"]).exits(75);
    s.run(&["-c", "-p", "Any news?", "--no-wait"]).exits(75);
    s.run_with_input(&["-c"], "/rewind 1\n").exits(0);
    s.run(&["resume", text(&s.parked()[0]["token"]), "--no-wait"]).exits(75);
    assert!(!s.model.last_request().mentions("Any news?"));
    send(&s, &["go", "--data", "second"], 1);
    s.run(&["wait"]).exits(0);
    assert!(s.last_result().ends_with("\nsecond"));
}

#[test]
fn a_signal_after_the_deadline_is_too_late() {
    let park = calls("park", json!({"mode": "for_signal", "name": "go", "deadline": "1h"}));
    let s = story([park, says("Gave up")]);
    let token = s.park(&[]);
    s.sql("UPDATE parks SET due_at = 1");
    send(&s, &["go"], 0);
    s.run(&["wait"]).exits(0);
    s.assert_woke("for_signal", "timeout");
    assert_has(&s.run(&["signal", "go", "--to", &token]).exits(1).stderr, "has finished");
}

#[test]
fn data_is_whole_up_to_the_limit_and_refused_without_reading_on() {
    let s = story([for_signal("go"), says("Done")]);
    s.park(&[]);
    let mut command = s.command(&["signal", "go", "--data", "-"]);
    let mut sender = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut endless = sender.stdin.take().unwrap();
    endless.write_all(&[b'x'; 65_537]).unwrap();
    assert_eq!(sender.wait().unwrap().code(), Some(2));
    s.run(&["signal", " "]).exits(2);
    let data = "é".repeat(32_768);
    s.run_with_input(&["signal", "go", "--data", "-"], data.clone()).exits(0);
    s.run(&["wait"]).exits(0);
    assert!(s.last_result().ends_with(&data));
}

#[test]
fn the_secrets_of_the_sender_and_of_the_task_are_hidden() {
    let mut s = story([for_signal("go"), says("Done")]);
    s.set("TASK_TOKEN", "known-to-the-task");
    s.park(&[]);
    s.unset("TASK_TOKEN");
    s.set("HOOK_TOKEN", "known-to-the-hook");
    send(&s, &["go", "--data", "known-to-the-task, known-to-the-hook, the rest"], 1);
    s.unset("HOOK_TOKEN");
    s.set("TASK_TOKEN", "known-to-the-task");
    s.run(&["wait"]).exits(0);
    assert_has(&s.last_result(), "the rest");
    assert_lacks(&s.last_result(), "known-to-the");
    assert_not_on_disk(&s, "known-to-the-hook");
}

#[test]
fn data_needs_the_key_and_a_bare_signal_does_not() {
    let mut s = story([for_signal("pterodactyl"), for_signal("pterodactyl"), says("Done")]);
    s.use_key(KEY);
    s.park(&[]);
    for key in ["", OTHER_KEY] {
        s.use_key(key);
        let refused = s.run(&["signal", "pterodactyl", "--data", "quetzalcoatlus"]).exits(1);
        assert_has(&refused.stderr, "not sent");
    }
    s.use_key("");
    send(&s, &["pterodactyl"], 1);
    s.use_key(KEY);
    send(&s, &["pterodactyl", "--data", "quetzalcoatlus"], 0);
    s.run(&["wait"]).exits(0);
    assert!(s.last_result().ends_with("quetzalcoatlus"));
    assert_not_on_disk(&s, "quetzalcoatlus");
    assert_not_on_disk(&s, "pterodactyl");
}

#[test]
fn a_plain_task_gets_encrypted_data_if_its_host_has_the_key_and_otherwise_a_note() {
    for (key_of_host, heard) in [(KEY, "quetzalcoatlus"), ("", "a key that this task lacks)")] {
        let mut s = story([delay("1h"), for_signal("go"), says("Done")]);
        let token = s.park(&[]);
        s.use_key(KEY);
        send(&s, &["go", "--data", "quetzalcoatlus"], 0);
        s.use_key(key_of_host);
        s.run(&["resume", &token]).exits(0);
        assert!(s.last_result().ends_with(heard), "{}", s.last_result());
        assert_not_on_disk(&s, "quetzalcoatlus");
    }
}

#[test]
fn old_signals_do_not_pile_up() {
    let s = story([delay("1h")]);
    send(&s, &["go"], 0);
    assert_eq!(kept(&s), 0);
    s.park(&[]);
    send(&s, &["old"], 0);
    s.sql("UPDATE signals SET sent_at = 0");
    send(&s, &["go"], 0);
    assert_eq!(kept(&s), 1);
    for _ in 0..11 {
        s.sql("INSERT INTO signals (name, sent_at) SELECT name, sent_at FROM signals");
    }
    send(&s, &["go"], 0);
    assert_eq!(kept(&s), 1000);
    s.run(&["stop", "--all"]).exits(0);
    send(&s, &["other"], 0);
    assert_eq!(kept(&s), 0);
}

#[test]
fn the_terminal_sends_one_to_its_own_task() {
    let s = story([for_signal("go"), says("Heard it")]);
    let terminal = Terminal::open(&s, &["/coder Wait"], 40, 100);
    terminal.wait_for("wait for the signal");
    terminal.wait_for_ending(">");
    terminal.send_line("/signal go --data 'from here'");
    terminal.wait_for("Heard it");
    assert!(s.last_result().ends_with("\nfrom here"));
}

#[test]
fn a_snapshot_carries_the_wait() {
    let first = story([for_signal("go")]);
    let token = first.park(&[]);
    let second = story([says("Done")]);
    second.write("park.json", first.read(first.home().join(format!("parked/{token}.json"))));
    second.run(&["resume", "--file", "park.json"]).exits(0);
    second.assert_woke("for_signal", "manual");
    assert_has(&second.last_result(), "the signal `go` did not come");
}

/// `.ci/run` asks for the tests of modules whose names end like this.
mod in_the_sandbox {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox"]
    fn a_command_cannot_send_one() {
        let attempt = format!("'{}' signal go --all; echo ended $?", env!("CARGO_BIN_EXE_chatcli"));
        let s = story([for_signal("go"), exec("bash script.sh"), says("Done")]);
        s.write("script.sh", attempt);
        s.park(&[]);
        s.task(&["--access", "project"]).exits(0);
        assert_has(&s.last_result(), "ended ");
        assert_eq!((s.parked().len(), kept(&s)), (1, 0), "{}", s.last_result());
    }
}
