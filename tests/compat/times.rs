use jiff::Timestamp;
use scheduler::parse_time;

use crate::{Reading, compare, rows, text};

fn at(moment: &str) -> Timestamp {
    moment.parse().unwrap()
}

#[test]
#[ignore = "needs the Go program's fixtures"]
fn times_mean_the_same() {
    let readings = rows("when.json").into_iter().map(|row| {
        let now = at(text(&row, "now")).in_tz(text(&row, "zone")).unwrap();
        Reading {
            input: text(&row, "input").to_owned(),
            go: row["instant"].as_str().map(at),
            ours: parse_time(text(&row, "input"), &now).ok(),
        }
    });
    let differences = [
        // More spellings.
        ("In 5m", "2026-05-04T15:37:00Z"),
        ("in 2d", "2026-05-06T15:32:00Z"),
        ("18:00:30", "2026-05-04T18:00:30-03:00"),
        ("2026-05-04t18:00:00z", "2026-05-04T18:00:00Z"),
        // On the night that the clocks go forward, Go makes these 10:00 and 01:30.
        ("09:00", "2026-03-08T09:00:00-04:00"),
        ("2026-03-08 02:30", "2026-03-08T03:00:00-04:00"),
    ];
    compare(readings, &differences.map(|(input, ours)| (input, Some(at(ours)))));
}
