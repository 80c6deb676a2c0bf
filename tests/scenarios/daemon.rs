//! The host of last resort.

use std::fs;

use crate::{
    detached::{resume_the_park, status, wait_for_status},
    story::*,
};

pub fn daemon(s: &Story) -> Process {
    let daemon = s.spawn(&["daemon"]);
    daemon.wait_for_stderr("serves");
    daemon
}

#[test]
fn the_daemon_finishes_a_killed_task_once() {
    let s = story([delay("1s"), exec("echo >> deploys"), says("Deployed")]);
    let run = s.start_task(&["--yes"]);
    let daemon = daemon(&s);
    run.wait_for_stderr("parked");
    run.kill();
    daemon.wait_for_stderr("finished");
    assert_eq!((s.read("deploys").as_str(), s.model.request_count()), ("\n", 3));
    assert_has(&s.run(&["daemon"]).exits(1).stderr, "already runs");
    daemon.signal(Signal::TERM);
    assert_lacks(&daemon.finish().exits(0).stderr, "Deployed");
}

#[test]
fn daemon_once_does_what_is_due_and_leaves_the_rest() {
    let s = story([for_cmd("true"), delay("1h")]);
    s.park(&["--yes"]);
    s.run(&["daemon", "--once"]).exits(0);
    assert_eq!(s.parked()[0]["mode"], "delay");
    wait_for_status(&s, "parked", None);
}

/// Parks at once, then runs `command`, then is done.
fn parks_then_runs(command: &'static str) -> Story {
    let model = Mock::answering(move |request| match request.tool_results().len() {
        0 => for_cmd("true"),
        1 => exec(command),
        _ => says("Done"),
    });
    Story::new(Wire::Anthropic, model)
}

fn park_in(s: &Story, directory: &str) {
    fs::create_dir_all(s.path(directory)).expect("a folder");
    let mut command = s.command(&["--yes", "--no-wait", "-p", "/coder Go"]);
    Process::start(command.current_dir(s.path(directory))).finish().exits(75);
}

#[test]
fn each_project_sees_its_own_variables_and_no_other_secret() {
    let mut s = parks_then_runs("echo $STAGE $DEPLOY_TOKEN > seen");
    for stage in ["staging", "production"] {
        s.set("STAGE", stage);
        s.set("DEPLOY_TOKEN", format!("token-of-{stage}"));
        park_in(&s, stage);
    }
    assert_not_on_disk(&s, "token-of");
    s.run(&["daemon", "--once"]).exits(0);
    assert_eq!(s.read("staging/seen"), "staging\n");
    assert_eq!(s.read("production/seen"), "production token-of-production\n");
    assert_has(&s.run(&["status"]).exits(0).stdout, "without DEPLOY_TOKEN");
}

#[test]
fn a_missing_directory_stops_one_conversation_with_a_reason() {
    let s = parks_then_runs("touch ran");
    park_in(&s, "gone");
    park_in(&s, "kept");
    s.sql("UPDATE parks SET plan = CAST(json_set(CAST(plan AS TEXT), '$.wait.kind.poll.deadline', '2001-01-01T00:00:00Z') AS BLOB)");
    fs::remove_dir(s.path("gone")).unwrap();
    s.run(&["daemon", "--once"]).exits(0);
    assert!(s.exists("kept/ran"));
    assert_has(text(&wait_for_status(&s, "failed", None)["detail"]), "is gone");
}

#[test]
fn a_slow_command_delays_no_other_conversation() {
    let s = parks_then_runs("if [ -e slow ]; then sleep 600; fi");
    s.write("first/slow", "");
    park_in(&s, "first");
    let daemon = daemon(&s);
    s.model.wait_for_requests(2);
    park_in(&s, "second");
    daemon.wait_for_stderr("finished");
    wait_for_status(&s, "running", Some("daemon"));
}

