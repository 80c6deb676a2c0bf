use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use scheduler::{Defaulted, Kind, Poll, Probe, Wait};
use serde_json::Value;

use crate::{Reading, compare, rows, text};

/// The moment that the fixtures' other tables use.
fn now() -> Timestamp {
    "2026-05-04T15:32:00Z".parse().unwrap()
}

fn delay(duration: SignedDuration) -> Kind {
    Kind::Delay { duration, until: now() + duration, deadline: None }
}

fn stored_by_go(request: &Value) -> Wait {
    assert_eq!(text(request, "mode"), "delay", "this test reads only Go's stored delays");
    let duration = SignedDuration::from_nanos(request["delay"].as_i64().unwrap());
    Wait {
        kind: delay(duration),
        note: request["note"].as_str().map(str::to_owned),
        unused: Vec::new(),
        outside: false,
    }
}

#[test]
#[ignore = "needs the Go program's fixtures"]
fn arguments_mean_the_same() {
    let readings = rows("park-args.json").into_iter().map(|row| {
        let words: Vec<String> = serde_json::from_value(row["argv"].clone()).unwrap();
        let input = words.join(" ");
        let now = now().to_zoned_datetime(TimeZone::UTC);
        let ours = Wait::from_arguments(&input.as_str().into(), &now).ok();
        Reading { input, go: row.get("request").map(stored_by_go), ours }
    });
    let more_spellings = [
        (r#"{"cmd": "delay", "args": {"duration": 30}}"#, delay(SignedDuration::from_secs(30))),
        (
            r#"{"cmd": "delay", "args": "{\"duration\":\"5m\"}"}"#,
            delay(SignedDuration::from_mins(5)),
        ),
        (
            r#"{"cmd": "for_cmd", "args": {"cmd": "true", "interval": "5s"}}"#,
            Kind::Poll(Poll {
                probe: Probe::Command("true".to_owned()),
                interval: SignedDuration::from_secs(5),
                deadline: now() + SignedDuration::from_hours(1),
                success_when: Default::default(),
                fail_when: Default::default(),
                defaulted: Defaulted { interval: false, deadline: true },
            }),
        ),
    ];
    compare(
        readings,
        &more_spellings.map(|(input, kind)| {
            (input, Some(Wait { kind, note: None, unused: Vec::new(), outside: false }))
        }),
    );
}
