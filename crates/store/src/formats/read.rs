//! Turns a file's flat list of messages into notes and rounds.

use std::collections::{HashMap, VecDeque};

use jiff::Timestamp;
use serde_json::{Value, json};
use transcript::{
    Call, Message, Mode, Note, Output, Reply, Round, Speaker, nesting::arguments_fit,
};

use super::{
    chain::{Chain, Extras, Reasoning, SavedImage},
    fields::{Fields, Kept, Object},
};

const MESSAGE_KEYS: &[&str] =
    &["role", "content", "meta", "tool_calls", "tool_call_id", "is_error", "chatcli"];
const TIME_KEYS: [&str; 3] = ["timestamp", "time", "created_at"];

/// A message, and when it was written if the file says so.
pub(super) type Timed = (Option<Timestamp>, Message);

/// Takes one history's messages in order. Errors say what is wrong with the message.
pub(super) struct Reader<F> {
    deliver: F,
    mode: Mode,
    chain: Chain,
    open: Option<OpenRound>,
}

/// A reply whose results may still come.
struct OpenRound {
    reply: Reply,
    reasoning: Option<Reasoning>,
    mode: Mode,
    time: Option<Timestamp>,
    kept: Kept,
    results: Vec<Option<Output>>,
    unanswered: HashMap<String, VecDeque<usize>>,
    strays: Vec<Timed>,
}

/// What messages of every role have.
struct Record {
    text: String,
    mode: Mode,
    time: Option<Timestamp>,
    extras: Extras,
    fields: Fields,
    meta: Fields,
}

impl<F: FnMut(Timed)> Reader<F> {
    /// `mode` is for messages that name none.
    pub(super) fn new(mode: Mode, deliver: F) -> Self {
        Self { deliver, mode, chain: Chain::default(), open: None }
    }

    pub(super) fn push(&mut self, message: Object) -> Result<(), String> {
        let mut record = Record::new(message, self.mode)?;
        let role: String = record.fields.take("role")?;
        let speaker = match role.trim().to_lowercase().as_str() {
            "assistant" => {
                self.close_round();
                self.open = Some(OpenRound::new(record)?);
                return Ok(());
            }
            "tool" => return self.push_result(record),
            "system" => Speaker::System,
            "user" if record.meta.take("is_summary")? => {
                Speaker::Summary { of: record.meta.take("summary_of")? }
            }
            "user" if record.extras.from_program => Speaker::Program,
            "user" => Speaker::User,
            _ => return Err("its `role` must be user, assistant, system or tool".to_owned()),
        };
        self.close_round();
        self.emit(record.into_note(speaker));
        Ok(())
    }

    pub(super) fn close_round(&mut self) {
        let Some(mut open) = self.open.take() else { return };
        open.reply.native = open.reasoning.and_then(|found| self.chain.verify(&open.reply, found));
        let round = Round::finished(open.reply, open.mode, open.results, open.kept.pack());
        self.emit((open.time, Message::Round(round)));
        open.strays.into_iter().for_each(|stray| self.emit(stray));
    }

    fn push_result(&mut self, mut record: Record) -> Result<(), String> {
        let Some(open) = &mut self.open else {
            self.emit(record.into_note(Speaker::StrayResult));
            return Ok(());
        };
        let id = record.fields.get("tool_call_id").and_then(Value::as_str).unwrap_or_default();
        let Some(position) = open.unanswered.get_mut(id).and_then(VecDeque::pop_front) else {
            open.strays.push(record.into_note(Speaker::StrayResult));
            return Ok(());
        };
        record.fields.take_value("tool_call_id");
        let is_error = record.fields.take("is_error")?;
        let images = SavedImage::load(&record.extras.images);
        open.results[position] = Some(Output { text: record.text, is_error, images });
        open.kept.calls[position].1 = kept(record.fields, record.meta);
        Ok(())
    }

