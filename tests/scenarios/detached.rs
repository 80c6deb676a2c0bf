//! Tasks that go on in a detached process.

use crate::story::*;

pub fn status(s: &Story) -> Vec<Value> {
    serde_json::from_str(&s.run(&["status", "--json"]).exits(0).stdout).expect("an array")
}

/// Waits until the latest conversation has this status and a host of this role, if any.
#[track_caller]
pub fn wait_for_status(s: &Story, wanted: &str, role: Option<&str>) -> Value {
    let is_it = |row: &Value| row["status"] == wanted && row["host"]["role"].as_str() == role;
    // A second look could fall in the moment when a daemon hands over to its successor.
    let mut row = None;
    wait_until(wanted, || {
        row = status(s).into_iter().find(is_it);
        row.is_some()
    });
    row.expect("it was found")
}

fn host_of(row: &Value) -> u32 {
    row["host"]["pid"].as_u64().and_then(|pid| pid.try_into().ok()).expect("a process id")
}

pub fn resume_the_park(s: &Story) {
    s.run(&["resume", text(&s.parked()[0]["token"])]).exits(0);
}

fn parked_terminal(s: &Story) -> Terminal {
    let terminal = Terminal::open(s, &["--yes"], 40, 120);
    terminal.send_line("/coder Deploy later");
    terminal.wait_for("coder>");
    terminal
}

#[test]
fn a_detached_task_keeps_its_secrets_finishes_and_exits() {
    let mut s = story([delay("1h"), exec("echo $DEPLOY_TOKEN > seen"), says("Deployed")]);
    s.set("DEPLOY_TOKEN", "s3cret-value");
    let id = s.task(&["--yes", "--detach"]).exits(0).stdout;
    s.unset("DEPLOY_TOKEN");
    let row = wait_for_status(&s, "parked", Some("detached"));
    assert_eq!(row["conversation"], id.trim());

    let follower = s.spawn(&["wait"]);
    follower.wait_for_stderr("parked");
    resume_the_park(&s);
    assert_eq!(follower.finish().exits(0).stdout, "Deployed\n");
    assert_eq!(s.read("seen"), "s3cret-value\n");
    wait_until_gone(host_of(&row));
    assert!(status(&s).is_empty());
}

#[test]
fn wait_gives_the_answer_of_a_task_that_finished_unseen() {
    let s = story([says("Quick")]);
    s.task(&["--detach"]).exits(0);
    assert_eq!(wait_for_status(&s, "done", None)["detail"], "Quick");
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Quick\n");
    assert!(status(&s).is_empty());
}

#[test]
fn leaving_with_yes_keeps_a_park_running_and_the_next_terminal_has_the_news() {
    let s = story([delay("1h"), says("Deployed")]);
    let mut terminal = parked_terminal(&s);
    terminal.send_line("/exit");
    terminal.wait_for("Keep running");
    terminal.send_line("y");
    assert!(terminal.finish().success());
    wait_for_status(&s, "parked", Some("detached"));
    resume_the_park(&s);
    wait_for_status(&s, "done", None);
    Terminal::open(&s, &[], 40, 120).wait_for("Deployed");
}

#[test]
fn leaving_with_no_holds_a_park_even_from_the_daemon() {
    let s = story([for_cmd("echo >> probes; false")]);
    let mut terminal = parked_terminal(&s);
    terminal.send("\x04");
    terminal.wait_for("Keep running");
    terminal.send_line("n");
    assert!(terminal.finish().success());
    assert_lacks(&s.run(&["daemon", "--once"]).exits(0).stderr, "took over");
    assert_eq!(s.parked()[0]["status"], "held");
}

#[test]
fn a_closed_window_counts_as_yes() {
    for arguments in [&[][..], &["-p", "/coder Deploy later"]] {
        let s = story([delay("1h"), says("Deployed")]);
        let mut terminal = Terminal::open(&s, arguments, 40, 120);
        if arguments.is_empty() {
            terminal.send_line("/coder Deploy later");
        }
        terminal.wait_for("resumes");
        terminal.signal(Signal::HUP);
        terminal.finish();
        wait_for_status(&s, "parked", Some("detached"));
        resume_the_park(&s);
        assert_eq!(wait_for_status(&s, "done", None)["detail"], "Deployed");
    }
}

#[test]
fn continue_takes_a_parked_task_back_from_the_background() {
    let s = story([delay("1h"), says("Deployed")]);
    s.task(&["--detach"]).exits(0);
    let detached = host_of(&wait_for_status(&s, "parked", Some("detached")));
    let terminal = Terminal::open(&s, &["-c"], 40, 120);
    wait_for_status(&s, "parked", Some("terminal"));
    wait_until_gone(detached);
    resume_the_park(&s);
    terminal.wait_for("Deployed");
}

