//! Messages in the form that session files and snapshots hold.

use serde::Serialize;
use serde_json::Value;
use transcript::{Message, Mode};

#[derive(Serialize)]
pub(crate) struct SessionMessage<'a> {
    role: &'static str,
    content: &'a str,
    meta: Meta,
    tool_calls: Option<Vec<SessionCall<'a>>>,
    tool_call_id: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
}

#[derive(Serialize)]
struct Meta {
    is_summary: bool,
    summary_of: usize,
    mode: Mode,
}

#[derive(Serialize)]
struct SessionCall<'a> {
    id: &'a str,
    r#type: &'static str,
    name: &'a str,
    arguments: &'a Value,
}

impl<'a> SessionMessage<'a> {
    fn new(role: &'static str, content: &'a str, mode: Mode) -> Self {
        let meta = Meta { is_summary: false, summary_of: 0, mode };
        Self { role, content, meta, tool_calls: None, tool_call_id: "", is_error: false }
    }
}

pub(crate) fn session_messages(messages: &[Message]) -> Vec<SessionMessage<'_>> {
    let mut written = Vec::new();
    for message in messages {
        let round = match message {
            Message::Note(note) => {
                written.push(SessionMessage::new("user", &note.text, note.mode));
                continue;
            }
            Message::Round(round) => round,
        };
        let calls = round.reply.calls.iter().map(|call| SessionCall {
            id: &call.id,
            r#type: "function",
            name: &call.name,
            arguments: &call.arguments,
        });
        written.push(SessionMessage {
            tool_calls: Some(calls.collect::<Vec<_>>()).filter(|calls| !calls.is_empty()),
            ..SessionMessage::new("assistant", &round.reply.text, round.mode)
        });
        written.extend(round.calls().filter_map(|(call, state)| {
            let output = state.output()?;
            Some(SessionMessage {
                tool_call_id: &call.id,
                is_error: output.is_error,
                ..SessionMessage::new("tool", &output.text, round.mode)
            })
        }));
    }
    written
}
