//! A wait as a client is told of it: in a tool's result, or as a task.

use rmcp::model::{CallToolResult, DetailedTask, Task, TaskPayload, TaskStatus, object};
use serde_json::{Value, json};

const POLL_INTERVAL_MS: u64 = 2000;

/// Times are in RFC 3339.
pub struct Wait {
    pub token: String,
    pub mode: String,
    pub description: String,
    pub note: Option<String>,
    pub created_at: String,
    pub ends_by: String,
    pub ended: Option<Ended>,
}

pub struct Ended {
    pub outcome: String,
    pub ended_at: String,
    pub report: String,
}

impl Wait {
    /// All but the report.
    pub(super) fn summary(&self) -> Value {
        let mut json = json!({
            "token": self.token,
            "status": if self.ended.is_some() { "ended" } else { "waiting" },
            "mode": self.mode,
            "description": self.description,
            "created_at": self.created_at,
        });
        if let Some(note) = &self.note {
            json["note"] = json!(note);
        }
        match &self.ended {
            Some(ended) => {
                json["outcome"] = json!(ended.outcome);
                json["ended_at"] = json!(ended.ended_at);
            }
            None => json["ends_by"] = json!(self.ends_by),
        }
        json
    }

    pub(super) fn to_json(&self) -> Value {
        let mut json = self.summary();
        if let Some(ended) = &self.ended {
            json["report"] = json!(ended.report);
        }
        json
    }

    /// The token is the task's id, and its result is what `wait_result` would give.
    pub(super) fn task(&self) -> DetailedTask {
        let (payload, updated_at) = match &self.ended {
            None => (TaskPayload::Working, &self.created_at),
            Some(ended) if ended.outcome == "cancelled" => {
                (TaskPayload::Cancelled, &ended.ended_at)
            }
            Some(ended) => {
                let result = object(json!(CallToolResult::structured(self.to_json())));
                (TaskPayload::Completed { result }, &ended.ended_at)
            }
        };
        let task = Task::new(&self.token, TaskStatus::Working, &self.created_at, updated_at)
            .with_status_message(format!("token {}: {}", self.token, self.description))
            .with_poll_interval_ms(POLL_INTERVAL_MS);
        DetailedTask::new(task, payload)
    }
}
