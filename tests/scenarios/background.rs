//! `for_exit`: one command, started once, that outlives its host.

use rustix::process::{Pid, kill_process};
use store::{Journal, Key, Park, Role};

use crate::story::*;

/// Counts its starts, names its supervisor, and ends when the file `go` appears.
const BUILD: &str = "echo start >> starts; echo compiling; echo $$ > pid; echo $PPID > supervisor; \
    until test -f go; do sleep 0.05; done; echo \"built $TARGET\" >&2; exit 3";

fn signal_supervisor(s: &Story, signal: Signal) {
    let pid = s.pid_in("supervisor");
    kill_process(Pid::from_raw(pid.cast_signed()).expect("a process id"), signal)
        .expect("a supervisor");
    wait_until_gone(pid);
}

fn let_it_finish(s: &Story) {
    let supervisor = s.pid_in("supervisor");
    s.write("go", "");
    wait_until_gone(supervisor);
}

fn wait_for_progress(s: &Story, token: &str) {
    wait_until("saved output", || s.exists(s.home().join(format!("runs/{token}.json"))));
}

#[test]
fn it_runs_with_no_host_in_the_conversations_directory_and_environment() {
    on_every_wire(|wire| {
        let mut s = story_on(wire, [for_exit(BUILD), says("It failed")]);
        s.set("TARGET", "arm");
        let token = s.park(&["--yes"]);
        assert_has(&s.run(&["jobs", "logs", &token]).exits(0).stdout, "started by process");
        assert_eq!(s.parked()[0]["status"], "running");
        let_it_finish(&s);
        assert!(s.parked().is_empty());

        s.run(&["wait"]).exits(0);
        s.assert_woke("for_exit", "exited");
        assert_has(&s.last_result(), "outcome: exited\nexit code: 3 (the command failed)\n");
        assert!(s.last_result().ends_with("compiling\nbuilt arm"));
        assert_eq!(s.read("starts"), "start\n");
        assert_eq!(s.home().join("runs").read_dir().unwrap().count(), 0);
    });
}

#[test]
fn with_no_deadline_it_has_the_14_days() {
    let s = story([for_exit(BUILD)]);
    s.park(&["--yes"]);
    let park = &s.parked()[0];
    let time = |field: &str| text(&park[field]).parse::<jiff::Timestamp>().unwrap();
    let minutes = time("resume_at").duration_since(time("created_at")).as_secs_f64() / 60.0;
    assert_eq!(minutes.round(), 14.0 * 24.0 * 60.0);
    let_it_finish(&s);
}

#[test]
fn it_is_judged_as_exec() {
    let s = story([for_exit("touch ran"), for_exit("touch ran"), says("Denied")]);
    assert_has(&s.task(&[]).exits(77).stderr, "starts now, once");
    s.edit_rules("deny", "touch");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "denied");
    assert!(!s.exists("ran"));
}

#[test]
fn hosts_that_are_killed_neither_stop_it_nor_start_it_again() {
    let s = story([for_exit(BUILD), says("Done")]);
    let host = s.start_task(&["--yes"]);
    host.wait_for_stderr("once, until it exits");
    host.kill();
    let host = s.spawn(&["wait"]);
    s.pid_in("pid");
    host.kill();

    let host = s.spawn(&["wait"]);
    s.write("go", "");
    host.finish().exits(0);
    s.assert_woke("for_exit", "exited");
    assert_eq!(s.read("starts"), "start\n");
}

#[test]
fn of_supervisors_that_race_one_starts_it() {
    let s = story([for_exit("echo start >> starts; exec sleep 600")]);
    let token = s.park(&["--yes"]);
    wait_until("the first start", || s.exists("starts"));
    // As a host would leave it that died between the commit and the launch.
    let journal = Journal::open(&s.home(), None).unwrap();
    let first = journal.parks().find(&token).unwrap();
    let park = Park::new(&first.conversation, first.plan, first.created_at).unwrap();
    journal.parks().insert(&park, &journal.hosts().register(Role::Terminal).unwrap()).unwrap();

    let racers = [(); 4].map(|()| s.spawn(&["supervise", &park.token]));
    wait_until("the second start", || s.read("starts").lines().count() >= 2);
    s.run(&["cancel-park", &park.token]).exits(0);
    let winners = racers.map(|racer| racer.finish().exits(0).stdout).concat();
    assert_eq!((winners.as_str(), s.read("starts").lines().count()), ("started\n", 2));
}

#[test]
fn without_its_supervisor_it_is_an_error_and_is_not_started_again() {
    for (signal, reason) in [(Signal::KILL, "supervisor is gone"), (Signal::TERM, "told to end")] {
        let s = story([for_exit(BUILD), says("Lost")]);
        wait_for_progress(&s, &s.park(&["--yes"]));
        signal_supervisor(&s, signal);
        wait_until_gone(s.pid_in("pid"));

        s.run(&["wait"]).exits(0);
        s.assert_woke("for_exit", "error");
        assert_has(&s.last_result(), reason);
        assert!(s.last_result().ends_with("\ncompiling"));
        assert_eq!(s.read("starts"), "start\n");
    }
}

