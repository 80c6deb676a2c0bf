//! `stop` and `--timeout`.

use crate::{
    daemon::daemon,
    detached::{status, wait_for_status},
    story::*,
};

const DEPLOY: &str = "touch deployed";

pub fn detach(s: &Story, flags: &[&str]) -> String {
    s.task(&[flags, &["--detach"]].concat()).exits(0).stdout.trim().to_owned()
}

/// Has the daemon do a task of its own, by which time it would have taken any other over.
#[track_caller]
fn assert_nothing_more_happens(s: &Story, daemon: Process, id: &str) {
    let row = status(s).into_iter().find(|row| row["conversation"] == id).expect("it is listed");
    assert_eq!((text(&row["status"]), &row["parks"]), ("stopped", &json!([])));
    let requests = s.model.request_count();
    s.run(&["-p", "/coder Another", "--no-wait", "--yes"]).exits(75);
    daemon.wait_for_stderr("finished");
    assert_eq!(s.model.request_count(), requests + 2);
    assert!(!s.exists("deployed"));
    let done = s.run(&["wait", id, "--output", "json"]).exits(1).event("done");
    assert_eq!((text(&done["status"]), text(&done["reason"])), ("stopped", "stopped"));
}

/// A task that takes `first` as its first step, and would then deploy.
fn would_deploy(first: Step) -> Story {
    let model = Mock::answering(|request| match request.tool_results().len() {
        _ if !request.mentions("Another") => exec(DEPLOY),
        0 => for_cmd("true"),
        _ => says("Done"),
    });
    model.append([first]);
    Story::new(Wire::Anthropic, model)
}

#[test]
fn a_stop_drops_the_request() {
    let gate = Gate::default();
    let s = would_deploy(exec(DEPLOY).starts_after(&gate));
    let (daemon, id) = (daemon(&s), detach(&s, &["--yes"]));
    gate.wait_until_reached();
    assert_has(&s.run(&["stop", &id[..6]]).exits(0).stdout, &format!("stopped {}", &id[..8]));
    gate.open();
    assert_nothing_more_happens(&s, daemon, &id);
}

#[test]
fn a_stop_returns_once_the_command_is_gone_even_if_that_ignores_sigterm() {
    let s = would_deploy(exec(&format!("trap '' TERM; {HANG}; {DEPLOY}")));
    let (daemon, id) = (daemon(&s), detach(&s, &["--yes"]));
    let child = s.pid_in("pid");
    s.run(&["stop", &id]).exits(0);
    assert!(!is_running(child));
    assert_nothing_more_happens(&s, daemon, &id);
}

#[test]
fn a_stop_cancels_a_park_by_its_token_or_its_job() {
    for name in ["token", "job_id"] {
        let s = would_deploy(delay("1h"));
        let (daemon, id) = (daemon(&s), detach(&s, &["--yes"]));
        let host = wait_for_status(&s, "parked", Some("detached"))["host"]["pid"].clone();
        let park = s.parked().remove(0);
        s.run(&["stop", text(&park[name])]).exits(0);
        s.run(&["resume", text(&park["token"])]).exits(1);
        wait_until_gone(serde_json::from_value(host).unwrap());
        assert_nothing_more_happens(&s, daemon, &id);
    }
}

#[test]
fn a_stop_waits_out_the_grace_of_a_job_or_a_probe() {
    for step in [for_exit, for_cmd] {
        let s = would_deploy(step(HANG_TIDILY));
        let (daemon, id) = (daemon(&s), detach(&s, &["--yes"]));
        let child = s.pid_in("pid");
        let stop = s.spawn(&["stop", &id]);
        wait_until("SIGTERM", || s.exists("termed"));
        wait_until("the status", || status(&s)[0]["status"] == "stopped");
        assert!(!stop.is_over());
        s.write("go", "");
        stop.finish().exits(0);
        assert!(s.exists("tidied") && !is_running(child));
        assert_nothing_more_happens(&s, daemon, &id);
    }
}

#[test]
fn a_stop_dismisses_the_question() {
    let s = would_deploy(exec(DEPLOY));
    let (daemon, id) = (daemon(&s), detach(&s, &[]));
    wait_for_status(&s, "needs_approval", Some("detached"));
    s.run(&["stop", &id]).exits(0);
    s.run(&["approve", &id]).exits(1);
    assert_nothing_more_happens(&s, daemon, &id);
}

