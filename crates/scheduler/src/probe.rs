//! One probe of a poll, and what follows from its answer.

mod command;
mod conditions;
mod reply;
mod tool;
mod url;

use std::{pin::pin, time::Duration};

use jiff::{SignedDuration, Timestamp};
use platform::{Clock, Workplace};
use sha2::Sha256;

use self::conditions::Conditions;
pub use self::tool::ToolAnswer;
pub(crate) use self::{command::GRACE, url::web_url};
use crate::{
    Observation, Outcome, Poll, Probe, ToolCall, matcher::Matcher, observation::Ending,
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

/// After this many refusals in a row, the wait ends or the user is warned.
pub(crate) const MOST_REFUSALS: u32 = 5;
/// Fewer, because a server may lock out a user whose bad credentials keep coming.
const MOST_BAD_CREDENTIALS: u32 = 3;

/// What to do after a probe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    End(Outcome),
    ProbeAt(Timestamp),
}

/// An answer that waiting is unlikely to mend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Refusal {
    Credentials,
    Certificate,
    /// It may yet pass, as a bucket's 403 does once the file is there.
    Other,
}

/// A probe's answer as matchers see it: whole, and with its secrets.
struct Answer {
    ending: Ending,
    output: String,
    /// How much of a command's output is stdout, which alone is read as JSON.
    stdout_length: Option<usize>,
    /// Of every byte of the output, if all of it came.
    digest: Option<Sha256>,
    /// The `changed` matchers that see something else than their baseline.
    changed: Vec<String>,
    /// The server asked not to be probed before then.
    retry_at: Option<Timestamp>,
    refusal: Option<Refusal>,
    is_garbled: bool,
}

impl From<Ending> for Answer {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            output: String::new(),
            stdout_length: None,
            digest: None,
            changed: Vec::new(),
            retry_at: None,
            refusal: None,
            is_garbled: false,
        }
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
        match matcher {
            Matcher::Changed(watch) => self.changed.contains(&watch.spec),
            _ => matcher.holds(code, self.output_for(matcher)),
        }
    }

    fn output_for(&self, matcher: &Matcher) -> &str {
        match self.stdout_length {
            Some(length) if matcher.reads_json() => &self.output[..length],
            _ => &self.output,
        }
    }

    /// `refusals` counts those in a row, with this answer.
    fn is_hopeless(&self, conditions: &Conditions, refusals: u32) -> bool {
        match self.refusal {
            // A call that names a status may be waiting for its access to begin.
            Some(Refusal::Credentials) => {
                refusals >= MOST_BAD_CREDENTIALS && !conditions.names_a_code
            }
            Some(Refusal::Certificate) => refusals >= MOST_REFUSALS,
            Some(Refusal::Other) => false,
            // A shell exits with 126 for "cannot execute" and 127 for "not found".
            None => matches!(self.ending, Ending::Unworkable(_) | Ending::Exit(126 | 127)),
        }
    }
}

impl Poll {
    /// Probes once, after the probe that saw `last`. Dropping the future stops the probe; a command
    /// gets SIGTERM and its grace.
    pub async fn probe(
        &self,
        last: Option<&Observation>,
        workplace: &Workplace,
        clock: &Clock,
    ) -> (Observation, Next) {
        let no_servers = async |_: &ToolCall, _| {
            ToolAnswer::Unworkable("there is no MCP server here".to_owned())
        };
        self.probe_with(last, workplace, clock, no_servers).await
    }

