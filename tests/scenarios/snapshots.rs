//! The portable copy of each open park.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use crate::story::*;

const FOREIGN: &str = "0123456789abcdef0123456789abcdef";

fn snapshot(s: &Story, token: &str) -> PathBuf {
    s.home().join(format!("parked/{token}.json"))
}

fn foreign() -> Value {
    json!({
        "version": 1, "token": FOREIGN, "created_at": "2020-01-01T00:00:00Z", "is_coder_mode": true,
        "history": [{"role": "user", "content": "Watch the build"}, {"role": "assistant", "content": "Waiting"}],
        "park": {"mode": "for_cmd", "command": "touch probed", "interval": 5_000_000_000_u64, "deadline": "2020-01-01T01:00:00Z"},
        "pending_user_directives": ["Then tag it"],
    })
}

#[test]
fn an_open_park_has_a_private_snapshot_in_the_go_format() {
    let s = story([delay("1h")]);
    let token = s.park(&[]);
    let path = snapshot(&s, &token);
    let saved: Value = serde_json::from_str(&s.read(&path)).unwrap();
    assert_eq!((&saved["version"], text(&saved["token"])), (&json!(1), &*token));
    assert_eq!(saved["is_coder_mode"], true);
    assert_eq!(saved["park"]["delay"], 3_600_000_000_000_u64);
    assert_eq!(saved["scheduler_job_id"], s.parked()[0]["job_id"]);
    assert_has(&saved["history"].to_string(), TASK);

    for (path, mode) in
        [(s.home(), 0o700), (s.home().join("state.db"), 0o600), (path.clone(), 0o600)]
    {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, mode, "{path:?}");
    }
    s.run(&["cancel-park", &token]).exits(0);
    assert!(!path.exists());
}

#[test]
fn the_park_folder_can_be_moved() {
    let mut s = story([delay("1h")]);
    let folder = s.path("../elsewhere");
    s.set("CHATCLI_PARK_DIR", &folder);
    assert!(folder.join(format!("{}.json", s.park(&[]))).exists());
}

#[test]
fn a_lost_snapshot_loses_nothing() {
    let s = story([delay("1h"), says("Done")]);
    let token = s.park(&[]);
    fs::remove_file(snapshot(&s, &token)).unwrap();
    assert_eq!(s.run(&["resume", &token]).exits(0).stdout, "Done\n");
}

#[test]
fn a_token_is_never_a_path() {
    let s = story([delay("1h")]);
    let outside = s.home().join("outside-the-folder.json");
    s.write(&outside, s.read(snapshot(&s, &s.park(&[]))));
    for command in ["resume", "cancel-park"] {
        assert_ne!(s.run(&[command, "../outside-the-folder"]).code, Some(0));
    }
    assert!(outside.exists());
}

#[test]
fn a_park_moves_to_another_machine() {
    let (laptop, server) = (story([delay("1h")]), story_on(Wire::Chat, [says("Done")]));
    let token = laptop.park(&[]);
    let file = snapshot(&laptop, &token);
    server.run(&["resume", "--file", file.to_str().unwrap()]).exits(0);
    assert!(server.model.last_request().mentions(TASK));
    assert!(server.model.last_request().mentions("outcome: manual"));
}

#[test]
fn a_foreign_snapshot_does_nothing_until_it_is_resumed() {
    let s = story([says("Done")]);
    s.write(snapshot(&s, FOREIGN), foreign().to_string());
    s.write(snapshot(&s, "broken-snapshot"), "{");
    for command in [&["wait"][..], &["parked", "prune"], &["parked", "gc", "1s"]] {
        s.run(command).exits(0);
    }
    assert_has(&s.run(&["parked"]).exits(0).stderr, "broken-snapshot");
    assert_eq!(s.parked()[0]["status"], "foreign");
    assert_eq!(s.model.request_count(), 0);

    s.run(&["resume", &FOREIGN[..8]]).exits(0);
    assert!(s.model.last_request().mentions("Watch the build"));
    assert!(s.model.last_request().mentions("Then tag it"));
    assert!(!s.exists("probed"));
}

