//! `session search`.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashSet},
    path::Path,
};

use regex::{Regex, bytes, escape};
use serde_json::Value;
use store::Matches;
use transcript::{Decision, Entry, Message, Reply};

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
    needle: Needle,
    found: usize,
    /// The conversations that were searched in their session's file.
    in_files: HashSet<String>,
}

struct Needle {
    in_text: Regex,
    /// Matches the JSON of whatever holds the text, so that the rest need not be parsed.
    in_json: bytes::Regex,
}

pub fn run(app: &App, text: &str, everywhere: bool) -> Result<(), Failure> {
    let needle =
        Needle::new(text).map_err(|_| Failure::usage("the text is too long to search for"))?;
    let (conversations, here) = (app.host.conversations(), app.directory.as_path());
    let mut rows = conversations.recent_in((!everywhere).then_some(here), u32::MAX)?;
    let known: BTreeSet<_> = rows.iter().map(|row| row.directory.as_os_str()).collect();
    let others = known.into_iter().map(Path::new).filter(|&it| it != here && it.is_dir());
    let mut search = Search { app, needle, found: 0, in_files: HashSet::new() };
    for directory in [here].into_iter().chain(others) {
        search.sessions(directory)?;
    }
    rows.retain(|row| !search.in_files.contains(&row.id));
    let may_match = |json: &[u8]| search.needle.in_json.is_match(json);
    let find = |entry: &Entry| search.needle.find(texts_of_entry(entry));
    for (row, finding) in conversations.search(&rows, may_match, find)? {
        let name = format!("conversation {}", short(&row.id));
        match finding {
            Ok(matches) => search.report(&name, &row.directory, &matches),
            Err(error) => console::warn(&format!("{name} was not searched: {error}")),
        }
    }
    if search.found == 0 {
        console::say(&format!("nothing holds `{text}`"));
    }
    Ok(())
}

impl Search<'_> {
    fn sessions(&mut self, directory: &Path) -> Result<(), Failure> {
        let sessions = self.app.host.sessions(directory);
        for name in sessions.files().names()? {
            match sessions.files().read(&name) {
                // Every directory sees the Go program's sessions, and once is enough.
                Ok(Some(file)) if !file.is_go || directory == self.app.directory => {
                    if let Some(matches) = self.needle.find(file.messages.iter().flat_map(texts)) {
                        self.report(&format!("session {name}"), directory, &matches);
                    }
                    if !file.messages.iter().any(Message::is_summary) {
                        self.in_files.extend(sessions.saved_whole(&name)?);
                    }
                }
                Ok(_) => {}
                Err(error) => console::warn(&format!("session {name} was not searched: {error}")),
            }
        }
        Ok(())
    }

    fn report(&mut self, name: &str, directory: &Path, matches: &Matches) {
        let mut heading = format!("{name}, {}", count(matches.places, "place"));
        if directory != self.app.directory {
            heading += &format!(", in {}", directory.display());
        }
        console::say(&format!("{heading}\n  {}", matches.excerpt));
        self.found += 1;
    }
}

impl Needle {
    fn new(text: &str) -> Result<Self, regex::Error> {
        let quoted = Value::from(text).to_string();
        let (plain, escaped) = (escape(text), escape(&quoted[1..quoted.len() - 1]));
        // An argument that is no string is searched as the JSON that it is stored as.
        let either = if plain == escaped { escaped } else { format!("{escaped}|{plain}") };
        Ok(Self {
            in_text: Regex::new(&format!("(?i){plain}"))?,
            in_json: bytes::Regex::new(&format!("(?i){either}"))?,
        })
    }

    fn find<'t>(&self, texts: impl IntoIterator<Item = Cow<'t, str>>) -> Option<Matches> {
        let mut excerpts = texts.into_iter().filter_map(|text| self.excerpt(&text));
        Some(Matches { excerpt: excerpts.next()?.into(), places: 1 + excerpts.count() })
    }

    fn excerpt(&self, text: &str) -> Option<String> {
        let found = self.in_text.find(text)?;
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

fn texts_of_entry(entry: &Entry) -> Vec<Cow<'_, str>> {
    let text = match entry {
        Entry::Imported(message) => return texts(message),
        Entry::Reply(reply) => return texts_of_reply(reply).collect(),
        Entry::Prompt(prompt) => &prompt.text,
        Entry::Answered { output, .. } => &output.text,
        Entry::Woke(wake) => &wake.report,
        Entry::Notice(text)
        | Entry::Warning(text)
        | Entry::Told(text)
        | Entry::Decided { decision: Decision::Refuse { message: Some(text) }, .. } => text,
        _ => return Vec::new(),
    };
    vec![text.into()]
}

fn texts(message: &Message) -> Vec<Cow<'_, str>> {
    match message {
        Message::Note(note) => vec![Cow::from(&note.text)],
        Message::Round(round) => {
            let outputs = round.calls().filter_map(|(_, state)| state.output());
            texts_of_reply(&round.reply).chain(outputs.map(|it| Cow::from(&it.text))).collect()
        }
    }
}

fn texts_of_reply(reply: &Reply) -> impl Iterator<Item = Cow<'_, str>> {
    let arguments = reply.calls.iter().filter_map(|call| call.arguments.as_object());
    let values = arguments.flat_map(|fields| fields.values()).map(|value| match value {
        Value::String(text) => Cow::from(text),
        other => other.to_string().into(),
    });
    [Cow::from(&reply.text)].into_iter().chain(values)
}
