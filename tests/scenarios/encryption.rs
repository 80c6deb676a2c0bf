//! With a key nothing that was said is on disk in the clear, and `config encrypt` converts the past.

use std::fs;

use crate::story::*;

const MARKER: &str = "quetzalcoatlus";
const ENCRYPT: &[&str] = &["config", "encrypt", "--yes"];

/// Sends the marker through everything that is stored, and ends in a park that has probed once.
fn talkative() -> Story {
    let echo = format!("echo {MARKER}");
    story([
        calls("read", json!({"file": "notes.txt"})),
        calls("write", json!({"file": "notes.txt", "content": MARKER.repeat(900)})),
        exec("cat notes.txt; rm notes.txt"),
        says(format!("I saw {MARKER}")),
        poll(json!({"mode": "for_cmd", "cmd": format!("{echo}; false"), "note": MARKER})),
        says("Done"),
    ])
}

/// In a terminal, because piped lines stay out of the input history.
fn type_line(s: &Story, line: &str, answer: &str) {
    let mut terminal = Terminal::open(s, &["--yes"], 50, 100);
    terminal.wait_for_ending(">");
    terminal.send_line(line);
    terminal.wait_for(answer);
    terminal.wait_for_ending(">");
    terminal.send("\x04");
    terminal.finish();
}

/// Gives the process, which still waits, and the park's token.
fn say_it_all(s: &Story) -> (Process, String) {
    s.write("notes.txt", MARKER);
    s.run(&["memory", "save", MARKER]).exits(0);
    s.run(&["context", "create", "notes", "notes.txt"]).exits(0);
    type_line(s, &format!("/coder Study {MARKER}"), "I saw");
    s.run_with_input(&["-c"], "/session save study\n").exits(0);
    let waiting = s.spawn(&["-c", "--yes", "-p", &format!("Wait for {MARKER}")]);
    wait_until("a probe", || s.parked().first().is_some_and(|park| park["probes"] != 0));
    (waiting, text(&s.parked()[0]["token"]).to_owned())
}

#[track_caller]
fn assert_all_is_remembered(s: &Story, token: &str) {
    assert_eq!(s.parked()[0]["note"], MARKER);
    assert_has(&s.run(&["session", "show", "study"]).exits(0).stdout, MARKER);
    assert_has(&s.run(&["memory", "list"]).exits(0).stdout, MARKER);
    assert_has(&s.run(&["context", "show", "notes"]).exits(0).stdout, "notes.txt");
    assert_has(&s.run(&["jobs", "logs", token]).exits(0).stdout, "probe: ");
    s.run(&["resume", token]).exits(0);
    assert_has(&s.last_result(), MARKER);
    assert!(s.model.last_request().mentions(&format!("Study {MARKER}")));
    assert_not_on_disk(s, MARKER);
}

#[test]
fn with_a_key_nothing_is_written_in_the_clear() {
    let mut s = talkative();
    s.set(ENCRYPTION_KEY, KEY);
    s.set("PROJECT", MARKER);
    let (waiting, token) = say_it_all(&s);
    assert_not_on_disk(&s, MARKER);
    assert_not_on_disk(&s, KEY);
    let snapshot = fs::read(s.home().join(format!("parked/{token}.json"))).unwrap();
    assert!(snapshot.starts_with(b"CHATCLI_ENC_v2\n"));
    waiting.kill();
    assert_all_is_remembered(&s, &token);
}

