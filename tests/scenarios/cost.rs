//! What a task has cost. Each reply of the mock reports 100 tokens in, 40 of them cached, and 20 out.

use crate::story::*;

/// A reply on the Chat wire that reports this usage.
pub fn reporting(usage: Value) -> Step {
    let choice = json!({"delta": {"content": "Done"}, "finish_reason": "stop"});
    events([json!({"choices": [choice], "usage": usage})])
}

#[track_caller]
fn cost(s: &Story, flags: &[&str]) -> Value {
    s.task(&[flags, &["--output", "json"]].concat()).exits(0).event("done")["usage"]["cost_usd"]
        .clone()
}

#[test]
fn a_cost_is_the_list_price_or_the_users_and_else_null() {
    on_every_wire(|wire| {
        let mut s = story_on(wire, vec![says("Done"); 3]);
        assert_eq!(cost(&s, &[]), Value::Null);
        assert_eq!(cost(&s, &["--model", "gpt-6.2-sol"]), 0.000_324);
        s.set("CHATCLI_PRICE", "100,1000");
        assert_eq!(cost(&s, &["--model", "gpt-6.2-sol"]), 0.03);
        s.set("CHATCLI_PRICE", "cheap");
        assert_has(&s.task(&[]).exits(2).stderr, "CHATCLI_PRICE is `cheap`");
    });
}

#[test]
fn the_providers_own_figure_goes_before_the_list() {
    let upstream = json!({"upstream_inference_cost": 1.0});
    for (mut usage, dollars) in [
        (json!({"cost": 0.25, "cost_details": upstream}), 0.25),
        (json!({"cost": 0.25, "cost_details": upstream, "is_byok": true}), 1.25),
        (json!({"cost_in_usd_ticks": 5_000_000_000_u64}), 0.5),
        (json!({"cost": 0}), 0.0),
    ] {
        usage["prompt_tokens"] = json!(100);
        let s = story_on(Wire::Chat, [reporting(usage)]);
        assert_eq!(cost(&s, &["--model", "gpt-6.2-sol"]), dollars);
    }
}

#[test]
fn no_count_of_tokens_is_no_cost_of_zero() {
    let s = story_on(Wire::Chat, [reporting(Value::Null)]);
    assert_eq!(cost(&s, &["--model", "gpt-6.2-sol"]), Value::Null);
}

#[test]
fn status_shows_the_cost_and_a_probe_that_keeps_failing() {
    let site = Site::new(403, "no");
    let mut s = story([for_url(&site)]);
    s.set("CHATCLI_PRICE", "100,1000");
    s.park(&["--yes"]);
    s.unset("CHATCLI_PRICE");
    s.probe().exits(75);
    s.probe().exits(75);
    let list: Value = serde_json::from_str(&s.run(&["status", "--json"]).exits(0).stdout).unwrap();
    let park = &list[0]["parks"][0];
    assert_eq!(list[0]["usage"]["cost_usd"], 0.03);
    assert_eq!(park["last_probe"], "HTTP 403");
    assert_eq!(park["failed_probes"], park["probes"]);
    let shown = s.run(&["status"]).exits(0).stdout;
    assert_has(&shown, "cost: $0.030, for 120 tokens");
    assert_has(&shown, &format!("the last {} probes have failed: HTTP 403", park["probes"]));
}

#[test]
fn status_warns_of_a_cap_that_a_waiting_task_has_spent() {
    let mut s = story([delay("1h"), says("Merged.\n\n- one\n- two")]);
    s.set("CHATCLI_PRICE", "100,1000");
    let token = s.park(&["--max-cost", "0.03"]);
    assert_has(&s.run(&["status"]).exits(0).stdout, "it will end at that cap when it wakes");
    s.run(&["wait", &token, "--max-cost", "1", "--detach"]).exits(0);
    assert_lacks(&s.run(&["status"]).exits(0).stdout, "that cap");
    s.run(&["resume", &token]).exits(0);
    assert_has(&s.run(&["log", "-f"]).exits(0).stdout, "  Merged. - one - two\n");
}
