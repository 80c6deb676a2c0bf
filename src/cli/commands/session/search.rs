//! `session search`.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use store::ConversationRow;
use transcript::Message;

use crate::{
    app::App,
    messages::{
        failure::Failure,
        wording::{count, one_line, short},
    },
    tty::console,
};

const BYTES_BEFORE: usize = 30;
const BYTES_AFTER: usize = 50;

struct Search<'a> {
    app: &'a App,
    needle: Regex,
    found: usize,
    /// The session files that were searched, and hold no summary in place of what was said.
    whole_files: BTreeSet<PathBuf>,
}

pub fn run(app: &App, text: &str, everywhere: bool) -> Result<(), Failure> {
    let needle = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
    let needle = needle.map_err(|_| Failure::usage("the text is too long to search for"))?;
    let directory = (!everywhere).then_some(app.directory.as_path());
    let rows = app.host.conversations().recent_in(directory, u32::MAX)?;
    let known =
        rows.iter().map(|row| row.directory.as_path()).filter(|directory| directory.is_dir());
    let mut search = Search { app, needle, found: 0, whole_files: BTreeSet::new() };
    for directory in known.chain([app.directory.as_path()]).collect::<BTreeSet<_>>() {
        search.sessions(directory)?;
    }
    for row in &rows {
        if let Err(error) = search.conversation(row) {
            console::warn(&format!("conversation {} was not searched: {error}", short(&row.id)));
        }
    }
    if search.found == 0 {
        console::say(&format!("nothing holds `{text}`"));
    }
    Ok(())
}

impl Search<'_> {
    fn sessions(&mut self, directory: &Path) -> Result<(), Failure> {
        let sessions = self.app.host.sessions(directory).files();
        for name in sessions.names()? {
            match sessions.read(&name) {
                // Every directory sees the Go program's sessions, and once is enough.
                Ok(Some(file)) if !file.is_go || directory == self.app.directory => {
                    self.report(&format!("session {name}"), directory, &file.messages);
                    if !file.messages.iter().any(Message::is_summary) {
                        self.whole_files.insert(sessions.path(&name));
                    }
                }
                Ok(_) => {}
                Err(error) => console::warn(&format!("session {name} was not searched: {error}")),
            }
        }
        Ok(())
    }

    fn conversation(&mut self, row: &ConversationRow) -> agent::Result<()> {
        let host = &self.app.host;
        let is_in_a_file = host.conversations().overview(row.clone()).session.is_some_and(|link| {
            link.head == row.head
                && self
                    .whole_files
                    .contains(&host.sessions(&row.directory).files().path(&link.name))
        });
        if !is_in_a_file {
            let name = format!("conversation {}", short(&row.id));
            self.report(&name, &row.directory, host.conversations().uncompacted(row)?.messages());
        }
        Ok(())
    }

    fn report(&mut self, name: &str, directory: &Path, messages: &[Message]) {
        let mut excerpts = messages.iter().flat_map(texts).filter_map(|text| self.excerpt(&text));
        let Some(first) = excerpts.next() else { return };
        let mut heading = format!("{name}, {}", count(1 + excerpts.count(), "place"));
        if directory != self.app.directory {
            heading += &format!(", in {}", directory.display());
        }
        console::say(&format!("{heading}\n  {first}"));
        self.found += 1;
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let found = self.needle.find(text)?;
        let start = text.floor_char_boundary(found.start().saturating_sub(BYTES_BEFORE));
        let end = text.ceil_char_boundary(found.end() + BYTES_AFTER);
        let dots = |is_cut| if is_cut { "…" } else { "" };
        Some(one_line(&format!(
            "{}{}{}",
            dots(start > 0),
            &text[start..end],
            dots(end < text.len())
        )))
    }
}

fn texts(message: &Message) -> Vec<Cow<'_, str>> {
    let round = match message {
        Message::Note(note) => return vec![Cow::from(&note.text)],
        Message::Round(round) => round,
    };
    let mut texts = vec![Cow::from(&round.reply.text)];
    for (call, state) in round.calls() {
        let arguments = call.arguments.as_object().into_iter().flat_map(|fields| fields.values());
        texts.extend(arguments.map(|value| match value {
            Value::String(text) => Cow::from(text),
            other => other.to_string().into(),
        }));
        texts.extend(state.output().map(|output| Cow::from(&output.text)));
    }
    texts
}