#[test]
fn a_pending_call_waits_for_approve_or_deny_and_each_event_is_told() {
    let mut s = story([exec("touch first"), exec("touch second"), says("Done \"$(touch x)\"")]);
    s.set("CHATCLI_NOTIFY_CMD", "cat >> events");
    let id = s.task(&["--detach"]).exits(0).stdout;
    let events = || if s.exists("events") { s.read("events").lines().count() } else { 0 };
    wait_until("the first question", || events() == 1);
    assert_eq!(status(&s)[0]["detail"], "exec touch first");
    assert_has(&s.run(&["deny", &id[..6], "-m", "Not that one"]).exits(0).stderr, "touch first");
    wait_until("the second question", || events() == 2);
    assert_has(&s.last_result(), "Not that one");
    s.run(&["approve", id.trim(), "--call", text(&status(&s)[0]["call"])]).exits(0);
    wait_until("the end", || events() == 3);

    let told: Vec<Value> =
        s.read("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        told.iter().map(|event| text(&event["status"])).collect::<Vec<_>>(),
        ["needs_approval", "needs_approval", "done"]
    );
    assert_ne!(text(&told[0]["call"]), text(&told[1]["call"]));
    assert!(!s.exists("first") && s.exists("second") && !s.exists("x"));
    s.run(&["approve", id.trim()]).exits(1);
}

#[test]
fn approve_carries_on_a_task_that_has_no_host() {
    let s = story([exec("touch ran"), says("Done")]);
    s.task(&[]).exits(77);
    let row = wait_for_status(&s, "needs_approval", None);
    assert_eq!(s.run(&["approve", text(&row["conversation"])]).exits(0).stdout, "Done\n");
    assert!(s.exists("ran"));
}

#[test]
fn a_call_that_no_rule_covers_is_asked_about_and_does_not_sound_denied() {
    let asked = story([exec("touch ran")]).task(&["--output", "json"]).exits(77);
    let reason = "`touch ran` is not allowed by any rule";
    assert_eq!(asked.event("approval_needed")["reason"], reason);
    assert_has(&asked.stderr, reason);
}

#[test]
fn an_answer_that_names_its_call_never_reaches_the_next() {
    let s = story([exec("touch first"), exec("touch second"), says("Done")]);
    let hint = s.task(&[]).exits(77).stderr;
    let command = hint.split('`').find(|part| part.starts_with("chatcli approve")).unwrap();
    assert_has(&s.run(&["status"]).exits(0).stdout, command);
    let first = status(&s)[0]["call"].clone();
    let words: Vec<_> = command.split(' ').skip(1).collect();
    s.run(&words).exits(77);
    assert!(s.exists("first"));

    assert_has(&s.run(&words).exits(1).stderr, "another call");
    s.run(&["deny", words[1], "--call", text(&first)]).exits(1);
    s.run(&["approve", words[1], "--call", ""]).exits(1);
    assert!(!s.exists("second"));
    s.run(&["approve", words[1], "--call", text(&status(&s)[0]["call"])]).exits(0);
    assert!(s.exists("second"));
}

#[test]
fn of_two_answers_at_once_only_the_one_that_counts_says_so() {
    let s = story([exec("touch ran"), says("Done")]);
    let id = s.task(&["--detach"]).exits(0).stdout;
    wait_for_status(&s, "needs_approval", Some("detached"));
    let database = s.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let answers = ["approve", "deny"].map(|answer| s.spawn(&[answer, id.trim()]));
    answers.iter().for_each(|answer| _ = answer.wait_for_stderr("touch ran"));
    database.execute_batch("COMMIT").unwrap();

    let [approved, denied] = answers.map(|answer| answer.finish().code == Some(0));
    wait_for_status(&s, "done", None);
    assert_eq!((approved, denied), (s.exists("ran"), !s.exists("ran")));
}

#[test]
fn a_park_that_breaks_is_told_of_and_keeps_no_detached_process() {
    let mut s = story([delay("1h")]);
    s.set("CHATCLI_NOTIFY_CMD", "cat > new && mv new event");
    s.task(&["--detach"]).exits(0);
    let host = host_of(&wait_for_status(&s, "parked", Some("detached")));
    s.database()
        .execute_batch("UPDATE parks SET plan = x'00'; UPDATE parks SET due_at = 0")
        .unwrap();
    wait_until("the notice", || s.exists("event"));
    assert_has(&s.read("event"), "cannot be read");
    wait_until_gone(host);
    wait_for_status(&s, "failed", None);
}

#[test]
fn a_task_that_ran_out_of_turns_unseen_is_no_success() {
    let s = story([exec("true")]);
    s.task(&["--yes", "--detach", "--max-turns", "1"]).exits(0);
    assert_has(text(&wait_for_status(&s, "failed", None)["detail"]), "all of its 1 model calls");
    s.run(&["wait"]).exits(1);
}

#[test]
fn a_command_that_leaves_the_task_to_its_host_still_ends_its_json() {
    let s = story([delay("1h"), says("Done")]);
    let id = s.task(&["--detach"]).exits(0).stdout;
    wait_for_status(&s, "parked", Some("detached"));
    let run = s.run(&["resume", text(&s.parked()[0]["token"]), "--output", "json"]).exits(0);
    assert_eq!(run.event("done")["status"], "detached");
    wait_for_status(&s, "done", None);
    assert_eq!(s.run(&["wait", "--detach"]).exits(0).stdout, id);
}
