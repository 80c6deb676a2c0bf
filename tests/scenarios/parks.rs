//! Listing, resuming and cancelling parks, and their audit trail.

use std::fs;

use crate::story::*;

#[test]
fn a_park_is_listed_with_all_that_a_script_needs() {
    let s = story([calls("park", json!({"mode": "delay", "duration": "1h", "note": "lunch"}))]);
    let token = s.park(&[]);
    assert!(token.len() == 32 && token.bytes().all(|byte| byte.is_ascii_hexdigit()), "{token}");

    let park = &s.parked()[0];
    for (field, value) in
        [("token", &*token), ("mode", "delay"), ("note", "lunch"), ("status", "queued")]
    {
        assert_eq!(park[field], value);
    }
    assert_eq!(park["directory"], json!(s.project()));
    for field in ["description", "job_id", "conversation"] {
        assert!(!park[field].is_null(), "no {field}");
    }
    let time = |field| text(&park[field]).parse::<jiff::Timestamp>().unwrap();
    assert!((59..=60).contains(&time("resume_at").duration_since(time("created_at")).as_mins()));

    let list = s.run(&["parked"]).exits(0).stdout;
    assert_has(&list, &token[..8]);
    assert_has(&list, "lunch");
}

#[test]
fn resume_from_another_shell_wakes_the_process_that_waits() {
    let s = story([delay("1h"), says("Done")]);
    let run = s.start_task(&[]);
    run.wait_for_stderr("resumes");
    let token = text(&s.parked()[0]["token"])[..8].to_owned();
    assert!(run.wait_for_stderr(&token).starts_with("parked"));

    s.run(&["resume", &token, "--message", "QA signed off"]).exits(0);
    assert_eq!(run.finish().exits(0).stdout, "Done\n");
    s.assert_woke("delay", "manual");
    assert!(s.model.last_request().mentions("QA signed off"));
}

#[test]
fn a_wake_runs_in_its_own_directory_and_model() {
    let mut s = story([delay("1h"), exec("touch here"), says("Done")]);
    let token = s.park(&["--yes", "--model", "first-model"]);
    s.set("CHATCLI_MODEL", "other-model");
    Process::start(s.command(&["resume", &token]).current_dir(s.home())).finish().exits(0);
    assert!(s.exists("here"));
    assert_eq!(s.model.last_request().model(), "first-model");
}

#[test]
fn a_conversation_whose_directory_is_gone_stops_with_that_reason() {
    let s = story([delay("1h"), exec("touch here"), says("Done")]);
    let token = s.park(&["--yes"]);
    fs::remove_dir(s.project()).unwrap();
    let run = Process::start(s.command(&["resume", &token]).current_dir(s.home()));
    assert_has(&run.finish().exits(1).stderr, s.project().to_str().unwrap());
    assert!(!s.exists(s.home().join("here")));
}

#[test]
fn a_new_prompt_leaves_other_parks_alone() {
    let s = story([delay("300ms"), says("Hello")]);
    s.park(&[]);
    s.run(&["-p", "Something else"]).exits(0);
    assert_eq!((s.parked().len(), s.model.request_count()), (1, 2));
}

#[test]
fn cancelling_costs_no_model_call_and_can_be_repeated() {
    let s = story([delay("1h"), says("Understood")]);
    let token = s.park(&[]);
    s.run(&["cancel-park", &token[..6]]).exits(0);
    s.run(&["cancel-park", &token]).exits(0);
    s.run(&["wait"]).exits(0);
    assert_eq!((s.parked().len(), s.model.request_count()), (0, 1));

    s.run(&["-c", "-p", "Never mind"]).exits(0);
    s.assert_woke("delay", "cancelled");
}

#[test]
fn cancelling_stops_a_running_probe_and_its_host() {
    let s = story([for_cmd(HANG)]);
    let run = s.start_task(&["--yes"]);
    let probe = s.pid_in("pid");
    s.run(&["cancel-park", text(&s.parked()[0]["token"])]).exits(0);
    assert!(run.finish().code.is_some());
    wait_until_gone(probe);
    assert_eq!(s.model.request_count(), 1);
}

#[test]
fn a_typed_message_needs_no_quotes() {
    let s = story([delay("1h"), says("Done")]);
    let token = s.park(&[]);
    s.run_with_input(&[], format!("/resume {token} --message go on now\n")).exits(0);
    assert!(s.model.last_request().mentions("go on now"));
}

#[test]
fn an_unknown_token_is_an_error_that_names_it() {
    let s = story([]);
    for command in ["resume", "cancel-park"] {
        let refusal = s.run(&[command, "deadbeef"]);
        assert!(matches!(refusal.code, Some(1 | 2)), "{refusal}");
        assert_has(&refusal.stderr, "deadbeef");
    }
}

#[test]
fn gc_cancels_and_names_only_the_old_parks() {
    let s = story([delay("1h")]);
    let token = s.park(&[]);
    s.run(&["parked", "gc", "1d"]).exits(0);
    assert_eq!(s.parked().len(), 1);
    assert_has(&s.run(&["parked", "gc", "1ms"]).exits(0).stdout, &token[..8]);
    assert!(s.parked().is_empty());
}

#[test]
fn the_audit_trail_outlives_the_park() {
    let s = story([for_cmd("test -d ."), says("Done")]);
    let parked = s.task(&["--yes", "--output", "json"]).exits(0).event("parked");
    let job = text(&parked["job_id"]);
    s.run(&["parked", "prune"]).exits(0);

    assert_has(&s.run(&["jobs"]).exits(0).stdout, "completed");
    let shown = s.run(&["jobs", "show", job]).exits(0).stdout;
    assert_has(&shown, "park_poll");
    assert_has(&shown, "test -d .");
    let log = s.run(&["jobs", "logs", job]).exits(0).stdout;
    assert_has(&log, "--yes");
    assert_has(&log, "matched");
}

#[test]
fn a_job_can_be_cancelled_by_its_id() {
    let s = story([delay("1h")]);
    s.park(&[]);
    let park = &s.parked()[0];
    s.run(&["jobs", "cancel", text(&park["job_id"])]).exits(0);
    assert!(s.parked().is_empty());
    assert_has(&s.run(&["jobs", "show", text(&park["job_id"])]).exits(0).stdout, "cancelled");
}
