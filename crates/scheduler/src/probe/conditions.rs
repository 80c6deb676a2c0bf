//! A poll's conditions, tested on an answer or on as much of one as has come.

use super::Answer;
use crate::{
    Outcome, Poll,
    matcher::{Matcher, MatcherError},
};

/// The matchers with their outcomes, in the order in which they are tested.
pub(super) struct Conditions {
    tests: Vec<(Matcher, Outcome)>,
    /// The call itself named a status or an exit code, which the default does not count as.
    pub names_a_code: bool,
}

impl Conditions {
    pub fn of(poll: &Poll) -> Result<Self, MatcherError> {
        let failure = poll.fail_when.iter().map(|spec| (spec, Outcome::Failed));
        let mut conditions = Self { tests: Vec::new(), names_a_code: false };
        for (spec, outcome) in failure.chain([(&poll.success_when, Outcome::Matched)]) {
            let matcher = Matcher::parse(spec, &poll.probe)?;
            conditions.names_a_code |= !matcher.reads_output() && !spec.trim().is_empty();
            conditions.tests.push((matcher, outcome));
        }
        Ok(conditions)
    }

    pub fn first_met_by(&self, answer: &Answer) -> Option<&(Matcher, Outcome)> {
        self.tests.iter().find(|(matcher, _)| answer.satisfies(matcher))
    }

    pub fn read_output(&self) -> bool {
        self.matchers().any(Matcher::reads_output)
    }

    pub fn ask_for_status(&self, status: u16) -> bool {
        self.matchers().any(|matcher| !matcher.reads_output() && matcher.holds(status.into(), ""))
    }

    /// Whether the rest of a body need not be read. The rest of a document may still meet
    /// `fail_when`, but of a stream's events, the first to meet a condition decides.
    pub fn are_decided_by(&self, so_far: &Answer, is_event_stream: bool) -> bool {
        for matcher in self.matchers() {
            let holds_for_good = match matcher {
                // It may have matched only because the text ends here, as with `$`.
                Matcher::Matches(regex) => regex.is_match(&format!("{}x", so_far.output)),
                _ => true,
            };
            if holds_for_good && so_far.satisfies(matcher) {
                return true;
            }
            if matcher.reads_output() && !is_event_stream {
                return false;
            }
        }
        !self.read_output()
    }

    fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        self.tests.iter().map(|(matcher, _)| matcher)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Kind, observation::Ending, testing::wait};

    #[test]
    fn part_of_a_body_decides_only_what_the_rest_cannot_change() {
        for (success_when, fail_when, output, is_event_stream, is_decided) in [
            ("", "", "", false, true),
            ("status=204", "status=500", "", false, true),
            ("done", "", "do", true, false),
            ("done", "status=500", "done", false, true),
            ("done", "broken", "done", false, false),
            ("done", "broken", "done", true, true),
            ("done", "broken", "broken", false, true),
            ("body matches:^OK$", "", "OK", false, false),
            ("body matches:(?m)^OK$", "", "OK\n", false, true),
            ("json:$.a=1", "", r#"{"a": 1"#, false, false),
            ("json:$.a=1", "", r#"{"a": 1}"#, false, true),
        ] {
            let call = json!({"url": "http://localhost", "success_when": success_when, "fail_when": fail_when});
            let Kind::Poll(poll) = wait(call.clone()).kind else { panic!("{call}") };
            let so_far = Answer { output: output.into(), ..Ending::Status(200).into() };
            let conditions = Conditions::of(&poll).unwrap();
            assert_eq!(conditions.are_decided_by(&so_far, is_event_stream), is_decided, "{call}");
        }
    }
}
