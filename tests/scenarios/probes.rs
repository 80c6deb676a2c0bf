//! When probes run, and when they do not.

use jiff::{SignedDuration, Timestamp};
use store::Journal;

use crate::story::*;

#[test]
fn a_slow_probe_never_overlaps_itself_and_delays_no_other_park() {
    let site = Site::new(503, "starting");
    let s = story([for_cmd(&format!("echo probe >> probes; {HANG}")), for_url(&site)]);
    s.park(&["--yes"]);
    let _host = s.spawn(&["--yes", "-c", "-p", "/coder Watch the site too"]);
    let slow_probe = s.pid_in("pid");

    // Both parks have the same interval, so by the site's next probe the slow one is overdue.
    site.wait_for_hits(2);
    assert!(is_running(slow_probe));
    assert_eq!(s.read("probes"), "probe\n");
}

#[test]
fn polls_that_were_missed_are_not_replayed() {
    let s = story([calls(
        "park",
        json!({"mode": "for_cmd", "cmd": "false", "interval": "10m", "deadline": "1d"}),
    )]);
    let token = s.park(&["--yes"]);
    let journal = Journal::open(&s.home(), None).unwrap();
    let park = || journal.parks().find(&token).unwrap();
    let host = s.spawn(&["wait"]);
    wait_until("the first probe", || park().probes == 1);
    host.kill();

    // As if the machine had slept through six polls.
    let now = Timestamp::now();
    let long_due = now - SignedDuration::from_hours(1);
    journal.queue().record_probe(&token, &park().last_probe.unwrap(), long_due, now).unwrap();
    let before = park().probes;
    let _host = s.spawn(&["wait"]);
    wait_until("the next probe to lie ahead", || park().due_at > now);
    assert_eq!(park().probes, before + 1);
}

#[test]
fn the_model_and_the_user_are_told_that_a_probe_runs_now_and_repeatedly() {
    let s = story([for_cmd("./deploy")]);
    let question = s.task(&[]).exits(77);
    assert_has(&question.stderr, "now, and then repeatedly");
    assert!(s.model.last_request().mentions("now and repeatedly"));
}
