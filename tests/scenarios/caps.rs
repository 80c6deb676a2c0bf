//! `--max-cost` and `--max-tokens`, and going on under a higher cap.

use crate::{cost::reporting, story::*};

const JSON: [&str; 3] = ["--yes", "--output", "json"];

/// Each reply has 120 tokens, and costs three cents.
fn priced(script: impl IntoIterator<Item = Step>) -> Story {
    let mut s = story(script);
    s.set("CHATCLI_PRICE", "100,1000");
    s
}

/// Gives the conversation's id.
#[track_caller]
fn assert_capped(s: &Story, run: Finished, reason: &str, requests: usize) -> String {
    let done = run.exits(1).event("done");
    assert_eq!((text(&done["status"]), text(&done["reason"])), ("failed", reason));
    assert_eq!(s.model.request_count(), requests);
    text(&done["conversation"]).to_owned()
}

#[test]
fn a_cap_ends_the_task_and_only_a_higher_one_lets_it_go_on() {
    for (flag, low, high, reason) in [
        ("--max-cost", "0.06", "0.07", "max_cost"),
        ("--max-tokens", "121", "241", "max_tokens"),
        ("--max-turns", "2", "3", "max_turns"),
    ] {
        let mut s = priced([exec("echo >> ran"), exec("echo >> ran"), says("Done")]);
        s.set("CHATCLI_NOTIFY_CMD", "cat >> notices");
        let id = assert_capped(&s, s.task(&[&JSON[..], &[flag, low]].concat()), reason, 2);
        assert_has(&s.read("notices"), reason);
        assert_has(&s.run(&["wait", &id]).exits(1).stderr, &format!("wait {} {flag}", &id[..8]));
        assert_capped(&s, s.run(&["wait", &id, flag, low, "--output", "json"]), reason, 2);
        assert_eq!(s.run(&["wait", &id, flag, high]).exits(0).stdout, "Done\n");
        assert_eq!(s.run(&[flag, "999", "wait", &id]).exits(0).stdout, "Done\n");
        assert_eq!((s.read("ran").len(), s.model.request_count()), (2, 3));
    }
}

#[test]
fn the_cap_and_the_price_hold_across_a_wake_in_another_process() {
    let mut s = priced([delay("1h"), exec("true")]);
    let token = s.park(&["--yes", "--max-cost", "0.05"]);
    s.set("CHATCLI_PRICE", "0,0");
    assert_has(&s.run(&["resume", &token, "--max-cost", "9"]).exits(2).stderr, "--max-cost");
    assert_capped(&s, s.run(&["resume", &token, "--output", "json"]), "max_cost", 2);
}

#[test]
fn a_new_prompt_has_a_budget_of_its_own() {
    let s = priced([exec("true"), says("Done")]);
    let flags = [&JSON[..], &["--max-cost", "0.01"]].concat();
    assert_capped(&s, s.task(&flags), "max_cost", 1);
    s.task(&[&flags[..], &["-c"]].concat()).exits(0);
}

#[test]
fn a_request_that_fails_counts_and_is_not_retried_past_the_cap() {
    let s = priced([says("Half").dropped(), says("Done")]);
    assert_eq!(s.task(&JSON).exits(0).event("done")["usage"]["cost_usd"], 0.041);
    let s = priced([says("Half").dropped()]);
    assert_capped(&s, s.task(&[&JSON[..], &["--max-tokens", "100"]].concat()), "max_tokens", 1);
}

#[test]
fn a_summary_counts_whether_or_not_it_is_of_use() {
    for summary in [says("Short"), empty_reply()] {
        let s = priced([exec("seq 5000"), overflow(), summary]);
        assert_capped(&s, s.task(&[&JSON[..], &["--max-cost", "0.05"]].concat()), "max_cost", 3);
        assert!(asks_for_summary(&s.model.last_request()));
    }
}

#[test]
fn a_server_that_reports_no_usage_does_not_escape_the_cap() {
    let s = story_on(Wire::Chat, [reporting(Value::Null)]);
    let flags = [&JSON[..], &["--max-tokens", "50", "--check", "false"]].concat();
    assert_capped(&s, s.task(&flags), "max_tokens", 1);
}

#[test]
fn a_cap_on_cost_needs_a_price() {
    let s = story([exec("true")]);
    assert_has(&s.task(&["--max-cost", "1"]).exits(2).stderr, "CHATCLI_PRICE");
    assert_has(&s.run(&["status"]).exits(0).stdout, "nothing is unfinished");
    let flags = [&JSON[..], &["--max-turns", "1"]].concat();
    let id = assert_capped(&s, s.task(&flags), "max_turns", 1);
    assert_has(&s.run(&["wait", &id, "--max-cost", "1"]).exits(2).stderr, "CHATCLI_PRICE");
}

#[test]
fn openrouter_needs_no_price_for_as_long_as_it_gives_the_cost() {
    let replies = [json!({"prompt_tokens": 9, "cost": 2}), json!({"prompt_tokens": 9})];
    let mut s = story_on(Wire::Chat, replies.map(reporting));
    let url = format!("{}/v1", s.model.url());
    s.set("OPENROUTER_BASE_URL", url);
    let flags = ["--provider", "openrouter", "--model", "m", "--max-cost", "1", "--check", "false"];
    assert_capped(&s, s.task(&[&JSON[..], &flags].concat()), "max_cost", 1);
    assert_has(&s.task(&flags).exits(2).stderr, "CHATCLI_PRICE");
}

#[test]
fn defaults_come_from_the_home_and_never_from_a_project() {
    let s = story([exec("true"), exec("true"), says("Done")]);
    s.write(s.home().join(".env"), "CHATCLI_MAX_COST=0.01\nCHATCLI_PRICE=100,1000");
    s.write(".env", "CHATCLI_MAX_COST=99\nCHATCLI_PRICE=0,0\nCHATCLI_CHECK='touch made'");
    assert_capped(&s, s.task(&JSON), "max_cost", 1);
    s.task(&["--yes", "--max-cost", "1"]).exits(0);
    assert!(!s.exists("made"));
}

#[test]
fn a_wrong_cap_is_refused_by_name() {
    let mut s = story([]);
    for (flag, value) in
        [("--max-cost", "0"), ("--max-tokens", "0"), ("--timeout", "soon"), ("--check", " ")]
    {
        assert_has(&s.task(&[flag, value]).exits(2).stderr, flag);
    }
    assert_has(&s.run(&["wait", "--max-cost", "1"]).exits(2).stderr, "id");
    assert_has(&s.run(&["wait", "abc", "--timeout", "1m"]).exits(2).stderr, "--timeout");
    assert_has(&s.run(&["--max-cost", "1", "status"]).exits(2).stderr, "--max-cost");
    s.set("CHATCLI_MAX_TOKENS", "lots");
    assert_has(&s.task(&[]).exits(2).stderr, "CHATCLI_MAX_TOKENS");
}
