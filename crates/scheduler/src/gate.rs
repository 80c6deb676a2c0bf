//! One probe that decides whether something starts. Its caller keeps the baseline.

use jiff::SignedDuration;
use platform::{Clock, Workplace};
use serde::{Deserialize, Serialize};

use crate::{
    Baseline, Defaulted, Next, Observation, Outcome, Poll, Probe, Specs, call::condition,
    probe::web_url, time::later_by,
};

/// Longer than any probe may take, so that each has its usual time.
const HORIZON: SignedDuration = SignedDuration::from_hours(1);

/// It is stored in journals: its serde names never change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub probe: Probe,
    /// All must hold. None means status 2xx, or exit code 0.
    pub when: Specs,
}

#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("the URL is invalid: {0}")]
    Url(String),
    #[error("the gate's command is empty")]
    EmptyCommand,
    #[error("the matcher `{spec}` cannot work: {problem}")]
    Matcher { spec: String, problem: String },
}

#[derive(Debug)]
pub struct GateCheck {
    pub holds: bool,
    /// The probe cannot work, as when its command is not found.
    pub is_hopeless: bool,
    /// [`Observation::as_data`] is for the model, and [`Observation::summary`] for people.
    pub seen: Observation,
}

impl GateCheck {
    /// What the next check compares with: what this one saw if it fired, or else the same as before.
    pub fn next_baseline(&self, has_fired: bool) -> Baseline {
        let mut baseline = self.seen.baseline.clone();
        if has_fired {
            baseline.0.extend(self.seen.changes.0.clone());
        }
        baseline
    }
}

impl Gate {
    pub fn new(probe: Probe, when: Specs) -> Result<Self, GateError> {
        match &probe {
            Probe::Url { url, .. } => _ = web_url(url).map_err(GateError::Url)?,
            Probe::Command(line) if line.trim().is_empty() => return Err(GateError::EmptyCommand),
            _ => {}
        }
        for spec in when.as_slice() {
            condition(spec, &probe)
                .map_err(|problem| GateError::Matcher { spec: spec.clone(), problem })?;
        }
        Ok(Self { probe, when })
    }

    /// Dropping the future stops the probe.
    pub async fn check(
        &self,
        baseline: Baseline,
        workplace: &Workplace,
        clock: &Clock,
    ) -> GateCheck {
        let poll = Poll {
            probe: self.probe.clone(),
            interval: HORIZON,
            deadline: later_by(clock.now(), HORIZON),
            success_when: self.when.clone(),
            fail_when: Specs::default(),
            defaulted: Defaulted::default(),
        };
        let (seen, next) = poll.probe(Some(&Observation::of(baseline)), workplace, clock).await;
        let (holds, is_hopeless) =
            (next == Next::End(Outcome::Matched), next == Next::End(Outcome::Error));
        GateCheck { holds, is_hopeless, seen }
    }
}
