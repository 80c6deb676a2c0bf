//! Writes version 2, one message at a time.

use std::io::{self, ErrorKind, Write};

use serde::{
    Serialize, Serializer,
    ser::{Error as _, SerializeSeq},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use transcript::{Message, Mode, Note, Round, Speaker, Transcript};

use super::{
    chain::{Chain, Extras, Reasoning, SavedImage, hex},
    fields::{Kept, Object},
    raw::RawFields,
};

pub(super) const VERSION: u64 = 2;

#[derive(Serialize)]
struct Session<'a> {
    version: u64,
    chat_history: History<'a>,
    agent_history: [(); 0],
    coder_history: [(); 0],
    #[serde(flatten)]
    rest: RawFields<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shared_memory: Option<[(); 0]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signed_under: Option<String>,
}

/// Writes a conversation as a plain session file.
pub fn write_session(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let (messages, (signed_from, signed_under)) = (transcript.messages(), transcript.signed());
    let rest = RawFields::unpack(transcript.unknown())?;
    let reasons = |one: &_| matches!(one, Message::Round(round) if round.reply.native.is_some());
    let session = Session {
        version: VERSION,
        chat_history: History { messages, signed_from },
        agent_history: [],
        coder_history: [],
        shared_memory: rest.0.iter().all(|(key, _)| key != "shared_memory").then_some([]),
        signed_under: messages.iter().skip(signed_from).any(reasons).then_some(signed_under),
        rest,
    };
    serde_json::to_writer_pretty(&mut *out, &session)?;
    out.write_all(b"\n")
}

/// Messages in the form that session files and snapshots hold.
pub(super) struct History<'a> {
    messages: &'a [Message],
    signed_from: usize,
}

impl<'a> History<'a> {
    pub(super) fn without_reasoning(messages: &'a [Message]) -> Self {
        Self { messages, signed_from: messages.len() }
    }
}

impl Serialize for History<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        let mut chain = Chain::default();
        for (index, message) in self.messages.iter().enumerate() {
            let unpack = |unknown| Kept::unpack(unknown).map_err(S::Error::custom);
            match message {
                Message::Note(note) => {
                    list.serialize_element(&note_record(note, unpack(&note.unknown)?))?;
                }
                Message::Round(round) => {
                    let reasoning = (index >= self.signed_from).then(|| chain.sign(&round.reply));
                    let mut kept = unpack(&round.unknown)?;
                    kept.calls.resize(round.reply.calls.len(), Default::default());
                    list.serialize_element(&reply_record(round, reasoning.flatten(), &kept))?;
                    result_records(round, &kept)
                        .try_for_each(|one| list.serialize_element(&one))?;
                }
            }
            chain.add(message);
        }
        list.end()
    }
}

fn note_record(note: &Note, kept: Kept) -> Value {
    let role = match note.speaker {
        Speaker::User | Speaker::Program | Speaker::Summary { .. } => "user",
        Speaker::System => "system",
        Speaker::StrayResult => "tool",
    };
    let extras = Extras {
        instructions: note.instructions.clone(),
        from_program: note.speaker == Speaker::Program,
        images: SavedImage::all(&note.images),
        ..Extras::default()
    };
    let mut record = record(role, &note.text, note.mode, &extras, &kept);
    if let Speaker::Summary { of } = note.speaker {
        record["meta"]["is_summary"] = true.into();
        record["meta"]["summary_of"] = of.into();
    }
    record
}

fn reply_record(round: &Round, reasoning: Option<Reasoning>, kept: &Kept) -> Value {
    let reply = &round.reply;
    let extras = Extras { enveloped: reply.enveloped, reasoning, ..Extras::default() };
    let mut record = record("assistant", &reply.text, round.mode, &extras, kept);
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().zip(&kept.calls).map(|(call, (kept, _))| {
            let (id, name, arguments) = (&call.id, &call.name, &call.arguments);
            with(json!({"id": id, "type": "function", "name": name, "arguments": arguments}), kept)
        });
        record["tool_calls"] = calls.collect();
    }
    record
}

fn result_records(round: &Round, kept: &Kept) -> impl Iterator<Item = Value> {
    round.calls().zip(&kept.calls).filter_map(|((call, state), (_, kept))| {
        let output = state.output()?;
        let extras = Extras { images: SavedImage::all(&output.images), ..Extras::default() };
        let mut record = record("tool", &output.text, round.mode, &extras, kept);
        record["tool_call_id"] = call.id.as_str().into();
        if output.is_error {
            record["is_error"] = true.into();
        }
        Some(record)
    })
}

fn record(role: &str, content: &str, mode: Mode, extras: &Extras, kept: &Kept) -> Value {
    let meta = with(json!({"is_summary": false, "summary_of": 0, "mode": mode}), &kept.meta);
    let mut record = json!({
        "role": role, "content": content, "meta": meta, "tool_calls": null, "tool_call_id": "",
    });
    if *extras != Extras::default() {
        record["chatcli"] = json!(extras);
    }
    with(record, &kept.fields)
}

fn with(mut object: Value, kept: &Object) -> Value {
    for (key, value) in kept {
        object[key] = value.clone();
    }
    object
}

/// Hashes what passes through, and refuses what is past a limit.
pub(crate) struct Meter<'a> {
    out: &'a mut dyn Write,
    room: u64,
    hash: Sha256,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(out: &'a mut dyn Write, limit: u64) -> Self {
        Self { out, room: limit, hash: Sha256::new() }
    }

    pub(crate) fn fingerprint(self) -> String {
        hex(self.hash)
    }
}

impl Write for Meter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or(ErrorKind::FileTooLarge)?;
        self.hash.update(bytes);
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub(crate) fn fingerprint(text: &str) -> String {
    hex(Sha256::new_with_prefix(text))
}
