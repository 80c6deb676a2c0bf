//! The portable copy of each open park.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use crate::story::*;

const FOREIGN: &str = "00112233445566778899aabbccddeeff";

fn snapshot(s: &Story, token: &str) -> PathBuf {
    s.home().join(format!("parked/{token}.json"))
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
    let foreign = json!({
        "version": 1, "token": FOREIGN, "created_at": "2020-01-01T00:00:00Z", "is_coder_mode": true,
        "history": [{"role": "user", "content": "Watch the build"}, {"role": "assistant", "content": "Waiting"}],
        "park": {"mode": "for_cmd", "command": "touch probed", "interval": 5_000_000_000_u64, "deadline": "2020-01-01T01:00:00Z"},
        "pending_user_directives": ["Then tag it"],
    });
    s.write(snapshot(&s, FOREIGN), foreign.to_string());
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
fn a_token_is_never_a_path() {
    let s = story([delay("1h")]);
    let outside = s.home().join("outside-the-folder.json");
    s.write(&outside, s.read(snapshot(&s, &s.park(&[]))));
    for command in ["resume", "cancel-park"] {
        assert_ne!(s.run(&[command, "../outside-the-folder"]).code, Some(0));
    }
    assert!(outside.exists());
}
