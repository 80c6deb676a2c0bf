//! Ordinary life leaves no task stuck, and misleads neither the model nor the user.

use std::{
    fs,
    os::unix::{fs::symlink, net::UnixListener},
};

use crate::{
    daemon::daemon,
    detached::{resume_the_park, status, wait_for_status},
    story::*,
};

const BINARY: &str = env!("CARGO_BIN_EXE_chatcli");

#[track_caller]
fn shell(s: &Story, line: &str) {
    s.spawn_in_shell(line, &[]).finish().exits(0);
}

#[track_caller]
fn run_in(s: &Story, folder: &str, arguments: &[&str]) -> Finished {
    fs::create_dir_all(s.path(folder)).expect("a folder");
    Process::start(s.command(arguments).current_dir(s.path(folder))).finish()
}

fn terminal(s: &Story, flags: &[&str]) -> Terminal {
    let t = Terminal::open(s, flags, 50, 120);
    t.wait_for_ending(">");
    t
}

#[track_caller]
fn enter(t: &Terminal, line: &str, answer: &str) {
    t.send_line(line);
    t.wait_for(answer);
    t.wait_for_ending(">");
}

#[test]
fn a_notice_that_a_crash_cut_off_comes_from_the_next_daemon() {
    let outage = http_error(401, json!({"error": {"message": "no"}}));
    for (step, kind) in
        [(says("Done"), "done"), (exec("true"), "approval_needed"), (outage, "error")]
    {
        let mut s = story([delay("1ms"), step]);
        s.set("CHATCLI_NOTIFY_CMD", "test -e began || { touch began; sleep 600; }; cat >> told");
        s.park(&[]);
        let first = daemon(&s);
        wait_until("the notice to begin", || s.exists("began"));
        first.kill();
        s.run(&["daemon", "--once"]).exits(0);
        s.run(&["daemon", "--once"]).exits(0);
        let told: Value = serde_json::from_str(&s.read("told")).expect("one notice");
        assert_eq!(told["type"], kind);
    }
}

#[test]
fn a_missing_folder_is_one_missed_probe() {
    let s = story([for_cmd("test -e ready"), says("Done")]);
    let token = s.park(&["--yes"]);
    fs::remove_dir(s.project()).unwrap();
    s.sql("UPDATE parks SET due_at = 0");
    let run_outside = |arguments: &[&str]| {
        Process::start(s.command(arguments).current_dir(s.home())).finish().exits(0)
    };
    run_outside(&["daemon", "--once"]);
    assert_has(&run_outside(&["jobs", "logs", &token]).stdout, "is gone");
    s.write("ready", "");
    s.sql("UPDATE parks SET due_at = 0");
    s.run(&["wait"]).exits(0);
    s.assert_woke("for_cmd", "matched");
}

#[test]
fn a_task_goes_on_detached_in_a_folder_that_was_made_again() {
    let s = story([delay("1h"), exec("touch made"), says("Done")]);
    let mut t = terminal(&s, &["--yes"]);
    enter(&t, "/coder Go", "parked");
    fs::remove_dir(s.project()).unwrap();
    fs::create_dir(s.project()).unwrap();
    t.close_window();
    wait_for_status(&s, "parked", Some("detached"));
    resume_the_park(&s);
    wait_until("the command", || s.exists("made"));
}

