//! The portable copy of each open park.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use crate::story::*;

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
fn a_token_is_never_a_path() {
    let s = story([delay("1h")]);
    let outside = s.home().join("outside-the-folder.json");
    s.write(&outside, s.read(snapshot(&s, &s.park(&[]))));
    for command in ["resume", "cancel-park"] {
        assert_ne!(s.run(&[command, "../outside-the-folder"]).code, Some(0));
    }
    assert!(outside.exists());
}
