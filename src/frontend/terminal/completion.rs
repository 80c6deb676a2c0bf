//! Tab: commands from their one definition, and the values that their arguments take.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use agent::{Listed, Overview};
use clap::{Command, CommandFactory};
use providers::Provider;
use reedline::{Completer, CompletionResult, Span, Suggestion};

use super::{
    Terminal,
    slash::{self, Slash},
};
use crate::{
    cli::commands::session::RECENT,
    messages::wording::{self, one_line, short},
};

/// A word, and what it stands for.
type Candidate = (String, Option<String>);

pub struct Vocabulary {
    directory: PathBuf,
    /// Skills and custom commands.
    custom: Vec<Candidate>,
    /// By the name that an argument's value has in the help, such as `TOKEN`.
    values: HashMap<&'static str, Vec<Candidate>>,
}

impl Terminal<'_, '_> {
    pub(super) fn vocabulary(&self) -> Vocabulary {
        let (host, now) = (&self.app.host, self.app.host.now());
        let parks = host.parks().open().unwrap_or_default();
        let tokens = parks.iter().map(|Listed { park, .. }| {
            (short(&park.token).to_owned(), Some(one_line(&wording::purpose(park, &now))))
        });
        let foreign = host.parks().foreign_files().unwrap_or_default();
        let foreign = foreign.iter().filter_map(|file| {
            Some((one_line(short(file.file_stem()?.to_str()?)), Some("foreign".to_owned())))
        });
        let contexts = host.contexts().names().unwrap_or_default();
        let bare = |word: &str| (one_line(word), None);
        let sessions = host.sessions(&self.app.directory).files().names().unwrap_or_default();
        let recent = host.conversations().recent_in(Some(&self.app.directory), RECENT);
        let conversation = |row| {
            let Overview { row, title, .. } = host.conversations().overview(row);
            (short(&row.id).to_owned(), title.ok().as_deref().map(wording::first_words))
        };
        let conversations: Vec<_> = recent.into_iter().flatten().map(conversation).collect();
        let values = HashMap::from([
            ("TOKEN", tokens.chain(foreign).collect()),
            ("CONTEXT", contexts.iter().map(|name| bare(name)).collect()),
            ("SESSION", sessions.iter().map(|name| bare(&name.to_string())).collect()),
            ("ID", conversations.clone()),
            ("CONVERSATION", conversations),
            ("MODEL", self.known_models().into_iter().map(bare).collect()),
            ("LEVEL", transcript::Access::ALL.map(transcript::Access::name).map(bare).into()),
            ("PROVIDER", Provider::ALL.map(Provider::name).map(bare).into()),
        ]);
        let custom =
            slash::custom(self.app).into_iter().map(|it| (it.name, Some(it.about))).collect();
        Vocabulary { directory: self.conversation.directory().to_owned(), custom, values }
    }
}

impl Completer for Vocabulary {
    fn complete(&mut self, line: &str, cursor: usize) -> CompletionResult {
        let line = line.get(..cursor).unwrap_or(line);
        let word = line.rsplit(char::is_whitespace).next().unwrap_or_default();
        let start = line.len() - word.len();
        let candidates = self.candidates(&line[..start], word).into_iter();
        let suggestions = candidates.map(|(value, description)| Suggestion {
            append_whitespace: !value.ends_with('/'),
            value,
            description,
            span: Span::new(start, line.len()),
            ..Suggestion::default()
        });
        CompletionResult::fresh(suggestions.collect::<Vec<_>>())
    }
}

impl Vocabulary {
    fn candidates(&self, before: &str, word: &str) -> Vec<Candidate> {
        let mut candidates = match (word.strip_prefix('@'), before.trim_start().strip_prefix('/')) {
            (Some(path), _) => return paths(&self.directory, path, "@"),
            (None, Some(command)) => self.after_command(command, word),
            (None, None) if before.trim().is_empty() => {
                [subcommands(&Slash::command(), "/"), self.custom.clone()].concat()
            }
            (None, None) => Vec::new(),
        };
        candidates.retain(|(value, _)| value.starts_with(word));
        candidates
    }

    fn after_command(&self, words: &str, word: &str) -> Vec<Candidate> {
        let root = Slash::command();
        let (mut command, mut given) = (&root, 0);
        for word in words.split_whitespace().filter(|word| !word.starts_with('-')) {
            match command.find_subcommand(word) {
                Some(inner) if given == 0 => command = inner,
                _ => given += 1,
            }
        }
        if word.starts_with('-') {
            let flags = command.get_arguments().filter_map(|flag| {
                Some((format!("--{}", flag.get_long()?), flag.get_help().map(ToString::to_string)))
            });
            return flags.collect();
        }
        let Some(argument) = command.get_positionals().take(given + 1).last() else {
            return if given == 0 { subcommands(command, "") } else { Vec::new() };
        };
        match argument.get_value_names().and_then(<[_]>::first).map(|name| name.as_str()) {
            Some("PATH") => paths(&self.directory, word, ""),
            name => name.and_then(|name| self.values.get(name)).cloned().unwrap_or_default(),
        }
    }
}

fn subcommands(command: &Command, mark: &str) -> Vec<Candidate> {
    let candidate = |inner: &Command| {
        (format!("{mark}{}", inner.get_name()), inner.get_about().map(ToString::to_string))
    };
    command.get_subcommands().map(candidate).collect()
}

fn paths(directory: &Path, begun: &str, mark: &str) -> Vec<Candidate> {
    let (folder, prefix) = begun.split_at(begun.rfind('/').map_or(0, |slash| slash + 1));
    let entries = fs::read_dir(directory.join(folder)).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries
        .filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let is_hidden = name.starts_with('.') && prefix.is_empty();
            if !name.starts_with(prefix) || is_hidden || name.contains(char::is_control) {
                return None;
            }
            let path = format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" });
            let quote = if path.contains(' ') { "\"" } else { "" };
            Some((format!("{mark}{quote}{path}{quote}"), None))
        })
        .collect();
    found.sort();
    found
}
