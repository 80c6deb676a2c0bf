//! Tasks that begin by themselves.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use jiff::Timestamp;

use crate::{daemon::daemon, story::*};

const PAGE: &str = include_str!("../../docs/guide/schedules.md");
const PROGRAM: &str = env!("CARGO_BIN_EXE_chatcli");

#[track_caller]
fn schedule(s: &Story, arguments: &[&str]) -> Finished {
    s.run(&[&["schedule"], arguments].concat())
}

#[track_caller]
fn add(s: &Story, name: &str, flags: &[&str]) {
    let task = format!("/coder {TASK}");
    schedule(s, &[&["add", name, "--every", "1h", "-p", &task], flags].concat()).exits(0);
}

#[track_caller]
fn list(s: &Story) -> Vec<Value> {
    serde_json::from_str(&schedule(s, &["list", "--json"]).exits(0).stdout).expect("an array")
}

/// As if each plain schedule had missed its slots for years.
fn make_due(s: &Story) {
    s.sql(
        "UPDATE schedules SET due_at = 1, body = CAST(
             json_set(CAST(body AS TEXT), '$.next_slot', '2020-01-01T00:00:00Z') AS BLOB
         ) WHERE due_at IS NOT NULL AND key_id = '' AND json_valid(CAST(body AS TEXT))",
    );
}

/// Has a slot come, and gives the first schedule afterwards.
#[track_caller]
fn slot(s: &Story) -> Value {
    make_due(s);
    s.run(&["daemon", "--once"]).exits(0);
    list(s).remove(0)
}

fn conversations(s: &Story) -> u32 {
    s.database()
        .query_row("SELECT count(*) FROM conversations", (), |row| row.get(0))
        .expect("a count")
}

fn always(step: fn() -> Step) -> Story {
    Story::new(Wire::Anthropic, Mock::answering(move |_| step()))
}

