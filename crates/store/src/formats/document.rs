//! The top level of a session or a snapshot, in every form that it has had.

use std::fmt;

use jiff::Timestamp;
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};
use transcript::{
    Message, Mode, Speaker, Unknown,
    nesting::{DEEPEST_PART, depth},
};

use super::{
    fields::{Kept, Object},
    read::{Reader, Timed},
    write::{VERSION, fingerprint},
};
use crate::Flaw;

const HISTORIES: [(&str, Mode); 3] =
    [("chat_history", Mode::Chat), ("agent_history", Mode::Agent), ("coder_history", Mode::Coder)];

#[derive(Debug)]
pub struct SessionFile {
    pub messages: Vec<Message>,
    pub unknown: Unknown,
    pub signed_under: Option<String>,
    /// Of the plain text.
    pub fingerprint: String,
    pub is_go: bool,
}

/// Valid JSON whose top-level values are still text, so that each message is parsed on its own.
pub(crate) struct Document<'a> {
    text: &'a str,
    fields: Vec<(String, &'a RawValue)>,
}

impl<'a> Document<'a> {
    pub(crate) fn session(text: &'a str) -> Result<Self, Flaw> {
        if !text.trim_start().starts_with('[') {
            return Self::up_to_version(VERSION, text);
        }
        let history = serde_json::from_str(text).map_err(Flaw::Json)?;
        Ok(Self { text, fields: vec![("chat_history".to_owned(), history)] })
    }

    pub(super) fn up_to_version(known: u64, text: &'a str) -> Result<Self, Flaw> {
        let TopLevel(fields) = serde_json::from_str(text).map_err(Flaw::Json)?;
        let mut document = Self { text, fields };
        let Some(version) = document.take("version") else { return Ok(document) };
        match version.get().trim_matches('"').trim_end_matches(".0").parse() {
            Ok(found) if found > known => Err(Flaw::Newer { found, known }),
            Ok(_) => Ok(document),
            Err(_) => Err(document.flaw("`version`", version, "it must be a whole number")),
        }
    }

    /// Reads every message, and keeps none.
    pub(crate) fn check(mut self) -> Result<(), Flaw> {
        HISTORIES.into_iter().try_for_each(|(key, mode)| self.each_message(key, mode, drop))?;
        self.rest().map(drop)
    }

    pub(crate) fn into_session(mut self, is_go: bool) -> Result<SessionFile, Flaw> {
        let mut histories = Vec::new();
        for (key, mode) in HISTORIES {
            let mut history = Vec::new();
            self.each_message(key, mode, |timed| match &timed.1 {
                Message::Note(note) if note.speaker == Speaker::System && mode != Mode::Chat => {}
                _ => history.push(timed),
            })?;
            histories.extend((!history.is_empty()).then_some(history));
        }
        let signed_under = self.take("signed_under");
        Ok(SessionFile {
            messages: merge(histories),
            signed_under: signed_under.and_then(|raw| serde_json::from_str(raw.get()).ok()),
            fingerprint: fingerprint(self.text),
            unknown: Kept { fields: self.rest()?, ..Kept::default() }.pack(),
            is_go,
        })
    }

    pub(super) fn each_message(
        &mut self,
        key: &str,
        mode: Mode,
        deliver: impl FnMut(Timed),
    ) -> Result<(), Flaw> {
        let Some(list) = self.take(key) else { return Ok(()) };
        let messages: Vec<Option<&RawValue>> = serde_json::from_str(list.get())
            .map_err(|_| self.flaw(&format!("`{key}`"), list, "it must be a list of messages"))?;
        let mut reader = Reader::new(mode, deliver);
        for raw in messages.into_iter().flatten() {
            let Value::Object(message) = self.parse("the message", raw)? else {
                return Err(self.flaw("the message", raw, "it must be an object"));
            };
            reader.push(message).map_err(|reason| self.flaw("the message", raw, &reason))?;
        }
        reader.close_round();
        Ok(())
    }

    /// The fields that were not taken.
    pub(super) fn rest(mut self) -> Result<Object, Flaw> {
        let mut rest = Object::new();
        if let Some(raw) = self.take("shared_memory").filter(|raw| raw.get() != "[]") {
            rest.insert("shared_memory".to_owned(), self.parse("`shared_memory`", raw)?);
        }
        for (key, raw) in &self.fields {
            rest.insert(key.clone(), self.parse("the value", raw)?);
        }
        Ok(rest)
    }

    /// Of several spellings of a key, the last one that is not null counts.
    pub(super) fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        let found = self.fields.extract_if(.., |(name, _)| name.eq_ignore_ascii_case(key));
        found.map(|(_, raw)| raw).filter(|raw| raw.get() != "null").last()
    }

    fn parse(&self, what: &str, raw: &RawValue) -> Result<Value, Flaw> {
        let value = serde_json::from_str(raw.get()).map_err(|error| {
            // serde_json counts its lines from the start of the part.
            let reason = platform::text::json_flaw(&error);
            self.flaw(what, raw, reason.rsplit_once(" at line ").map_or(&reason, |(why, _)| why))
        })?;
        if depth(&value) > DEEPEST_PART {
            return Err(self.flaw(what, raw, &format!("it nests more than {DEEPEST_PART} deep")));
        }
        Ok(value)
    }

    fn flaw(&self, what: &str, part: &RawValue, reason: &str) -> Flaw {
        let before = &self.text[..part.get().as_ptr().addr() - self.text.as_ptr().addr()];
        Flaw::Part {
            what: what.to_owned(),
            line: before.split('\n').count(),
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
            reason: reason.chars().take(200).collect(),
        }
    }
}

/// By time where messages have one. One that has none stays with its neighbour.
fn merge(mut histories: Vec<Vec<Timed>>) -> Vec<Message> {
    let merged = if histories.len() == 1 {
        histories.remove(0)
    } else {
        let mut latest: Option<Timestamp> = None;
        for history in &mut histories {
            latest = history.iter().find_map(|(time, _)| *time).or(latest);
            for (time, _) in history {
                latest = time.or(latest);
                *time = latest;
            }
        }
        let mut all: Vec<_> = histories.into_iter().flatten().collect();
        all.sort_by_key(|(time, _)| *time);
        all
    };
    merged.into_iter().map(|(_, message)| message).collect()
}

/// An object's fields in the file's order, which serde_json's own map cannot borrow.
struct TopLevel<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for TopLevel<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for TopLevel<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
