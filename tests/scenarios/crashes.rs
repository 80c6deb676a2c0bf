//! `kill -9` at the worst moments. `chatcli wait` finishes the task.

use crate::story::*;

#[test]
fn killed_while_parked() {
    on_every_wire(|wire| {
        let site = Site::new(503, "");
        let s = story_on(wire, [exec("echo once >> pushes"), for_url(&site), says("Done")]);
        let run = s.start_task(&["--yes"]);
        site.wait_for_hits(1);
        run.kill();

        site.answer(200, "");
        assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
        s.assert_woke("for_url", "matched");
        assert_eq!(s.read("pushes"), "once\n");
        assert_eq!(s.model.request_count(), 3);
    });
}

#[test]
fn killed_in_the_middle_of_a_reply() {
    on_every_wire(|wire| {
        let gate = Gate::default();
        let half = says("Half a thought").and_calls("exec", json!({"cmd": "touch ran"}));
        let s = story_on(wire, [half.ends_after(&gate), says("Done")]);
        let run = s.start_task(&["--yes"]);
        gate.wait_until_reached();
        run.kill();

        assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
        let requests = s.model.requests();
        assert_eq!(requests[1].prefix(), requests[0].prefix());
        assert!(!s.exists("ran"));
    });
}

#[test]
fn killed_in_the_middle_of_a_command() {
    let s = story([exec(HANG), says("Done")]);
    let run = s.start_task(&["--yes"]);
    let child = s.pid_in("pid");
    run.kill();
    wait_until_gone(child);
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
}

#[test]
fn killed_in_the_middle_of_a_probe() {
    let s = story([for_cmd(&format!("test -e ready && exit; {HANG}")), says("Done")]);
    let run = s.start_task(&["--yes"]);
    let probe = s.pid_in("pid");
    run.kill();
    wait_until_gone(probe);

    s.write("ready", "");
    s.run(&["wait"]).exits(0);
    s.assert_woke("for_cmd", "matched");
}

#[test]
fn killed_just_after_the_wake() {
    let s = story([delay("300ms"), says("Lost").stalled(), says("Done")]);
    let run = s.start_task(&[]);
    s.model.wait_for_requests(2);
    run.kill();

    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
    let requests = s.model.requests();
    assert_eq!(requests[2].prefix(), requests[1].prefix());
}

#[test]
fn a_server_from_a_finished_call_survives_and_can_still_write() {
    let s = story([exec("sh server.sh & echo $! > server"), exec(HANG), says("Done")]);
    s.write(
        "server.sh",
        "until test -e hit; do sleep 0.1; done; seq 100000 && seq 9 >&2 && touch logged; sleep 600",
    );
    let run = s.start_task(&["--yes"]);
    let command = s.pid_in("pid");
    run.kill();
    wait_until_gone(command);

    s.write("hit", "");
    wait_until("the server to write its log", || s.exists("logged"));
    assert_eq!(s.run(&["wait"]).exits(0).stdout, "Done\n");
    assert!(is_running(s.pid_in("server")));
}

#[test]
fn ctrl_c_stops_the_command_and_keeps_the_conversation() {
    let s = story([exec(HANG), says("Fine")]);
    let run = s.start_task(&["--yes"]);
    let child = s.pid_in("pid");
    run.signal(Signal::INT);
    run.finish().exits(130);
    wait_until_gone(child);

    s.run(&["-c", "-p", "Leave that"]).exits(0);
    assert_eq!(s.results().len(), 1);
}