    fn emit(&mut self, timed: Timed) {
        self.chain.add(&timed.1);
        (self.deliver)(timed);
    }
}

impl Record {
    fn new(message: Object, mode: Mode) -> Result<Self, String> {
        let mut fields = Fields::new(message, MESSAGE_KEYS);
        let mut meta = Fields::new(fields.take("meta")?, &["is_summary", "summary_of", "mode"]);
        let named = meta.get("mode").and_then(Value::as_str).and_then(Mode::named);
        if named.is_some() {
            meta.take_value("mode");
        }
        Ok(Self {
            text: content(&mut fields)?,
            mode: named.unwrap_or(mode),
            time: time_in(&fields).or_else(|| time_in(&meta)),
            // The conversation is whole without them.
            extras: fields.take("chatcli").unwrap_or_default(),
            fields,
            meta,
        })
    }

    fn into_note(self, speaker: Speaker) -> Timed {
        let Self { text, mode, time, extras, fields, meta } = self;
        let (instructions, images) = (extras.instructions, SavedImage::load(&extras.images));
        let unknown = kept(fields, meta).pack();
        (time, Message::Note(Note { speaker, text, instructions, images, mode, unknown }))
    }
}

impl OpenRound {
    fn new(record: Record) -> Result<Self, String> {
        let Record { text, mode, time, extras, mut fields, meta } = record;
        let written: Vec<Object> = fields.take("tool_calls")?;
        let mut reply = Reply { text, enveloped: extras.enveloped, ..Reply::default() };
        let (mut kept, mut unanswered) = (kept(fields, meta), HashMap::<_, VecDeque<_>>::new());
        reply.calls.reserve_exact(written.len());
        for (position, object) in written.into_iter().enumerate() {
            let (call, rest) = call(object)?;
            unanswered.entry(call.id.clone()).or_default().push_back(position);
            kept.calls.push((rest, Kept::default()));
            reply.calls.push(call);
        }
        let (results, reasoning) = (vec![None; reply.calls.len()], extras.reasoning);
        Ok(Self { reply, reasoning, mode, time, kept, results, unanswered, strays: Vec::new() })
    }
}

fn call(object: Object) -> Result<(Call, Object), String> {
    let mut fields = Fields::new(object, &["id", "type", "name", "arguments"]);
    if fields.get("type").is_some_and(|kind| kind == "function") {
        fields.take_value("type");
    }
    let arguments = match fields.take_value("arguments") {
        None => json!({}),
        Some(Value::String(text)) => {
            let object = serde_json::from_str(&text).ok().map(Value::Object);
            object.filter(arguments_fit).unwrap_or(Value::String(text))
        }
        Some(arguments) => arguments,
    };
    Ok((Call { id: fields.take("id")?, name: fields.take("name")?, arguments }, fields.rest()))
}

/// Text, or a list of parts. Parts that are not text stay in the message, under another key.
fn content(fields: &mut Fields) -> Result<String, String> {
    let parts = match fields.take_value("content") {
        None => return Ok(String::new()),
        Some(Value::String(text)) => return Ok(text),
        Some(Value::Array(parts)) => parts,
        Some(_) => return Err("its `content` must be text".to_owned()),
    };
    let texts: Vec<_> = parts.iter().filter_map(part_text).collect();
    let others: Vec<_> = parts.iter().filter(|part| part_text(part).is_none()).collect();
    if !others.is_empty() {
        fields.keep("other_content", json!(others));
    }
    Ok(texts.join("\n"))
}

fn part_text(part: &Value) -> Option<&str> {
    let field = || part.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case("text"));
    part.as_str().or_else(|| field()?.1.as_str())
}

fn time_in(fields: &Fields) -> Option<Timestamp> {
    TIME_KEYS.iter().find_map(|key| fields.get(key)?.as_str()?.parse().ok())
}

fn kept(fields: Fields, meta: Fields) -> Kept {
    Kept { fields: fields.rest(), meta: meta.rest(), calls: Vec::new() }
}
