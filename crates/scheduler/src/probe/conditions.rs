//! A poll's conditions, tested on an answer or on as much of one as has come.

use platform::Secrets;

use super::Answer;
use crate::{
    Baseline, Outcome, Poll,
    matcher::{Matcher, MatcherError},
    observation::Ending,
};

pub(super) struct Conditions {
    /// Any one is enough, and these are tested first.
    failure: Vec<Matcher>,
    /// All must hold.
    success: Vec<Matcher>,
    /// The call itself named a status or an exit code, which the default does not count as.
    pub names_a_code: bool,
}

impl Conditions {
    pub fn of(poll: &Poll) -> Result<Self, MatcherError> {
        let parse = |specs: &[String]| -> Result<Vec<_>, _> {
            specs.iter().map(|spec| Matcher::parse(spec, &poll.probe)).collect()
        };
        let failure = parse(poll.fail_when.as_slice())?;
        let mut success = parse(poll.success_when.as_slice())?;
        let names_a_code = !failure.iter().chain(&success).all(Matcher::reads_output);
        if success.is_empty() {
            success.push(Matcher::parse("", &poll.probe)?);
        }
        Ok(Self { failure, success, names_a_code })
    }

    /// The outcome, and the matchers that bring it about.
    pub fn first_met_by(&self, answer: &Answer) -> Option<(&[Matcher], Outcome)> {
        let holds = |matcher: &Matcher| answer.satisfies(matcher);
        match self.failure.iter().position(holds) {
            Some(at) => Some((&self.failure[at..=at], Outcome::Failed)),
            None => self.success.iter().all(holds).then_some((&self.success, Outcome::Matched)),
        }
    }

    /// What the `changed` matchers see. That is nothing if the probe failed, as it has unless its
    /// answer is whole and has a code of success, or one that `success_when` asks for.
    pub fn sightings_in(&self, answer: &Answer, secrets: &Secrets) -> Baseline {
        let is_good = matches!(answer.ending, Ending::Status(200..=299) | Ending::Exit(0))
            || self.success.iter().any(|it| !it.reads_output() && answer.satisfies(it));
        let sight = |matcher: &Matcher| {
            let Matcher::Changed(watch) = matcher else { return None };
            let digest = answer.digest.clone().filter(|_| is_good)?;
            Some((watch.spec.clone(), watch.sight(answer.output_for(matcher), digest, secrets)?))
        };
        Baseline(self.matchers().filter_map(sight).collect())
    }

    pub fn watch_whole_body(&self) -> bool {
        self.matchers().any(|it| matches!(it, Matcher::Changed(watch) if watch.path.is_none()))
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
        let holds_for_good = |matcher: &Matcher| match matcher {
            // It may have matched only because the text ends here, as with `$`.
            Matcher::Matches(regex) if !regex.is_match(&format!("{}x", so_far.output)) => false,
            _ => so_far.satisfies(matcher),
        };
        for matcher in &self.failure {
            if holds_for_good(matcher) {
                return true;
            }
            if matcher.reads_output() && !is_event_stream {
                return false;
            }
        }
        self.success.iter().all(holds_for_good) || !self.read_output()
    }

    fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        self.failure.iter().chain(&self.success)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Kind, testing::wait};

    #[test]
    fn part_of_a_body_decides_only_what_the_rest_cannot_change() {
        for (success_when, fail_when, output, is_event_stream, is_decided) in [
            ("", "", "", false, true),
            ("status=204", "status=500", "", false, true),
            ("done", "", "do", true, false),
            (r#"["do", "ne"]"#, "", "do", true, false),
            (r#"["do", "ne"]"#, "", "done", false, true),
            ("body changed", "", "done", false, false),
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
