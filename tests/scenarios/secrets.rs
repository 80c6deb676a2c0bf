//! Secrets reach neither the model nor the disk, and no conversation gets another's.

use crate::story::*;

const SECRET: &str = "staging-7c1e55d0";

#[test]
fn commands_inherit_no_key_of_chatcli_unless_it_is_passed_on() {
    let mut s =
        story([exec("env"), says("Done"), exec("echo $ANTHROPIC_API_KEY > key"), says("Done")]);
    s.set("CHATCLI_ENCRYPTION_KEY", format!("{}=", "A".repeat(43)));
    s.set("REGION", "south");
    s.task(&["--yes"]).exits(0);
    assert_has(&s.last_result(), "REGION=south");
    assert_lacks(&s.last_result(), "ANTHROPIC_API_KEY");
    assert_lacks(&s.last_result(), "CHATCLI_ENCRYPTION_KEY");

    s.set("CHATCLI_PASS_ENV", "ANTHROPIC_API_KEY");
    s.task(&["--yes"]).exits(0);
    assert_eq!(s.read("key").trim(), API_KEY);
}

#[test]
fn a_parked_conversation_leaves_no_secret_on_disk() {
    let mut s = story([delay("1h")]);
    s.set("DEPLOY_TOKEN", SECRET);
    s.set("DATABASE", "postgres://app:pw-41b7@db.invalid/app");
    s.park(&[]);
    for secret in [API_KEY, SECRET, "pw-41b7"] {
        assert_not_on_disk(&s, secret);
    }
}

#[test]
fn a_wake_gets_its_own_environment_and_only_matching_secrets() {
    for (token_at_wake, expected) in [(SECRET, SECRET), ("production-90aa31f2", "")] {
        let mut s = story([delay("1h"), exec("echo $REGION,$DEPLOY_TOKEN > seen"), says("Done")]);
        s.set("REGION", "south");
        s.set("DEPLOY_TOKEN", SECRET);
        let token = s.park(&["--yes"]);

        s.set("REGION", "north");
        s.set("DEPLOY_TOKEN", token_at_wake);
        let stderr = s.run(&["resume", &token]).exits(0).stderr;
        assert_eq!(s.read("seen"), format!("south,{expected}\n"));
        if expected.is_empty() {
            assert_has(&stderr, "DEPLOY_TOKEN");
            assert!(s.model.requests()[1].mentions("DEPLOY_TOKEN"), "the model is told too");
        }
    }
}

#[test]
fn a_variable_in_a_header_reaches_only_the_site() {
    let site = Site::new(200, "ok");
    let headers = json!({"Authorization": "Bearer ${CI_TOKEN}"});
    let mut s = story([
        poll(json!({"mode": "for_url", "url": site.url(), "headers": headers})),
        says("Done"),
    ]);
    s.set("CI_TOKEN", SECRET);
    assert_lacks(&s.task(&["--yes"]).exits(0).stderr, SECRET);
    assert_eq!(site.hits()[0].header("authorization"), Some(&*format!("Bearer {SECRET}")));
    assert!(!s.model.last_request().mentions(SECRET));
    assert_not_on_disk(&s, SECRET);
}

#[test]
fn a_redirect_takes_no_secret_header_elsewhere() {
    let (site, elsewhere) = (Site::new(302, ""), Site::new(200, ""));
    site.answer_with_headers(302, &[("location", elsewhere.url())], "");
    let headers = json!({"X-Token": "${CI_TOKEN}"});
    let mut s = story([
        poll(json!({"mode": "for_url", "url": site.url(), "headers": headers})),
        says("Done"),
    ]);
    s.set("CI_TOKEN", SECRET);
    s.task(&["--yes"]).exits(0);
    assert_eq!(elsewhere.hits()[0].header("x-token"), None);
}

#[test]
fn a_literal_header_is_masked_in_lists_and_logs() {
    let site = Site::new(503, "");
    let s = story([poll(
        json!({"mode": "for_url", "url": site.url(), "headers": {"X-Token": SECRET}}),
    )]);
    s.park(&["--yes"]);
    let park = &s.parked()[0];
    let job = text(&park["job_id"]);
    for command in
        [&["parked"][..], &["parked", "--json"], &["jobs", "show", job], &["jobs", "logs", job]]
    {
        assert_lacks(&s.run(command).exits(0).stdout, SECRET);
    }
}

#[test]
fn a_harmless_name_in_a_header_leaves_the_disk() {
    let site = Site::new(503, "");
    let headers = json!({"X-Team": "${TEAM}"});
    let mut s = story([poll(json!({"mode": "for_url", "url": site.url(), "headers": headers}))]);
    s.set("TEAM", SECRET);
    let _run = s.start_task(&["--yes"]);
    site.wait_for_hits(1);
    assert_not_on_disk(&s, SECRET);
}
