//! Old sessions and conversations go to a trash, and come back from it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use crate::story::*;

const TTL: &str = "CHATCLI_SESSION_TTL";
const KEY: &str = "CHATCLI_ENCRYPTION_KEY";
const SESSION: &str = r#"[{"role": "user", "content": "long ago"}]"#;

fn file(name: &str) -> String {
    format!(".chatcli_session_{name}.json")
}

fn age(s: &Story, path: impl AsRef<Path>, days: u64) {
    let then = SystemTime::now() - Duration::from_hours(24 * days);
    File::open(s.path(path)).and_then(|file| file.set_modified(then)).expect("an older file");
}

fn plant(s: &Story, path: impl AsRef<Path>, days: u64) {
    s.write(&path, SESSION);
    age(s, path, days);
}

/// Starts a conversation, says nothing, and gives stderr.
fn start(s: &Story, flags: &[&str]) -> String {
    s.run_with_input(flags, "").exits(0).stderr
}

fn trash(s: &Story) -> Vec<PathBuf> {
    let trash = s.home().join("session-trash");
    s.files().into_iter().filter(|path| path.starts_with(&trash)).collect()
}

#[test]
fn an_old_session_expires_and_comes_back_to_stay() {
    let s = story([says("Hello")]);
    let of_go = s.home().join("sessions/theirs.json");
    plant(&s, file("old"), 91);
    plant(&s, file("young"), 89);
    plant(&s, &of_go, 500);
    assert_has(&s.run(&["-p", "Hi"]).exits(0).stderr, "expired: session old;");
    assert!(!s.exists(file("old")) && s.exists(file("young")) && s.exists(of_go));
    assert_has(&s.run(&["session", "restore"]).exits(0).stdout, "old");

    s.write(file("old"), "[]");
    assert_has(&s.run(&["session", "restore", "old"]).exits(1).stderr, "in the way");
    assert_eq!(s.read(file("old")), "[]");
    fs::remove_file(s.path(file("old"))).expect("a removal");
    s.run(&["session", "restore", "old"]).exits(0);
    assert_lacks(&start(&s, &[]), "expired");
    assert_eq!(s.read(file("old")), SESSION);
    assert!(trash(&s).is_empty());
}

#[test]
fn the_time_to_live_is_days_or_a_duration_and_a_wrong_one_expires_nothing() {
    for (ttl, stays, warns) in [
        ("30", true, false),
        ("5", false, false),
        ("5D", false, false),
        ("48h", false, false),
        ("0", true, false),
        ("-5", true, true),
        ("soon", true, true),
    ] {
        let mut s = story([]);
        plant(&s, file("a"), 10);
        s.set(TTL, ttl);
        let warned = start(&s, &[]).contains(TTL);
        assert_eq!((s.exists(file("a")), warned), (stays, warns), "{ttl}");
    }
}

#[test]
fn a_conversation_expires_unless_it_is_the_one_being_opened() {
    let mut s = story(["A", "B"].map(says));
    s.run(&["-p", "Remember me"]).exits(0);
    s.set(TTL, "1ns");
    assert_lacks(&start(&s, &["-c"]), "expired");
    let told = start(&s, &[]);
    let id = &told.split_once("expired: conversation ").expect("a line about it").1[..8];
    s.unset(TTL);
    s.run(&["-c", "-p", "Hi"]).exits(2);
    s.run(&["session", "restore", id]).exits(0);
    s.run(&["-c", "-p", "Hi"]).exits(0);
    assert!(s.model.last_request().mentions("Remember me"));
}

#[test]
fn what_is_being_opened_parked_or_at_work_is_spared() {
    let gate = Gate::default();
    let mut s = story([delay("1h"), says("Slow").starts_after(&gate), says("Hello")]);
    s.park(&["--session", "parked"]);
    let at_work = s.start_task(&[]);
    gate.wait_until_reached();
    plant(&s, file("opened"), 100);
    s.set(TTL, "1ns");
    assert_lacks(&s.run(&["--session", "opened", "-p", "Hi"]).exits(0).stderr, "expired");
    assert!(s.exists(file("parked")) && s.model.last_request().mentions("long ago"));
    gate.open();
    at_work.finish().exits(0);
}

