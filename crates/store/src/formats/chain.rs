//! chatcli's own field in a message, and the hash that ties reasoning to what came before it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use transcript::{CallState, Image, Message, Native, Note, Reply, Round};

/// The `chatcli` field of a message.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Extras {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) instructions: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) from_program: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) enveloped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reasoning: Option<Reasoning>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) images: Vec<SavedImage>,
}

/// All else follows from the bytes, so no edit can make a request lie about them.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct SavedImage {
    name: String,
    base64: String,
}

impl SavedImage {
    pub(super) fn all(images: &[Image]) -> Vec<Self> {
        images.iter().map(|it| Self { name: it.name.clone(), base64: it.base64.clone() }).collect()
    }

    /// One that is broken is left out, and its caption in the text stands for it.
    pub(super) fn load(saved: &[Self]) -> Vec<Image> {
        saved.iter().filter_map(|it| Image::from_base64(&it.name, &it.base64).ok()).collect()
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Reasoning {
    origin: String,
    /// In a string, so that no editor changes a byte of what the provider signed.
    json: String,
    hash: String,
}

/// A running hash of the messages so far. A provider refuses reasoning that follows an edit, and
/// the reasoning of an edited reply would be sent in place of the edit.
#[derive(Default)]
pub(super) struct Chain(Sha256);

impl Chain {
    pub(super) fn add(&mut self, message: &Message) {
        match message {
            Message::Note(note) => self.add_note(note),
            Message::Round(round) => self.add_round(round),
        }
        message.images().for_each(|image| self.add_texts(["image", &image.digest]));
    }

    /// The reasoning of `reply`, as the next message.
    pub(super) fn sign(&self, reply: &Reply) -> Option<Reasoning> {
        let Native { origin, json } = reply.native.as_ref()?;
        let hash = self.hash_with(reply, origin, json.get());
        Some(Reasoning { origin: origin.clone(), json: json.get().to_owned(), hash })
    }

    /// The reasoning, if nothing up to `reply` has changed since it was written.
    pub(super) fn verify(&self, reply: &Reply, reasoning: Reasoning) -> Option<Native> {
        let Reasoning { origin, json, hash } = reasoning;
        let intact = hash == self.hash_with(reply, &origin, &json);
        Some(Native { origin, json: RawValue::from_string(json).ok().filter(|_| intact)? })
    }

    fn hash_with(&self, reply: &Reply, origin: &str, json: &str) -> String {
        let mut next = Self(self.0.clone());
        next.add_reply(reply);
        next.add_texts([origin, json]);
        hex(next.0)
    }

    fn add_note(&mut self, note: &Note) {
        let speaker = serde_json::to_string(&note.speaker).unwrap_or_default();
        self.add_texts([&speaker, &note.text, &note.instructions]);
    }

    fn add_round(&mut self, round: &Round) {
        self.add_reply(&round.reply);
        for output in round.calls().map(|(_, state)| state).filter_map(CallState::output) {
            self.add_texts([if output.is_error { "error" } else { "result" }, &output.text]);
        }
    }

    fn add_reply(&mut self, reply: &Reply) {
        self.add_texts([if reply.enveloped { "enveloped" } else { "reply" }, &reply.text]);
        for call in &reply.calls {
            self.add_texts(["call", &call.id, &call.name, &call.arguments.to_string()]);
        }
    }

    fn add_texts<const N: usize>(&mut self, texts: [&str; N]) {
        for text in texts {
            self.0.update((text.len() as u64).to_le_bytes());
            self.0.update(text);
        }
    }
}

pub(super) fn hex(hash: Sha256) -> String {
    platform::text::hex(&hash.finalize()[..16])
}
