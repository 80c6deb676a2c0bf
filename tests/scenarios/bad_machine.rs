//! Folders that refuse, a locked journal, a clock that jumps, and too few file descriptors.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use crate::story::*;

/// In the journal's unit. To move every stored time ahead is to set the clock back.
const DAY: i64 = 86_400 * 1_000_000_000;

/// Root ignores modes, unless it gives up the right to.
#[track_caller]
fn run_with_mode(s: &Story, path: &Path, mode: u32, arguments: &[&str]) -> Finished {
    let line = match rustix::process::geteuid().is_root() {
        true => r#"exec setpriv --inh-caps=-all --bounding-set=-all "$@""#,
        false => r#"exec "$@""#,
    };
    let former = fs::metadata(path).expect("a file").permissions();
    fs::set_permissions(path, Permissions::from_mode(mode)).expect("a file of ours");
    let finished = s.spawn_in_shell(line, arguments).finish();
    fs::set_permissions(path, former).expect("a file of ours");
    finished
}

#[track_caller]
fn assert_still_parked(s: &Story) {
    assert_eq!(s.run(&["status"]).exits(0).stderr, "", "the journal was set aside");
    assert_eq!(s.parked()[0]["status"], "queued");
}

#[test]
fn a_home_that_refuses_is_named_and_is_not_taken_for_damage() {
    let s = story([delay("1h")]);
    s.park(&[]);
    for (path, mode) in [(s.home(), 0o500), (s.home().join("state.db"), 0)] {
        assert_has(&run_with_mode(&s, &path, mode, &["-p", "Hi"]).exits(1).stderr, "CHATCLI_HOME");
        assert_still_parked(&s);
    }
}

#[test]
fn a_folder_that_refuses_a_session_is_told_with_a_hint_that_works() {
    let s = story([says("One"), says("Two")]);
    let told = run_with_mode(&s, &s.project(), 0o500, &["--session", "work", "-p", TASK]);
    let told = told.exits(1).stderr;
    assert_has(&told, ".chatcli_session_work.json: Permission denied");
    assert_has(&told, "--continue=");
    assert_lacks(&told, "draft");
    assert_lacks(&told, "session fork");
    s.run(&["-c", "-p", "Again"]).exits(0);
    assert_has(&s.read(".chatcli_session_work.json"), TASK);
}

#[test]
fn a_locked_journal_is_waited_for() {
    let s = story([delay("1h"), says("Done")]);
    s.park(&[]);
    let other = s.database();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let task = s.start_task(&[]);
    wait_until("the host to start", || s.home().join("hosts").read_dir().unwrap().count() > 0);
    assert_still_parked(&s);
    assert_eq!(s.model.request_count(), 1);
    drop(other);
    assert_eq!(task.finish().exits(0).stdout, "Done\n");
}

#[test]
fn with_too_few_file_descriptors_it_fails_in_words_and_loses_nothing() {
    let s = Story::new(
        Wire::Anthropic,
        Mock::answering(|request| match request.tool_results().is_empty() {
            true if request.mentions(TASK) => delay("1h"),
            true => exec("echo ran"),
            false => says("Done"),
        }),
    );
    s.park(&[]);
    let has_worked = (4..64).any(|most| {
        let line = format!(r#"ulimit -n {most}; exec "$@""#);
        let run = s.spawn_in_shell(&line, &["--yes", "-p", "/coder Run it"]).finish();
        assert!(
            run.code == Some(0) || run.code < Some(3) && run.stderr.contains("error: "),
            "{most}: {run}"
        );
        run.code == Some(0) && s.last_result().contains("ran")
    });
    assert!(has_worked);
    assert_still_parked(&s);
}

#[test]
fn after_the_clock_goes_back_the_latest_conversation_is_still_continued() {
    let s = story([says("Older"), says("Newer"), says("Done")]);
    s.run(&["-p", "One"]).exits(0);
    s.sql(&format!("UPDATE conversations SET updated_at = updated_at + {DAY}"));
    s.run(&["-p", "Two"]).exits(0);
    s.run(&["-c", "-p", "Three"]).exits(0);
    assert_eq!(s.model.last_request().assistant_texts(), ["Newer"]);
}

#[test]
fn after_the_clock_goes_back_a_poll_goes_on() {
    let site = Site::new(503, "");
    let s = story([for_url(&site), says("Done")]);
    let host = s.start_task(&["--yes"]);
    site.wait_for_hits(1);
    wait_until("the probe to be recorded", || {
        s.sql(&format!(
            "UPDATE parks SET due_at = due_at + {DAY}, planned_at = planned_at + {DAY}
             WHERE probes > 0 AND NOT probing"
        )) == 1
    });
    site.answer(200, "");
    assert_eq!(host.finish().exits(0).stdout, "Done\n");
}

#[test]
fn a_name_too_long_for_a_file_is_refused_with_the_reason() {
    let s = story([says("Done")]);
    let refusal = s.run(&["--session", &"é".repeat(128), "-p", "Hi"]).exits(2).stderr;
    assert_has(&refusal, "takes 256 bytes, and a file's name has room for only 233");
    s.run(&["--session", &format!("{}x", "é".repeat(116)), "-p", "Hi"]).exits(0);
}

#[test]
fn lone_carriage_returns_end_lines() {
    let mut s = story([says("Done")]);
    s.unset("ANTHROPIC_API_KEY");
    s.write(s.home().join(".env"), format!("# Keys\rANTHROPIC_API_KEY={API_KEY}\rOTHER=1\r"));
    s.write(s.home().join("memories.md"), "# Notes\r- tea\r- coffee\r");
    s.run(&["memory", "forget", "1"]).exits(0);
    assert_eq!(s.read(s.home().join("memories.md")), "# Notes\n- coffee\n");
    s.task(&[]).exits(0);
}
