//! A park's arguments, and the matchers among them.

use jiff::SignedDuration;
use scheduler::{Matcher, Probe, Wait};
use serde_json::Value;

use crate::times::NOWS;

const COMMAND: &Probe = &Probe::Command(String::new());

/// The first line is a matcher, and the rest is a command's output.
pub fn matcher(text: &str) {
    let (spec, output) = text.split_once('\n').unwrap_or((text, ""));
    match Matcher::parse(spec, COMMAND) {
        Ok(matcher @ Matcher::Code(_)) => assert!((0..=255).any(|code| matcher.holds(code, ""))),
        Ok(Matcher::Changed(watch)) => {
            let sight = |output: &str| watch.sight(output, Default::default(), &Default::default());
            assert_eq!(sight(output), sight(&format!("{output}\r\n")));
        }
        Ok(matcher) => {
            assert_eq!(matcher.holds(0, output), matcher.holds(1, &format!("{output}\r\n")));
        }
        Err(error) => assert_eq!(error.to_string().lines().count(), 1),
    }
    if !output.is_empty() && output.len() < 64 && !output.contains(r"\E") {
        let quoted = format!(r"body matches:^\Q{}\E$", output.trim_end());
        let quoted = Matcher::parse(&quoted, COMMAND).unwrap();
        assert!(quoted.holds(0, output) && !quoted.holds(0, &format!("{output}x")));
    }
}

pub fn arguments(text: &str) {
    let now = &NOWS[0];
    let arguments = serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let Ok(wait) = Wait::from_arguments(&arguments, now) else { return };
    let ahead = wait.ends_by().duration_since(now.timestamp());
    assert!(ahead.is_positive() && ahead <= SignedDuration::from_hours(14 * 24), "{ahead}");
    if let scheduler::Work::Poll(poll) = wait.work() {
        assert!(poll.interval >= SignedDuration::from_secs(5));
        for spec in poll.success_when.as_slice().iter().chain(poll.fail_when.as_slice()) {
            Matcher::parse(spec, &poll.probe).unwrap();
        }
    }
    check_wait(&wait);
}

/// Any wait can be stored, and shown on one line.
pub fn check_wait(wait: &Wait) {
    let stored = serde_json::to_string(wait).unwrap();
    assert_eq!(&serde_json::from_str::<Wait>(&stored).unwrap(), wait);
    let shown = wait.describe(NOWS[0].time_zone());
    assert!(!shown.contains(char::is_control), "{shown:?}");
}