#[test]
fn the_trash_is_encrypted_and_what_is_locked_is_spared() {
    let mut s = story([says("Hello")]);
    s.set(KEY, format!("{}=", "A".repeat(43)));
    plant(&s, file("plain"), 100);
    s.run(&["--session", "sealed", "-p", "Hi"]).exits(0);
    assert!(fs::read(&trash(&s)[0]).expect("a copy").starts_with(b"CHATCLI_ENC_v2\n"));
    s.unset(KEY);
    s.set(TTL, "1ns");
    assert_lacks(&start(&s, &[]), "expire");
    assert!(s.exists(file("sealed")));
    assert_has(&s.run(&["session", "restore"]).exits(0).stdout, "session (locked)");
    assert_has(&s.run(&["session", "restore", "plain"]).exits(1).stderr, KEY);
}

#[test]
fn under_a_ttl_of_the_users_the_trash_keeps_a_session_for_thirty_days() {
    let mut s = story([]);
    s.set(TTL, "90d");
    let copies = [29, 31].map(|days| {
        let then = jiff::Timestamp::now() - Duration::from_hours(24 * days);
        s.home().join(format!("session-trash/elsewhere/{}-a.json", then.as_millisecond()))
    });
    copies.iter().for_each(|copy| s.write(copy, SESSION));
    start(&s, &[]);
    assert_eq!(trash(&s), copies[..1]);
}

#[test]
fn config_encrypt_covers_the_trash() {
    let mut s = story([]);
    plant(&s, file("old"), 100);
    start(&s, &[]);
    s.set(KEY, format!("{}=", "A".repeat(43)));
    s.run(&["config", "encrypt", "--yes"]).exits(0);
    assert!(fs::read(&trash(&s)[0]).expect("a copy").starts_with(b"CHATCLI_ENC_v2\n"));
    s.run(&["session", "restore", "old"]).exits(0);
    assert_has(&s.run(&["session", "show", "old"]).exits(0).stdout, "long ago");
}

#[test]
fn a_new_conversation_in_an_open_terminal_expires_sessions_too() {
    let s = story([says("Hello")]);
    let terminal = Terminal::open(&s, &[], 40, 100);
    terminal.send_line("Hi");
    terminal.wait_for("Hello");
    plant(&s, file("old"), 91);
    terminal.send_line("/session new");
    terminal.wait_for("expired: session old;");
}

#[test]
fn only_a_ttl_of_the_users_or_a_command_empties_the_trash() {
    let s = story([says("Hello")]);
    s.run(&["-p", "Hi"]).exits(0);
    s.sql("UPDATE conversations SET updated_at = 1");
    plant(&s, file("old"), 120);
    start(&s, &[]);
    let [copy] = &trash(&s)[..] else { panic!("not one session in the trash") };
    fs::rename(copy, copy.with_file_name("1000-old.json")).expect("an older copy");
    assert_eq!(s.sql("UPDATE conversations SET trashed_at = 1 WHERE trashed_at > 1"), 1);

    start(&s, &[]);
    assert_eq!(s.run(&["session", "restore"]).exits(0).stdout.lines().count(), 3);
    assert_has(&s.run(&["session", "empty-trash"]).exits(0).stdout, "removed 2 items");
    assert_has(&s.run(&["session", "restore"]).exits(0).stdout, "nothing");
}

#[test]
fn a_session_that_git_tracks_stays() {
    let s = story([]);
    plant(&s, file("tracked"), 120);
    plant(&s, file("untracked"), 120);
    let track = format!("git init -q && git add {}", file("tracked"));
    s.spawn_in_shell(&track, &[]).finish().exits(0);
    start(&s, &[]);
    assert!(s.exists(file("tracked")) && !s.exists(file("untracked")));
}
