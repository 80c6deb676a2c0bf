//! Reads a snapshot, which may be the Go program's or another machine's.

use jiff::{SignedDuration, Timestamp};
use scheduler::{Background, Defaulted, Kind, Listener, Observation, Poll, Probe, ToolCall, Wait};
use transcript::{Message, Mode};

use super::{document::Document, fields::Fields, write_snapshot::VERSION};
use crate::{Flaw, Park, Plan};

const LONGEST_ID: usize = 128;
const KEYS: &[&str] = &[
    "token",
    "created_at",
    "park",
    "pending_tool_call_id",
    "provider",
    "model",
    "scheduler_job_id",
    "pending_user_directives",
];

/// A snapshot that the journal does not know. Nothing in it runs or probes.
pub struct Foreign {
    /// It belongs to no conversation yet, and its job may have no id.
    pub park: Park,
    pub history: Vec<Message>,
    /// What the user said while it was parked.
    pub directives: Vec<String>,
}

/// `modified` stands in for a missing `created_at`.
pub(crate) fn read_snapshot(text: &str, modified: Timestamp) -> Result<Foreign, Flaw> {
    let mut document = Document::up_to_version(VERSION, text)?;
    let is_coder = document.take("is_coder_mode").is_some_and(|raw| raw.get() == "true");
    let mode = if is_coder { Mode::Coder } else { Mode::Agent };
    let mut history = Vec::new();
    document.each_message("history", mode, |(_, message)| history.push(message))?;
    let mut fields = Fields::all(document.take_all(KEYS)?);
    let park = park(&mut fields, mode, modified).map_err(Flaw::Content)?;
    let directives = fields.take("pending_user_directives").map_err(Flaw::Content)?;
    if history.is_empty() {
        return Err(Flaw::Content("its `history` holds no message".to_owned()));
    }
    Ok(Foreign { park, history, directives })
}

fn park(fields: &mut Fields, mode: Mode, modified: Timestamp) -> Result<Park, String> {
    let token: String = fields.take("token")?;
    if !is_id(&token) {
        let allowed = "letters, digits, `.`, `-` or `_`, with no `.` first";
        return Err(format!("its `token` must be 1 to {LONGEST_ID} {allowed}"));
    }
    let created_at = time(fields, "created_at")?.unwrap_or(modified);
    let mut request = Fields::all(fields.take("park")?);
    let last_probe = request.take::<Option<_>>("baseline")?.map(Observation::of);
    let plan = Plan {
        shell: 0,
        restraint: None,
        wait: wait(request, created_at)?,
        call: fields.take("pending_tool_call_id")?,
        mode,
        provider: fields.take("provider")?,
        model: fields.take("model")?,
    };
    let job_id = Some(fields.take::<String>("scheduler_job_id")?).filter(|id| is_id(id));
    let (job_id, due_at) = (job_id.unwrap_or_default(), plan.wait.ends_by());
    Ok(Park { due_at, last_probe, ..Park::with_ids(token, job_id, plan, created_at) })
}

fn wait(mut request: Fields, created_at: Timestamp) -> Result<Wait, String> {
    let kind = match request.take::<String>("mode")?.to_lowercase().as_str() {
        "delay" => {
            let duration = SignedDuration::from_nanos(request.take("delay")?);
            let until = created_at.checked_add(duration).unwrap_or(created_at);
            Kind::Delay { duration, until, deadline: time(&mut request, "deadline")? }
        }
        "until" => Kind::Until {
            when: time(&mut request, "until")?.unwrap_or(created_at),
            deadline: time(&mut request, "deadline")?,
        },
        "for_cmd" => poll(Probe::Command(request.take("command")?), &mut request, created_at)?,
        "for_exit" => Kind::Exit(Background {
            command: request.take("command")?,
            deadline: time(&mut request, "deadline")?.unwrap_or(created_at),
            defaulted: Defaulted::default(),
        }),
        "for_signal" => Kind::Signal(Listener {
            name: request.take("name")?,
            deadline: time(&mut request, "deadline")?.unwrap_or(created_at),
            defaulted: Defaulted::default(),
        }),
        "for_mcp" => {
            let call = ToolCall {
                server: request.take("server")?,
                tool: request.take("tool")?,
                arguments: request.take("arguments")?,
            };
            poll(Probe::Mcp(call), &mut request, created_at)?
        }
        "for_url" => {
            let probe = Probe::Url {
                url: request.take("url")?,
                method: request.take::<Option<_>>("http_method")?.unwrap_or("GET".to_owned()),
                headers: request.take("http_headers")?,
            };
            poll(probe, &mut request, created_at)?
        }
        _ => Err(
            "its `park.mode` must be delay, until, for_url, for_cmd, for_exit, for_signal or for_mcp",
        )?,
    };
    Ok(Wait { kind, note: request.take("note")?, unused: request.take("unused")?, outside: false })
}

fn poll(probe: Probe, request: &mut Fields, created_at: Timestamp) -> Result<Kind, String> {
    Ok(Kind::Poll(Poll {
        probe,
        interval: SignedDuration::from_nanos(request.take("interval")?),
        deadline: time(request, "deadline")?.unwrap_or(created_at),
        success_when: request.take("success_when")?,
        fail_when: request.take("fail_when")?,
        defaulted: Defaulted::default(),
    }))
}

/// Go writes the year 1 for a time that is not set.
fn time(fields: &mut Fields, key: &str) -> Result<Option<Timestamp>, String> {
    Ok(fields.take::<Option<Timestamp>>(key)?.filter(|time| *time >= Timestamp::UNIX_EPOCH))
}

/// A token becomes a file's name, so it must never be a path or hidden.
fn is_id(text: &str) -> bool {
    (1..=LONGEST_ID).contains(&text.len())
        && !text.starts_with('.')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_'))
}