#[test]
fn a_daemon_serves_on_until_its_new_program_can_start() {
    let s = story([delay("1h"), says("Done")]);
    s.park(&[]);
    let daemon = s.spawn_in_shell(r#"cp "$1" chatcli && exec ./chatcli daemon"#, &[]);
    daemon.wait_for_stderr("took over");
    shell(
        &s,
        "rm chatcli; printf '#!/bin/sh\\ntouch tried; exit 1\\n' > chatcli; chmod +x chatcli",
    );
    wait_until("the broken program to be tried", || s.exists("tried"));
    resume_the_park(&s);
    daemon.wait_for_stderr("finished");
    shell(&s, r#"rm chatcli; cp "$1" chatcli"#);
    daemon.wait_for_stderr("starting the new one");
}

#[test]
fn a_daemon_follows_the_link_that_it_was_started_by() {
    let s = story([delay("1h")]);
    s.park(&[]);
    symlink(BINARY, s.path("chatcli")).unwrap();
    let daemon = s.spawn_in_shell("exec ./chatcli daemon", &[]);
    daemon.wait_for_stderr("took over");
    shell(&s, r#"cp "$1" v2 && ln -sf v2 chatcli"#);
    daemon.wait_for_stderr("starting the new one");
    wait_for_status(&s, "parked", Some("daemon"));
}

#[test]
fn a_pending_call_can_be_answered_whatever_has_changed_since() {
    let edit = calls("edit", json!({"path": "a.txt", "old": "one", "new": "two"}));
    for (step, result) in [(exec("touch made"), "exit code: 0"), (edit, "does not occur")] {
        let s = story([step, says("Done")]);
        s.write("a.txt", "one");
        let id = s.task(&["--detach"]).exits(0).stdout;
        wait_for_status(&s, "needs_approval", Some("detached"));
        s.edit_rules("allow", "touch");
        s.write("a.txt", "mine");
        s.run(&["approve", id.trim()]).exits(0);
        s.run(&["wait"]).exits(0);
        assert_has(&s.last_result(), result);
        assert_eq!(s.read("a.txt"), "mine");
    }
}

#[test]
fn an_open_question_holds_up_no_other_task() {
    let s = story([delay("1h"), exec("touch made"), says("Woke")]);
    let t = terminal(&s, &[]);
    enter(&t, "/coder First", "parked");
    enter(&t, "/session new", "new conversation");
    t.send_line("/coder Second");
    t.wait_for("or words for the model:");
    resume_the_park(&s);
    let has = |wanted: &str| status(&s).iter().any(|task| text(&task["status"]) == wanted);
    wait_until("the first task to end", || has("done"));
    assert!(has("needs_approval"));
    assert_eq!(s.model.request_count(), 3);
    assert!(!s.exists("made"));
}

#[test]
fn a_task_that_was_detached_goes_back_to_the_background() {
    let s = story([delay("1h"), says("Noted"), says("Done")]);
    let id = s.task(&["--detach"]).exits(0).stdout;
    wait_for_status(&s, "parked", Some("detached"));
    s.run(&[&format!("--continue={}", id.trim()), "--no-wait", "-p", "Use staging"]).exits(75);
    wait_for_status(&s, "parked", Some("detached"));
    resume_the_park(&s);
    s.model.wait_for_requests(3);
}

#[test]
fn a_wake_that_waited_for_its_turn_gives_the_time_at_which_it_is_read() {
    let window = calls("park", json!({"mode": "delay", "duration": "1ms", "deadline": "2s"}));
    for (park, said) in [(window, "outcome: timeout"), (for_cmd("true"), "\nended: ")] {
        let s = story([park, exec("sleep 3"), says("Slept"), says("Done")]);
        s.park(&["--yes"]);
        s.run(&["-c", "--yes", "-p", "Meanwhile"]).exits(0);
        assert_has(&s.model.last_request().last_user_text(), said);
    }
}

#[test]
fn the_model_is_told_that_a_prompt_was_stopped() {
    let s = story([says("Never").stalled(), says("Listed")]);
    let t = terminal(&s, &[]);
    t.send_line("/coder Drop the table");
    s.model.wait_for_requests(1);
    t.send("\x03");
    t.wait_for("stopped");
    enter(&t, "List the files", "Listed");
    assert!(s.model.last_request().mentions("The task above was stopped"));
}

#[test]
fn a_prompt_runs_in_its_own_shell_and_a_wake_in_that_of_the_prompt_that_parked() {
    let note = || exec("echo $STAGE > seen");
    let mut s = story([delay("1h"), note(), says("Noted"), note(), says("Done")]);
    s.set("STAGE", "first");
    let token = s.park(&["--yes"]);
    s.set("STAGE", "second");
    let arguments = [&format!("--continue={token}"), "--yes", "--no-wait", "-p", "/coder Go"];
    assert_has(&run_in(&s, "other", &arguments).exits(75).stderr, "and goes on here");
    s.set("STAGE", "third");
    s.run(&["resume", &token]).exits(0);
    assert_eq!([s.read("seen"), s.read("other/seen")], ["first\n", "second\n"]);
}

#[test]
fn what_belonged_to_a_login_that_has_ended_comes_from_the_present_one() {
    let mut s = story([delay("1h"), exec("cat $SSH_AUTH_SOCK && mktemp"), says("Done")]);
    let log_in = |s: &mut Story, name: &str| {
        let folder = s.path(name);
        s.write(folder.join("agent"), name);
        s.set("SSH_AUTH_SOCK", folder.join("agent"));
        s.set("TMPDIR", folder);
    };
    log_in(&mut s, "old");
    let token = s.park(&["--yes"]);
    fs::remove_dir_all(s.path("old")).unwrap();
    log_in(&mut s, "new");
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.last_result(), "exit code: 0\nnew");
}

#[test]
fn a_socket_is_replaced_only_if_nothing_listens_on_it() {
    for (listens, expected) in [(true, "/old"), (false, "/new")] {
        let mut s = story([delay("1h"), exec("echo $SSH_AUTH_SOCK"), says("Done")]);
        let [old, new] = ["old", "new"].map(|name| s.path(name));
        let [old_agent, _new_agent] = [&old, &new].map(|path| UnixListener::bind(path).unwrap());
        s.set("SSH_AUTH_SOCK", old);
        let token = s.park(&["--yes"]);
        let _old_agent = listens.then_some(old_agent);
        s.set("SSH_AUTH_SOCK", new);
        s.run(&["resume", &token]).exits(0);
        assert_has(&s.last_result(), expected);
    }
}

#[test]
fn a_task_that_owes_its_session_a_result_stays_in_that_folder() {
    let s = story([delay("1h"), says("Woke")]);
    let token = s.park(&["--session", "work"]);
    let elsewhere = run_in(&s, "other", &[&format!("--continue={token}"), "-p", "Hello"]);
    assert_has(&elsewhere.exits(1).stderr, "session work");
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.run(&["session", "show", "work"]).exits(0).stdout, "Woke");
}

#[test]
fn a_task_follows_its_renamed_folder_only_when_told_to() {
    let s = story([delay("1h"), exec("touch made"), says("Done")]);
    let token = s.park(&["--yes"]);
    fs::rename(s.project(), s.home().with_file_name("renamed")).unwrap();
    let run = |arguments: &[&str]| {
        Process::start(s.command(arguments).current_dir(s.home().with_file_name("renamed")))
            .finish()
    };
    let stderr = run(&["resume", &token]).exits(1).stderr;
    let way_on = stderr.split('`').find_map(|part| part.strip_prefix("chatcli ")).unwrap();
    run(&way_on.split(' ').collect::<Vec<_>>()).exits(0);
    assert!(s.exists(s.home().with_file_name("renamed").join("made")));
}

#[test]
fn words_given_to_resume_are_the_users() {
    for talks_first in [false, true] {
        let s = story([delay("1h"), says("One"), says("Two")]);
        let token = s.park(&[]);
        if talks_first {
            s.run(&["-c", "--no-wait", "-p", "Meanwhile"]).exits(75);
        }
        s.run(&["resume", &token, "-m", "Skip the deploy"]).exits(0);
        assert_eq!(s.model.last_request().user_texts().last().unwrap(), "Skip the deploy");
    }
}

#[test]
fn a_summary_that_is_no_shorter_changes_nothing() {
    let s = story([says("One"), says("Two"), says("Long ".repeat(5000)), says("Three")]);
    let run = s.run_with_input(&[], "First\nSecond\n/compact\nThird\n").exits(1);
    assert_has(&run.stderr, "no shorter");
    assert!(!s.model.last_request().mentions("Long"));
}

#[test]
fn a_wake_that_was_undone_is_told_without_contradiction() {
    let s = story([delay("1h"), says("Yes"), says("Shipped"), says("It was")]);
    let token = s.park(&[]);
    s.run_with_input(&["-c"], "/chat Meanwhile\n").exits(0);
    s.run(&["resume", &token]).exits(0);
    s.run_with_input(&["-c"], "/rewind 1\n").exits(0);
    s.run(&["-c", "-p", "Was it shipped?"]).exits(0);
    assert_has(&s.last_result(), "the user has undone");
    assert!(!s.model.last_request().mentions("will not come"));
}

#[test]
fn printing_the_service_creates_no_home() {
    let s = story([]);
    assert_has(&s.run(&["service", "install", "--print"]).exits(0).stdout, "daemon");
    assert!(!s.home().exists());
}

#[test]
fn a_host_that_loses_a_task_while_it_sends_a_notice_leaves_that_task_alone() {
    let gate = Gate::default();
    let mut s = story([exec("true"), says("Done").starts_after(&gate)]);
    s.set("CHATCLI_NOTIFY_CMD", "until test -e go; do sleep 0.05; done; cat >> told");
    s.task(&["--detach"]).exits(0);
    let detached = wait_for_status(&s, "needs_approval", Some("detached"))["host"]["pid"].clone();
    let t = Terminal::open(&s, &["-c"], 50, 120);
    t.wait_for("or words for the model:");
    t.send_line("y");
    s.write("go", "");
    gate.wait_until_reached();
    wait_until_gone(detached.as_u64().unwrap() as u32);
    assert_eq!(s.model.request_count(), 2);
}
