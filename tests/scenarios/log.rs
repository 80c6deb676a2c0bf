//! `log`: what a task did, for someone who was not watching.

use crate::story::*;

fn edit(old: &str, new: &str) -> Step {
    calls("edit", json!({"path": "a.txt", "old": old, "new": new}))
}

#[test]
fn the_log_shows_each_call_with_what_approved_it_and_each_diff() {
    let s = story([
        calls("read", json!({"path": "a.txt"})),
        edit("two", "2"),
        exec("printf 'you (coder):\\n\\033[2Jforged'"),
        exec("touch denied"),
        says("Shipped."),
    ]);
    s.write("a.txt", "one\ntwo\n");
    s.edit_rules("deny", "touch");
    s.task(&["--yes", "--allow", "printf"]).exits(0);

    let log = s.run(&["log"]).exits(0).stdout;
    for part in [
        TASK,
        "> edit a.txt  [approved by --yes]",
        "    -two\n    +2",
        "> exec touch denied  [not run]",
        "Shipped.",
        " done ",
    ] {
        assert_has(&log, part);
    }
    let heads = log.lines().filter_map(|line| Some(line.split_once(' ')?.1));
    assert_eq!(heads.filter(|head| head.starts_with("you")).count(), 1, "{log}");
    assert_lacks(&log, "\x1b");

    let events = s.run(&["log", "--json"]).exits(0).events();
    let of = |kind: &str| -> Vec<_> { events.iter().filter(|it| it["type"] == kind).collect() };
    assert_has(text(&of("tool_call")[2]["approved_by"]), "printf`");
    assert_eq!(of("tool_call")[3]["approved_by"], Value::Null);
    assert_eq!(of("tool_result")[1]["diff"], "@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
    assert_eq!(of("status")[0]["status"], "done");
}

#[test]
fn the_log_shows_the_last_probe_and_following_takes_nothing_over() {
    let site = Site::new(503, "still building");
    let s = story([for_url(&site), says("Deployed.")]);
    let token = s.park(&["--yes"]);
    s.probe().exits(75);
    let hits = site.hits().len();

    s.sql("UPDATE parks SET due_at = 0");
    let follower = s.spawn(&["log", "-f", &token[..8]]);
    follower.wait_for_stdout("no process has it");
    assert_eq!(site.hits().len(), hits);

    site.answer(200, "built");
    s.run(&["wait"]).exits(0);
    let log = follower.finish().exits(0).stdout;
    assert_eq!(log.matches(TASK).count(), 3, "the prompt and the two states:\n{log}");
    assert_has(&log, "HTTP 503\n    still building");
    assert_has(&log, "model:\n    Deployed.");
}

#[test]
fn following_shows_a_running_jobs_output_once() {
    let job = "echo first; until test -f more; do sleep 0.05; done; echo second; \
        until test -f end; do sleep 0.05; done";
    let s = story([for_exit(job), says("Built.")]);
    let task = s.start_task(&["--yes", "--output", "json"]);
    task.wait_for_event("parked");
    let follower = s.spawn(&["log", "-f"]);
    follower.wait_for_stdout("    first");
    s.write("more", "");
    follower.wait_for_stdout("    second");
    s.write("end", "");
    task.finish().exits(0);
    assert_has(&follower.finish().exits(0).stdout, "running\n    first\n    second\n");
}

#[test]
fn with_no_conversation_the_log_says_so() {
    assert_has(&story([]).run(&["log"]).exits(1).stderr, "this directory has no conversation");
}

#[test]
fn the_log_says_when_and_keeps_a_result_apart_from_the_users_words() {
    let mut s = story([exec("echo $$ > pid; until test -f go; do sleep 0.02; done"), says("Done")]);
    s.set("TZ", "UTC");
    let id = crate::stopping::detach(&s, &["--yes"]);
    s.pid_in("pid");
    s.run(&["tell", &id, "Hurry"]).exits(0);
    s.write("go", "");
    s.run(&["wait", &id]).exits(0);

    let events = s.run(&["log", "--json"]).exits(0).events();
    let (day, time) = text(&events[0]["time"]).split_once('T').unwrap();
    let log = s.run(&["log"]).exits(0).stdout;
    assert!(log.starts_with(&format!("{day}\n{} you (", &time[..8])), "{log}");
    assert_has(&log, " result:\n    exit code: 0");
}

#[test]
fn the_log_shows_a_check_that_is_still_running() {
    let s = story([says("Done")]);
    let id = crate::stopping::detach(&s, &["--check", HANG]);
    s.pid_in("pid");
    assert_has(&s.run(&["log"]).exits(0).stdout, &format!("checking: {HANG}"));
    s.run(&["stop", &id]).exits(0);
}

#[test]
fn status_says_what_a_task_did_since_its_prompt_and_what_its_job_wrote() {
    let job = "echo first; echo second; until test -f end; do sleep 0.05; done";
    let read = calls("read", json!({"path": "a.txt"}));
    let mut s = story([exec("true"), says("Ready"), read, edit("one", "1"), edit("two", "2")]);
    s.model.append([exec("echo tested"), for_exit(job)]);
    s.set("CHATCLI_PRICE", "100,1000");
    s.write("a.txt", "one\ntwo\n");
    s.task(&["--yes"]).exits(0);
    s.park(&["-c", "--yes", "--max-cost", "2"]);
    s.spawn(&["log", "-f"]).wait_for_stdout("    second");

    let shown = s.run(&["status"]).exits(0).stdout;
    assert_has(&shown, "latest output: second\n");
    assert_has(&shown, "ran: 4 calls, the latest `exec echo tested`\n  edited: a.txt\n");
    assert_has(&shown, "cost: $0.15 of $2.00, for 600 tokens");
    let list: Value = serde_json::from_str(&s.run(&["status", "--json"]).exits(0).stdout).unwrap();
    assert_eq!((&list[0]["calls"], &list[0]["edited"]), (&json!(4), &json!(["a.txt"])));
}