#[test]
fn racing_hosts_wake_each_of_a_hundred_parks_once() {
    let model = Mock::answering(|request| match request.tool_results().len() {
        0 => delay("1ms"),
        _ => says("Done"),
    });
    let s = Story::new(Wire::Anthropic, model);
    for batch in 0..10 {
        let park = |number| s.spawn(&["--no-wait", "-p", &format!("/coder Task {batch}.{number}")]);
        for run in (0..10).map(park).collect::<Vec<_>>() {
            run.finish().exits(75);
        }
    }
    let _racers = ["wait", "daemon", "wait", "daemon"].map(|command| s.spawn(&[command]));
    let _terminal = Terminal::open(&s, &[], 40, 120);
    wait_until("every task to finish", || status(&s).iter().all(|row| row["status"] == "done"));
    let mut woken: Vec<_> =
        s.model.requests()[100..].iter().map(|request| request.user_texts()).collect();
    assert_eq!(woken.len(), 100);
    woken.sort();
    woken.dedup();
    assert_eq!(woken.len(), 100);
}

#[test]
fn a_daemon_whose_program_is_replaced_goes_on_as_the_new_one() {
    let s = story([delay("1h"), says("Done")]);
    s.park(&[]);
    // Copied by a child, so that no thread of this process holds the file open at a fork.
    let install = format!("cp '{}' new && mv new chatcli", env!("CARGO_BIN_EXE_chatcli"));
    let shell = |line: &str| {
        let template = s.command(&[]);
        let mut shell = std::process::Command::new("sh");
        shell
            .env_clear()
            .envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.args(["-c", line]).current_dir(s.project());
        Process::start(
            shell.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()),
        )
    };
    let daemon = shell(&format!("{install} && exec ./chatcli daemon"));
    daemon.wait_for_stderr("took over");
    shell(&install).finish().exits(0);
    daemon.wait_for_stderr("starting the new one");
    wait_for_status(&s, "parked", Some("daemon"));
    resume_the_park(&s);
    wait_until("the wake", || s.model.request_count() == 2);
}

#[test]
fn a_failure_that_the_journal_refused_is_recorded_once_it_can_be() {
    let gate = Gate::default();
    let s = story([delay("1ms"), says("Lost").starts_after(&gate), says("Done")]);
    s.park(&[]);
    let (daemon, database) = (daemon(&s), s.database());
    gate.wait_until_reached();
    let refuse = "CREATE TRIGGER refuse BEFORE UPDATE ON conversations
                  BEGIN SELECT raise(ABORT, 'no room'); END";
    database.execute_batch(refuse).unwrap();
    gate.open();
    daemon.wait_for_stderr("stopped");
    database.execute_batch("DROP TRIGGER refuse").unwrap();

    wait_until("the failure", || status(&s)[0]["status"] == "failed");
    assert_has(text(&status(&s)[0]["detail"]), "no room");
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
}

#[test]
fn an_unreadable_or_locked_log_stops_one_conversation_with_a_reason() {
    let mut s = parks_then_runs("touch ran");
    park_in(&s, "unreadable");
    s.database().execute("UPDATE entries SET body = x'00' WHERE id = 2", ()).unwrap();
    s.set(ENCRYPTION_KEY, KEY);
    park_in(&s, "locked");
    s.unset(ENCRYPTION_KEY);
    park_in(&s, "sound");
    s.run(&["daemon", "--once"]).exits(0);
    assert!(s.exists("sound/ran") && !s.exists("unreadable/ran") && !s.exists("locked/ran"));
    assert_has(text(&wait_for_status(&s, "failed", None)["detail"]), "cannot be read");
    wait_for_status(&s, "locked", None);

    s.set(ENCRYPTION_KEY, KEY);
    s.run(&["daemon", "--once"]).exits(0);
    assert!(s.exists("locked/ran"));
}

#[test]
fn a_task_whose_key_the_daemon_lacks_fails_and_can_be_tried_again() {
    let model = Mock::answering(|request| match request.key() {
        Some(API_KEY) => says("Done"),
        _ => http_error(401, json!({"error": {"message": "No key"}})),
    });
    model.append([delay("1ms")]);
    let mut s = Story::new(Wire::Chat, model);
    s.park(&[]);
    s.unset("OPENAI_API_KEY");
    s.run(&["daemon", "--once"]).exits(0);
    assert_has(text(&wait_for_status(&s, "failed", None)["detail"]), "No key");
    s.set("OPENAI_API_KEY", API_KEY);
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
}
