//! A second process that follows a task, or looks in on it.

use crate::story::*;

#[test]
fn a_follower_does_not_carry_on_what_the_user_interrupted() {
    let s = story([delay("1h")]);
    let owner = s.start_task(&[]);
    owner.wait_for_stderr("parked");
    let follower = s.spawn(&["wait"]);
    follower.wait_for_stderr("parked");
    owner.signal(Signal::INT);
    follower.finish().exits(130);
    assert_eq!(s.parked()[0]["status"], "held");
}

#[test]
fn a_follower_fails_when_the_task_runs_out_of_turns() {
    let s = story([delay("1h")]);
    let owner = s.start_task(&["--max-turns", "1"]);
    owner.wait_for_stderr("parked");
    let follower = s.spawn(&["wait"]);
    follower.wait_for_stderr("parked");
    s.run(&["resume", text(&s.parked()[0]["token"])]).exits(0);
    owner.finish().exits(1);
    follower.finish().exits(1);
}

#[test]
fn an_approval_given_in_another_terminal_ends_the_question() {
    let s = story([exec("touch ran"), says("Done")]);
    let mut first = Terminal::open(&s, &["-p", "/coder Go"], 24, 100);
    first.wait_for("Run it?");
    let mut second = Terminal::open(&s, &["wait"], 24, 100);
    second.wait_for("Run it?");
    second.send_line("y");
    assert!(first.finish().success() && second.finish().success());
    assert_has(&first.screen(), "answered from another terminal");
    assert!(s.exists("ran"));
}

#[test]
fn a_loop_of_wait_without_waiting_makes_progress() {
    let s = story([for_cmd("true"), says("Done")]);
    let token = s.park(&["--yes"]);
    assert_eq!(s.run(&["wait", "--no-wait"]).exits(0).stdout, "Done\n");
    assert_eq!(s.run(&["wait", &token]).exits(0).stdout, "Done\n");
}

#[test]
fn wait_without_waiting_names_the_park_in_json() {
    let s = story([delay("1h")]);
    let token = s.park(&[]);
    let run = s.run(&["wait", "--no-wait", "--output", "json"]).exits(75);
    assert_eq!(run.event("parked")["token"], token);
}

#[test]
fn a_rules_file_in_mid_edit_only_delays_a_probe() {
    let s = story([for_cmd("touch probed"), says("Done")]);
    let token = s.park(&["--yes"]);
    s.write(s.home().join("coder_policy.json"), "{\"rules\":[");
    s.run(&["wait", "--no-wait"]).exits(75);
    assert_has(&s.run(&["jobs", "logs", &token]).exits(0).stdout, "probe skipped");
    assert!(!s.exists("probed"));
}

#[test]
fn a_cancelled_task_is_no_success() {
    let s = story([delay("1h")]);
    let run = s.start_task(&["--output", "json"]);
    let token = run.wait_for_event("parked")["token"].clone();
    s.run(&["cancel-park", text(&token)]).exits(0);
    assert_eq!(run.finish().exits(1).event("done")["status"], "cancelled");
    s.run(&["wait", text(&token)]).exits(1);
    s.run(&["resume", text(&token)]).exits(1);
}

#[test]
fn wait_prints_an_answer_that_came_just_before_it() {
    let s = story([says("Shipped")]);
    s.task(&[]).exits(0);
    s.sql("UPDATE conversations SET state = 'running'");
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Shipped\n");
}

#[test]
fn wait_prints_an_answer_that_is_being_checked() {
    let s = story([says("Shipped")]);
    let check = "echo $$ > pid; until test -e go; do sleep 0.02; done";
    let id = crate::stopping::detach(&s, &["--check", check]);
    s.pid_in("pid");
    let follower = s.spawn(&["wait", &id, "--output", "json"]);
    follower.wait_for_stdout("Shipped");
    s.write("go", "");
    follower.finish().exits(0);
}