#[test]
fn config_encrypt_converts_a_plain_home_once_it_is_alone() {
    let mut s = talkative();
    let (waiting, token) = say_it_all(&s);
    let foreign = ["sessions/old.json", "parked/0123456789abcdef.json"].map(|go| s.home().join(go));
    foreign.iter().for_each(|file| s.write(file, "[]"));
    assert_has(&s.run(ENCRYPT).exits(2).stderr, "openssl rand -base64 32");

    s.set(ENCRYPTION_KEY, KEY);
    assert_has(&s.run(ENCRYPT).exits(1).stderr, &format!("(process {})", waiting.id()));
    waiting.kill();
    assert_has(&s.run_with_input(&["config", "encrypt"], "y\n").exits(2).stderr, "--yes");
    assert_has(&s.read(s.home().join(".chatcli_history")), MARKER);

    let session = s.path(".chatcli_session_study.json");
    let age = || fs::metadata(&session).unwrap().modified().unwrap();
    let saved_at = age();

    assert_has(&s.run(ENCRYPT).exits(0).stdout, "other directories");
    assert_eq!(age(), saved_at);
    assert_not_on_disk(&s, MARKER);
    assert_has(&s.run(ENCRYPT).exits(0).stdout, "0 records in the journal and 0 files");
    foreign.iter().for_each(|file| assert_eq!(s.read(file), "[]"));
    assert_all_is_remembered(&s, &token);
}

#[test]
fn config_encrypt_asks_first() {
    let mut s = story([says("Hello")]);
    s.run(&["-p", MARKER]).exits(0);
    s.set(ENCRYPTION_KEY, KEY);
    for (answer, outcome) in [("", "nothing was encrypted"), ("y", "records in the journal")] {
        let mut terminal = Terminal::open(&s, &["config", "encrypt"], 24, 100);
        terminal.wait_for("Encrypt? [y/N]");
        terminal.send_line(answer);
        terminal.wait_for(outcome);
        terminal.finish();
    }
    assert_not_on_disk(&s, MARKER);
}

#[test]
fn an_empty_key_stops_the_start_with_nothing_written() {
    let mut s = story([]);
    s.set(ENCRYPTION_KEY, "");
    assert_has(&s.task(&[]).exits(2).stderr, "set but empty");
    assert!(!s.home().exists());
    s.unset(ENCRYPTION_KEY);
    s.write(s.home().join(".env"), "CHATCLI_ENCRYPTION_KEY=\n");
    s.task(&[]).exits(2);
    assert!(!s.exists(s.home().join("state.db")));
}

#[test]
fn typed_lines_are_recalled_under_their_own_key_and_kept_under_another() {
    let mut s = story([]);
    for (key, line) in [("", "/jobs list"), (KEY, "/jobs"), (OTHER_KEY, "/jobs  list")] {
        s.use_key(key);
        type_line(&s, line, "no jobs");
    }
    let path = s.home().join(".chatcli_history");
    let recalled = |key| {
        let journal = store::Journal::open(&s.home(), store::Key::from_base64(key)).unwrap();
        journal.files().input_history(&path, u64::MAX).recent().unwrap()
    };
    assert_eq!(s.read(&path).lines().count(), 3);
    assert_eq!(recalled(""), ["/jobs list"]);
    assert_eq!(recalled(KEY), ["/jobs list", "/jobs"]);
    s.run(ENCRYPT).exits(0);
    assert_eq!(recalled(KEY), ["/jobs"]);
    assert_eq!(recalled(OTHER_KEY), ["/jobs list", "/jobs  list"]);
}

#[test]
fn the_key_may_be_in_the_homes_env_file_but_not_in_a_projects() {
    let s = story([says("Hello")]);
    s.write(".env", format!("{ENCRYPTION_KEY}=short\n"));
    s.write(s.home().join(".env"), format!("{ENCRYPTION_KEY}={KEY}\n"));
    s.run(&["-p", MARKER]).exits(0);
    assert_not_on_disk(&s, MARKER);
}

#[test]
fn a_bad_key_stops_the_start_and_is_not_shown() {
    for bad in ["hunter2", &KEY[4..], &"ab".repeat(32)] {
        let mut s = story([]);
        s.set(ENCRYPTION_KEY, bad);
        let stderr = s.run(&["-p", "Hello"]).exits(2).stderr;
        assert_has(&stderr, "openssl rand -base64 32");
        assert_lacks(&stderr, bad);
        assert!(!s.home().exists());
    }
}
