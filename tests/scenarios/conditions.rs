//! `fail_when`, and matching on JSON.

use crate::story::*;

const GREEN: &str = "json:$.runs[?@.name=='ci'].conclusion=success";
const RED: &str = "json:$.runs[*].conclusion=failure";

#[test]
fn red_ci_ends_a_wait_for_green() {
    let site = Site::new(200, r#"{"runs": [{"name": "ci", "conclusion": null}]}"#);
    let call =
        json!({"mode": "for_url", "url": site.url(), "success_when": GREEN, "fail_when": RED});
    let s = story([poll(call), says("CI is red")]);
    let host = s.start_task(&["--yes"]);
    site.wait_for_hits(1);
    site.answer(200, r#"{"runs": [{"name": "ci", "conclusion": "failure"}]}"#);

    host.finish().exits(0);
    s.assert_woke("for_url", "failed");
    assert_has(&s.last_result(), "probes: 2");
    assert_has(&s.run(&["jobs"]).exits(0).stdout, "failed");
}

#[test]
fn a_conclusion_that_is_not_there_yet_is_not_red() {
    for (conclusion, outcome) in
        [("null", "timeout"), (r#""""#, "timeout"), (r#""failure""#, "failed")]
    {
        let site = Site::new(200, &format!(r#"{{"conclusion": {conclusion}}}"#));
        let call = json!({
            "mode": "for_url", "url": site.url(), "deadline": "1s",
            "success_when": "json:$.conclusion=success", "fail_when": "json:$.conclusion!=success",
        });
        let s = story([poll(call), says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_url", outcome);
    }
}

#[test]
fn failure_is_tested_first_and_json_is_read_from_stdout_alone() {
    for (fail_when, outcome) in [("json:$.ok!=true", "matched"), ("warning", "failed")] {
        let cmd = r#"echo '{"ok": true}'; echo warning >&2"#;
        let call = json!({"mode": "for_cmd", "cmd": cmd, "success_when": "json:$.ok=true", "fail_when": fail_when});
        let s = story([poll(call), says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_cmd", outcome);
    }
}

#[test]
fn a_condition_that_cannot_match_parks_nothing() {
    let call = json!({"mode": "for_cmd", "cmd": "true", "fail_when": "json:state"});
    let s = story([poll(call), says("Sorry")]);
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "`fail_when`: the json: matcher");
}

#[test]
fn both_conditions_show_in_the_question_the_list_and_on_another_machine() {
    let call =
        || poll(json!({"mode": "for_cmd", "cmd": "true", "success_when": GREEN, "fail_when": RED}));
    let (s, elsewhere) = (story([call(), call()]), story([]));
    assert_has(&s.task(&[]).exits(77).stderr, &format!("fail_when: {RED}"));

    let token = s.park(&["--yes"]);
    let snapshot = s.read(s.home().join(format!("parked/{token}.json")));
    elsewhere.write(elsewhere.home().join(format!("parked/{token}.json")), snapshot);
    for machine in [&s, &elsewhere] {
        let list = machine.parked();
        assert_has(text(&list[0]["description"]), &format!("until {GREEN}, failing on {RED}"));
    }
}

#[test]
fn a_time_that_passes_while_its_question_is_open_wakes_the_model_at_once() {
    let passed = (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(1)).strftime("%T");
    let passed = passed.to_string();
    for (mode, mut call, outcome) in [
        ("until", json!({"when": passed}), "elapsed"),
        ("delay", json!({"duration": "1s", "deadline": passed}), "timeout"),
        ("for_cmd", json!({"cmd": "false", "deadline": passed}), "timeout"),
        ("for_exit", json!({"cmd": "touch ran", "deadline": passed}), "timeout"),
    ] {
        for is_allowed_by_rule in [false, true] {
            call["mode"] = mode.into();
            let mut s = story([calls("park", call.clone()), says("Done")]);
            s.set("TZ", "UTC");
            let rules = json!({"rules": [{"pattern": "@park", "action": "ask"}]});
            s.write(s.home().join("coder_policy.json"), rules.to_string());
            s.task(&[]).exits(77);
            let status: Value = s.run(&["status", "--json"]).exits(0).stdout.parse().unwrap();
            let id = text(&status[0]["conversation"]);
            // As if the call had been made two minutes ago.
            s.sql(
                "UPDATE entries SET body = CAST(json_set(CAST(body AS TEXT), '$.asked.read_at',
                     strftime('%FT%TZ', 'now', '-2 minutes')) AS BLOB)
                 WHERE CAST(body AS TEXT) LIKE '{\"asked\"%'",
            );
            if is_allowed_by_rule {
                s.edit_rules("allow", "@park");
            }
            s.run(&["approve", id]).exits(0);
            s.assert_woke(mode, outcome);
            assert!(!s.exists("ran"));
        }
    }
}