#[test]
fn triage_failures_each_morning() {
    let fix = calls("write", json!({"path": "fix", "content": "mended"}));
    let mut s = story([fix, says("Fixed")]);
    s.write("../bin/gh", "#!/bin/sh\necho \"$@\" > ../asked; cat ../failures\n");
    fs::set_permissions(s.path("../bin/gh"), fs::Permissions::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(PROGRAM, s.path("../bin/chatcli")).unwrap();
    let path = format!("{}:{}", s.path("../bin").display(), env::var("PATH").unwrap());
    s.set("PATH", path);
    s.set("CHATCLI_PRICE", "3,15");
    s.set("TZ", "JST-9");
    let commit = "git init -q && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty";
    assert!(
        Command::new("sh")
            .args(["-c", commit])
            .current_dir(s.project())
            .status()
            .unwrap()
            .success()
    );

    let recipe = PAGE.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let added = s.spawn_in_shell(recipe, &[]).finish().exits(0);
    assert_eq!(added.stdout.matches("09:00:00 JST").count(), 3, "{}", added.stdout);
    assert_has(&added.stderr, "no daemon is running");

    s.set("TZ", "UTC");
    s.write("../failures", r#"[{"databaseId":41}]"#);
    for _ in 0..2 {
        assert_eq!(slot(&s)["last_result"], "gate_not_met");
    }
    assert_eq!((conversations(&s), s.model.request_count()), (0, 0));
    assert_eq!(s.read("../asked"), "run list --status failure --json databaseId\n");

    s.write("../failures", r#"[{"databaseId":42},{"databaseId":41}]"#);
    let triage = slot(&s);
    assert_eq!(triage["last_result"], "done");
    assert!(text(&triage["next_run"]).ends_with("T00:00:00Z"), "{triage}");
    let asked = s.model.requests()[0].user_texts().join("\n");
    let (prompt, data) = asked.split_once("[From chatcli, not from the user]").unwrap();
    assert_has(prompt, "find out why CI fails");
    assert_has(data, r#"{"databaseId":42}"#);
    assert!(!s.exists("fix") && s.files().iter().any(|file| file.ends_with("fix")));
    assert_has(&s.run(&["log", text(&triage["conversation"])]).exits(0).stdout, "Fixed");
    assert_eq!((slot(&s)["last_result"].as_str(), conversations(&s)), (Some("gate_not_met"), 1));
}

#[test]
fn a_running_daemon_fires_with_the_terms_and_the_shell_of_add() {
    let mut s = story([exec("echo $STAGE > seen"), says("Shipped")]);
    let daemon = daemon(&s);
    s.set("STAGE", "staging");
    let add = ["--allow", "echo", "schedule", "add", "a", "--at", "1s", "--yes", "-p", "/coder Go"];
    assert_lacks(&s.run(&add).exits(0).stderr, "no daemon");
    daemon.wait_for_stderr("finished");
    assert_eq!(s.read("seen"), "staging\n");
    let listed = list(&s).remove(0);
    assert_eq!((text(&listed["status"]), text(&listed["last_result"])), ("finished", "done"));
    assert_has(&schedule(&s, &["show", "a"]).exits(0).stdout, "--yes --allow");
}

#[test]
fn missed_slots_fire_once_however_many_hosts_race() {
    let s = always(|| says("Done"));
    add(&s, "a", &["--if-cmd", "true"]);
    for round in 1..=3 {
        make_due(&s);
        let hosts: Vec<_> = (0..4).map(|_| s.spawn(&["daemon", "--once"])).collect();
        hosts.into_iter().for_each(|host| drop(host.finish()));
        s.run(&["daemon", "--once"]).exits(0);
        assert_eq!((conversations(&s), s.model.request_count()), (round, round as usize));
        assert!(text(&list(&s)[0]["next_run"]).parse::<Timestamp>().unwrap() > Timestamp::now());
    }
}

#[test]
fn of_hosts_that_pass_the_gate_together_one_fires() {
    let s = always(|| says("Done"));
    add(&s, "a", &["--if-cmd", "echo >> waiting; until test -e go; do sleep 0.02; done"]);
    make_due(&s);
    let run = || s.spawn(&["schedule", "run", "a"]);
    let hosts = [run(), run(), s.spawn(&["daemon", "--once"])];
    wait_until("all gates", || s.exists("waiting") && s.read("waiting").len() == 3);
    s.write("go", "");
    hosts.into_iter().for_each(|host| drop(host.finish()));
    assert_eq!((conversations(&s), s.model.request_count()), (1, 1));
}

#[test]
fn a_slot_is_skipped_while_the_last_run_is_unfinished() {
    let s = story([delay("1d"), says("Done")]);
    add(&s, "a", &[]);
    assert_eq!(slot(&s)["last_result"], "parked");
    let skipped = slot(&s);
    assert_eq!((text(&skipped["last_result"]), conversations(&s)), ("skipped", 1));
    assert_has(&schedule(&s, &["run", "a"]).exits(1).stderr, "unfinished");
    s.run(&["stop", text(&skipped["conversation"])]).exits(0);
    assert_eq!(list(&s)[0]["last_result"], "stopped");
    assert_eq!(slot(&s)["last_result"], "done");
}

#[test]
fn three_failures_in_a_row_pause_it_with_one_notice() {
    let refusal = || http_error(400, json!({"type": "error", "error": {"message": "No"}}));
    let mut s = story([refusal(), refusal(), says("Done"), refusal(), refusal(), refusal()]);
    s.set("CHATCLI_NOTIFY_CMD", "cat >> notices");
    add(&s, "a", &[]);
    s.unset("CHATCLI_NOTIFY_CMD");
    for failures in [1, 2, 0, 1, 2, 3] {
        assert_eq!(slot(&s)["failures"], failures);
    }
    assert_eq!((text(&slot(&s)["status"]), conversations(&s)), ("paused", 6));
    let notices = s.read("notices");
    let pauses: Vec<_> = notices.lines().filter(|it| it.contains("schedule_paused")).collect();
    assert!(matches!(pauses[..], [only] if only.contains(r#""schedule":"a""#)), "{notices}");

    schedule(&s, &["resume", "a"]).exits(0);
    s.model.append([says("Done")]);
    assert_eq!(slot(&s)["last_result"], "done");
}

#[test]
fn deny_rules_hold_for_a_gate() {
    let s = story([]);
    let denied =
        ["add", "a", "--at", "1h", "--if-cmd", "touch a", "--deny", "touch", "-p", "/run Go"];
    assert_has(&schedule(&s, &denied).exits(2).stderr, "denies");
    add(&s, "a", &["--if-cmd", "touch ran"]);
    s.edit_rules("deny", "touch");
    for status in ["active", "active", "paused"] {
        let listed = slot(&s);
        assert_eq!(listed["status"], status);
        assert_has(text(&listed["detail"]), "denies");
    }
    assert!(!s.exists("ran") && conversations(&s) == 0);
}

#[test]
fn run_heeds_the_gate_unless_forced_and_moves_no_slot() {
    let (s, site) = (always(|| says("Done")), Site::new(200, r#"{"open": 0}"#));
    add(&s, "a", &["--if-url", site.url(), "--when", "json:$.open>0"]);
    let next = list(&s)[0]["next_run"].clone();
    assert_has(&schedule(&s, &["run", "a"]).exits(0).stderr, "does not hold");
    assert_eq!(schedule(&s, &["run", "a", "--force"]).exits(0).stdout, "Done\n");
    site.answer(200, r#"{"open": 7}"#);
    schedule(&s, &["run", "a", "--output", "json"]).exits(0).event("done");
    assert_has(&s.model.last_request().user_texts().concat(), r#"{"open": 7}"#);
    assert_eq!((&list(&s)[0]["next_run"], conversations(&s)), (&next, 2));
}

#[test]
fn changed_compares_with_a_forced_firing_too() {
    let (s, site) = (always(|| says("Done")), Site::new(200, "red 1"));
    add(&s, "a", &["--if-url", site.url(), "--when", "body changed", "--when", "green"]);
    assert_eq!(slot(&s)["last_result"], "gate_not_met");
    site.answer(200, "red 2");
    schedule(&s, &["run", "a", "--force"]).exits(0);
    site.answer(200, "green");
    assert_eq!(slot(&s)["last_result"], "done");
    assert!(s.model.last_request().mentions("red 2"));
}

#[test]
fn a_pause_during_the_gate_holds() {
    let s = story([]);
    add(&s, "a", &["--if-cmd", "touch waiting; until test -e go; do sleep 0.02; done"]);
    make_due(&s);
    let daemon = s.spawn(&["daemon", "--once"]);
    wait_until("the gate", || s.exists("waiting"));
    schedule(&s, &["pause", "a"]).exits(0);
    s.write("go", "");
    daemon.finish().exits(0);
    schedule(&s, &["resume", "a"]).exits(0);
    s.run(&["daemon", "--once"]).exits(0);
    assert_eq!(conversations(&s), 0);
}

#[test]
fn a_damaged_locked_or_slow_schedule_delays_no_other() {
    let mut s = story([says("Done")]);
    s.use_key(KEY);
    add(&s, "locked", &[]);
    s.use_key("");
    add(&s, "damaged", &[]);
    add(&s, "slow", &["--if-cmd", HANG]);
    add(&s, "sound", &[]);
    make_due(&s);
    s.sql("UPDATE schedules SET due_at = 0 WHERE name != 'sound'");
    s.sql("UPDATE schedules SET body = x'7b' WHERE name = 'damaged'");
    let daemon = daemon(&s);
    daemon.wait_for_stderr("damaged will not fire");
    daemon.wait_for_stderr("finished");
    let statuses: Vec<_> = list(&s).iter().map(|it| it["status"].clone()).collect();
    assert_eq!(statuses, ["damaged", "locked", "active", "active"]);
    assert_has(&schedule(&s, &["show", "damaged"]).exits(1).stderr, "schedule remove damaged");
    schedule(&s, &["remove", "damaged"]).exits(0);
    assert_eq!(list(&s).len(), 3);
}

#[test]
fn no_secret_is_stored_and_the_rest_is_encrypted() {
    const TOKEN: &str = "token-of-the-schedule";
    let mut s = story([says("Done")]);
    s.set("DEPLOY_TOKEN", TOKEN);
    s.set("STAGE", "quetzalcoatlus");
    let leaky = ["add", "a", "--at", "1h", "--if-cmd", &format!("echo {TOKEN}"), "-p", "Go"];
    assert_has(&schedule(&s, &leaky).exits(2).stderr, "$DEPLOY_TOKEN");
    add(&s, "plain", &["--if-cmd", "echo $DEPLOY_TOKEN", "--when", "body changed"]);
    assert_eq!(slot(&s)["last_result"], "gate_not_met");
    assert_not_on_disk(&s, TOKEN);

    s.use_key(OTHER_KEY);
    add(&s, "other", &[]);
    s.use_key(KEY);
    s.run(&["config", "encrypt", "--yes"]).exits(0);
    schedule(&s, &["run", "plain", "--force"]).exits(0);
    assert_not_on_disk(&s, "quetzalcoatlus");
    assert_not_on_disk(&s, TASK);
    for (key, statuses) in [("", ["locked", "locked"]), (OTHER_KEY, ["active", "locked"])] {
        s.use_key(key);
        assert_eq!(list(&s).iter().map(|it| text(&it["status"])).collect::<Vec<_>>(), statuses);
    }
}

#[test]
fn a_task_makes_a_schedule_only_if_the_user_approves_that_call() {
    let line = format!("{PROGRAM} schedule add mine --every 1h -p Go");
    for (command, flags) in [
        (exec(&line), &["--yes"][..]),
        (exec("sh make.sh"), &["--allow", "sh make.sh"]),
        (for_exit(&line), &["--yes"]),
    ] {
        let s = story([command, says("Refused")]);
        s.write("make.sh", &line);
        s.task(flags).exits(0);
        assert_has(&s.last_result(), "only the user");
        assert!(list(&s).is_empty());
    }

    let mut s = story([exec(&line), says("Made")]);
    s.set("CHATCLI_PASS_ENV", "ANTHROPIC_API_KEY");
    let asked = s.task(&["--allow", PROGRAM, "--output", "json"]).exits(77);
    assert!(list(&s).is_empty());
    s.run(&["approve", text(&asked.event("done")["conversation"])]).exits(0);
    assert_eq!(list(&s)[0]["name"], "mine");

    s.set("CHATCLI_IN_TASK", "1");
    for command in ["resume", "run"] {
        assert_has(&schedule(&s, &[command, "mine"]).exits(2).stderr, "only the user");
    }
}

#[test]
fn what_cannot_work_is_refused() {
    let s = story([]);
    for (flags, cause) in [
        (&["--cron", "0 0 30 2 *"][..], "never fire"),
        (&["--cron", "* * * * * *"], "--cron"),
        (&["--cron", "61 * * * *"], "--cron"),
        (&["--every", "4s"], "5s or more"),
        (&["--at", "2001-01-01 00:00"], "never fire"),
        (&["--at", "soon"], "--at"),
        (&[], "--cron"),
        (&["--at", "1h", "--every", "1h"], "cannot be used"),
        (&["--at", "1h", "--when", "body changed"], "--if-cmd"),
        (&["--at", "1h", "--if-cmd", "true", "--when", "status=200"], "matcher"),
        (&["--at", "1h", "--if-url", "ftp://localhost"], "URL"),
        (&["--at", "1h", "--if-cmd", ""], "empty"),
        (&["--at", "1h", "--yes"], "is for tools"),
        (&["--at", "1h", "--mode", "coder", "--worktree"], "git repository"),
    ] {
        let refused = schedule(&s, &[&["add", "a", "-p", "Go"], flags].concat()).exits(2);
        assert_has(&refused.stderr, cause);
    }
    let mistyped = schedule(&s, &["add", "a", "--at", "1h", "-p", "/codr Go"]).exits(2);
    assert_has(&mistyped.stderr, "not a command");
    add(&s, "a", &[]);
    assert_has(&schedule(&s, &["add", "a", "--at", "1h", "-p", "Go"]).exits(1).stderr, "already");
    assert_has(&schedule(&s, &["pause", "b"]).exits(1).stderr, "schedule list");
}

#[test]
fn each_command_has_a_twin_with_a_slash() {
    let s = story([says("Reported")]);
    let lines = "/schedule add a --cron '0 9 * * *' -p '/coder Report'\n/schedule pause a\n\
        /schedule list\n/schedule resume a\n/schedule show a\n/schedule run a\n/schedule remove a\n";
    let shown = s.run_with_input(&[], lines).exits(0).stdout;
    for part in
        ["added a", "paused a", "0 9 * * *", "resumed a", "/coder Report", "Reported", "removed a"]
    {
        assert_has(&shown, part);
    }
}

mod sandbox {
    use super::*;

    #[test]
    #[ignore = "needs a sandbox"]
    fn a_confined_command_cannot_make_a_schedule() {
        let s = story([exec("sh make.sh"), says("Refused")]);
        s.write(
            "make.sh",
            format!("env -u CHATCLI_IN_TASK {PROGRAM} schedule add a --at 1h -p Go"),
        );
        s.task(&["--access", "project", "--yes"]).exits(0);
        assert_has(&s.last_result(), "home");
        assert!(list(&s).is_empty());
    }
}