#[test]
fn a_stopped_task_with_no_host_is_not_taken_over() {
    let s = would_deploy(exec(HANG));
    let id = detach(&s, &["--yes"]);
    s.pid_in("pid");
    let host = wait_for_status(&s, "running", Some("detached"))["host"]["pid"].to_string();
    std::process::Command::new("sh").args(["-c", &format!("kill -9 {host}")]).status().unwrap();
    wait_for_status(&s, "cut_off", None);
    s.run(&["stop", &id]).exits(0);
    assert_nothing_more_happens(&s, daemon(&s), &id);
}

#[test]
fn a_run_whose_task_is_stopped_exits_with_1_and_a_prompt_goes_on() {
    for step in [exec(HANG), for_exit(HANG)] {
        let s = story([step, says("Hello")]);
        let run = s.start_task(&["--yes"]);
        let child = s.pid_in("pid");
        s.run(&["stop", "--all"]).exits(0);
        assert!(!is_running(child));
        assert_has(&run.finish().exits(1).stderr, "stopped");
        assert_eq!(status(&s)[0]["status"], "stopped");
        assert_eq!(s.run(&["-c", "-p", "Hi"]).exits(0).stdout, "Hello\n");
        assert!(s.model.last_request().mentions("The task above was stopped"));
    }
}

#[test]
fn stop_all_ends_what_is_unfinished_and_nothing_else() {
    let s = story([says("Done"), delay("1h"), delay("1h"), exec(DEPLOY)]);
    let done = s.task(&["--output", "json"]).exits(0).event("done");
    s.park(&[]);
    let damaged = s.park(&[]);
    s.sql(&format!("UPDATE parks SET plan = x'00' WHERE token = '{damaged}'"));
    s.task(&[]).exits(77);
    assert_eq!(s.run(&["stop", "--all"]).exits(0).stdout.matches("stopped").count(), 3);
    assert!(status(&s).iter().all(|row| row["status"] == "stopped") && s.parked().is_empty());
    assert_has(&s.run(&["stop", "--all"]).exits(0).stdout, "nothing is unfinished");
    assert_has(&s.run(&["stop", text(&done["conversation"])]).exits(0).stdout, "already ended");
    s.run(&["wait", text(&done["conversation"])]).exits(0);
    s.run(&["stop", "nonesuch"]).exits(1);
    s.run(&["stop"]).exits(2);
}

#[test]
fn a_stop_that_races_a_wake_is_final() {
    let model = Mock::answering(|request| match request.tool_results().len() {
        0 => delay("1h"),
        _ => exec("echo >> ran"),
    });
    let s = Story::new(Wire::Anthropic, model);
    let _daemon = daemon(&s);
    s.write("ran", "");
    for _ in 0..5 {
        let token = s.park(&["--yes"]);
        let resume = s.spawn(&["resume", &token]);
        s.run(&["stop", &token]).exits(0);
        let ran = s.read("ran");
        drop(resume.finish());
        assert_eq!(s.read("ran"), ran);
        assert!(status(&s).iter().all(|row| row["status"] == "stopped"));
    }
}

#[test]
fn a_timeout_ends_a_task_in_any_state() {
    for (step, autosave) in [
        (says("…").stalled(), "off"),
        (exec(HANG), "on"),
        (for_exit(HANG), "on"),
        (delay("1h"), "on"),
    ] {
        let mut s = story([step]);
        s.set("CHATCLI_AUTOSAVE", autosave);
        s.set("CHATCLI_NOTIFY_CMD", "cat >> notices");
        let run = s.task(&["--yes", "--timeout", "3s", "--output", "json"]).exits(1);
        assert_eq!(run.event("done")["reason"], "timeout");
        assert_eq!(s.read("notices").matches("ran out of time").count(), 1);
        assert!(!s.exists("pid") || !is_running(s.pid_in("pid")));
        assert!(s.parked().is_empty());
    }
}

#[test]
fn a_timeout_fires_in_the_daemon_and_tell_begins_a_new_one() {
    for (step, code) in [(delay("1h"), 75), (exec(DEPLOY), 77)] {
        let mut s = story([step, says("Hello")]);
        s.write(s.home().join(".env"), "CHATCLI_TIMEOUT=4s\n");
        s.set("CHATCLI_NOTIFY_CMD", "cat >> notices");
        s.task(&["--no-wait"]).exits(code);
        let daemon = daemon(&s);
        daemon.wait_for_stderr("ran out of time");
        assert_has(&s.read("notices"), "ran out of time");
        let row = wait_for_status(&s, "stopped", None);
        s.run(&["tell", text(&row["conversation"]), "Hi"]).exits(0);
        s.model.wait_for_requests(2);
    }
}