#[test]
fn the_deadline_stops_it_gently() {
    let call = json!({"mode": "for_exit", "cmd": HANG_TIDILY, "deadline": "3s"});
    let s = story([calls("park", call), says("Too slow")]);
    s.park(&["--yes"]);
    s.assert_stopped_gently();
    s.run(&["wait"]).exits(0);
    s.assert_woke("for_exit", "timeout");
    assert_has(&s.last_result(), "stopped at the deadline");
    assert_has(&s.last_result(), "tidying");
}

#[test]
fn cancelling_rewinding_and_deleting_stop_it_gently() {
    for line in ["/cancel-park TOKEN", "/rewind 1", "/session new\n/session delete work"] {
        let s = story([for_exit(HANG_TIDILY)]);
        let token = s.park(&["--yes", "--session", "work"]);
        s.pid_in("pid");
        s.run_with_input(&["-c"], line.replace("TOKEN", &token) + "\n").exits(0);
        s.assert_stopped_gently();
        assert_eq!(s.model.request_count(), 1);
    }
}

#[test]
fn a_resume_says_what_became_of_it() {
    let s = story([for_exit(&format!("echo compiling; {HANG_TIDILY}")), says("Stopped")]);
    let token = s.park(&["--yes"]);
    wait_for_progress(&s, &token);
    assert_has(&s.run(&["resume", &token]).exits(0).stderr, "now stopped with SIGTERM");
    s.assert_woke("for_exit", "manual");
    assert_has(&s.last_result(), "now stopped with SIGTERM");
    assert!(s.last_result().ends_with("\ncompiling"));
    s.assert_stopped_gently();
}

#[test]
fn another_machine_never_starts_it() {
    let (s, elsewhere) = (story([for_exit(BUILD)]), story([says("Unknown")]));
    let token = s.park(&["--yes"]);
    elsewhere.write("park.json", s.read(s.home().join(format!("parked/{token}.json"))));
    elsewhere.run(&["resume", "--file", "park.json", "--yes"]).exits(0);
    elsewhere.assert_woke("for_exit", "manual");
    assert_has(&elsewhere.last_result(), "not started on this machine");
    assert!(!elsewhere.exists("starts"));
}

#[test]
fn a_masked_secret_reaches_the_command_and_not_the_disk() {
    let site = Site::new(200, "up");
    let probe =
        poll(json!({"mode": "for_url", "url": site.url(), "headers": {"A": "${CI_TOKEN}"}}));
    let mut s = story([probe, for_exit(&format!("echo using $CI_TOKEN; {BUILD}")), says("Done")]);
    s.set("CI_TOKEN", "hunter2-hunter2");
    let host = s.start_task(&["--yes"]);
    s.pid_in("pid");
    wait_for_progress(&s, text(&s.parked()[0]["token"]));
    assert_not_on_disk(&s, "hunter2");

    s.write("go", "");
    host.finish().exits(0);
    assert_has(&s.last_result(), "using ${CI_TOKEN}");
    assert_not_on_disk(&s, "hunter2");
}

#[test]
fn a_supervisor_older_than_the_schema_leaves_its_sealed_result_to_the_owner() {
    let mut s = story([for_exit(BUILD), says("Done")]);
    s.set(ENCRYPTION_KEY, KEY);
    let token = s.park(&["--yes"]);
    let database = s.database();
    let known: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    database.pragma_update(None, "user_version", 999).unwrap();
    let_it_finish(&s);
    database.pragma_update(None, "user_version", known).unwrap();
    let journal = Journal::open(&s.home(), Key::from_base64(KEY)).unwrap();
    assert!(journal.parks().is_open(&token).unwrap(), "it wrote to a schema that it does not know");
    drop((journal, database));
    assert_not_on_disk(&s, "compiling");

    s.run(&["wait"]).exits(0);
    s.assert_woke("for_exit", "exited");
    assert_has(&s.last_result(), "exit code: 3");
}

#[cfg(target_os = "linux")]
#[test]
fn it_starts_after_the_binary_was_deleted() {
    let model = Mock::new([exec("rm ../chatcli"), for_exit("echo built"), says("Done")]);
    let machine = Sandbox::new("/bin/sh", &model, Wire::Anthropic);
    let line = r#"cp "$0" ../chatcli && exec ../chatcli --yes -p '/coder Upgrade'"#;
    machine.run(&["-c", line, env!("CARGO_BIN_EXE_chatcli")]).exits(0);
    assert!(!machine.exists("../chatcli"));
    assert_has(&model.last_request().last_result(), "exit code: 0 (the command succeeded)");
}
