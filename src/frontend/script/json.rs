//! `--output json`: one event a line. Scripts depend on these names.

use agent::{Approval, Event, Host};
use platform::Worktree;
use serde_json::json;
use transcript::Usage;

use crate::{
    messages::{
        failure::{Exit, Failure, Place},
        notice,
    },
    tty::console::say_event,
};

pub fn show(event: Event, host: &Host) {
    say_event(&match event {
        Event::Replied { text, is_botched_call: false, .. } if !text.is_empty() => {
            json!({"type": "text", "text": text})
        }
        Event::Calling { call, .. } => {
            json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments})
        }
        Event::Answered { call, output } => json!({
            "type": "tool_result",
            "id": call, "output": output.text, "is_error": output.is_error,
        }),
        Event::Checking(command) => json!({"type": "check", "command": command}),
        Event::Checked(output) => {
            json!({"type": "check_result", "output": output.text, "is_error": output.is_error})
        }
        Event::Parked(park) => json!({
            "type": "parked",
            "id": park.plan.call,
            "token": park.token,
            "mode": park.plan.wait.mode(),
            "description": park.plan.wait.describe(&host.zone),
            "note": park.plan.wait.note.as_deref().unwrap_or_default(),
            "resume_at": park.plan.wait.ends_by(),
            "job_id": park.job_id,
        }),
        Event::Woke(wake) => json!({
            "type": "woke", "token": wake.token, "outcome": wake.outcome, "report": wake.report,
        }),
        _ => return,
    });
}

pub fn approval_needed(Approval { call, question, .. }: &Approval) {
    say_event(&json!({
        "type": "approval_needed",
        "id": call.id,
        "name": call.name,
        "arguments": call.arguments,
        "reason": question.reason,
    }));
}

pub fn error(failure: &Failure) {
    let hint = failure.hint_in(Place::Shell);
    say_event(&json!({"type": "error", "message": failure.message, "hint": hint}));
}

pub fn done(
    outcome: Result<&'static str, &Failure>,
    conversation: Option<&str>,
    usage: Usage,
    worktree: Option<&Worktree>,
) {
    let status = outcome.unwrap_or_else(Failure::status);
    let mut event =
        json!({"type": "done", "status": status, "conversation": conversation, "usage": usage});
    if let Err(failure) = outcome
        && !failure.is_cancelled
        && failure.exit.status() == Exit::Failed.status()
    {
        event["reason"] = failure.reason.into();
    }
    notice::name_worktree(&mut event, worktree);
    say_event(&event);
}