#[test]
fn an_overdue_task_runs_nothing_when_it_is_taken_over() {
    for (step, flags) in [(exec(DEPLOY), &[][..]), (for_cmd(DEPLOY), &["--yes"])] {
        let s = story([step]);
        let run = s.task(&[flags, &["--timeout", "3s", "--no-wait", "--output", "json"]].concat());
        let done: Value = serde_json::from_str(run.stdout.lines().last().unwrap()).unwrap();
        let _ = std::fs::remove_file(s.path("deployed"));
        let is_overdue = "UPDATE conversations SET unseen = 0 WHERE deadline < unixepoch() * 1e9";
        wait_until("the deadline", || s.sql(is_overdue) == 1);
        s.sql("UPDATE parks SET due_at = 0");
        let command = if flags.is_empty() { "approve" } else { "wait" };
        assert_has(&s.run(&[command, text(&done["conversation"])]).exits(1).stderr, "out of time");
        assert!(!s.exists("deployed"));
    }
}

#[test]
fn a_job_with_no_host_ends_at_the_timeout() {
    let s = story([for_exit(HANG)]);
    let token = s.park(&["--yes", "--timeout", "4s"]);
    wait_until_gone(s.pid_in("pid"));
    assert_has(&s.run(&["wait", &token]).exits(1).stderr, "out of time");
}

#[test]
fn a_timeout_spares_the_other_tasks_of_its_conversation() {
    for step in [exec(HANG), delay("2h")] {
        let s = story([delay("1h"), step, says("Woken")]);
        let token = s.park(&[]);
        let run = s.task(&["-c", "--yes", "--timeout", "3s", "--output", "json"]).exits(1);
        assert_eq!(run.event("done")["reason"], "timeout");
        assert_eq!(s.parked().len(), 1);
        assert_has(&s.run(&["resume", &token]).exits(0).stdout, "Woken");
    }
}

#[test]
fn what_finished_commands_left_running_ends_with_its_task_and_no_other() {
    let server = "(trap '' TERM; exec sleep 600) & echo $! > pid";
    let daemon = "set -m; (sleep 600 & echo $! > daemon)";
    for flags in [&["--yes"][..], &["--yes", "--timeout", "5s"]] {
        let other = exec("sleep 600 & echo $! > other");
        let s = story([other, says("Up"), exec(server), for_exit(daemon), delay("1h")]);
        let done = s.task(&["--yes", "--output", "json"]).exits(0).event("done");
        let run = s.start_task(flags);
        let left = [s.pid_in("pid"), s.pid_in("daemon")];
        if flags.len() == 1 {
            s.run(&["stop", "--all"]).exits(0);
            assert!(!left.into_iter().any(is_running));
        }
        run.finish().exits(1);
        left.into_iter().for_each(wait_until_gone);

        assert!(is_running(s.pid_in("other")));
        s.run(&["stop", text(&done["conversation"])]).exits(0);
        wait_until_gone(s.pid_in("other"));
    }
}

#[test]
fn a_job_ends_at_its_timeout_while_another_task_asks_the_user() {
    let s = story([for_exit(HANG), exec(DEPLOY), says("Left alone")]);
    let token = s.park(&["--yes", "--timeout", "5s"]);
    s.task(&["-c"]).exits(77);
    wait_until_gone(s.pid_in("pid"));
    let call = status(&s)[0]["call"].clone();
    let run = s.run(&["deny", &token, "--call", text(&call), "--output", "json"]).exits(1);
    assert_eq!(run.event("done")["reason"], "timeout");
    assert_eq!(s.model.request_count(), 3);
}

#[test]
fn with_autosave_off_a_stop_promises_only_what_it_can_do() {
    let mut s = story([delay("1h"), exec(HANG)]);
    s.set("CHATCLI_AUTOSAVE", "off");
    let token = s.park(&[]);
    assert_lacks(&s.run(&["stop", &token]).exits(0).stderr, "goes on");
    let _run = s.start_task(&["--yes"]);
    s.pid_in("pid");
    assert_has(&s.run(&["stop", "--all"]).exits(1).stderr, "off the disk");
}

#[test]
fn a_stop_from_within_what_the_task_left_running_does_not_hang() {
    let stop = format!(
        "CHATCLI_HOME=$(cat home) '{}' stop $CHATCLI_CONVERSATION",
        env!("CARGO_BIN_EXE_chatcli")
    );
    let left =
        format!("(until test -s home; do sleep 0.02; done; {stop}; sleep 600) & echo $! > pid");
    let s = story([exec(&left), delay("1h")]);
    s.park(&["--yes"]);
    s.write("home", s.home().to_str().unwrap());
    wait_until_gone(s.pid_in("pid"));
    assert_eq!(status(&s)[0]["status"], "stopped");
}
