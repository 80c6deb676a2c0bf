//! One probe of a poll, and what follows from its answer.

mod command;
mod url;

use std::{pin::pin, time::Duration};

use jiff::{SignedDuration, Timestamp};
use platform::{Clock, Workplace};

pub(crate) use self::{command::GRACE, url::web_url};
use crate::{
    Observation, Outcome, Poll, Probe,
    matcher::{Matcher, MatcherError},
    observation::Ending,
    time::later_by,
};

const OUTPUT_BYTES: usize = 8 * 1024 * 1024;
const URL_TIME: SignedDuration = SignedDuration::from_secs(30);
const COMMAND_TIME: SignedDuration = SignedDuration::from_mins(10);
/// How long past the deadline a probe may answer. A command's grace comes on top.
const TIME_PAST_DEADLINE: SignedDuration = SignedDuration::from_secs(30);
const CLOCK_INTERVAL: Duration = Duration::from_secs(1);
/// A gap this long between two readings of the clock means that the machine slept, or that the
/// host was stopped.
const SUSPENSION_GAP: SignedDuration = SignedDuration::from_secs(3);

/// What to do after a probe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    End(Outcome),
    ProbeAt(Timestamp),
}

/// A probe's answer as matchers see it: whole, and with its secrets.
struct Answer {
    ending: Ending,
    output: String,
    /// How much of a command's output is stdout, which alone is read as JSON.
    stdout_length: Option<usize>,
    /// The server asked not to be probed before then.
    retry_at: Option<Timestamp>,
}

impl From<Ending> for Answer {
    fn from(ending: Ending) -> Self {
        Self { ending, output: String::new(), stdout_length: None, retry_at: None }
    }
}

impl Answer {
    fn satisfies(&self, matcher: &Matcher) -> bool {
        let code = match self.ending {
            Ending::Status(status) => status.into(),
            Ending::Exit(code) => code,
            // As a shell would report it.
            Ending::Signal(signal) => 128 + signal,
            Ending::Unanswered(_) | Ending::Unworkable(_) => return false,
        };
        match (matcher, self.stdout_length) {
            (Matcher::Json(_), Some(length)) => matcher.holds(code, &self.output[..length]),
            _ => matcher.holds(code, &self.output),
        }
    }

    /// A shell exits with 126 for "cannot execute" and 127 for "not found".
    fn can_never_work(&self) -> bool {
        matches!(self.ending, Ending::Unworkable(_) | Ending::Exit(126 | 127))
    }
}

impl Poll {
    /// Probes once. Dropping the future stops the probe; a command gets SIGTERM and its grace.
    pub async fn probe(&self, workplace: &Workplace, clock: &Clock) -> (Observation, Next) {
        let conditions = match self.conditions() {
            Ok(conditions) => conditions,
            // Calls are checked, but a snapshot from elsewhere may hold anything.
            Err(error) => {
                let ending = Ending::Unworkable(format!("a condition cannot match: {error}"));
                return (
                    Observation::new(ending, "", &workplace.secrets),
                    Next::End(Outcome::Error),
                );
            }
        };
        let started = clock.now();
        let limit = self.time_limit(started);
        let (answer, was_suspended) = noticing_suspension(clock, async {
            match &self.probe {
                Probe::Url { url, method, headers } => {
                    url::fetch(url, method, headers, &workplace.variables, limit, clock).await
                }
                Probe::Command(line) => command::run(line, workplace, limit).await,
            }
        })
        .await;
        let is_stale = was_suspended && started < self.deadline;
        let next = self.decide(&answer, &conditions, is_stale, clock.now());
        (Observation::new(answer.ending, &answer.output, &workplace.secrets), next)
    }

    pub fn due_after(&self, last_probe: Timestamp) -> Timestamp {
        later_by(last_probe, self.interval).min(self.deadline)
    }

    /// The matchers with their outcomes, in the order in which they are tested.
    fn conditions(&self) -> Result<Vec<(Matcher, Outcome)>, MatcherError> {
        let failure = self.fail_when.iter().map(|spec| (spec, Outcome::Failed));
        let specs = failure.chain([(&self.success_when, Outcome::Matched)]);
        specs.map(|(spec, outcome)| Ok((Matcher::parse(spec, &self.probe)?, outcome))).collect()
    }

    fn time_limit(&self, started: Timestamp) -> SignedDuration {
        let usual = match self.probe {
            Probe::Url { .. } => URL_TIME,
            Probe::Command(_) => COMMAND_TIME,
        };
        usual.min(
            self.deadline.duration_since(started).max(SignedDuration::ZERO) + TIME_PAST_DEADLINE,
        )
    }

