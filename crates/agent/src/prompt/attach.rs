//! `@path` in a prompt.

use std::path::Path;

use platform::file;

use crate::{Error, Result};

pub const PROMPT_LIMIT: u64 = 10 << 20;

const OPENING: &str = "\n\n<file path=";

/// Appends to a prompt the files that it names as `@path` or `@"a path"`, and gives their names.
/// A word that names no file, such as `@team`, is just a word.
pub fn attach_files(prompt: &str, directory: &Path) -> Result<(String, Vec<String>)> {
    let (mut text, mut names) = (prompt.to_owned(), Vec::<String>::new());
    for mention in mentions(prompt) {
        let spellings = [mention, mention.trim_end_matches([',', '.', ';', ':', '!', '?', ')'])];
        let found = spellings.into_iter().find(|name| directory.join(name).is_file());
        let Some(name) = found.filter(|name| !names.iter().any(|known| known == name)) else {
            continue;
        };
        let content = file::read_within(&directory.join(name), PROMPT_LIMIT)
            .and_then(file::decode_text)
            .map_err(|source| Error::Attachment { name: name.to_owned(), source })?;
        text += &tagged(name, &content);
        if text.len() as u64 > PROMPT_LIMIT {
            return Err(Error::PromptTooLarge);
        }
        names.push(name.to_owned());
    }
    Ok((text, names))
}

/// A file as the model gets it, to follow other text.
pub(crate) fn tagged(name: &str, content: &str) -> String {
    format!("{OPENING}{name:?}>\n{}\n</file>", content.trim_end_matches('\n'))
}

/// A prompt without the files that were attached to it.
pub fn as_typed(prompt: &str) -> &str {
    match prompt.split_once(OPENING) {
        Some((typed, _)) if mentions(typed).next().is_some() => typed,
        _ => prompt,
    }
}

fn mentions(prompt: &str) -> impl Iterator<Item = &str> {
    let begins_word = |at: usize| prompt[..at].chars().next_back().is_none_or(char::is_whitespace);
    prompt.match_indices('@').filter(move |&(at, _)| begins_word(at)).filter_map(|(at, _)| {
        let rest = &prompt[at + 1..];
        match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(char::is_whitespace).next(),
        }
    })
}
