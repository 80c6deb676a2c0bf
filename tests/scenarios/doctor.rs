//! `chatcli doctor`.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::story::*;

#[track_caller]
fn assert_wrong(s: &Story, culprit: &str) {
    let report = s.run(&["doctor"]).exits(1).stdout;
    assert_has(report.split_once("WRONG").expect("a finding").1, culprit);
    assert_lacks(&report, API_KEY);
}

#[test]
fn a_sound_installation_passes_with_no_model_call() {
    on_every_wire(|wire| {
        let s = story_on(wire, []);
        let report = s.run(&["doctor"]).exits(0).stdout;
        assert_has(&report, "_API_KEY");
        assert_lacks(&report, API_KEY);
    });
}

#[test]
fn a_wrong_setting_is_named() {
    for variable in
        ["CHATCLI_ENCRYPTION_KEY", "CHATCLI_SESSION_TTL", "CHATCLI_PROVIDER", "ANTHROPIC_BASE_URL"]
    {
        let mut s = story([]);
        s.set(variable, "nonsense");
        assert_wrong(&s, variable);
    }
}

#[test]
fn a_refused_key_is_named_and_not_shown() {
    let refusal = Site::new(401, &format!(r#"{{"error":{{"message":"bad key {API_KEY}"}}}}"#));
    let mut s = story([]);
    s.set("ANTHROPIC_BASE_URL", refusal.url());
    assert_wrong(&s, "ANTHROPIC_API_KEY");
}

#[test]
fn a_broken_or_exposed_file_is_named() {
    let s = story([]);
    s.write("coder_policy.json", "{");
    assert_wrong(&s, "coder_policy.json");

    let saved = s.home().join(".env");
    s.write(&saved, "A=b");
    fs::set_permissions(&saved, fs::Permissions::from_mode(0o644)).unwrap();
    assert_wrong(&s, ".env");
}

#[test]
fn a_park_that_nothing_will_wake_is_wrong() {
    let s = story([delay("1h")]);
    s.park(&[]);
    assert_wrong(&s, "1 parked task");
}
