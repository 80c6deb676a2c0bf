//! The top level of a session or a snapshot, in every form that it has had.

use jiff::Timestamp;
use serde_json::{Value, value::RawValue};
use transcript::{
    Message, Mode, Speaker, Unknown,
    nesting::{DEEPEST_PART, depth},
};

use super::{
    fields::Object,
    raw::{RawFields, outline},
    read::{Reader, Timed},
    write::{VERSION, fingerprint},
};
use crate::Flaw;

/// A message up to this size is cheap as a tree, and quicker to read as one.
const SMALL_MESSAGE: usize = 16 * 1024;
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
    /// Large messages are read only in [`outline`].
    skims: bool,
}

impl<'a> Document<'a> {
    pub(crate) fn session(text: &'a str) -> Result<Self, Flaw> {
        if !text.trim_start().starts_with('[') {
            return Self::up_to_version(VERSION, text);
        }
        let history = serde_json::from_str(text).map_err(Flaw::Json)?;
        Ok(Self { text, fields: vec![("chat_history".to_owned(), history)], skims: false })
    }

    pub(super) fn up_to_version(known: u64, text: &'a str) -> Result<Self, Flaw> {
        let RawFields(fields) = serde_json::from_str(text).map_err(Flaw::Json)?;
        let mut document = Self { text, fields, skims: false };
        let Some(version) = document.take("version") else { return Ok(document) };
        match version.get().trim_matches('"').trim_end_matches(".0").parse() {
            Ok(found) if found > known => Err(Flaw::Newer { found, known }),
            Ok(_) => Ok(document),
            Err(_) => Err(document.flaw("`version`", version, "it must be a whole number")),
        }
    }

    /// Reads every message, and keeps none.
    pub(crate) fn check(mut self) -> Result<(), Flaw> {
        self.skims = true;
        HISTORIES.into_iter().try_for_each(|(key, mode)| self.each_message(key, mode, drop))?;
        self.rest().map(drop)
    }

    /// The messages, good only for counting them and for their text.
    pub(crate) fn skim(mut self) -> Result<Vec<Message>, Flaw> {
        self.skims = true;
        let messages = self.messages()?;
        self.rest().map(|_| messages)
    }

    pub(crate) fn into_session(mut self, is_go: bool) -> Result<SessionFile, Flaw> {
        let (messages, signed_under) = (self.messages()?, self.take("signed_under"));
        Ok(SessionFile {
            messages,
            signed_under: signed_under.and_then(|raw| serde_json::from_str(raw.get()).ok()),
            fingerprint: fingerprint(self.text),
            unknown: self.rest()?.pack(),
            is_go,
        })
    }

    fn messages(&mut self) -> Result<Vec<Message>, Flaw> {
        let mut histories = Vec::new();
        for (key, mode) in HISTORIES {
            let mut history = Vec::new();
            self.each_message(key, mode, |timed| match &timed.1 {
                Message::Note(note) if note.speaker == Speaker::System && mode != Mode::Chat => {}
                _ => history.push(timed),
            })?;
            histories.extend((!history.is_empty()).then_some(history));
        }
        Ok(merge(histories))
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

    /// Takes the fields with these keys.
    pub(super) fn take_all(&mut self, keys: &[&str]) -> Result<Object, Flaw> {
        let mut taken = Object::new();
        for &key in keys {
            if let Some(raw) = self.take(key) {
                taken.insert(key.to_owned(), self.parse("the value", raw)?);
            }
        }
        Ok(taken)
    }

    /// The fields that were not taken.
    fn rest(mut self) -> Result<RawFields<'a>, Flaw> {
        let memory = self.take("shared_memory").filter(|raw| raw.get() != "[]");
        memory.iter().try_for_each(|raw| self.check_part("`shared_memory`", raw))?;
        self.fields.iter().try_for_each(|(_, raw)| self.check_part("the value", raw))?;
        self.fields.splice(..0, memory.map(|raw| ("shared_memory".to_owned(), raw)));
        Ok(RawFields(self.fields))
    }

    /// Of several spellings of a key, the last one that is not null counts.
    pub(super) fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        let found = self.fields.extract_if(.., |(name, _)| name.eq_ignore_ascii_case(key));
        found.map(|(_, raw)| raw).filter(|raw| raw.get() != "null").last()
    }

    fn parse(&self, what: &str, raw: &RawValue) -> Result<Value, Flaw> {
        let is_skimmed = self.skims && raw.get().len() > SMALL_MESSAGE;
        // Counting brackets is quicker than parsing twice, and clears most parts.
        let brackets = raw.get().bytes().filter(|byte| matches!(byte, b'[' | b'{'));
        if is_skimmed || brackets.count() > DEEPEST_PART {
            self.check_part(what, raw)?;
        }
        let value = if is_skimmed { outline(raw) } else { serde_json::from_str(raw.get()) };
        value.map_err(|error| self.json_flaw(what, raw, &error))
    }

    fn check_part(&self, what: &str, raw: &RawValue) -> Result<(), Flaw> {
        if depth(raw.get()).map_err(|error| self.json_flaw(what, raw, &error))? > DEEPEST_PART {
            return Err(self.flaw(what, raw, &format!("it nests more than {DEEPEST_PART} deep")));
        }
        Ok(())
    }

    fn json_flaw(&self, what: &str, part: &RawValue, error: &serde_json::Error) -> Flaw {
        // serde_json counts its lines from the start of the part.
        let reason = platform::text::json_flaw(error);
        self.flaw(what, part, reason.rsplit_once(" at line ").map_or(&reason, |(why, _)| why))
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
