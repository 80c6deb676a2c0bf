//! What bash would make of a command's words. A glob may match more here than there, never less.

use std::path::Path;

use super::{Inspector, Look, object};
use crate::{act::quoted, shell::Word};

#[derive(Clone)]
pub(super) struct Argument {
    pub text: String,
    /// The paths that may take its place, if it is a glob.
    matches: Vec<String>,
}

impl Argument {
    pub fn new(text: &str) -> Argument {
        Argument { text: text.to_owned(), matches: Vec::new() }
    }

    /// Its text, where several words in its place would shift the meaning of those after it.
    pub fn literal(&self) -> Look<&str> {
        if self.matches.is_empty() {
            return Ok(&self.text);
        }
        object(format!("{} matches files", quoted(&self.text)))
    }

    /// With the glob itself, which bash passes on if it matches nothing after all.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.matches.iter().chain([&self.text]).map(String::as_str)
    }
}

impl Inspector<'_> {
    pub(super) fn expand(&mut self, words: &[Word]) -> Look<Vec<Argument>> {
        let mut arguments = Vec::new();
        for word in words {
            if word.is_known() {
                arguments.push(Argument::new(&word.text));
                continue;
            }
            let is_spelled_out = |text: &String| {
                !text.is_empty() && !text.contains(['$', '`']) && !text.starts_with('~')
            };
            let Some(texts) = braces(word).filter(|texts| texts.iter().all(is_spelled_out)) else {
                return object(format!("{} is only known when it runs", quoted(&word.text)));
            };
            for text in texts {
                self.count()?;
                let mut matches = Vec::new();
                if text.contains(['*', '?', '[']) {
                    for folder in self.known_folders()? {
                        matches.extend(self.glob(&folder, &text)?);
                    }
                }
                if let Some(name) = matches.iter().find(|name| name.starts_with('-')) {
                    return object(format!("the file {} would pass for an option", quoted(name)));
                }
                arguments.push(Argument { text, matches });
            }
        }
        Ok(arguments)
    }

    /// All from a name's first wildcard to its last counts as one `*`, so that neither quotes nor
    /// the locale can make bash match a name that is missed here.
    fn glob(&mut self, folder: &Path, pattern: &str) -> Look<Vec<String>> {
        let mut paths = vec![String::new()];
        for part in pattern.split_inclusive('/') {
            let (name, slash) = part.strip_suffix('/').map_or((part, ""), |name| (name, "/"));
            let (Some(first), Some(last)) =
                (name.find(['*', '?', '[']), name.rfind(['*', '?', '[', ']']))
            else {
                paths.iter_mut().for_each(|path| path.push_str(part));
                continue;
            };
            let (start, end) = (&name[..first], &name[last + 1..]);
            for parent in std::mem::take(&mut paths) {
                let entries = folder.join(&parent).read_dir().into_iter().flatten().flatten();
                // Before version 5.2, bash lets `.*` match these two.
                for name in entries.map(|entry| entry.file_name()).chain([".".into(), "..".into()])
                {
                    self.count()?;
                    let text = name.to_string_lossy();
                    let is_hidden = text.starts_with('.') && start.is_empty();
                    if !is_hidden && text.starts_with(start) && text.ends_with(end) {
                        if name.to_str().is_none() {
                            return object(format!("the name {} is not UTF-8", quoted(&text)));
                        }
                        paths.push(format!("{parent}{text}{slash}"));
                    }
                }
            }
        }
        paths.retain(|path| folder.join(path).symlink_metadata().is_ok());
        Ok(paths)
    }
}

/// What a word with at most one plain list, such as `*.{c,h}`, expands to.
fn braces(word: &Word) -> Option<Vec<String>> {
    let expands = |(_, rest): &(&str, &str)| rest.contains(',') || rest.contains("..");
    let Some((before, rest)) = word.text.split_once('{').filter(expands) else {
        return Some(vec![word.text.clone()]);
    };
    let (items, after) = rest.split_once('}')?;
    (!word.has_quotes && items.contains(',') && !rest.contains('{') && word.text.len() <= 1024)
        .then(|| items.split(',').map(|item| [before, item, after].concat()).collect())
}
