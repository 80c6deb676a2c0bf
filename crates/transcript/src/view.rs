//! The history as a provider receives it.

use std::borrow::Cow;

use serde_json::{Value, json, value::RawValue};

use crate::{
    Call, Image, Message, Note, Round, Speaker, ToolSpec, Transcript, envelope,
    history::INTERRUPTED, sight::Sight,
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
    User(Cow<'a, str>, Vec<&'a Image>),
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
    pub output: Cow<'a, str>,
    pub images: Vec<&'a Image>,
    pub is_error: bool,
}

impl<'a> Turn<'a> {
    pub fn words(text: impl Into<Cow<'a, str>>) -> Self {
        Self::User(text.into(), Vec::new())
    }
}

impl View<'_> {
    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.turns.iter().flat_map(|turn| {
            let (attached, exchanges): (&[_], &[_]) = match turn {
                Turn::User(_, images) => (images, &[]),
                Turn::Model { exchanges, .. } => (&[], exchanges),
            };
            attached.iter().chain(exchanges.iter().flat_map(|it| &it.images)).copied()
        })
    }
}

impl Transcript {
    /// The one place that makes a history valid. Reasoning goes back only to `origin`, and only
    /// under the prefix that it was signed with.
    pub fn view(&self, origin: &str) -> View<'_> {
        self.view_without(origin, &[])
    }

    /// As if `origin` had refused the images with the `withheld` digests too.
    pub fn view_without(&self, origin: &str, withheld: &[String]) -> View<'_> {
        let sight = self.sight(origin, withheld);
        let mut turns = Vec::with_capacity(self.messages.len() + 1);
        for (index, message) in self.messages.iter().enumerate() {
            match message {
                Message::Note(note) => turns.extend(note_turn(note, &sight)),
                Message::Round(round) => {
                    let as_text = round.reply.enveloped || self.prefix.tools.is_empty();
                    let native = round.reply.native.as_ref();
                    let native = native
                        .filter(|native| index >= self.signed_from && native.origin == origin)
                        .map(|native| &*native.json);
                    if as_text && !round.reply.calls.is_empty() {
                        turns.extend(text_turns(round, native, &sight));
                    } else {
                        turns.extend(model_turn(round, index, native, &sight));
                    }
                }
            }
        }
        if !matches!(turns.first(), Some(Turn::User(..))) {
            turns.insert(0, Turn::words("(The conversation begins.)"));
        }
        if matches!(turns.last(), Some(Turn::Model { exchanges, .. }) if exchanges.is_empty()) {
            turns.push(Turn::words("(Carry on.)"));
        }
        View { system: Cow::from(&self.prefix.system), tools: &self.prefix.tools, turns }
    }
}

fn note_turn<'a>(note: &'a Note, sight: &Sight<'a>) -> Option<Turn<'a>> {
    let heading = match note.speaker {
        Speaker::User | Speaker::Program => "",
        Speaker::Summary { .. } => "[Summary of earlier messages, not from the user]\n",
        Speaker::System => "[System message in the saved session]\n",
        Speaker::StrayResult => "[Result of an earlier call, not from the user]\n",
    };
    let mut text = match (heading, note.instructions.as_str()) {
        ("", "") => Cow::from(&note.text),
        (_, "") => format!("{heading}{}", note.text).into(),
        (_, instructions) => format!("{heading}{}\n\n{instructions}", note.text).into(),
    };
    let images = sight.show(&note.images, &mut text);
    (!is_blank(&text)).then_some(Turn::User(text, images))
}

fn model_turn<'a>(
    round: &'a Round,
    index: usize,
    native: Option<&'a RawValue>,
    sight: &Sight<'a>,
) -> Option<Turn<'a>> {
    let text = if is_blank(&round.reply.text) { "" } else { &round.reply.text };
    let exchanges: Vec<_> = results(round, sight)
        .enumerate()
        .map(|(position, (call, output, images, is_error))| Exchange {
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
            images,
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
fn text_turns<'a>(
    round: &'a Round,
    native: Option<&'a RawValue>,
    sight: &Sight<'a>,
) -> [Turn<'a>; 2] {
    let reply = &round.reply;
    let (text, native) = if reply.enveloped && !is_blank(&reply.text) {
        (Cow::from(&reply.text), native)
    } else {
        let envelopes: Vec<_> = reply.calls.iter().map(envelope::write).collect();
        (format!("{}\n{}", reply.text, envelopes.join("\n")).trim().to_owned().into(), None)
    };
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for (call, output, shown, _) in results(round, sight) {
        texts.push(format!("[Result of {}, not from the user]\n{output}", call.name));
        images.extend(shown);
    }
    [
        Turn::Model { text, exchanges: Vec::new(), native },
        Turn::User(texts.join("\n\n").into(), images),
    ]
}

/// Each call with the text and the images of its result, and whether that is an error.
fn results<'a>(
    round: &'a Round,
    sight: &Sight<'a>,
) -> impl Iterator<Item = (&'a Call, Cow<'a, str>, Vec<&'a Image>, bool)> {
    round.calls().map(|(call, state)| {
        let Some(output) = state.output() else {
            return (call, INTERRUPTED.into(), Vec::new(), true);
        };
        let mut text = Cow::from(if is_blank(&output.text) { "(no output)" } else { &output.text });
        let images = sight.show(&output.images, &mut text);
        (call, text, images, output.is_error)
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