    /// Like [`Self::probe`], for a caller that can call an MCP tool within a time limit.
    pub async fn probe_with(
        &self,
        last: Option<&Observation>,
        workplace: &Workplace,
        clock: &Clock,
        call_tool: impl AsyncFnOnce(&ToolCall, Duration) -> ToolAnswer,
    ) -> (Observation, Next) {
        let conditions = match Conditions::of(self) {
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
        let (mut answer, was_suspended) = noticing_suspension(clock, async {
            match &self.probe {
                Probe::Url { url, method, headers } => {
                    match url::Request::new(url, method, headers, &workplace.variables) {
                        Ok(request) => request.fetch(&conditions, limit, clock).await,
                        Err(reason) => Ending::Unworkable(reason).into(),
                    }
                }
                Probe::Command(line) => command::run(line, workplace, limit).await,
                Probe::Mcp(call) => call_tool(call, limit.unsigned_abs()).await.into(),
            }
        })
        .await;
        let is_stale = was_suspended && started < self.deadline;
        let mut seen = Observation::new(answer.ending.clone(), &answer.output, &workplace.secrets);
        seen.garbled = answer.is_garbled;
        if seen.add_advice_on(workplace) || answer.refusal.is_some() {
            seen.refusals = last.map_or(0, |last| last.refusals).saturating_add(1);
        }
        seen.compare(last, conditions.sightings_in(&answer, &workplace.secrets));
        answer.changed = seen.changes.0.keys().cloned().collect();
        let Some((matchers, outcome)) = conditions.first_met_by(&answer) else {
            let next = match answer.is_hopeless(&conditions, seen.refusals) {
                true => Next::End(Outcome::Error),
                false => self.after_a_miss(answer.retry_at, is_stale, clock.now()),
            };
            return (seen, next);
        };
        for part in matchers.iter().filter_map(|it| it.find(answer.output_for(it))) {
            seen.keep_evidence(&answer.output, part, &workplace.secrets);
        }
        (seen, Next::End(outcome))
    }

    pub fn due_after(&self, last_probe: Timestamp) -> Timestamp {
        later_by(last_probe, self.interval).min(self.deadline)
    }

    fn time_limit(&self, started: Timestamp) -> SignedDuration {
        let usual = match self.probe {
            Probe::Url { .. } => URL_TIME,
            Probe::Command(_) | Probe::Mcp(_) => COMMAND_TIME,
        };
        usual.min(
            self.deadline.duration_since(started).max(SignedDuration::ZERO) + TIME_PAST_DEADLINE,
        )
    }

    fn after_a_miss(&self, retry_at: Option<Timestamp>, is_stale: bool, ended: Timestamp) -> Next {
        if ended < self.deadline {
            let asked_for = retry_at.unwrap_or(ended).min(self.deadline);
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

    fn miss(is_stale: bool, ended: i64) -> Next {
        poll("for_cmd").after_a_miss(None, is_stale, after(ended))
    }

    #[test]
    fn an_answer_matches_or_misses_or_is_hopeless() {
        for (ending, success_when, matches, is_hopeless) in [
            (Ending::Exit(0), "", true, false),
            (Ending::Exit(1), "", false, false),
            (Ending::Exit(126), "", false, true),
            (Ending::Exit(127), "", false, true),
            (Ending::Signal(9), "", false, false),
            (Ending::Signal(9), "exit=137", true, false),
            (Ending::Unanswered("hung".into()), "body matches:^$", false, false),
            (Ending::Unworkable("gone".into()), "body matches:^$", false, true),
        ] {
            let poll =
                Poll { success_when: [success_when].into_iter().collect(), ..poll("for_cmd") };
            let (conditions, answer) = (Conditions::of(&poll).unwrap(), ending.clone().into());
            assert_eq!(conditions.first_met_by(&answer).is_some(), matches, "{ending:?}");
            assert_eq!(answer.is_hopeless(&conditions, 0), is_hopeless, "{ending:?}");
        }
    }

    #[test]
    fn the_deadline_gets_one_fresh_probe() {
        for (is_stale, ended, next) in [
            (false, 2, Next::ProbeAt(after(32))),
            (false, 3_591, Next::ProbeAt(after(3_600))),
            (false, 3_600, Next::End(Outcome::Timeout)),
            (false, 3_640, Next::End(Outcome::Timeout)),
            (true, 9_000, Next::ProbeAt(after(9_000))),
            (false, 9_001, Next::End(Outcome::Timeout)),
        ] {
            assert_eq!(miss(is_stale, ended), next, "{ended}");
        }
    }

    #[test]
    fn a_server_can_delay_the_next_probe_within_the_deadline() {
        for (asked, due) in [(5, 30), (120, 120), (9_000, 3_600)] {
            let next = poll("for_url").after_a_miss(Some(after(asked)), false, after(0));
            assert_eq!(next, Next::ProbeAt(after(due)));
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
                match miss(false, ended) {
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
