//! The history as a provider receives it.

use std::borrow::Cow;

use serde_json::{Value, json, value::RawValue};

use crate::{
    Call, Message, Note, Round, Speaker, ToolSpec, Transcript, envelope, history::INTERRUPTED,
};

const LONGEST_ID: usize = 40;
const LONGEST_NAME: usize = 64;

/// A history that every provider accepts: it begins and ends on the user's side, no text is
/// blank, call ids are unique, and each call carries its result.
#[derive(Debug)]
pub struct View<'a> {
    pub system: Cow<'a, str>,
    pub tools: &'a [ToolSpec],
    /// User turns may follow one another.
    pub turns: Vec<Turn<'a>>,
}

#[derive(Debug)]
pub enum Turn<'a> {
    User(Cow<'a, str>),
    Model {
        /// Empty only beside calls.
        text: Cow<'a, str>,
        exchanges: Vec<Exchange<'a>>,
        /// When present, it is sent in place of the text and the calls.
        native: Option<&'a RawValue>,
    },
}

/// A call together with its result.
#[derive(Debug)]
pub struct Exchange<'a> {
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    /// Always an object.
    pub arguments: Cow<'a, Value>,
    pub output: &'a str,
    pub is_error: bool,
}

impl Transcript {
    /// The one place that makes a history valid. Reasoning goes back only to `origin`, and only
    /// under the prefix that it was signed with.
    pub fn view(&self, origin: &str) -> View<'_> {
        let mut turns = Vec::with_capacity(self.messages.len() + 1);
        for (index, message) in self.messages.iter().enumerate() {
            match message {
                Message::Note(note) => turns.extend(note_turn(note)),
                Message::Round(round) => {
                    let as_text = round.reply.enveloped || self.prefix.tools.is_empty();
                    let native = round.reply.native.as_ref();
                    let native = native
                        .filter(|native| index >= self.signed_from && native.origin == origin)
                        .map(|native| &*native.json);
                    if as_text && !round.reply.calls.is_empty() {
                        turns.extend(text_turns(round, native));
                    } else {
                        turns.extend(model_turn(round, index, native));
                    }
                }
            }
        }
        if !matches!(turns.first(), Some(Turn::User(_))) {
            turns.insert(0, Turn::User("(The conversation begins.)".into()));
        }
        if matches!(turns.last(), Some(Turn::Model { exchanges, .. }) if exchanges.is_empty()) {
            turns.push(Turn::User("(Carry on.)".into()));
        }
        View { system: Cow::from(&self.prefix.system), tools: &self.prefix.tools, turns }
    }
}

fn note_turn(note: &Note) -> Option<Turn<'_>> {
    let heading = match note.speaker {
        Speaker::User | Speaker::Program => "",
        Speaker::Summary { .. } => "[Summary of earlier messages, not from the user]\n",
        Speaker::System => "[System message in the saved session]\n",
        Speaker::StrayResult => "[Result of an earlier call, not from the user]\n",
    };
    let text = match (heading, note.instructions.as_str()) {
        ("", "") => Cow::from(&note.text),
        (_, "") => format!("{heading}{}", note.text).into(),
        (_, instructions) => format!("{heading}{}\n\n{instructions}", note.text).into(),
    };
    (!is_blank(&text)).then_some(Turn::User(text))
}

fn model_turn<'a>(
    round: &'a Round,
    index: usize,
    native: Option<&'a RawValue>,
) -> Option<Turn<'a>> {
    let text = if is_blank(&round.reply.text) { "" } else { &round.reply.text };
    let exchanges: Vec<_> = results(round)
        .enumerate()
        .map(|(position, (call, output, is_error))| Exchange {
            id: if native.is_some() || is_portable(&call.id, LONGEST_ID) {
                Cow::from(&call.id)
            } else {
                format!("chatcli-{index}-{position}").into()
            },
            name: portable_name(&call.name),
            arguments: match &call.arguments {
                object @ Value::Object(_) => Cow::Borrowed(object),
                _ => Cow::Owned(json!({})),
            },
            output,
            is_error,
        })
        .collect();
    (!text.is_empty() || !exchanges.is_empty()).then(|| Turn::Model {
        text: text.into(),
        exchanges,
        native,
    })
}

/// A round for a model that has no native tools: envelopes out, and plain text back.
fn text_turns<'a>(round: &'a Round, native: Option<&'a RawValue>) -> [Turn<'a>; 2] {
    let reply = &round.reply;
    let (text, native) = if reply.enveloped && !is_blank(&reply.text) {
        (Cow::from(&reply.text), native)
    } else {
        let envelopes: Vec<_> = reply.calls.iter().map(envelope::write).collect();
        (format!("{}\n{}", reply.text, envelopes.join("\n")).trim().to_owned().into(), None)
    };
    let results: Vec<_> = results(round)
        .map(|(call, output, _)| format!("[Result of {}, not from the user]\n{output}", call.name))
        .collect();
    [Turn::Model { text, exchanges: Vec::new(), native }, Turn::User(results.join("\n\n").into())]
}

fn results(round: &Round) -> impl Iterator<Item = (&Call, &str, bool)> {
    round.calls().map(|(call, state)| match state.output() {
        Some(output) if is_blank(&output.text) => (call, "(no output)", output.is_error),
        Some(output) => (call, output.text.as_str(), output.is_error),
        None => (call, INTERRUPTED, true),
    })
}

fn portable_name(name: &str) -> Cow<'_, str> {
    if is_portable(name, LONGEST_NAME) {
        return name.into();
    }
    let kept: String = name.chars().filter(|&c| is_portable_char(c)).take(LONGEST_NAME).collect();
    if kept.is_empty() { "tool".into() } else { kept.into() }
}

fn is_portable(word: &str, longest: usize) -> bool {
    (1..=longest).contains(&word.len()) && word.chars().all(is_portable_char)
}

fn is_portable_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}
