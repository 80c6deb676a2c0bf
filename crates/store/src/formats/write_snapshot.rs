//! Writes the portable copy of an open park, in the Go program's version 1.

use std::io::{self, Write};

use jiff::{SignedDuration, Timestamp};
use scheduler::{Kind, Probe};
use serde::Serialize;
use serde_json::{Value, json};
use transcript::{Message, Mode};

use super::write::History;
use crate::Park;

pub(super) const VERSION: u64 = 1;

#[derive(Serialize)]
struct Snapshot<'a> {
    version: u64,
    token: &'a str,
    created_at: Timestamp,
    history: History<'a>,
    is_coder_mode: bool,
    provider: String,
    model: &'a str,
    park: Value,
    scheduler_job_id: &'a str,
    pending_tool_call_id: &'a str,
    pending_tool_name: &'static str,
}

pub fn write_snapshot(park: &Park, history: &[Message], out: &mut dyn Write) -> io::Result<()> {
    let plan = &park.plan;
    let snapshot = Snapshot {
        version: VERSION,
        token: &park.token,
        created_at: park.created_at,
        history: History::without_reasoning(history),
        is_coder_mode: plan.mode == Mode::Coder,
        provider: match plan.provider.as_str() {
            "anthropic" => "CLAUDEAI".to_owned(),
            "gemini" => "GOOGLEAI".to_owned(),
            other => other.to_uppercase(),
        },
        model: &plan.model,
        park: request(park),
        scheduler_job_id: &park.job_id,
        pending_tool_call_id: &plan.call,
        pending_tool_name: "@park",
    };
    Ok(serde_json::to_writer_pretty(out, &snapshot)?)
}

fn request(park: &Park) -> Value {
    let wait = &park.plan.wait;
    let baseline = park.last_probe.as_ref().map(|it| &it.baseline).filter(|it| !it.is_empty());
    let nanoseconds = |duration: SignedDuration| i64::try_from(duration.as_nanos()).ok();
    let (deadline, unused) = (wait.timer_deadline(), &wait.unused);
    let particulars = match &wait.kind {
        Kind::Delay { duration, .. } => {
            vec![json!({"delay": nanoseconds(*duration), "deadline": deadline})]
        }
        Kind::Until { when, .. } => vec![json!({"until": when, "deadline": deadline})],
        Kind::Exit(run) => vec![json!({"command": run.command, "deadline": run.deadline})],
        Kind::Signal(signal) => vec![json!({"name": signal.name, "deadline": signal.deadline})],
        Kind::Poll(poll) => vec![
            match &poll.probe {
                Probe::Command(command) => json!({"command": command}),
                Probe::Mcp(call) => json!(call),
                Probe::Url { url, method, headers } => {
                    json!({"url": url, "http_method": method, "http_headers": headers})
                }
            },
            json!({"interval": nanoseconds(poll.interval), "deadline": poll.deadline}),
            json!({"success_when": poll.success_when, "baseline": baseline}),
            json!({"fail_when": Some(&poll.fail_when).filter(|it| !it.is_empty())}),
        ],
    };
    let (mode, rest) = (json!({"mode": wait.mode()}), json!({"note": wait.note, "unused": unused}));
    let parts = [&mode].into_iter().chain(&particulars).chain([&rest]);
    let fields = parts.filter_map(Value::as_object).flatten();
    let given = fields.filter(|(_, value)| !value.is_null() && **value != json!([]));
    given.map(|(key, value)| (key, value.clone())).collect()
}