    fn decide(
        &self,
        answer: &Answer,
        conditions: &[(Matcher, Outcome)],
        is_stale: bool,
        ended: Timestamp,
    ) -> Next {
        if let Some(&(_, outcome)) =
            conditions.iter().find(|(matcher, _)| answer.satisfies(matcher))
        {
            Next::End(outcome)
        } else if answer.can_never_work() {
            Next::End(Outcome::Error)
        } else if ended < self.deadline {
            let asked_for = answer.retry_at.unwrap_or(ended).min(self.deadline);
            Next::ProbeAt(self.due_after(ended).max(asked_for))
        } else if is_stale {
            // The answer may be from long before the deadline, so the poll gets one more probe.
            Next::ProbeAt(ended)
        } else {
            Next::End(Outcome::Timeout)
        }
    }
}

/// Also says whether this process was suspended meanwhile, in which case the result may be old.
async fn noticing_suspension<T>(clock: &Clock, work: impl Future<Output = T>) -> (T, bool) {
    let (mut work, mut was_suspended) = (pin!(work), false);
    loop {
        let before = clock.now();
        let result = tokio::time::timeout(CLOCK_INTERVAL, &mut work).await;
        was_suspended |= before.duration_until(clock.now()) > SUSPENSION_GAP;
        if let Ok(result) = result {
            return (result, was_suspended);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::testing::{after, wait};

    /// Every 30 s, until second 3,600.
    fn poll(mode: &str) -> Poll {
        let call = json!({"mode": mode, "cmd": "true", "url": "http://localhost"});
        let crate::Kind::Poll(poll) = wait(call).kind else { panic!("{mode} is no poll") };
        poll
    }

    fn decide(answer: impl Into<Answer>, success_when: &str, is_stale: bool, ended: i64) -> Next {
        let poll = Poll { success_when: success_when.to_owned(), ..poll("for_cmd") };
        poll.decide(&answer.into(), &poll.conditions().unwrap(), is_stale, after(ended))
    }

    #[test]
    fn the_answer_decides_before_the_deadline() {
        let again = Next::ProbeAt(after(32));
        for (ending, success_when, next) in [
            (Ending::Exit(0), "", Next::End(Outcome::Matched)),
            (Ending::Exit(1), "", again),
            (Ending::Exit(126), "", Next::End(Outcome::Error)),
            (Ending::Exit(127), "", Next::End(Outcome::Error)),
            (Ending::Exit(127), "exit=127", Next::End(Outcome::Matched)),
            (Ending::Signal(9), "", again),
            (Ending::Signal(9), "exit=137", Next::End(Outcome::Matched)),
            (Ending::Unanswered("hung".into()), "body matches:^$", again),
            (Ending::Unworkable("gone".into()), "body matches:^$", Next::End(Outcome::Error)),
        ] {
            assert_eq!(decide(ending.clone(), success_when, false, 2), next, "{ending:?}");
        }
    }

    #[test]
    fn the_deadline_gets_one_fresh_probe() {
        for (code, is_stale, ended, next) in [
            (1, false, 3_591, Next::ProbeAt(after(3_600))),
            (1, false, 3_600, Next::End(Outcome::Timeout)),
            (1, false, 3_640, Next::End(Outcome::Timeout)),
            (1, true, 9_000, Next::ProbeAt(after(9_000))),
            (1, false, 9_001, Next::End(Outcome::Timeout)),
            (0, false, 9_001, Next::End(Outcome::Matched)),
        ] {
            assert_eq!(decide(Ending::Exit(code), "", is_stale, ended), next, "{ended}");
        }
    }

    #[test]
    fn a_server_can_delay_the_next_probe_within_the_deadline() {
        for (asked, due) in [(5, 30), (120, 120), (9_000, 3_600)] {
            let answer = Answer { retry_at: Some(after(asked)), ..Ending::Status(429).into() };
            assert_eq!(decide(answer, "", false, 0), Next::ProbeAt(after(due)));
        }
    }

    #[test]
    fn a_probe_has_its_usual_time_or_until_soon_after_the_deadline() {
        for (mode, started, seconds) in [
            ("for_url", 0, 30),
            ("for_url", 9_000, 30),
            ("for_cmd", 0, 600),
            ("for_cmd", 3_500, 130),
            ("for_cmd", 9_000, 30),
        ] {
            assert_eq!(poll(mode).time_limit(after(started)).as_secs(), seconds);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_poll_that_never_matches_times_out_and_not_early(
            delays in prop::collection::vec((0..400_i64, 0..400_i64), 130),
        ) {
            let mut due = 0;
            let timed_out_at = delays.into_iter().find_map(|(lateness, length)| {
                let ended = due + lateness + length;
                match decide(Ending::Exit(1), "", false, ended) {
                    Next::ProbeAt(next) => due = next.duration_since(after(0)).as_secs(),
                    Next::End(outcome) => return Some((outcome, ended)),
                }
                assert!(due >= ended, "a missed probe was replayed");
                None
            });
            prop_assert!(matches!(timed_out_at, Some((Outcome::Timeout, 3_600..))), "{:?}", timed_out_at);
        }
    }
}
