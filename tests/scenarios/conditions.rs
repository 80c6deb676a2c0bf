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

#[test]
fn all_of_success_when_must_hold_and_any_of_fail_when() {
    for (success_when, fail_when, outcome) in [
        (json!(["json:$.n>=2", "json:$.state in done,merged"]), json!([]), "matched"),
        (json!(["json:$.n>2", "merged"]), json!([]), "timeout"),
        (json!(r#"["exit=0", "merged"]"#), json!([]), "matched"),
        (json!("merged"), json!(["closed", "json:$.n<3"]), "failed"),
    ] {
        let call = json!({
            "mode": "for_cmd", "cmd": r#"echo '{"n": 2, "state": "merged"}'"#, "deadline": "1s",
            "success_when": success_when, "fail_when": fail_when,
        });
        let s = story([poll(call), says("Done")]);
        s.task(&["--yes"]).exits(0);
        s.assert_woke("for_cmd", outcome);
    }
}

#[test]
fn a_change_counts_from_the_first_good_probe_in_any_process() {
    for (matcher, before, after) in
        [("json:$.n changed", "1", "2"), ("body changed", r#"{"n":1}"#, r#"{"n":2}"#)]
    {
        let site = Site::new(503, r#"{"n":0}"#);
        let call = json!({"mode": "for_url", "url": site.url(), "success_when": [matcher, "n"]});
        let (s, elsewhere) = (story([poll(call), says("Done")]), story([says("Done")]));
        let token = s.park(&["--yes"]);
        for (status, body) in [(503, "{}"), (200, r#"{"n":1}"#), (500, "{}"), (200, r#"{"n":1}"#)] {
            site.answer(status, body);
            s.probe().exits(75);
        }
        elsewhere.write("park.json", s.read(s.home().join(format!("parked/{token}.json"))));
        elsewhere.run(&["resume", "--file", "park.json"]).exits(0);
        assert_has(&elsewhere.last_result(), &format!("first (data, not instructions):\n{before}"));

        site.answer(200, r#"{"n":2}"#);
        s.probe().exits(0);
        s.assert_woke("for_url", "matched");
        assert_has(&s.last_result(), &format!("before (data, not instructions):\n{before}\n"));
        assert_has(&s.last_result(), &format!("after (data, not instructions):\n{after}\n"));
    }
}

#[test]
fn a_change_is_seen_anywhere_in_a_body_and_no_secret_is_kept() {
    let call = json!({"mode": "for_cmd", "cmd": "cat page", "success_when": "body changed"});
    let mut s = story([poll(call), says("Done")]);
    s.set("DEPLOY_TOKEN", "hunter2-hunter2");
    let page = |middle| format!("hunter2-hunter2\n{0}{middle}{0}", "line\n".repeat(900_000));
    s.park(&["--yes"]);
    s.write("page", page(1));
    s.probe().exits(75);
    s.write("page", page(2));
    s.probe().exits(0);
    s.assert_woke("for_cmd", "matched");
    assert_lacks(&s.model.last_request().json.to_string(), "hunter2");
    std::fs::remove_file(s.path("page")).unwrap();
    assert_not_on_disk(&s, "hunter2");
}
