//! Waits on servers that refuse, redirect, limit, or never finish.

use jiff::Timestamp;
use store::Journal;

use crate::story::*;

fn waiting_for(site: &Site, success_when: &str) -> Story {
    let park = json!({"mode": "for_url", "url": site.url(), "success_when": success_when});
    story([poll(park), says("Done")])
}

#[test]
fn a_process_check_does_not_find_its_own_shell() {
    let check = format!("! pgrep -f job-{} && test $0 = bash", fastrand::u64(..));
    let check = format!("{check} && test $# = 0 && ! env | grep '^_[0-9]'");
    let s = story([exec(&check), for_exit(&check), for_cmd(&check), says("Done")]);
    s.task(&["--yes"]).exits(0);
    s.assert_woke("for_cmd", "matched");
    s.results()[..2].iter().for_each(|result| assert_has(result, "exit code: 0"));
}

#[test]
fn the_third_401_in_a_row_ends_the_wait() {
    let site = Site::new(200, "running");
    let s = waiting_for(&site, "body contains:done");
    s.park(&["--yes"]);
    for (status, exit) in [(401, 75), (401, 75), (200, 75), (401, 75), (401, 75), (401, 0)] {
        site.answer(status, "Bad credentials");
        s.probe().exits(exit);
    }
    s.assert_woke("for_url", "error");
    assert_has(&s.last_result(), "HTTP 401");
}

#[test]
fn the_fifth_refusal_warns_the_user_and_the_wait_goes_on() {
    for (status, header, success_when, warning) in [
        (403, ("x-ratelimit-remaining", "4999"), "", Some("HTTP 403")),
        (401, ("x", ""), "status=200", Some("HTTP 401")),
        (302, ("location", "/again"), "", Some("more than 10 redirects")),
        (403, ("retry-after", "1"), "", None),
        (404, ("x", ""), "", None),
        (503, ("x", ""), "", None),
    ] {
        let site = Site::new(503, "");
        let s = waiting_for(&site, success_when);
        s.park(&["--yes"]);
        site.answer_with_headers(status, &[header], "");
        let said = [(); 6].map(|()| s.probe().exits(75).stderr);
        assert_eq!(said.concat().matches("warning").count(), warning.iter().len(), "{said:?}");
        assert_has(&said[4], warning.unwrap_or_default());
    }
}

#[test]
fn a_host_that_nobody_watches_sends_the_warning_as_a_notice() {
    let site = Site::new(403, "");
    let mut s = waiting_for(&site, "");
    s.set("CHATCLI_NOTIFY_CMD", "cat >> told");
    s.park(&["--yes"]);
    for _ in 0..6 {
        s.sql("UPDATE parks SET due_at = 0");
        s.run(&["daemon", "--once"]).exits(0);
    }
    let told: Value = serde_json::from_str(&s.read("told")).expect("one notice");
    assert_eq!((text(&told["type"]), text(&told["status"])), ("warning", "parked"));
    assert_has(text(&told["text"]), "HTTP 403");
}

#[test]
fn a_rate_limit_that_is_used_up_holds_the_next_probe() {
    let (site, reset) = (Site::new(200, ""), Timestamp::now().as_second() + 300);
    let headers = [("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", &*reset.to_string())];
    site.answer_with_headers(403, &headers, "");
    let s = waiting_for(&site, "");
    let token = s.park(&["--yes"]);
    s.probe().exits(75);
    let park = Journal::open(&s.home(), None).unwrap().parks().find(&token).unwrap();
    assert_eq!(park.due_at.as_second(), reset);
}

#[test]
fn a_redirect_is_followed_unless_a_condition_asks_for_its_status() {
    let (site, login) = (Site::new(200, ""), Site::new(200, "Sign in"));
    site.answer_with_headers(302, &[("location", login.url())], "");
    for (conditions, outcome, status) in [
        (["status=302", ""], "matched", "HTTP 302"),
        (["", "status=300..399"], "failed", "HTTP 302"),
        (["status=200", "status=301"], "matched", "HTTP 200"),
    ] {
        let [success_when, fail_when] = conditions;
        let park = json!({"url": site.url(), "success_when": success_when, "fail_when": fail_when});
        let s = story([poll(park), says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_url", outcome);
        assert_has(&s.last_result(), status);
    }
}

#[test]
fn a_reply_that_never_ends_holds_up_no_decided_probe() {
    let site = Site::new(200, "");
    site.answer_with_headers(200, &[("content-type", "text/event-stream")], "data: ready\n\n");
    site.never_end();
    for success_when in ["", "body contains:ready"] {
        let s = waiting_for(&site, success_when);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_url", "matched");
        assert_has(&s.last_result(), "data: ready");
        assert_lacks(&s.last_result(), "waited: 30s");
    }
}

#[test]
fn the_wake_shows_what_met_the_condition_wherever_it_stood() {
    let steps = vec!["a step"; 4_000];
    let run = json!({"before": steps, "conclusion": "startup_failure", "after": steps});
    let site = Site::new(200, &run.to_string());
    for success_when in [
        "json:$.conclusion!=pending",
        "json:$[?@==$.conclusion]!=pending",
        "body contains:conclusion",
        "body matches:before.*_fail",
    ] {
        let s = waiting_for(&site, success_when);
        s.task(&["--yes"]).exits(0);
        assert_has(&s.last_result(), r#""conclusion":"startup_failure""#);
        assert!(s.last_result().len() < 10_500);
    }
}
