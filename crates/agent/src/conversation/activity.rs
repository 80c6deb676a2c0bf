//! What a conversation has done since its latest prompt, in brief.

use std::path::PathBuf;

use transcript::{Call, Entry, Transcript};

#[derive(Default)]
pub struct Activity {
    /// Those that began to run. Parks are not among them.
    pub calls: usize,
    pub latest_call: Option<Call>,
    /// By `write` and `edit`. What a command changes is not known.
    pub edited: Vec<PathBuf>,
}

impl Activity {
    /// `transcript` holds all that came before `entry`.
    pub(super) fn note(&mut self, entry: &Entry, transcript: &Transcript) {
        match entry {
            Entry::Prompt(_) => *self = Self::default(),
            Entry::Started { .. } => {
                self.calls += 1;
                self.latest_call = transcript.open_call().map(|(call, _)| call.clone());
            }
            Entry::Answered { seen: Some((path, _)), changed: true, .. }
                if !self.edited.contains(path) =>
            {
                self.edited.push(path.clone())
            }
            _ => {}
        }
    }
}
