//! A park: the job that ends one of a conversation's waits.

use jiff::Timestamp;
use scheduler::{Observation, Outcome, Wait};
use serde::{Deserialize, Serialize};
use transcript::{Mode, Scope};

use crate::{Result, random_id};

#[derive(Clone)]
pub struct Park {
    pub token: String,
    pub job_id: String,
    pub conversation: String,
    pub plan: Plan,
    pub created_at: Timestamp,
    /// When the timer ends, or the next probe starts.
    pub due_at: Timestamp,
    pub probing: bool,
    /// The host that started its `for_exit` command.
    pub supervisor: Option<String>,
    pub probes: u32,
    pub last_probe: Option<Observation>,
    pub ended: Option<(Outcome, Timestamp)>,
}

/// What a park waits for, and who asked.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub wait: Wait,
    pub call: String,
    pub mode: Mode,
    pub provider: String,
    pub model: String,
    /// As in the terms of the prompt that parked.
    #[serde(default)]
    pub shell: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restraint: Option<Restraint>,
}

/// What a park's command is held to each time that it runs, with its task's `--allow`s.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Restraint {
    /// It runs in the sandbox of this scope, or not at all.
    Sandbox { scope: Scope, allow: Vec<String> },
    /// It was allowed because it only looks.
    Looking { allow: Vec<String> },
}

impl Park {
    pub fn new(conversation: &str, plan: Plan, now: Timestamp) -> Result<Self> {
        let park = Self::with_ids(random_id(16)?, random_id(8)?, plan, now);
        Ok(Self { conversation: conversation.to_owned(), ..park })
    }

    pub(crate) fn with_ids(token: String, job_id: String, plan: Plan, now: Timestamp) -> Self {
        Self {
            token,
            job_id,
            conversation: String::new(),
            due_at: plan.wait.first_due(now),
            plan,
            created_at: now,
            probing: false,
            supervisor: None,
            probes: 0,
            last_probe: None,
            ended: None,
        }
    }

    pub(crate) fn failure(&self, outcome: Outcome) -> Option<String> {
        let last = self.last_probe.as_ref();
        let has_failed = match outcome {
            Outcome::Exited => last.is_some_and(|last| !last.exited_with_zero()),
            other => matches!(other, Outcome::Failed | Outcome::Error),
        };
        has_failed.then(|| last.map(Observation::summary).unwrap_or_default())
    }

    /// Whether it has a `for_exit` command that its owner has not yet seen start.
    pub fn awaits_start(&self) -> bool {
        matches!(self.plan.wait.work(), scheduler::Work::Command(_))
            && (self.supervisor.is_none() || self.probing)
    }
}
