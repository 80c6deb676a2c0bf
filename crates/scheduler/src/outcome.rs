//! How a wait ends.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// Stored in journals under its lower-case name, which `Display` and `FromStr` use too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// The timer ran out.
    Elapsed,
    /// `success_when` held.
    Matched,
    /// The `for_exit` command ended.
    Exited,
    /// Its signal came.
    Signalled,
    /// `fail_when` held.
    Failed,
    /// The user resumed it.
    Manual,
    /// The probe cannot work, or may no longer run; or a command lost its supervisor.
    Error,
    /// The deadline passed.
    Timeout,
    Cancelled,
}

impl Outcome {
    /// The status of a job that ended this way.
    pub fn job_status(self) -> &'static str {
        match self {
            Self::Elapsed | Self::Matched | Self::Exited | Self::Signalled | Self::Manual => {
                "completed"
            }
            Self::Failed | Self::Error => "failed",
            Self::Timeout => "timed_out",
            Self::Cancelled => "cancelled",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_statuses_are_stable() {
        for (outcome, name, status) in [
            (Outcome::Elapsed, "elapsed", "completed"),
            (Outcome::Matched, "matched", "completed"),
            (Outcome::Exited, "exited", "completed"),
            (Outcome::Signalled, "signalled", "completed"),
            (Outcome::Failed, "failed", "failed"),
            (Outcome::Manual, "manual", "completed"),
            (Outcome::Error, "error", "failed"),
            (Outcome::Timeout, "timeout", "timed_out"),
            (Outcome::Cancelled, "cancelled", "cancelled"),
        ] {
            assert_eq!((outcome.to_string().as_str(), outcome.job_status()), (name, status));
            assert_eq!(name.parse::<Outcome>().unwrap(), outcome);
        }
        assert!("completed".parse::<Outcome>().is_err());
    }
}
