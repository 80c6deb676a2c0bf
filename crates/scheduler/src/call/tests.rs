use serde_json::json;

use super::*;
use crate::testing::{after, now, wait};

fn refusal(arguments: &Value) -> CallError {
    Wait::from_arguments(arguments, &now()).unwrap_err()
}

#[test]
fn every_shape_means_the_same() {
    let expected = Kind::Poll(Poll {
        probe: Probe::Command("test -f done".to_owned()),
        interval: SignedDuration::from_secs(5),
        deadline: after(600),
        success_when: String::new(),
        fail_when: None,
        defaulted: Defaulted::default(),
    });
    let nested = json!({"cmd": "test -f done", "interval": "5s", "deadline": "10m"});
    for call in [
        json!({"mode": "for_cmd", "cmd": "test -f done", "interval": "5s", "deadline": "10m"}),
        json!({"Cmd": " SHELL ", "COMMAND": "test -f done", "interval": 5, "timeout": 600}),
        json!({"cmd": "for_cmd", "args": nested}),
        json!({"mode": "cmd", "args": nested.to_string(), "note": null, "fail_when": ""}),
        json!(json!({"cmd": "poll_cmd", "args": nested}).to_string()),
        json!("for_cmd --cmd 'test -f done' --interval=5s --deadline 12:42"),
    ] {
        assert_eq!(wait(call.clone()), Wait { kind: expected.clone(), note: None }, "{call}");
    }
}

#[test]
fn an_alias_is_its_mode() {
    for (mode, aliases) in [
        ("delay", &["sleep", "Timer"][..]),
        ("until", &["AT"]),
        ("for_url", &["url", "http", "poll_url"]),
        ("for_cmd", &["cmd", "shell", "poll_cmd"]),
    ] {
        for alias in aliases {
            let call = json!({"mode": alias, "duration": 1, "when": 1, "url": "http://localhost", "cmd": "true"});
            assert_eq!(wait(call).mode(), mode);
        }
    }
}

#[test]
fn fields_of_other_modes_are_not_looked_at() {
    let timer = wait(json!({
        "mode": "delay", "duration": "14d",
        "cmd": "git push", "url": 7, "interval": "never", "headers": [], "fail_when": "x",
    }));
    assert_eq!((timer.target(), timer.ends_by()), (None, after(14 * 86_400)));

    let poll = wait(json!({"mode": "for_url", "url": "http://localhost", "cmd": "git push"}));
    assert_eq!(poll.target(), Some("http://localhost"));
}

#[test]
fn a_refusal_names_the_field_and_its_example_mends_the_call() {
    let too_many: BTreeMap<_, _> = (0..=MOST_HEADERS).map(|n| (format!("h{n}"), n)).collect();
    for (mode, field, value, reason) in [
        ("delay", "mode", json!("wait"), "for_cmd"),
        ("delay", "mode", json!(null), "for_cmd"),
        ("delay", "duration", json!(""), "needs"),
        ("delay", "duration", json!("soon"), "not a duration"),
        ("delay", "duration", json!(0), "above zero"),
        ("delay", "duration", json!("336h1ns"), "14 days"),
        ("delay", "note", json!(["a"]), "string"),
        ("until", "when", json!("2020-01-01"), "now 2026-05-04T12:32:00-03:00"),
        ("until", "when", json!("in 15d"), "14 days"),
        ("for_cmd", "cmd", json!("a\0b"), "NUL"),
        ("for_cmd", "cmd", json!("x".repeat(70_000)), "64 KiB"),
        ("for_cmd", "interval", json!("4.9s"), "at least 5s"),
        ("for_cmd", "deadline", json!("-1m"), "future"),
        ("for_cmd", "success_when", json!("status=200"), "no HTTP status"),
        ("for_url", "success_when", json!("json:a=1"), "JSONPath"),
        ("for_url", "fail_when", json!("exit=1"), "no exit code"),
        ("for_exit", "cmd", json!(null), "needs"),
        ("for_exit", "deadline", json!("15d"), "14 days"),
        ("for_url", "url", json!("ftp://localhost/"), "http://"),
        ("for_url", "url", json!("localhost:8080"), "http://"),
        ("for_url", "url", json!("http://"), "empty host"),
        ("for_url", "url", json!("http://local\nhost/"), "control character"),
        ("for_url", "method", json!("GET /"), "not an HTTP method"),
        ("for_url", "headers", json!(["A: b"]), "object"),
        ("for_url", "headers", json!({"A b": "c"}), "name"),
        ("for_url", "headers", json!({"A": "b\r\nC: d"}), "line break"),
        ("for_url", "headers", json!({"A": {}}), "string"),
        ("for_url", "headers", json!(too_many), "at most 100"),
    ] {
        let mut call =
            json!({"mode": mode, "duration": 1, "url": "http://localhost", "cmd": "true"});
        call[field] = value;
        let error = refusal(&call);
        assert!(error.to_string().contains(reason), "{field}: {error}");
        let CallError::Field { name, example, .. } = error else { panic!("{error}") };
        assert_eq!(name, field);
        call[field] = serde_json::from_str(example).unwrap();
        wait(call);
    }
}

#[test]
fn a_call_with_no_readable_shape_is_refused() {
    for call in [
        json!([]),
        json!(r#"{"mode":"delay""#),
        json!({"cmd": "delay", "args": "5m"}),
        json!("delay 2m"),
        json!("delay --duration"),
        json!("delay --note 'open"),
    ] {
        assert!(matches!(refusal(&call), CallError::Shape(_)), "{call}");
    }
}
