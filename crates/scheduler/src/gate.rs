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
    #[error("the matcher `{spec}` cannot work: {problem}")]
    Matcher { spec: String, problem: String },
}

#[derive(Debug)]
pub struct GateCheck {
    pub holds: bool,
    /// The probe cannot work, as when its command is not found.
    pub is_hopeless: bool,
    /// For the next check: what this one saw if the gate holds, or else the first good sighting.
    pub baseline: Baseline,
    /// [`Observation::as_data`] is for the model, and [`Observation::summary`] for people.
    pub seen: Observation,
}

impl Gate {
    pub fn new(probe: Probe, when: Specs) -> Result<Self, GateError> {
        if let Probe::Url { url, .. } = &probe {
            web_url(url).map_err(GateError::Url)?;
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
        let (holds, mut baseline) = (next == Next::End(Outcome::Matched), seen.baseline.clone());
        if holds {
            baseline.0.extend(seen.changes.0.clone());
        }
        GateCheck { holds, is_hopeless: next == Next::End(Outcome::Error), baseline, seen }
    }
}
