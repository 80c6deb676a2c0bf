use serde_json::json;

use super::*;
use crate::{
    Unused,
    testing::{after, now, wait},
};

fn refusal(arguments: &Value) -> CallError {
    Wait::from_arguments(arguments, &now()).unwrap_err()
}

#[test]
fn every_shape_means_the_same() {
    let kind = Kind::Poll(Poll {
        probe: Probe::Command("test -f done".to_owned()),
        interval: SignedDuration::from_secs(5),
        deadline: after(600),
        success_when: Default::default(),
        fail_when: Default::default(),
        defaulted: Defaulted::default(),
    });
    let expected = Wait { kind, note: None, unused: Vec::new(), outside: false };
    let nested = json!({"cmd": "test -f done", "interval": "5s", "deadline": "10m"});
    for call in [
        json!({"mode": "for_cmd", "cmd": "test -f done", "interval": "5s", "deadline": "10m"}),
        json!({"Cmd": " SHELL ", "COMMAND": "test -f done", "interval": 5, "timeout": 600}),
        json!({"cmd": "for_cmd", "args": nested}),
        json!({"mode": "cmd", "args": nested.to_string(), "note": null, "fail_when": ""}),
        json!(json!({"cmd": "poll_cmd", "args": nested}).to_string()),
        json!("for_cmd --cmd 'test -f done' --interval=5s --deadline 12:42"),
    ] {
        assert_eq!(wait(call.clone()), expected, "{call}");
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
            let mut call = json!({"mode": alias, "url": "http://localhost", "cmd": "true"});
            call["duration"] = (mode == "delay").then_some(1).into();
            call["when"] = (mode == "until").then_some(1).into();
            assert_eq!(wait(call).mode(), mode);
        }
    }
}

#[test]
fn fields_of_other_modes_are_only_noted() {
    let timer = wait(json!({
        "mode": "delay", "duration": "14d",
        "cmd": "git push", "url": 7, "interval": "never", "headers": [], "env": {}, "fail_when": "x",
    }));
    assert_eq!((timer.work(), timer.ends_by()), (crate::Work::Timer, after(14 * 86_400)));
    assert_eq!(timer.unused, [Unused::Command, Unused::Url, Unused::Condition]);

    let poll = wait(json!({"mode": "for_url", "url": "http://localhost", "cmd": "git push"}));
    assert_eq!(poll.act(), policy::Act::Park(policy::Park::ForUrl("http://localhost")));
}

#[test]
fn a_field_that_would_be_lost_is_refused_by_name() {
    for (call, words) in [
        (json!({"mode": "for_exit", "cmd": "make", "cwd": "web"}), "no `cwd`"),
        (json!({"cmd": "for_url", "args": {"url": "http://localhost", "body": "a"}}), "no `body`"),
        (json!("delay --duration 1m --repeat 3"), "no `repeat`"),
        (json!({"duration": "1m", "deadline": "2m", "timeout": "3m"}), "no `timeout`"),
        (json!({"mode": "delay", "duration": "1m", "when": "18:00"}), "`when`: only until"),
        (json!({"mode": "for_cmd", "cmd": "true", "duration": "1m"}), "`duration`: only delay"),
        (json!({"mode": "for_exit", "cmd": "serve", "success_when": "up"}), "`success_when`: only"),
    ] {
        let error = refusal(&call).to_string();
        assert!(error.contains(words), "{call}: {error}");
    }
}

#[test]
fn a_missing_mode_is_inferred_where_the_fields_leave_no_doubt() {
    for (call, mode) in [
        (json!({"duration": "5m", "mode": null, "cmd": "", "url": null}), "delay"),
        (json!({"when": "18:00", "deadline": "19:00", "mode": " "}), "until"),
        (json!({"url": "http://localhost", "headers": {"A": null}}), "for_url"),
        (json!({"cmd": "true", "interval": "5s"}), "for_cmd"),
        (json!({"command": "true", "fail_when": "red"}), "for_cmd"),
        (json!({"args": {"duration": "5m"}}), "delay"),
    ] {
        assert_eq!(wait(call).mode(), mode);
    }
}