#[test]
fn a_file_is_taken_over_once_with_the_flags_given() {
    let s = story([exec("touch one").and_calls("exec", json!({"cmd": "mkdir two"})), says("Done")]);
    s.write("job.json", foreign().to_string());
    let line = [
        "--allow", "touch", "resume", "--file", "job.json", "--allow", "mkdir", "--model", "other",
    ];
    let racers = [s.spawn(&line), s.spawn(&line)];
    racers.into_iter().for_each(|racer| drop(racer.finish().exits(0)));
    s.run(&line).exits(0);
    assert_eq!((s.model.request_count(), s.model.last_request().model()), (2, "other"));
    assert!(s.exists("one") && s.exists("two") && s.exists("job.json"));
}

#[test]
fn the_file_of_an_open_park_is_a_plain_resume() {
    let s = story([delay("1h"), says("Done")]);
    let token = s.park(&[]);
    assert_has(&s.run(&["resume", &token, "--yes"]).exits(2).stderr, "--yes");
    let resumed = s.run(&["resume", "--yes", "--file", snapshot(&s, &token).to_str().unwrap()]);
    assert_has(&resumed.exits(0).stderr, "keeps what its prompt gave it");
    s.assert_woke("delay", "manual");
    assert!(s.parked().is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn the_go_folder_is_only_read() {
    let mut s = story([]);
    let configuration = s.path("../configuration");
    s.set("XDG_CONFIG_HOME", &configuration);
    let file = configuration.join(format!("chatcli/parked/{FOREIGN}.json"));
    s.write(&file, foreign().to_string());
    assert_has(&s.run(&["parked"]).exits(0).stdout, "foreign");

    assert_has(&s.run(&["cancel-park", &FOREIGN[..8]]).exits(0).stdout, "cancelled");
    s.run(&["parked", "gc", "0s"]).exits(0);
    assert!(s.parked().is_empty());
    assert_has(&s.run(&["resume", FOREIGN]).exits(1).stderr, "was cancelled");
    assert_eq!(s.read(&file), foreign().to_string());
}

#[test]
fn the_terminal_takes_one_over_with_its_own_orders() {
    let s = story([exec("touch made"), says("Done")]);
    s.write(snapshot(&s, FOREIGN), foreign().to_string());
    let input = format!("/resume {FOREIGN} -m hurry\n");
    s.run_with_input(&["--yes", "--model", "other"], input).exits(0);
    assert!(s.model.last_request().mentions("hurry") && s.exists("made"));
    assert_eq!(s.model.last_request().model(), "other");
}

#[test]
fn a_bad_snapshot_is_refused_with_its_cause() {
    let s = story([]);
    for (key, value, cause) in [
        ("version", json!(7), "version 7"),
        ("token", json!("../../escape"), "`token`"),
        ("token", json!(".hidden-token"), "`token`"),
        ("park", json!({"mode": "dream"}), "`park.mode`"),
        ("history", json!([{"role": "narrator"}]), "`role`"),
        ("history", json!(null), "`history`"),
        ("created_at", json!("yesterday"), "`created_at`"),
    ] {
        let mut bad = foreign();
        bad[key] = value;
        s.write(snapshot(&s, FOREIGN), bad.to_string());
        assert_has(&s.run(&["resume", &FOREIGN[..8]]).exits(1).stderr, cause);
        assert_eq!(s.read(snapshot(&s, FOREIGN)), bad.to_string());
    }
}

#[test]
fn with_autosave_off_a_taken_over_task_leaves_the_disk() {
    let mut s = story([says("Done")]);
    s.set("CHATCLI_AUTOSAVE", "off");
    s.write(snapshot(&s, FOREIGN), foreign().to_string());
    assert_eq!(s.run(&["resume", FOREIGN]).exits(0).stdout, "Done\n");
    assert_lacks(&s.run(&["session", "recent"]).exits(0).stdout, "Watch the build");
}

#[test]
fn a_snapshot_too_large_to_read_is_announced_at_the_park() {
    for (length, is_too_large) in [(20_000, false), (100_000, true)] {
        let mut s = story([delay("1h"), says("Done")]);
        s.set("HISTORY_MAX_SIZE", "50KB");
        let parked = s.run(&["--no-wait", "-p", &format!("/coder {}", "x".repeat(length))]);
        let parked = parked.exits(75);
        assert_eq!(parked.stderr.contains("over 50 KiB (HISTORY_MAX_SIZE)"), is_too_large);

        let (file, other_home) = (snapshot(&s, parked.stdout.trim()), s.path("../other"));
        s.set("CHATCLI_HOME", other_home);
        if is_too_large {
            s.set("HISTORY_MAX_SIZE", "200KB");
        }
        s.run(&["resume", "--file", file.to_str().unwrap()]).exits(0);
    }
}