#[test]
fn a_refusal_names_the_modes_that_the_fields_suggest() {
    let all = ["delay", "until", "for_url", "for_cmd", "for_exit", "for_signal"];
    for (call, expected) in [
        (json!({}), &all[..]),
        (json!({"cmd": "make"}), &["for_cmd", "for_exit"]),
        (json!({"duration": "5m", "url": "http://localhost"}), &["delay", "for_url"]),
        (json!({"mode": "agent", "when": "18:00"}), &["until"]),
        (json!({"mode": "until", "duration": "5m"}), &["delay", "until"]),
        (json!({"mode": "until", "when": "up", "url": "http://localhost"}), &["until", "for_url"]),
    ] {
        let error = refusal(&call).to_string();
        let named = all.into_iter().filter(|mode| error.contains(&format!(r#""mode":"{mode}""#)));
        assert_eq!(named.collect::<Vec<_>>(), expected, "{error}");
        assert!(!error.contains(|c: char| c.is_ascii_digit()), "a value to copy: {error}");
    }
}

#[test]
fn only_a_poll_has_a_short_default_deadline() {
    assert_eq!(wait(json!({"mode": "for_cmd", "cmd": "true"})).ends_by(), after(3_600));
    assert_eq!(wait(json!({"mode": "for_exit", "cmd": "make"})).ends_by(), after(14 * 86_400));
    assert_eq!(wait(json!({"duration": "1m"})).timer_deadline(), None);
    assert_eq!(wait(json!({"when": "18:00"})).timer_deadline(), None);
}

#[test]
fn a_timers_deadline_lies_after_its_end() {
    // It is 12:32.
    for (when, deadline, minutes) in [
        ("13:32", "2h", Some(120)),
        ("23:32", "00:32", Some(12 * 60)),
        ("12:02", "13:32", Some(25 * 60)),
        ("2026-05-06 12:02", "12:32", Some(48 * 60)),
        ("13:32", "13:32", None),
        ("13:32", "13:00", None),
        ("13:32", "1h", None),
        ("13:32", "20", None),
    ] {
        let wait = Wait::from_arguments(&json!({"when": when, "deadline": deadline}), &now());
        let expected = minutes.map(|minutes| Some(after(minutes * 60)));
        assert_eq!(wait.ok().map(|wait| wait.timer_deadline()), expected, "{when} {deadline}");
    }
}

#[test]
fn a_refusal_names_the_field_and_gives_its_form() {
    let too_many: BTreeMap<_, _> = (0..=MAX_HEADERS).map(|n| (format!("h{n}"), n)).collect();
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
        ("delay", "deadline", json!("1s"), "later than the end"),
        ("for_cmd", "success_when", json!("exit 0"), "very words"),
        ("for_url", "success_when", json!("2xx"), "very words"),
        ("for_url", "success_when", json!("changed"), "very words"),
        ("for_url", "success_when", json!("Body changes"), "very words"),
        ("for_url", "fail_when", json!("$.state=red"), "very words"),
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
        let mut call = json!({"mode": mode, "url": "http://localhost", "cmd": "true"});
        call["duration"] = (mode == "delay").then_some(1).into();
        call[field] = value;
        let error = refusal(&call);
        assert!(error.to_string().contains(reason), "{field}: {error}");
        let CallError::Field { name, advice, .. } = error else { panic!("{error}") };
        assert_eq!(name, field);
        assert!(advice.contains(&format!(r#""{field}":"#)), "{advice}");
        assert!(!advice.contains(|c: char| c.is_ascii_digit()), "a value to copy: {advice}");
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

#[test]
fn a_late_start_moves_lengths_of_time_and_no_time_of_day() {
    use crate::Outcome::{Elapsed, Timeout};
    // Each call is made at 12:32, and its wait starts ten minutes later.
    for (call, ends_after_minutes, timer_outcome) in [
        (json!({"when": "12:33"}), 1, Some(Elapsed)),
        (json!({"when": "2026-05-04 12:33"}), 1, Some(Elapsed)),
        (json!({"when": "12:33", "deadline": "12:35"}), 1, Some(Timeout)),
        (json!({"when": "12:33", "deadline": "3m"}), 1, Some(Elapsed)),
        (json!({"when": "in 5m"}), 15, Some(Elapsed)),
        (json!({"duration": "5m", "deadline": "6m"}), 15, Some(Elapsed)),
        (json!({"duration": "5m", "deadline": "12:38"}), 6, Some(Timeout)),
        (json!({"duration": "5m", "deadline": "12:44"}), 12, Some(Timeout)),
        (json!({"mode": "for_cmd", "cmd": "true", "deadline": "12:35"}), 3, None),
        (json!({"mode": "for_cmd", "cmd": "true", "timeout": 60}), 11, None),
        (json!({"mode": "for_url", "url": "http://localhost"}), 70, None),
        (json!({"mode": "for_exit", "cmd": "make", "deadline": "12:35"}), 3, None),
    ] {
        let wait = Wait::from_earlier_arguments(&call, &now(), after(600)).unwrap();
        assert_eq!(wait.ends_by(), after(ends_after_minutes * 60), "{call}");
        if let Some(outcome) = timer_outcome {
            assert_eq!(wait.timer_outcome(wait.ends_by().max(after(600))), outcome, "{call}");
        }
    }
}
